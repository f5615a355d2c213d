#include "isa/numerics/dot.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <vector>
#include "isa/numerics/convert.hpp"
#include "isa/numerics/mac_file.hpp"
#include "support/parallel.hpp"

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

std::vector<float> exact_values(const Tensor& given, const Format& format, const std::string& name) {
  const Shape& shape = given.type.shape;
  const std::vector<double> values = values_of(given);
  const std::vector<double> held =
      values_of(converted(given, format, {.blocks = blocks_along(shape, shape.size() - 1)}));
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == held[i] || (std::isnan(values[i]) && std::isnan(held[i]))) continue;
    const std::string place = to_string(
        shape.size() == 1 ? Shape{static_cast<int64_t>(i)}
                          : Shape{static_cast<int64_t>(i) / shape[1], static_cast<int64_t>(i) % shape[1]});
    throw InputError({name}, fmt::format("{} cannot hold {}, which is at {}; 'tilesim cast' rounds an array",
                                         format.name, values[i], place));
  }
  return {held.begin(), held.end()};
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
                    const std::array<std::string, 3>& names) {
  const MacRecord& record = checked_record(mac, options);
  check_shapes(operands, names);
  const std::vector<float> a = exact_values(operands[0], *options.inputs, names[0]);
  const std::vector<float> b = exact_values(operands[1], *options.weights, names[1]);
  std::vector<float> sums = exact_values(operands[2], *options.partials, names[2]);
  const DotFormats dot{options.inputs, options.weights, options.partials,
                       std::min(usual_block_depth(*options.inputs), usual_block_depth(*options.weights))};
  const int64_t depth = operands[0].type.shape[1];
  parallel_for(std::ssize(sums), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      sums[row] = accumulate(record, dot, sums[row], std::span(a).subspan(row * depth, depth),
                             std::span(b).subspan(row * depth, depth), options.log2_scale);
    }
  });
  Tensor result = zero_tensor({&formats::float32, operands[2].type.shape});
  from_float32(sums.data(), formats::float32, result.bytes.data(), std::ssize(sums));
  return result;
}

}  // namespace tilesim
