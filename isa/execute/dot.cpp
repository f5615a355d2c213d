#include "isa/execute/dot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "isa/io/mac_file.hpp"
#include "isa/numerics/convert.hpp"
#include "isa/numerics/scaled/definition.hpp"

namespace tilesim {
namespace {

void check_shapes(const std::array<Tensor, 3>& operands, const std::array<std::string, 3>& names) {
  const Shape& a = operands[0].type.shape;
  if (a.size() != 2) {
    throw InputError({names[0]}, fmt::format("the shape is {}; expected [n, k], a row for each dot product",
                                             to_string(a)));
  }
  for (const size_t index : {1, 2}) {
    const Shape wanted = index == 1 ? a : Shape{a[0]};
    if (operands.at(index).type.shape == wanted) continue;
    throw InputError({names.at(index)}, fmt::format("the shape is {}; expected {}, since that of {} is {}",
                                                    to_string(operands.at(index).type.shape),
                                                    to_string(wanted), names[0], to_string(a)));
  }
}

Tensor held_exactly(const Tensor& given, const Format& format, const std::string& name) {
  Tensor tensor = converted(given, format);
  // Rounded values would get other scales than those that they were rounded with.
  if (format.is_scaled() && format.scaling.scale != &formats::e8m0) return tensor;
  const Shape& shape = given.type.shape;
  const std::vector<double> values = values_of(given);
  const std::vector<double> held = values_of(tensor);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[i] == held[i] || (std::isnan(values[i]) && std::isnan(held[i]))) continue;
    const std::string place = to_string(shape.size() == 1 ? Shape{i} : Shape{i / shape[1], i % shape[1]});
    throw InputError({name}, fmt::format("{} cannot hold {}, which is at {}; 'tilesim cast' rounds an array",
                                         format.name, values[i], place));
  }
  return tensor;
}

uint64_t code_at(const Tensor& tensor, int64_t index) {
  return load_code(*tensor.type.format, &tensor.bytes[index * tensor.type.format->bytes()]);
}

/// Returns the codes of the elements, without any scales.
std::vector<uint32_t> elements_at(const Tensor& tensor, int64_t first, int64_t count) {
  std::vector<uint32_t> codes(count);
  for (int64_t i = 0; i < count; ++i) {
    codes[i] = code_at(tensor, first + i) & (2 * tensor.type.format->sign_bit() - 1);
  }
  return codes;
}

float scale_at(const Tensor& tensor, int64_t index) {
  return scale_in(*tensor.type.format, code_at(tensor, index));
}

/// Gives a dot product the scales of each of its runs, as a tile finds them.
void add_scales(const Tensor& a, const Tensor& b, int64_t row, int64_t block_depth, DotCodes& dot) {
  const int64_t depth = a.type.shape[1];
  const int64_t run = run_at_one_scale(*a.type.format, *b.type.format, block_depth);
  dot.run = run > 0 ? run : depth;
  for (int64_t index = row * depth; index < (row + 1) * depth; index += dot.run) {
    dot.scales.push_back({scale_at(a, index), scale_at(b, index)});
  }
}

const MacRecord& checked_record(const MacUnit& mac, const DotOptions& options) {
  for (const Format* format : {options.inputs, options.weights}) {
    if (!holds_exactly(formats::float32, *format)) {
      throw InputError(fmt::format("a MAC unit takes floats of at most 32 bits, and not {}", format->name));
    }
  }
  if (!is_plain_float(*options.partials)) {
    throw InputError(fmt::format("partials are floats of at most 32 bits without block scales, and not {}",
                                 options.partials->name));
  }
  if (const MacRecord* record = mac.find_record(*options.inputs, *options.weights)) return *record;
  throw InputError(fmt::format("the MAC unit has no record for operands of {} bits; it has {}",
                               std::max(options.inputs->bits, options.weights->bits),
                               to_yaml({"", mac.records})));
}

}  // namespace

Tensor dot_products(const MacUnit& mac, const DotOptions& options, const std::array<Tensor, 3>& operands,
                    const std::array<std::string, 3>& names, ArithmeticUnits& units) {
  const MacRecord& record = checked_record(mac, options);
  check_shapes(operands, names);
  const Tensor a = held_exactly(operands[0], *options.inputs, names[0]);
  const Tensor b = held_exactly(operands[1], *options.weights, names[1]);
  const Tensor c = held_exactly(operands[2], *options.partials, names[2]);
  const int64_t depth = a.type.shape[1];
  std::vector<DotCodes> dots;
  for (const uint32_t partial : elements_at(c, 0, c.type.elements())) {
    const int64_t first = std::ssize(dots) * depth;
    dots.push_back({elements_at(a, first, depth), elements_at(b, first, depth), partial, options.log2_scale});
  }
  const DotFormats formats{&options.inputs->element(), &options.weights->element(), options.partials,
                           std::min(usual_block_depth(*options.inputs), usual_block_depth(*options.weights))};
  if (options.inputs->is_scaled() || options.weights->is_scaled()) {
    for (int64_t row = 0; row < std::ssize(dots); ++row) {
      add_scales(a, b, row, formats.block_depth, dots[row]);
    }
  }
  units.multiply(record, formats, dots);
  std::vector<double> sums(dots.size());
  std::transform(dots.begin(), dots.end(), sums.begin(),
                 [&](const DotCodes& dot) { return decode(*options.partials, dot.partial); });
  return tensor_of({&formats::float32, operands[2].type.shape}, sums);
}

}  // namespace tilesim
