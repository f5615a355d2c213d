#include "isa/verify/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/accesses.hpp"
#include "isa/verify/overlap.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Describes the memory that an operand, or one side of a transfer, must stay within.
struct Space {
  std::string_view name;
  int64_t tiles;
  int64_t bytes;
};

Space space_of(const MemoryLimits& limits, bool in_dram) {
  return in_dram ? Space{"DRAM", 1, limits.dram_bytes} : Space{"SRAM", limits.tiles, limits.sram_bytes};
}

struct Violation {
  int64_t tile;
  std::string cause;
};

std::string out_of_bounds(std::string_view operand, int64_t address, std::string_view memory, int64_t size) {
  return fmt::format("out-of-bounds access: the {} reaches byte {}, and {} has bytes 0 to {}", operand,
                     address, memory, size - 1);
}

std::string no_such_tile(int64_t tiles) {
  if (tiles == 0) return "the architecture has no tiles";
  return fmt::format("out-of-bounds access: the tiles are 0 to {}", tiles - 1);
}

std::string misaligned(std::string_view operand, int64_t alignment) {
  return fmt::format("misaligned access: the addresses and strides of the {} must be multiples of {}",
                     operand, alignment);
}

std::string overlapping(const Clash& clash, std::string_view memory) {
  return fmt::format(clash.side == Side::destination
                         ? fmt::runtime("overlapping writes: byte {} of {} is written twice")
                         : fmt::runtime("overlapping access: byte {} of {} is both read and written"),
                     clash.where.offset, memory);
}

std::optional<std::string> check_access(const Access& access, const Space& space) {
  if (checked_multiply(element_count(access.shape), access.item_bytes) > most_operand_bytes) {
    throw CountOverflow();
  }
  ensure(access.at.address.base == Symbol(), "a program has no symbols");
  const ByteRange range = access.bytes();
  if (range.begin < 0 || range.end > space.bytes) {
    return out_of_bounds(access.operand, range.begin < 0 ? range.begin : range.end - 1, space.name,
                         space.bytes);
  }
  bool aligned = access.at.address.offset % access.alignment == 0;
  for (size_t axis = 0; axis < access.shape.size(); ++axis) {
    aligned = aligned && (access.shape[axis] == 1 || access.at.strides[axis] % access.alignment == 0);
  }
  return aligned ? std::nullopt : std::optional(misaligned(access.operand, access.alignment));
}

bool is_aligned(const TransferDescriptor& descriptor, Side side) {
  const auto fits = [&](int64_t bytes) { return bytes % descriptor.element_bytes == 0; };
  return fits(side == Side::source ? descriptor.source_address.offset
                                   : descriptor.destination_address.offset) &&
         std::all_of(descriptor.axes.begin(), descriptor.axes.end(), [&](const TransferAxis& axis) {
           return fits(stride_on(side, axis)) &&
                  std::all_of(axis.pieces.begin(), axis.pieces.end(),
                              [&](const Piece& piece) { return fits(place_on(side, piece).offset); });
         });
}

std::optional<Violation> check_side(const TransferDescriptor& descriptor, Side side, const Space& space) {
  if (delivered_bytes(descriptor) > most_operand_bytes) throw CountOverflow();
  const std::string_view operand = side == Side::source ? "source" : "destination";
  const Reach reach = reach_of(descriptor, side);
  if (reach.last_tile >= space.tiles) return Violation{reach.last_tile, no_such_tile(space.tiles)};
  if (reach.lowest.offset < 0) {
    return Violation{reach.lowest.tile, out_of_bounds(operand, reach.lowest.offset, space.name, space.bytes)};
  }
  if (reach.highest.offset > space.bytes) {
    return Violation{reach.highest.tile,
                     out_of_bounds(operand, reach.highest.offset - 1, space.name, space.bytes)};
  }
  if (!is_aligned(descriptor, side)) {
    return Violation{reach.lowest.tile, misaligned(operand, descriptor.element_bytes)};
  }
  return std::nullopt;
}

class SectionVerifier {
 public:
  SectionVerifier(const Section& section, const MemoryLimits& limits) : section_(section), limits_(limits) {}

  int64_t run() {
    for (index_ = 0; index_ < section_.instructions.size(); ++index_) {
      try {
        check_instruction(section_.instructions[index_]);
      } catch (const CountOverflow&) {
        fail(0, "out-of-bounds access: an operand is too large");
      }
    }
    for (index_ = 0; index_ < section_.instructions.size(); ++index_) {
      const Operation& operation = section_.instructions[index_].operation;
      if (std::holds_alternative<Sync>(operation)) {
        check_together(transfers_after(section_.instructions, index_), index_ + 1);
      }
      if (const Transfer* transfer = as_dma(operation)) check_together({transfer}, index_);
    }
    return data_bytes_;
  }

 private:
  [[noreturn]] void fail(int64_t tile, const std::string& cause) const {
    raise_fault(section_, index_, tile, cause);
  }

  void check_instruction(const Instruction& instruction) {
    if (section_.kind == Section::Kind::host) {
      check_operands(instruction.operation, 0);
      return;
    }
    if (const auto* transfer = std::get_if<Transfer>(&instruction.operation)) {
      check_transfer(*transfer);
      return;
    }
    exchange_open_ = std::holds_alternative<Sync>(instruction.operation);
    if (std::holds_alternative<Wait>(instruction.operation)) return;
    ensure(!instruction.tiles.empty(), "an instruction has tiles");
    if (instruction.tiles.back() >= limits_.tiles) {
      fail(instruction.tiles.back(), no_such_tile(limits_.tiles));
    }
    if (!exchange_open_) check_operands(instruction.operation, instruction.tiles.front());
  }

  void check_operands(const Operation& operation, TileId tile) {
    const Accesses accesses = accesses_of(operation);
    const Space space = space_of(limits_, section_.kind == Section::Kind::host);
    const auto check = [&](const Access& access) {
      if (const auto cause = check_access(access, space)) fail(tile, *cause);
      data_bytes_ = std::max(data_bytes_, access.bytes().end);
    };
    check(accesses.written);
    std::for_each(accesses.read.begin(), accesses.read.end(), check);
    if (const auto clash = find_clash(accesses)) fail(tile, overlapping(*clash, space.name));
  }

  void check_indices(const TransferDescriptor& load) {
    int64_t count = 0;
    for (const Piece& piece : load.axes.front().pieces) count = std::max(count, piece.count);
    const int64_t bytes = formats::int32.bytes();
    const Access indices{"indices", {load.indexing.indices, {bytes}}, {count}, bytes, bytes};
    const int64_t tile = reach_of(load, Side::destination).first_tile;
    if (const auto cause = check_access(indices, space_of(limits_, false))) fail(tile, *cause);
    if (indices.bytes().overlaps(reach_of(load, Side::destination).bytes())) {
      fail(tile, "overlapping access: the load's destination overlaps its indices");
    }
    data_bytes_ = std::max(data_bytes_, indices.bytes().end);
  }

  void check_transfer(const Transfer& transfer) {
    for (const Side side : {Side::source, Side::destination}) {
      const bool in_dram = transfer.is_in_dram(side);
      if (const auto violation = check_side(transfer.descriptor, side, space_of(limits_, in_dram))) {
        fail(violation->tile, violation->cause);
      }
      if (!in_dram) data_bytes_ = std::max(data_bytes_, reach_of(transfer.descriptor, side).highest.offset);
    }
    if (transfer.descriptor.indexing.is_used()) check_indices(transfer.descriptor);
    if (transfer.tag) {
      exchange_open_ = false;
    } else if (!exchange_open_) {
      const Message first = message_at(transfer.descriptor, 0);
      fail(transfer.is_in_dram(Side::destination) ? first.source.tile : first.destination.tile,
           "deadlock: the tile waits for an exchange that no sync opens");
    }
  }

  void check_together(const std::vector<const Transfer*>& transfers, size_t first_index) const {
    for (const bool in_dram : {false, true}) {
      if (const auto clash = find_clash(transfers, in_dram)) {
        raise_fault(section_, first_index + clash->transfer, clash->where.tile,
                    overlapping(*clash, in_dram ? "DRAM" : "SRAM"));
      }
    }
  }

  const Section& section_;
  MemoryLimits limits_;
  size_t index_ = 0;
  bool exchange_open_ = false;
  int64_t data_bytes_ = 0;
};

}  // namespace

int64_t verify(const Section& section, const MemoryLimits& limits) {
  return SectionVerifier(section, limits).run();
}

void verify_result(const Section& section, size_t index, const MemoryLimits& limits, int64_t result_bytes) {
  const TransferDescriptor& result = section.results.at(index).descriptor;
  const bool is_in_dram = section.results[index].is_in_dram(Side::source);
  auto violation = check_side(result, Side::source, space_of(limits, is_in_dram));
  if (!violation) violation = check_side(result, Side::destination, {"the result", 1, result_bytes});
  if (violation) {
    throw DeviceFault(fmt::format("{}, its result line, tile {}: {}", describe_section(section),
                                  violation->tile, violation->cause));
  }
}

}  // namespace tilesim
