// python/tilesim/_native.py calls these functions through ctypes, so that one wheel serves every version of
// Python. They are not public.
#include <cmath>
#include <functional>

#include "isa/execute/dot.hpp"
#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"
#include "isa/numerics/random.hpp"
#include "isa/numerics/scaled/parts.hpp"
#include "sim/report/json.hpp"
#include "support/float_environment.hpp"

namespace tilesim {
namespace {

thread_local std::string reply;

/// Runs `work`, and returns the exit status. Sets `reply` to the work's text, or else to its error message.
int answer(const char* request, const std::function<std::string(const Json&)>& work) noexcept {
  const DefaultFloatEnvironment environment;
  try {
    reply = work(Json::parse(request));
    return 0;
  } catch (...) {
    const Error error = current_error();
    reply = error.what();
    return static_cast<int>(error.status());
  }
}

const Format& format_in(const Json& request, const std::string& key) {
  return format_named(request.at(key).get<std::string>(), {});
}

Tensor tensor_from(const Json& type, const std::byte* data) {
  const TensorType wanted{&format_in(type, "format"), type.at("shape")};
  return {wanted, {data, data + wanted.bytes()}};
}

void deliver(const Tensor& tensor, std::byte* result) {
  std::copy(tensor.bytes.begin(), tensor.bytes.end(), result);
}

std::string cast(const Json& request, const std::byte* data, std::byte* result) {
  const Tensor source = tensor_from(request.at("x"), data);
  const Format& to = format_in(request, "to");
  const CastMode mode{request.at("log2_scale"), rounding_named(request.at("rounding").get<std::string>(), {}),
                      overflow_named(request.at("overflow").get<std::string>(), {}),
                      random_bits(request.at("seed"), 0)};
  const BlockLayout blocks = blocks_along(source.type.shape, request.at("axis"), to.scaling.block);
  const Format& stored = format_in(request, "stored");
  if (to.is_scaled() && &stored == &formats::float32) {
    deliver(scaled_back(scaled_parts(source, to.scaling, blocks, mode), blocks), result);
    return "";
  }
  const Tensor rounded = converted(source, to, mode, blocks);
  deliver(&stored == &to ? rounded : converted(rounded, stored), result);
  return "";
}

std::string dot(const Json& request, const std::byte* const* data, std::byte* result) {
  const DotOptions options{&format_in(request, "format"), &format_in(request, "weight_format"),
                           &format_in(request, "partials"), request.at("log2_scale")};
  ArithmeticUnits units;
  deliver(dot_products(read_mac_unit(parse_yaml(request.at("mac").dump(), "mac")), options,
                       {tensor_from(request.at("a"), data[0]), tensor_from(request.at("b"), data[1]),
                        tensor_from(request.at("c"), data[2])},
                       {"a", "b", "c"}, units),
          result);
  return "";
}

std::string describe_formats(const Json& definitions) {
  if (!definitions.empty()) define_formats(parse_yaml(definitions.dump(), "the definition"));
  Json list = Json::array();
  for (const Format* format : all_formats()) {
    if (!format->is_float()) continue;
    const Format& element = format->element();
    const Scaling& scaling = format->scaling;
    const bool is_float = element.is_float();
    list.push_back({{"name", format->name},
                    {"alias", format->alias},
                    {"shorthand", shorthand_of(*format)},
                    {"bits", element.bits},
                    {"exponent_bits", is_float ? element.exponent_bits() : 0},
                    {"fraction_bits", element.fraction_bits},
                    {"bias", element.bias},
                    {"nonfinite", name_of(is_float ? element.specials : Specials::none)},
                    {"subnormals", element.has_subnormals},
                    {"block_size", format->is_scaled() ? scaling.block.length : 1},
                    {"largest", largest_value(element)},
                    {"smallest_normal", is_float ? std::ldexp(1.0, element.lowest_normal_exponent()) : 1},
                    {"smallest", smallest_positive_value(element)}});
    if (!format->is_scaled()) continue;
    list.back().update({{"element", element.name},
                        {"block_rows", scaling.block.rows},
                        {"scale", scale_name(scaling)},
                        {"scale_rounding", name_of(scaling.scale_rounding)},
                        {"tensor_scale", scaling.has_tensor_scale}});
  }
  return dumped(list);
}

}  // namespace

extern "C" {

const char* tilesim_native_reply() { return reply.c_str(); }

int tilesim_native_cast(const char* request, const std::byte* const* data, std::byte* result) {
  return answer(request, [&](const Json& json) { return cast(json, data[0], result); });
}

int tilesim_native_dot(const char* request, const std::byte* const* data, std::byte* result) {
  return answer(request, [&](const Json& json) { return dot(json, data, result); });
}

int tilesim_native_formats(const char* request, const std::byte* const* /*data*/, std::byte* /*result*/) {
  return answer(request, describe_formats);
}
}

}  // namespace tilesim
