// Evaluates the shape arithmetic of a TFLite model while it is read.

#include <fmt/format.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/import/tflite/operators.hpp"

namespace tilesim {
namespace {

class ShapeFolder {
 public:
  ShapeFolder(const tflite::Operator& source, std::string_view name, const TfliteTensors& tensors)
      : source_(source), name_(name), tensors_(tensors), inputs_(list_of(source.inputs())) {}

  Shape result() const {
    if (name_ == "SHAPE") return tensors_.shape_of(input(0));
    if (name_ == "STRIDED_SLICE") return slice();
    if (name_ == "REDUCE_PROD") return {checked_product(list(0))};
    Shape numbers;
    if (name_ == "GATHER") {
      for (const int64_t index : list(1)) numbers.push_back(entry(list(0), index));
      return numbers;
    }
    for (size_t position = 0; position < inputs_.size(); ++position) {
      numbers = concatenated(numbers, list(position));
    }
    return numbers;
  }

  [[noreturn]] void fail() const {
    tensors_.fail(fmt::format("this {} is not supported; convert the model with a fixed batch size", name_));
  }

 private:
  int32_t input(size_t position) const { return entry(inputs_, static_cast<int64_t>(position)); }

  template <class Number>
  Number entry(const std::vector<Number>& numbers, int64_t index) const {
    if (index < 0 || index >= std::ssize(numbers)) fail();
    return numbers[index];
  }

  Shape list(size_t position) const {
    if (tensors_.shape_of(input(position)).size() > 1) fail();
    return tensors_.integers(input(position), fmt::format("an input of {}", name_));
  }

  Shape slice() const {
    const tflite::StridedSlice* options = source_.options_as_StridedSlice();
    if (options == nullptr || options->ellipsis_mask() != 0 || options->new_axis_mask() != 0 ||
        options->end_is_offset() || list(3) != Shape{1}) {
      fail();
    }
    const Shape numbers = list(0);
    const auto bound = [&](size_t position) {
      const int64_t index = entry(list(position), 0);
      return std::clamp<int64_t>(index < 0 ? index + std::ssize(numbers) : index, 0, std::ssize(numbers));
    };
    const int64_t begin = options->begin_mask() != 0 ? 0 : bound(1);
    if (options->shrink_mask() != 0) return {entry(numbers, begin)};
    const int64_t end = options->end_mask() != 0 ? std::ssize(numbers) : bound(2);
    return {numbers.begin() + begin, numbers.begin() + std::max(begin, end)};
  }

  const tflite::Operator& source_;
  std::string_view name_;
  const TfliteTensors& tensors_;
  std::vector<int32_t> inputs_;
};

}  // namespace

bool is_shape_arithmetic(const tflite::Operator& source, std::string_view name,
                         const TfliteTensors& tensors) {
  constexpr std::array names{"SHAPE", "STRIDED_SLICE", "GATHER", "REDUCE_PROD", "PACK", "CONCATENATION"};
  const std::vector<int32_t> outputs = list_of(source.outputs());
  if (std::find(names.begin(), names.end(), name) == names.end() || outputs.size() != 1) return false;
  const TensorType type = tensors.describe(outputs.front()).type;
  return !type.format->is_float() && type.format->bits >= 32 && type.shape.size() <= 1;
}

void fold_shape_arithmetic(const tflite::Operator& source, std::string_view name, TfliteTensors& tensors) {
  const ShapeFolder folder(source, name, tensors);
  const Shape numbers = folder.result();
  const int32_t output = source.outputs()->Get(0);
  Value value = tensors.describe(output);
  if (value.type.elements() != std::ssize(numbers)) folder.fail();
  value.role = Role::constant;
  value.data = tensor_of(value.type, std::vector<double>(numbers.begin(), numbers.end()));
  tensors.fold(output, std::move(value));
}

}  // namespace tilesim
