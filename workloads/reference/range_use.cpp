#include "workloads/reference/range_use.hpp"

#include <cmath>
#include <vector>

#include "isa/numerics/convert.hpp"
#include "isa/numerics/histogram.hpp"
#include "isa/numerics/scaled/definition.hpp"
#include "workloads/graph/value_data.hpp"

namespace tilesim {
namespace {

std::vector<double> relative_to_blocks(const Tensor& tensor, std::span<const double> values) {
  const Format& format = *tensor.type.format;
  std::vector<double> relative(values.begin(), values.end());
  for (size_t i = 0; format.is_scaled() && i < relative.size(); ++i) {
    relative[i] /= scale_of(format.scaling,
                            split_code(format.scaling, load_code(format, &tensor.bytes[i * format.bytes()])));
  }
  return relative;
}

ErrorMeasures unquantized_error(const Tensor& tensor, std::span<const double> reference) {
  const Format& format = *tensor.type.format;
  const std::vector<double> values = values_of(tensor);
  ErrorMeasures error = measure_error(values, reference, format);
  if (!format.is_scaled()) return error;
  const ErrorMeasures within = measure_error(relative_to_blocks(tensor, values),
                                             relative_to_blocks(tensor, reference), format.element());
  error.saturated = within.saturated;
  error.underflowed = within.underflowed;
  return error;
}

}  // namespace

RangeUse range_use_of(const Tensor& tensor, std::span<const double> unrounded,
                      std::optional<int64_t> log2_scale) {
  MagnitudeHistogram histogram;
  histogram.add(relative_to_blocks(tensor, unrounded));
  RangeUse use{tensor.type.format, unquantized_error(tensor, unrounded), histogram.counts(),
               histogram.zeros()};
  const Format& format = use.element_format();
  if (histogram.largest() > 0) {
    use.headroom_bits =
        std::round(1e3 * (std::log2(largest_value(format)) - std::log2(histogram.largest()))) / 1e3;
  }
  if (log2_scale && format.is_narrow() && !use.format->is_scaled()) {
    use.log2_scale = log2_scale;
    use.best_log2_scale = *log2_scale + histogram.least_error_log2_scale(format);
  }
  return use;
}

ErrorMeasures error_of(const Value& value, const Tensor& tensor, std::span<const double> reference) {
  if (!value.quantization) return unquantized_error(tensor, reference);
  return measure_error(real_values(value, tensor), reference, *tensor.type.format,
                       value.quantization->scale(), static_cast<double>(value.quantization->zero_point));
}

}  // namespace tilesim
