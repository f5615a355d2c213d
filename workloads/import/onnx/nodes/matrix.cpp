#include <fmt/format.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/import/onnx/node.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

using Windows = std::array<WindowAttributes, 2>;

/// Reads the attributes that have an entry per spatial axis. A single spatial axis counts as the columns.
class WindowReader {
 public:
  explicit WindowReader(const NodeReader& reader) : reader_(reader), shape_(reader.shape_of(0)) {
    if (shape_.size() != 3 && shape_.size() != 4) {
      reader.fail(fmt::format("the input must have 4 axes, or 3, and it has shape {}", to_string(shape_)));
    }
  }

  size_t count() const { return shape_.size() - 2; }

  Shape list(std::string_view key, size_t length, int64_t lowest) const {
    Shape given = reader_.integers(key).value_or(Shape(length, lowest));
    if (given.size() != length || std::any_of(given.begin(), given.end(), [&](int64_t entry) {
          return entry < lowest || entry > largest_window_attribute;
        })) {
      reader_.fail(fmt::format("{} is {}; expected {} numbers from {} to {}", key, to_string(given), length,
                               lowest, largest_window_attribute));
    }
    return given;
  }

  /// The graph's `same_padding` cannot express SAME_LOWER, output_shape, or a transposed kernel that is
  /// smaller than its stride, so the padding is resolved to explicit amounts here.
  Windows read(const Shape& kernel, bool transposed) const {
    const Shape pads = list("pads", 2 * count(), 0);
    const std::optional<Shape> wanted = reader_.integers("output_shape");
    if (wanted && wanted->size() < count()) reader_.fail("output_shape is too short");
    const Names modes{"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"};
    const std::string mode = reader_.text("auto_pad", modes.front());
    if (!mode.empty() && std::count(modes.begin(), modes.end(), mode) == 0) {
      reader_.fail(unknown_name_message("auto_pad", mode, modes));
    }
    Windows windows;
    for (size_t axis = 0; axis < count(); ++axis) {
      WindowAttributes& window = windows.at(axis + 2 - count());
      window = {list("strides", count(), 1)[axis], list("dilations", count(), 1)[axis], pads[axis],
                pads[axis + count()], list("output_padding", count(), 0)[axis]};
      if (mode == "VALID") window.padding_before = window.padding_after = 0;
      if (!wanted && !mode.starts_with("SAME")) continue;
      const int64_t size = shape_[2 + axis];
      const int64_t reach = reach_of(window, kernel[axis]);
      const int64_t outputs = wanted ? (*wanted)[wanted->size() - count() + axis] : size * window.stride;
      const int64_t total = transposed ? (size - 1) * window.stride + window.output_padding + reach - outputs
                                       : (ceil_div(size, window.stride) - 1) * window.stride + reach - size;
      if (transposed && total < 0) window.output_padding -= total;
      (mode == "SAME_UPPER" ? window.padding_before : window.padding_after) = std::max<int64_t>(total, 0) / 2;
      (mode == "SAME_UPPER" ? window.padding_after : window.padding_before) =
          ceil_div(std::max<int64_t>(total, 0), 2);
    }
    return windows;
  }

 private:
  const NodeReader& reader_;
  Shape shape_;
};

template <bool transposed>
void read_conv(NodeReader& reader) {
  std::vector<ValueId> inputs{reader.input(0), reader.input(1)};
  if (reader.has_input(2)) inputs.push_back(reader.input(2));
  reader.finish(conv_attributes(reader, reader.shape_of(1), transposed), inputs);
}

/// PyTorch exports a local response norm as a pool over the first of three spatial axes.
void read_pool_along_depth(NodeReader& reader, bool averages) {
  const Shape ones(3, 1);
  const bool is_plain = reader.integers("strides").value_or(ones) == ones &&
                        reader.integers("dilations").value_or(ones) == ones &&
                        reader.integers("pads").value_or(Shape(6, 0)) == Shape(6, 0) &&
                        !reader.text("auto_pad", "").starts_with("SAME");
  const int64_t depth = reader.required_integers("kernel_shape").front();
  Shape shape = reader.shape_of(0);
  if (!is_plain || shape.size() != 5 || depth < 1 || depth > shape[2]) {
    reader.fail("a pool in 3 dimensions must lie within its input, with no stride, dilation or padding");
  }
  const ValueId planes =
      reader.reshaped("planes", reader.input(0), {shape[0], shape[1], shape[2], shape[3] * shape[4]});
  const ValueId pooled =
      reader.add_part("pool", PoolAttributes{.averages = averages, .kernel = {depth, 1}}, {planes});
  shape[2] -= depth - 1;
  reader.finish(ReshapeAttributes{shape}, {pooled});
}

template <bool averages>
void read_pool(NodeReader& reader) {
  if (is_pool_along_depth(reader.node())) return read_pool_along_depth(reader, averages);
  const WindowReader windows(reader);
  reader.required_integers("kernel_shape");
  const Shape kernel = windows.list("kernel_shape", windows.count(), 1);
  const PoolAttributes pool{
      .averages = averages,
      .kernel = {kernel.size() > 1 ? kernel.front() : 1, kernel.back()},
      .window = windows.read(kernel, false),
      .rounds_up = reader.integer("ceil_mode", 0) != 0 && !reader.text("auto_pad", "").starts_with("SAME"),
      .counts_padding = reader.integer("count_include_pad", 0) != 0};
  const OnnxType type = reader.element_type_of(0);
  if (averages || type.is_float() || type.bits > 8) return reader.finish(pool, {reader.input(0)});
  // A quantized model takes the maximum of its codes, which float16 holds.
  const ValueId floats = add_cast(reader, "cast", reader.input(0), onnx_type_of(formats::float16));
  reader.finish(
      reader.add_part("", CastAttributes{type.format}, {reader.add_part("pool", pool, {floats})}, type));
}

void read_matmul(NodeReader& reader) {
  reader.finish(add_matmul(reader, "", reader.input(0), reader.input(1)));
}

ValueId times(NodeReader& reader, ValueId id, std::string_view key) {
  const double factor = reader.number(key, 1);
  if (factor == 1) return id;
  const ValueId scalar = reader.add_scalar(key, *reader.graph().type_of(id).format, factor);
  return reader.add_part(fmt::format("times_{}", key), "mul", {id, scalar});
}

/// Since opset 29, A may have any rank.
void read_gemm(NodeReader& reader) {
  const Shape a = reader.shape_of(0);
  if (reader.shape_of(1).size() != 2) reader.fail("B must be a matrix");
  const MatmulAttributes matmul{.transposes_weights = reader.integer("transB", 0) != 0};
  std::vector<ValueId> inputs{reader.input(0), reader.input(1)};
  if (reader.integer("transA", 0) != 0 && a.size() > 1) {
    std::vector<size_t> order = first_axes(a.size());
    std::swap(order[a.size() - 2], order.back());
    inputs[0] = reader.add_part("transpose", TransposeAttributes{order}, {inputs[0]});
  }
  if (a.size() == 1) inputs[0] = reader.add_part("row", ReshapeAttributes{{1, a[0]}}, {inputs[0]});
  const Shape row{reader.shape_of(1)[matmul.transposes_weights ? 0 : 1]};
  const bool has_c = reader.has_input(2) && reader.number("beta", 1) != 0;
  if (a.size() != 1 && reader.number("alpha", 1) == 1 && (!has_c || reader.shape_of(2) == row)) {
    if (has_c) inputs.push_back(times(reader, reader.input(2), "beta"));
    return reader.finish(matmul, inputs);
  }
  ValueId product = times(reader, reader.add_part("product", matmul, inputs), "alpha");
  if (a.size() == 1) product = reader.add_part("vector", ReshapeAttributes{row}, {product});
  if (!has_c) return reader.finish(product);
  if (const Shape& shape = reader.graph().type_of(product).shape; !broadcasts_to(reader.shape_of(2), shape)) {
    reader.fail(fmt::format("C has shape {}, which does not broadcast to the product's {}",
                            to_string(reader.shape_of(2)), to_string(shape)));
  }
  reader.finish(meaning_of("add"), {product, times(reader, reader.input(2), "beta")});
}

}  // namespace

ConvAttributes conv_attributes(const NodeReader& reader, const Shape& weights, bool transposed) {
  const WindowReader windows(reader);
  if (weights.size() != windows.count() + 2) reader.fail("the weights must have as many axes as the input");
  const Shape kernel(weights.begin() + 2, weights.end());
  if (reader.integers("kernel_shape").value_or(kernel) != kernel) {
    reader.fail(fmt::format("kernel_shape is not that of the weights, {}", to_string(weights)));
  }
  const int64_t groups = reader.integer("group", 1);
  if (groups < 1 || groups > most_groups) reader.fail(fmt::format("group is {}", groups));
  return {.transposed = transposed, .groups = groups, .window = windows.read(kernel, transposed)};
}

ValueId add_matmul(NodeReader& reader, std::string_view suffix, ValueId left, ValueId right) {
  const Shape a = reader.graph().type_of(left).shape;
  const Shape b = reader.graph().type_of(right).shape;
  if (a.size() == 1) left = reader.add_part("row", ReshapeAttributes{{1, a[0]}}, {left});
  if (b.size() == 1) right = reader.add_part("column", ReshapeAttributes{{b[0], 1}}, {right});
  if (a.size() != 1 && b.size() != 1) return reader.add_part(suffix, MatmulAttributes(), {left, right});
  const ValueId product = reader.add_part("product", MatmulAttributes(), {left, right});
  Shape shape = reader.graph().type_of(product).shape;
  if (a.size() == 1) shape.erase(shape.end() - 2);
  if (b.size() == 1) shape.pop_back();
  return reader.add_part(suffix, ReshapeAttributes{shape}, {product});
}

bool is_pool_along_depth(const Node& node) {
  const auto kernel = node.attributes.find("kernel_shape");
  if (!node.type.ends_with("Pool") || kernel == node.attributes.end()) return false;
  const std::vector<double>& sizes = kernel->second.numbers;
  return sizes.size() == 3 && sizes[1] == 1 && sizes[2] == 1;
}

NodeReaders matrix_readers() {
  return {{"Conv", read_conv<false>}, {"ConvTranspose", read_conv<true>}, {"MatMul", read_matmul},
          {"Gemm", read_gemm},        {"MaxPool", read_pool<false>},      {"AveragePool", read_pool<true>}};
}

}  // namespace tilesim
