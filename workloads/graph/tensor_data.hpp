#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// Has a tensor's elements in memory, or knows how to read them, or is empty. Copies share the memory.
class TensorData {
 public:
  TensorData() = default;
  TensorData(Tensor tensor) : held_(std::make_shared<const Tensor>(std::move(tensor))) {}
  /// The elements take no memory between uses, because each use calls `reader`. Any thread may do so.
  explicit TensorData(std::function<Tensor()> reader) : reader_(std::move(reader)) {}

  explicit operator bool() const { return held_ || reader_; }
  Tensor read() const { return held_ ? *held_ : reader_(); }

  /// Returns null unless the elements are in memory.
  const Tensor* held() const { return held_.get(); }
  /// Keeps the elements in memory until release(), which frees them if they can be read again.
  const Tensor& hold() {
    if (!held_) held_ = std::make_shared<const Tensor>(reader_());
    return *held_;
  }
  void release() {
    if (reader_) held_.reset();
  }

 private:
  std::shared_ptr<const Tensor> held_;
  std::function<Tensor()> reader_;
};

}  // namespace tilesim
