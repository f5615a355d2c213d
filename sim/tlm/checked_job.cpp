#include "sim/tlm/checked_job.hpp"

#include <fmt/format.h>

#include "isa/accesses.hpp"
#include "isa/numerics/rounding.hpp"
#include "isa/text/fields.hpp"
#include "isa/text/scanner.hpp"
#include "isa/verify/overlap.hpp"
#include "isa/verify/verifier.hpp"
#include "models/cost/job_cost.hpp"
#include "models/vanilla/legality.hpp"

namespace tilesim {
namespace {

/// A tensor's address is the middle of its window, because strides may be negative.
constexpr int64_t window_bytes = int64_t{1} << 58;

/// Holds a job to the ranges and the rules that the text form has for its fields.
struct FieldChecker {
  static void require(bool holds, std::string_view rule) {
    if (!holds) throw InputError(std::string(rule));
  }
  static void integer(std::string_view key, int64_t value, int64_t lowest, int64_t highest) {
    if (value >= lowest && value <= highest) return;
    throw InputError(fmt::format("{} is {}; expected {} to {}", key, value, lowest, highest));
  }
  static void count(std::string_view key, int64_t value) { integer(key, value, 1, largest_count); }
  static void address(std::string_view key, int64_t value) {
    integer(key, value, -largest_offset, largest_offset);
  }
  static void flag(std::string_view /*key*/, bool /*value*/) {}
  static bool has(std::string_view /*key*/, bool present) { return present; }
  static void multiplied_format(std::string_view key, const Format* format) {
    require(can_be_multiplied(*format),
            fmt::format("{} is {}, which cannot be multiplied", key, format->name));
  }
  static void typed(std::string_view key, const Typed& tensor, size_t /*rank*/) {
    for (const int64_t stride : tensor.at.strides) address(fmt::format("a stride of {}", key), stride);
  }
  static void scale(std::string_view key, const Log2Scale& scale, size_t /*rank*/) {
    integer(key, scale.immediate, lowest_log2_scale, highest_log2_scale);
  }
};

/// Refuses the settings that would have no effect, or one that no manual describes.
void check_unused_fields(const Convolve& work) {
  for (const Encoding* encoding : {&work.input_encoding, &work.filter_encoding}) {
    const bool has_table =
        std::any_of(all_tables.begin(), all_tables.end(), [&](Table table) { return encoding->has(table); });
    const bool has_block = encoding->block != BlockShape{0, 0} && encoding->block != BlockShape();
    FieldChecker::require(encoding->is_used() || !(has_table || has_block || encoding->is_packed),
                          "an encoding needs the format of its element");
  }
  FieldChecker::require(!work.result.format->is_scaled(), "the result must be in a format without scales");
}

AddressWindows move_into_windows(Convolve& work) {
  AddressWindows windows;
  const auto move = [&](Typed& tensor) {
    if (tensor.format != nullptr) tensor.at.address = windows.add(tensor.at.address.offset);
  };
  for (Typed* operand : {&work.input, &work.filter, &work.result}) move(*operand);
  for (Encoding* encoding : {&work.input_encoding, &work.filter_encoding}) {
    for (Typed& table : encoding->tables.items) move(table);
  }
  return windows;
}

/// The verifier would test doubtful strides byte by byte. Garbage could make that take days, so they are
/// refused.
void open_windows(const Accesses& accesses, AddressWindows& windows) {
  const auto open = [&](const Access& access) {
    FieldChecker::require(
        checked_multiply(checked_product(access.shape), access.item_bytes) <= most_operand_bytes,
        fmt::format("the {} is too large", access.operand));
    const ByteRange bytes = access.bytes();
    windows.open(access.at.address.offset, bytes);
    const uint64_t first = windows.to_bus(bytes).value();
    return std::pair(first, first + (bytes.end - 1 - bytes.begin));
  };
  const auto [first_written, last_written] = open(accesses.written);
  FieldChecker::require(provably_distinct(accesses.written),
                        "each stride of the result must step over all that its smaller strides cover");
  for (const Access& read : accesses.read) {
    const auto [first, last] = open(read);
    FieldChecker::require(
        last < first_written || last_written < first,
        fmt::format("the result's range of addresses overlaps that of the {}", read.operand));
  }
}

}  // namespace

int64_t AddressWindows::add(uint64_t bus_address) {
  windows_.push_back({bus_address});
  return std::ssize(windows_) * window_bytes - window_bytes / 2;
}

void AddressWindows::open(int64_t tensor_address, const ByteRange& bytes) {
  Window& window = windows_.at(tensor_address / window_bytes);
  const uint64_t before = static_cast<uint64_t>(tensor_address) - bytes.begin;
  const uint64_t after = bytes.end - 1 - tensor_address;
  if (before > window.bus_address || after > ~window.bus_address ||
      std::max(before, after) >= window_bytes / 2) {
    throw InputError(fmt::format("the tensor at {:#x} reaches beyond the address space", window.bus_address));
  }
  window.bytes = bytes;
}

std::optional<uint64_t> AddressWindows::to_bus(const ByteRange& bytes) const {
  const auto index = static_cast<size_t>(bytes.begin / window_bytes);
  if (index >= windows_.size()) return std::nullopt;
  const Window& window = windows_[index];
  if (bytes.begin < window.bytes.begin || bytes.end > window.bytes.end) return std::nullopt;
  return window.bus_address + static_cast<uint64_t>(bytes.begin % window_bytes - window_bytes / 2);
}

CheckedJob checked_job(const Architecture& arch, const JobRegisters& registers) {
  ArrayJob job = from_registers(registers);
  // Each check does arithmetic that is safe only after those before it.
  FieldChecker fields;
  check_unused_fields(job.work);
  visit_fields(fields, job.work);
  AddressWindows windows = move_into_windows(job.work);
  open_windows(accesses_of(job), windows);
  visit_fields(fields, job.work);
  visit_blocking(fields, job);
  FieldChecker::integer("the number of blocks", step_count(job), 1, most_job_steps);
  if (const auto cause = why_illegal(arch, job)) throw InputError(*cause);
  return {std::move(job), std::move(windows)};
}

}  // namespace tilesim
