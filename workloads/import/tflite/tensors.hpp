#pragma once

#include <tflite_generated.h>

#include <cstring>
#include <map>
#include <string_view>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns an empty list for an absent one. The numbers are copied, because a file may leave them unaligned.
template <class Number>
std::vector<Number> list_of(const flatbuffers::Vector<Number>* numbers) {
  std::vector<Number> list(numbers != nullptr ? numbers->size() : 0);
  if (!list.empty()) std::memcpy(list.data(), numbers->Data(), list.size() * sizeof(Number));
  return list;
}

/// Holds the tensors of a model's first subgraph, by index. Each joins the graph when it is first used.
class TfliteTensors {
 public:
  TfliteTensors(std::string_view file, const tflite::Model& model, Location where, Graph& graph)
      : file_(file), model_(model), where_(std::move(where)), graph_(graph) {}

  /// Returns the tensor's type and quantization, and its values if it is a constant.
  Value describe(int32_t index) const;
  /// The tensor must be an input, a constant or an earlier result.
  ValueId use(int32_t index);
  bool is_constant(int32_t index) const;
  /// Throws if the tensor is not a constant. `what` names it in the error.
  Value constant(int32_t index, std::string_view what) const;
  void define(int32_t index, ValueId id);
  /// From here on the tensor is this constant.
  void fold(int32_t index, Value constant) { folded_[index] = std::move(constant); }
  /// Returns the values of an integer constant. `what` names it in the errors.
  Shape integers(int32_t index, std::string_view what) const;
  /// Returns the inferred shape if there is one, because the file may have only a placeholder.
  Shape shape_of(int32_t index) const;
  /// Returns whether `type` matches the file's, ignoring the sizes that the file leaves open.
  bool may_have(int32_t index, const TensorType& type) const;

  [[noreturn]] void fail(const std::string& cause) const { throw InputError(where_, cause); }

 private:
  const tflite::Tensor& at(int32_t index) const;
  std::string_view bytes_of(const tflite::Tensor& tensor) const;
  std::optional<Quantization> quantization_of(const tflite::Tensor& tensor, const Value& value) const;

  std::string_view file_;
  const tflite::Model& model_;
  Location where_;
  Graph& graph_;
  std::map<int32_t, ValueId> defined_;
  std::map<int32_t, Value> folded_;
};

/// Returns the constant's real values in float32.
Value dequantized(Value constant);

}  // namespace tilesim
