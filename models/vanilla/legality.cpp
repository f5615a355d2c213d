#include "models/vanilla/legality.hpp"

#include <fmt/format.h>

#include "models/cost/array_cost.hpp"

namespace tilesim {

std::optional<std::string> why_illegal(const Architecture& arch, const ArrayJob& job) {
  if (!arch.has_array) return "illegal instruction: the architecture has no array";
  for (const Format* format : {job.work.input.format, job.work.filter.format}) {
    if (!arch.array.takes(*format)) {
      return fmt::format("illegal instruction: the array does not take {}", format->name);
    }
  }
  for (const ArrayOperand operand : array_operands) {
    const int64_t needed = bank_bytes_needed(job, operand);
    if (needed <= bank_bytes(arch.array, operand)) continue;
    return fmt::format("out-of-bounds access: a block of the {} has {} bytes, and a bank has {}",
                       array_buffer_names.at(static_cast<size_t>(operand)), needed,
                       bank_bytes(arch.array, operand));
  }
  return std::nullopt;
}

}  // namespace tilesim
