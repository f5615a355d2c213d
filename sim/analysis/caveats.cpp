#include "sim/analysis/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/graph/value_data.hpp"

namespace tilesim {

std::optional<std::string> range_caveat(const Value& value, const Tensor& tensor, uint64_t seed) {
  const Format& format = *value.type.format;
  if (!value.source || format.is_narrow() || holds_exactly(format, *value.source->type.format)) {
    return std::nullopt;
  }
  const double largest = largest_magnitude(values_of(tensor));
  if (largest == largest_value(format)) {
    return fmt::format("'{}' reaches the end of the range of {}, where its values are clipped", value.name,
                       format.name);
  }
  if (largest >= std::ldexp(1.0, format.lowest_normal_exponent()) ||
      largest_magnitude(ideal_values(value, seed)) == 0) {
    return std::nullopt;
  }
  return fmt::format("all of '{}' is below the normal range of {}, where its values lose their bits",
                     value.name, format.name);
}

std::optional<std::string> mac_caveat(const TileConfig& tiles, const Section& section) {
  for (const Instruction& instruction : section.instructions) {
    const auto* matrix = std::get_if<Matrix>(&instruction.operation);
    if (matrix == nullptr ||
        (!matrix->input_format->element().is_float() && !matrix->weight_format->element().is_float()) ||
        tiles.mac.find_record(*matrix->input_format, *matrix->weight_format) != nullptr) {
      continue;
    }
    return fmt::format(
        "tiles.mac has no record for operands of {} bits, so their products are summed as by 'ipu'",
        std::max(matrix->input_format->bits, matrix->weight_format->bits));
  }
  return std::nullopt;
}

std::optional<std::string> fallback_caveat(const Assignment& assignment) {
  if (assignment.fallback.empty() || assignment.unit == Unit::host) return std::nullopt;
  return "matrix operators fell back to another unit: " + assignment.fallback;
}

std::optional<std::string> host_link_caveat(const Report& report) {
  int64_t cycles = 0;
  for (const OperatorReport& op : report.operators) {
    const Performance& work = op.performance;
    if (work.busy.host_link > work.busy.dram) cycles += work.busy.host_link;
  }
  if (20 * cycles <= report.total.cycles) return std::nullopt;
  return fmt::format(
             "the host link, and not DRAM, limits the transfers of {}, so dram.gb_per_s hardly counts",
             report.arch.dram.is_on_tiles() ? "the host's operators" : "the tiles") +
         (report.arch.dram.is_on_tiles() ? ""
                                         : ". For memory that is the chip's own, set dram.attached to tiles");
}

void add_warning(Names& warnings, const std::optional<std::string>& warning) {
  if (warning) add_once(warnings, *warning);
}

}  // namespace tilesim
