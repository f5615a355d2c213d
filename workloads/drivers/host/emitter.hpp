#pragma once

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// Writes one operator's code for the host, which has each operand whole.
class HostEmitter : public VectorEmitter {
 public:
  HostEmitter(const Graph& graph, const Operator& op);

  View operand(size_t index) const;
  /// Before a fused cast.
  View result() const { return result_; }
  /// An operand or the result of a convolution or a pool, with its axes as [batch, channels, rows, columns].
  View as_image(const View& view) const;
  /// With four axes.
  View kernel() const;

  Log2Scale scale() const;

  /// Index i of `from` goes to i + before; what falls outside is dropped, and the rest of `to` gets the
  /// value.
  void pad(View from, const Shape& before, View to, double value);
  /// Into the operator's result.
  void cast(const View& from, const CastAttributes& cast, const Log2Scale& scale);

 private:
  View result_;
};

}  // namespace tilesim
