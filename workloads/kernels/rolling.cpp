#include "workloads/kernels/rolling.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "isa/loops.hpp"

namespace tilesim {
namespace {

/// Holds an instruction apart from its addresses' offsets, so that instructions can be compared without them.
struct Line {
  Instruction instruction;
  Shape offsets;

  LoopRange& range(size_t loop) { return instruction.loops[loop]; }
  int64_t iteration(size_t loop) const { return instruction.loops[loop].first; }
};

using Lines = std::list<Line>;

/// A step's position in a tensor is spread over a descriptor's pieces. This gathers it in the two addresses.
void move_offsets_to_addresses(TransferDescriptor& descriptor) {
  for (TransferAxis& axis : descriptor.axes) {
    const Piece first = axis.pieces.front();
    descriptor.source_address.offset += first.source.offset;
    descriptor.destination_address.offset += first.destination.offset;
    for (Piece& piece : axis.pieces) {
      piece.source.offset -= first.source.offset;
      piece.destination.offset -= first.destination.offset;
    }
  }
}

Line line_of(Instruction instruction) {
  if (auto* transfer = std::get_if<Transfer>(&instruction.operation)) {
    move_offsets_to_addresses(transfer->descriptor);
  }
  Shape offsets;
  for (Address* address : addresses_in(instruction.operation)) {
    offsets.push_back(std::exchange(address->offset, 0));
  }
  return {std::move(instruction), std::move(offsets)};
}

Instruction instruction_of(Line line) {
  for (size_t index = 0; Address * address : addresses_in(line.instruction.operation)) {
    address->offset = line.offsets[index++];
  }
  std::vector<LoopRange>& loops = line.instruction.loops;
  while (!loops.empty() && loops.back() == LoopRange()) loops.pop_back();
  return std::move(line.instruction);
}

/// Makes `line` run in the iteration of `next` too, if that gives the same instruction.
bool extend(Line& line, const Line& next, size_t loop) {
  LoopRange& range = line.range(loop);
  const int64_t step = next.iteration(loop) - range.last();
  const Instruction& own = line.instruction;
  if ((range.count > 1 && step != range.step) ||
      own.operation.index() != next.instruction.operation.index() ||
      !std::equal(own.loops.begin() + loop + 1, own.loops.end(), next.instruction.loops.begin() + loop + 1) ||
      own.operation != next.instruction.operation || own.tiles != next.instruction.tiles) {
    return false;
  }
  Shape advances;
  for (size_t index = 0; index < line.offsets.size() && next.offsets != line.offsets; ++index) {
    const int64_t distance = next.offsets[index] - line.offsets[index];
    if (distance % range.count != 0) return false;
    advances.push_back(distance / range.count);
  }
  if (range.count > 1 && advances != range.advances) return false;
  range = {range.first, range.count + 1, step, std::move(advances)};
  return true;
}

/// Merges the iterations of one loop into its body, keeping the order of each iteration's lines.
class LoopBody {
 public:
  explicit LoopBody(size_t loop) : loop_(loop) {}

  void add_iteration(Lines lines) {
    // Double buffers alternate, so a line may skip one iteration.
    const int64_t iteration = lines.front().iteration(loop_);
    std::erase_if(recent_, [&](Lines::iterator line) { return line->range(loop_).last() < iteration - 2; });
    size_t cursor = 0;
    for (auto next = lines.begin(); next != lines.end();) {
      size_t match = cursor;
      while (match < recent_.size() && !extend(*recent_[match], *next, loop_)) ++match;
      if (match == recent_.size()) {
        ++next;
        continue;
      }
      next = lines.erase(next);
      cursor = insert(match, lines, next) + 1;
    }
    insert(recent_.size(), lines, lines.end());
  }

  Lines& lines() { return body_; }

 private:
  /// Moves the lines up to `end` in front of a recent line, and returns the new position of that one.
  size_t insert(size_t position, Lines& lines, Lines::iterator end) {
    const auto before = position < recent_.size() ? recent_[position] : body_.end();
    while (lines.begin() != end) {
      body_.splice(before, lines, lines.begin());
      recent_.insert(recent_.begin() + position++, std::prev(before));
    }
    return position;
  }

  size_t loop_;
  Lines body_;
  std::vector<Lines::iterator> recent_;  ///< These lines of the body may yet be extended.
};

/// Takes the leading lines that are in the same iteration of the `loops` outermost loops.
Lines take_iteration(Lines& lines, size_t loops) {
  const std::vector<LoopRange>& first = lines.front().instruction.loops;
  const auto end = std::find_if(lines.begin(), lines.end(), [&](const Line& line) {
    return !std::equal(first.begin(), first.begin() + loops, line.instruction.loops.begin());
  });
  Lines taken;
  taken.splice(taken.end(), lines, lines.begin(), end);
  return taken;
}

Lines roll_loop(Lines lines, size_t loop) {
  Lines all;
  while (!lines.empty()) {
    LoopBody body(loop);
    for (Lines pass = take_iteration(lines, loop); !pass.empty();) {
      body.add_iteration(take_iteration(pass, loop + 1));
    }
    all.splice(all.end(), body.lines());
  }
  return all;
}

/// Returns the loops that have more than one iteration.
std::vector<size_t> real_loops(const std::vector<Instruction>& runs) {
  std::vector<size_t> loops;
  for (const Instruction& run : runs) {
    for (size_t loop = 0; loop < run.loops.size(); ++loop) {
      if (run.loops[loop].first > 0 && std::count(loops.begin(), loops.end(), loop) == 0) {
        loops.push_back(loop);
      }
    }
  }
  std::sort(loops.begin(), loops.end());
  return loops;
}

}  // namespace

std::vector<Instruction> rolled(std::vector<Instruction> runs) {
  const std::vector<size_t> loops = real_loops(runs);
  for (Instruction& run : runs) {
    const std::vector<LoopRange> all = std::exchange(run.loops, {});
    for (const size_t loop : loops) run.loops.push_back(loop < all.size() ? all[loop] : LoopRange());
  }
  if (loops.empty()) return runs;
  Lines lines;
  for (Instruction& run : runs) lines.push_back(line_of(std::move(run)));
  for (size_t loop = loops.size(); loop-- > 0;) lines = roll_loop(std::move(lines), loop);
  std::vector<Instruction> code;
  for (Line& line : lines) code.push_back(instruction_of(std::move(line)));
  return code;
}

}  // namespace tilesim
