#pragma once

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// Emits one operator's code for the host, where no operand is sharded.
class HostEmitter : public VectorEmitter {
 public:
  HostEmitter(const Graph& graph, const Operator& op);

  /// The view of a packed operand has the right address and shape, but not the right strides.
  View operand(size_t index) const;
  /// Returns where the result is written. If a cast is fused, that is a scratch buffer, which the cast reads.
  View result() const { return result_; }
  /// Views an operand or the result of a convolution or a pool as [batch, channels, rows, columns].
  View as_image(const View& view) const;
  /// Returns a convolution's weights, always with four axes.
  View kernel() const;

  Log2Scale scale() const;

  /// Copies index i of `from` to i + before, dropping what falls outside. The rest of `to` is set to `value`.
  void pad(View from, const Shape& before, View to, double value);
  /// Casts `from` into the operator's result.
  void cast(const View& from, const CastAttributes& cast, const Log2Scale& scale);

 private:
  View result_;
};

}  // namespace tilesim
