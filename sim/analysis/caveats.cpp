#include "sim/analysis/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa/array_steps.hpp"
#include "isa/numerics/scaled/parts.hpp"
#include "models/cost/array_cost.hpp"
#include "workloads/graph/value_data.hpp"

namespace tilesim {

namespace {

/// A block's scale is clamped to its format's normal range, unless a scale for the tensor brings it there.
std::optional<std::string> scale_caveat(const Value& value, const Tensor& tensor, uint64_t seed) {
  const Scaling& scaling = value.type.format->scaling;
  if (scaling.scale == &formats::e8m0 || scaling.has_tensor_scale) return std::nullopt;
  const double largest = largest_magnitude(values_of(split(tensor, value.blocks).scales));
  const bool is_too_small = largest == std::ldexp(1.0, scaling.scale->lowest_normal_exponent()) &&
                            largest_magnitude(ideal_values(value, seed)) != 0;
  if (largest != largest_value(*scaling.scale) && !is_too_small) return std::nullopt;
  return fmt::format("'{}' needs scales beyond the range of {}, so it loses its bits in {}", value.name,
                     scaling.scale->name, value.type.format->name);
}

std::optional<std::string> record_caveat(std::string_view key, const MacUnit& mac, const Format& inputs,
                                         const Format& weights, std::string_view otherwise) {
  if ((!inputs.element().is_float() && !weights.element().is_float()) ||
      mac.find_record(inputs, weights) != nullptr) {
    return std::nullopt;
  }
  return fmt::format("{} has no record for operands of {} bits, so their products are summed as by {}", key,
                     std::max(inputs.bits, weights.bits), otherwise);
}

std::optional<std::string> array_mac_caveat(const MacUnit& mac, const Convolve& work) {
  if (mac.records.empty()) return std::nullopt;
  const bool cuts_runs = promotes_in_runs(work) && run_channels(work) < channels_at_one_scale(work);
  if (cuts_runs && mac.find_record(*work.input.format, *work.filter.format) != nullptr &&
      work.input.format->is_float()) {
    return fmt::format(
        "the array promotes a sum after {} products, before its scales change, which hides some of the error "
        "of vanilla.mac",
        run_channels(work));
  }
  return record_caveat("vanilla.mac", mac, *work.input.format, *work.filter.format, "the host");
}

}  // namespace

std::optional<std::string> range_caveat(const Value& value, const Tensor& tensor, uint64_t seed) {
  const Format& format = *value.type.format;
  if (format.is_scaled()) return scale_caveat(value, tensor, seed);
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

std::optional<std::string> mac_caveat(const Architecture& arch, const Section& section) {
  if (const ArrayJob* job = main_job(section); job != nullptr && job->multiplies()) {
    return array_mac_caveat(arch.array.mac, job->work);
  }
  const auto* matrix = section.find<Matrix>();
  if (matrix == nullptr) return std::nullopt;
  return record_caveat("tiles.mac", arch.tiles.mac, *matrix->input_format, *matrix->weight_format, "'ipu'");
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
