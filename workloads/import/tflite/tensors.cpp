#include "workloads/import/tflite/tensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/graph/value_data.hpp"

namespace tilesim {
namespace {

/// The index is TFLite's code for the type.
constexpr std::array<std::string_view, 19> type_names{
    "float32", "float16",   "int32",  "uint8",   "int64",      "string", "bool",
    "int16",   "complex64", "int8",   "float64", "complex128", "uint64", "resource",
    "variant", "uint32",    "uint16", "int4",    "bfloat16"};

const Format* format_of(std::string_view name) {
  for (const Format* format :
       {&formats::float32, &formats::float16, &formats::int8, &formats::int32, &formats::int64}) {
    if (format->name == name) return format;
  }
  return nullptr;
}

}  // namespace

Value dequantized(Value constant) {
  const std::vector<double> values = real_values(constant, constant.data.read());
  constant.type.format = &formats::float32;
  constant.quantization.reset();
  constant.data = tensor_of(constant.type, values);
  return constant;
}

const tflite::Tensor& TfliteTensors::at(int32_t index) const {
  const auto* tensors = model_.subgraphs()->Get(0)->tensors();
  if (tensors == nullptr || index < 0 || static_cast<uint32_t>(index) >= tensors->size()) {
    fail(fmt::format("there is no tensor {}", index));
  }
  return *tensors->Get(index);
}

std::string_view TfliteTensors::bytes_of(const tflite::Tensor& tensor) const {
  if (tensor.buffer() == 0) return {};
  if (model_.buffers() == nullptr || tensor.buffer() >= model_.buffers()->size()) {
    fail(fmt::format("there is no buffer {}", tensor.buffer()));
  }
  const tflite::Buffer& buffer = *model_.buffers()->Get(tensor.buffer());
  if (buffer.bytes() != nullptr) {
    return {reinterpret_cast<const char*>(buffer.bytes()->data()), buffer.bytes()->size()};
  }
  if (buffer.offset() > file_.size() || buffer.size() > file_.size() - buffer.offset()) {
    fail(fmt::format("buffer {} reaches past the end of the file", tensor.buffer()));
  }
  return file_.substr(buffer.offset(), buffer.size());
}

std::optional<Quantization> TfliteTensors::quantization_of(const tflite::Tensor& tensor,
                                                           const Value& value) const {
  const tflite::Quantization* given = tensor.quantization();
  if (value.type.format != &formats::int8 || given == nullptr || list_of(given->scales()).empty()) {
    return std::nullopt;
  }
  const std::vector<int64_t> zero_points = list_of(given->zero_points());
  Quantization result{list_of(given->scales()), zero_points.empty() ? 0 : zero_points.front()};
  const auto refuse = [&](std::string_view cause) {
    fail(fmt::format("the tensor '{}' has {}", value.name, cause));
  };
  if (given->details_type() != 0) refuse("a custom or blockwise quantization, which is not supported");
  if (std::any_of(result.scales.begin(), result.scales.end(),
                  [](float scale) { return !std::isfinite(scale) || scale <= 0; })) {
    refuse("a scale that is not a positive number");
  }
  if (result.zero_point < -128 || result.zero_point > 127) refuse("a zero point outside int8");
  if (std::count(zero_points.begin(), zero_points.end(), result.zero_point) != std::ssize(zero_points)) {
    refuse("zero points that differ by channel");
  }
  if (result.scales.size() == 1) return result;
  result.axis = given->axis();
  if (result.axis >= value.type.shape.size() || value.type.shape[result.axis] != std::ssize(result.scales)) {
    refuse("scales that do not match its channels");
  }
  return result;
}

Value TfliteTensors::describe(int32_t index) const {
  if (const auto folded = folded_.find(index); folded != folded_.end()) return folded->second;
  const tflite::Tensor& tensor = at(index);
  const bool has_name = tensor.name() != nullptr && tensor.name()->size() > 0;
  Value value{.name = has_name ? tensor.name()->str() : fmt::format("tensor{}", index),
              .role = Role::input,
              .location = where_};
  const auto type = static_cast<uint8_t>(tensor.type());
  const std::string type_name =
      type < type_names.size() ? std::string(type_names.at(type)) : fmt::format("of type {}", type);
  const std::vector<int32_t> shape = list_of(tensor.shape());
  value.type = {format_of(type_name), {shape.begin(), shape.end()}};
  if (value.type.format == nullptr) {
    fail(fmt::format("the tensor '{}' is {}; float32 and int8 models are supported", value.name, type_name));
  }
  if (tensor.sparsity() != nullptr) {
    fail(fmt::format("the tensor '{}' is sparse, which is not supported", value.name));
  }
  if (std::any_of(shape.begin(), shape.end(), [](int32_t size) { return size < 1; })) {
    fail(fmt::format("the tensor '{}' has shape {}", value.name, to_string(value.type.shape)));
  }
  check_shape_limits(value.type.shape, fmt::format("the tensor '{}'", value.name), where_);
  value.quantization = quantization_of(tensor, value);
  if (!value.type.format->is_float()) value.distribution = {Distribution::Kind::uniform, -128, 256};
  const std::span<const std::byte> bytes = std::as_bytes(std::span<const char>(bytes_of(tensor)));
  if (bytes.empty()) return value;
  if (std::ssize(bytes) != value.type.bytes()) {
    fail(fmt::format("{}, and its buffer has {} bytes", tilesim::describe(value), bytes.size()));
  }
  value.role = Role::constant;
  value.data = Tensor{value.type, {bytes.begin(), bytes.end()}};
  return value;
}

bool TfliteTensors::is_constant(int32_t index) const {
  return folded_.contains(index) || !bytes_of(at(index)).empty();
}

Value TfliteTensors::constant(int32_t index, std::string_view what) const {
  Value value = describe(index);
  if (!value.data) fail(fmt::format("{} must be a constant, and '{}' is not", what, value.name));
  return value;
}

ValueId TfliteTensors::use(int32_t index) {
  if (const auto found = defined_.find(index); found != defined_.end()) return found->second;
  if (!is_constant(index)) {
    fail(fmt::format("the tensor '{}' is read before anything writes it", describe(index).name));
  }
  return defined_[index] = graph_.add_unique(describe(index));
}

void TfliteTensors::define(int32_t index, ValueId id) {
  if (!defined_.emplace(index, id).second) {
    fail(fmt::format("the tensor '{}' is written twice", describe(index).name));
  }
}

Shape TfliteTensors::integers(int32_t index, std::string_view what) const {
  const Value value = constant(index, what);
  if (value.type.format->is_float()) {
    fail(fmt::format("{} must be integers, and {}", what, tilesim::describe(value)));
  }
  Shape numbers;
  for (const double number : values_of(value.data.read())) {
    numbers.push_back(static_cast<int64_t>(std::clamp(number, -0x1p50, 0x1p50)));
  }
  return numbers;
}

Shape TfliteTensors::shape_of(int32_t index) const {
  const auto found = defined_.find(index);
  return found != defined_.end() ? graph_.type_of(found->second).shape : describe(index).type.shape;
}

bool TfliteTensors::may_have(int32_t index, const TensorType& type) const {
  TensorType stored = describe(index).type;
  const std::vector<int32_t> signature = list_of(at(index).signature());
  for (size_t axis = 0; axis < std::min({signature.size(), stored.shape.size(), type.shape.size()}); ++axis) {
    if (signature[axis] < 0) stored.shape[axis] = type.shape[axis];
  }
  return stored == type;
}

}  // namespace tilesim
