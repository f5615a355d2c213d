#include <algorithm>
#include <cmath>

#include "isa/execute/vector.hpp"
#include "isa/numerics/convert.hpp"

namespace tilesim {
namespace {

/// Holds one entry of the patch for every point of the instruction's shape.
using Entry = std::vector<float>;

Typed entry_of(const Typed& patch, int64_t row, int64_t column) {
  const Shape& strides = patch.at.strides;
  return {patch.format,
          {patch.at.address.offset + row * strides[0] + column * strides[1],
           {strides.begin() + 2, strides.end()}}};
}

Entry read_floats(const Typed& operand, const Shape& shape, const std::byte* memory) {
  Entry values(element_count(shape));
  to_float32(*operand.format, read_codes(operand, shape, memory).data(), values.data(), std::ssize(values));
  return values;
}

void scale(Entry& values, int64_t log2_scale) {
  if (log2_scale == 0) return;
  const float factor = std::ldexp(1.0F, static_cast<int>(log2_scale));
  for (float& value : values) value *= factor;
}

int scale_at(const Shape& scales, int64_t entry) { return scales.empty() ? 0 : low_six_bits(scales[entry]); }

/// Multiplies row `row` of the coefficients by the entries `first`, `first + step` and so on.
Entry combine(const Transform& transform, int64_t row, const std::vector<Entry>& entries, int64_t first,
              int64_t step) {
  const Format& format = *transform.arithmetic;
  Entry sum;
  Entry term;
  for (int64_t index = 0; index < transform.inputs; ++index) {
    const auto coefficient = static_cast<float>(
        decode(format, encode(format, transform.coefficients[row * transform.inputs + index])));
    if (coefficient == 0) continue;
    term = entries[first + index * step];
    for (float& value : term) value *= coefficient;
    if (std::abs(coefficient) != 1) round_floats(format, term);
    if (sum.empty()) {
      sum.swap(term);
      continue;
    }
    std::transform(sum.begin(), sum.end(), term.begin(), sum.begin(), std::plus());
    round_floats(format, sum);
  }
  sum.resize(entries.front().size());
  return sum;
}

std::vector<Entry> read_patch(const Transform& transform, const std::byte* memory) {
  std::vector<Entry> patch;
  for (int64_t entry = 0; entry < transform.inputs * transform.inputs; ++entry) {
    Entry& values = patch.emplace_back(
        read_floats(entry_of(transform.source, entry / transform.inputs, entry % transform.inputs),
                    transform.shape, memory));
    scale(values, scale_at(transform.source_scales, entry) - transform.headroom);
    round_floats(*transform.arithmetic, values);
  }
  return patch;
}

}  // namespace

void execute_transform(const Transform& transform, std::byte* memory) {
  const int64_t inputs = transform.inputs;
  const int64_t outputs = transform.outputs;
  const std::vector<Entry> patch = read_patch(transform, memory);
  const Entry bias =
      transform.bias.format != nullptr ? read_floats(transform.bias, transform.shape, memory) : Entry();
  const Format& to = *transform.destination.format;
  std::vector<std::byte> codes(patch.front().size() * to.bytes());
  std::vector<Entry> halfway(inputs);
  for (int64_t row = 0; row < outputs; ++row) {
    for (int64_t column = 0; column < inputs; ++column) {
      halfway[column] = combine(transform, row, patch, column, inputs);
    }
    for (int64_t column = 0; column < outputs; ++column) {
      Entry values = combine(transform, column, halfway, 0, 1);
      scale(values, scale_at(transform.destination_scales, row * outputs + column) + transform.headroom);
      std::transform(bias.begin(), bias.end(), values.begin(), values.begin(), std::plus());
      from_float32(values.data(), to, codes.data(), std::ssize(values));
      write_codes(codes, entry_of(transform.destination, row, column), transform.shape, memory);
    }
  }
}

}  // namespace tilesim
