#include "models/vanilla/legality.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "isa/accesses.hpp"
#include "models/cost/array_cost.hpp"

namespace tilesim {

namespace {

/// Returns the bytes from the lowest that the job touches in the activation buffer to the highest.
int64_t buffered_span(const ArrayJob& job) {
  Accesses accesses = accesses_of(job);
  accesses.read.push_back(accesses.written);
  ByteRange span{std::numeric_limits<int64_t>::max(), 0};
  for (const ArrayOperand operand : job.tensors()) {
    if (!job.is_buffered(operand)) continue;
    for (const Access& access : accesses.read) {
      if (access.at != job.tensor(operand).at) continue;
      span = {std::min(span.begin, access.bytes().begin), std::max(span.end, access.bytes().end)};
    }
  }
  return std::max<int64_t>(span.end - span.begin, 0);
}

std::optional<std::string> what_it_lacks(const ArrayConfig& array, const ArrayJob& job) {
  for (const Format* format : {job.work.input.format, job.work.filter.format}) {
    if (job.multiplies() && !array.takes(*format)) {
      return fmt::format("the array does not take {}", format->name);
    }
  }
  if (job.stage && !array.has_output_stage()) return "the array has no output stage";
  if (const int64_t most = most_groups_in_fold(array, job.work); job.blocking.groups > most) {
    return fmt::format("a block has {} groups, and a fold takes {} of this job's", job.blocking.groups, most);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_illegal(const Architecture& arch, const ArrayJob& job) {
  if (!arch.has_array) return "illegal instruction: the architecture has no array";
  if (const auto lack = what_it_lacks(arch.array, job)) return "illegal instruction: " + *lack;
  if (const int64_t bytes = buffered_span(job); bytes > arch.array.activation_buffer_kib * 1024) {
    return fmt::format(
        "out-of-bounds access: the buffered tensors span {} bytes, and the activation buffer has {}", bytes,
        arch.array.activation_buffer_kib * 1024);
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
