#include "isa/execute/dot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "isa/io/mac_file.hpp"
#include "isa/numerics/convert.hpp"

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

std::vector<uint32_t> exact_codes(const Tensor& given, const Format& format, const std::string& name) {
  const Shape& shape = given.type.shape;
  const std::vector<double> values = values_of(given);
  const Tensor tensor = converted(given, format, {.blocks = blocks_along(shape, shape.size() - 1)});
  const std::vector<double> held = values_of(tensor);
  std::vector<uint32_t> codes;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    codes.push_back(load_code(format, &tensor.bytes[i * format.bytes()]));
    if (values[i] == held[i] || (std::isnan(values[i]) && std::isnan(held[i]))) continue;
    const std::string place = to_string(shape.size() == 1 ? Shape{i} : Shape{i / shape[1], i % shape[1]});
    throw InputError({name}, fmt::format("{} cannot hold {}, which is at {}; 'tilesim cast' rounds an array",
                                         format.name, values[i], place));
  }
  return codes;
}

const MacRecord& checked_record(const MacUnit& mac, const DotOptions& options) {
  for (const Format* format : {options.inputs, options.weights}) {
    if (!holds_exactly(formats::float32, *format)) {
      throw InputError(fmt::format("a MAC unit takes floats of at most 32 bits, and not {}", format->name));
    }
  }
  if (options.partials != &formats::float16 && options.partials != &formats::float32) {
    throw InputError(fmt::format("partials are float16 or float32, and not {}", options.partials->name));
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
  const std::vector<uint32_t> a = exact_codes(operands[0], *options.inputs, names[0]);
  const std::vector<uint32_t> b = exact_codes(operands[1], *options.weights, names[1]);
  const int64_t depth = operands[0].type.shape[1];
  std::vector<DotCodes> dots;
  for (const uint32_t partial : exact_codes(operands[2], *options.partials, names[2])) {
    const int64_t first = std::ssize(dots) * depth;
    dots.push_back({{a.begin() + first, a.begin() + first + depth},
                    {b.begin() + first, b.begin() + first + depth},
                    partial,
                    options.log2_scale});
  }
  const int64_t block_depth =
      std::min(usual_block_depth(*options.inputs), usual_block_depth(*options.weights));
  units.multiply(record, {options.inputs, options.weights, options.partials, block_depth}, dots);
  std::vector<double> sums(dots.size());
  std::transform(dots.begin(), dots.end(), sums.begin(),
                 [&](const DotCodes& dot) { return decode(*options.partials, dot.partial); });
  return tensor_of({&formats::float32, operands[2].type.shape}, sums);
}

}  // namespace tilesim
