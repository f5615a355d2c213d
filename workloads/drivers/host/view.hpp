#pragma once

#include "workloads/drivers/code_builder.hpp"

namespace tilesim {

/// A strided array in DRAM.
struct View {
  const Format* format = nullptr;
  Shape shape;
  Strided at;

  Typed typed() const { return {format, at}; }
  View permuted(const std::vector<size_t>& order) const;
  /// A negative step goes backwards.
  View sliced(size_t axis, int64_t begin, int64_t count, int64_t step = 1) const;
  /// With the axis as [outer, the rest].
  View split(size_t axis, int64_t outer) const;
  /// With `count` axes from `axis` on as one, if their elements lie evenly.
  std::optional<View> merged(size_t axis, size_t count) const;
  /// With a further axis of `count` entries, each `step` entries along `axis` from the one before.
  View with_taps(size_t axis, int64_t count, int64_t step) const;
  /// As NumPy does it.
  View broadcast(const Shape& wider) const;
};

View dense_view(int64_t address, const Format& format, const Shape& shape);

/// Writes one operator's code for the host.
class HostWriter {
 public:
  HostWriter(const Graph& graph, const Operator& op, const Bindings& bindings)
      : graph_(graph), op_(op), bindings_(bindings), code_(0, bindings.scratch) {}

  const Graph& graph() const { return graph_; }
  const Operator& op() const { return op_; }
  CodeBuilder& code() { return code_; }

  View operand(size_t index) const;
  View result() const;
  /// An operand or the result of a convolution or a pool, with its axes as [batch, channels, rows, columns].
  View as_image(const View& view) const {
    return has_channels_last(op_) ? view.permuted(to_channels_first) : view;
  }
  const Quantization& quantization_of(size_t input) const {
    return graph_.values[op_.inputs[input]].quantization.value();
  }
  Log2Scale scale() const;
  bool checks_scales() const { return bindings_.check_scale; }
  View scratch(const Format& format, const Shape& shape);

  void copy(const View& from, const View& to);
  void fill(const View& view, double value);
  void map(const Formula& formula, const View& to) { code_.run(formula.into(to.typed(), to.shape)); }
  /// Over the last `terms` axes.
  View fold(Function function, const View& from, size_t terms, const Format& format);
  /// Index i of `from` goes to i + before; what falls outside is dropped, and the rest of `to` gets the
  /// value.
  void pad(View from, const Shape& before, View to, double value);

 private:
  const Graph& graph_;
  const Operator& op_;
  const Bindings& bindings_;
  CodeBuilder code_;
};

}  // namespace tilesim
