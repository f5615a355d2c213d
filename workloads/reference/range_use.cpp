#include "workloads/reference/range_use.hpp"

#include <cmath>
#include <vector>

#include "isa/numerics/convert.hpp"
#include "isa/numerics/histogram.hpp"
#include "isa/numerics/scaled/definition.hpp"
#include "workloads/graph/value_data.hpp"

namespace tilesim {
namespace {

using Values = std::span<const double>;

/// Calls visit(values, reference, relative values, relative reference) on a run of the tensor at a time. The
/// relative ones are divided by the scales of their blocks.
template <class Visit>
void for_each_piece(const Tensor& tensor, Values reference, const Visit& visit) {
  const Format& format = *tensor.type.format;
  ensure(std::ssize(reference) == tensor.type.elements(), "a reference value for each element");
  std::vector<double> relative_values;
  std::vector<double> relative_reference;
  for_each_decoded_run(tensor, [&](size_t first, Values values) {
    const Values wanted = reference.subspan(first, values.size());
    if (!format.is_scaled()) return visit(values, wanted, values, wanted);
    relative_values.resize(values.size());
    relative_reference.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const double scale = scale_in(format, load_code(format, &tensor.bytes[(first + i) * format.bytes()]));
      relative_values[i] = values[i] / scale;
      relative_reference[i] = wanted[i] / scale;
    }
    visit(values, wanted, relative_values, relative_reference);
  });
}

ErrorMeasures unquantized_error(const Tensor& tensor, Values reference) {
  const Format& format = *tensor.type.format;
  ErrorMeter meter(format);
  ErrorMeter within_blocks(format.element());
  for_each_piece(tensor, reference,
                 [&](Values values, Values wanted, Values relative, Values relative_wanted) {
                   meter.add(values, wanted);
                   if (format.is_scaled()) within_blocks.add(relative, relative_wanted);
                 });
  ErrorMeasures error = meter.measures();
  if (!format.is_scaled()) return error;
  error.saturated = within_blocks.measures().saturated;
  error.underflowed = within_blocks.measures().underflowed;
  return error;
}

}  // namespace

RangeUse range_use_of(const Tensor& tensor, std::span<const double> unrounded,
                      std::optional<int64_t> log2_scale) {
  MagnitudeHistogram histogram;
  for_each_piece(tensor, unrounded,
                 [&](Values, Values, Values, Values relative) { histogram.add(relative); });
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
