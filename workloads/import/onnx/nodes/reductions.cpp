// Reads the nodes that work along rows, apart from the norms.
#include <numeric>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

/// Before opset 13, a softmax covers all the axes from the given one on.
void read_softmax(NodeReader& reader, std::string_view op) {
  const size_t rank = reader.shape_of(0).size();
  const bool flattens = reader.node().opset < 13;
  const size_t axis = reader.axis(reader.integer("axis", flattens ? 1 : -1), rank);
  reader.finish(reduction_over(op, axes_from(axis, flattens ? rank : axis + 1)), {reader.input(0)});
}

void reduce(NodeReader& reader, std::string_view op, ValueId x) {
  const std::optional<std::vector<size_t>> axes = reader.reduced_axes();
  if (!axes) return reader.finish(op == "reduce_l2" ? reader.add_part("", "abs", {x}) : x);
  const Meaning reduction = reduction_over(op, *axes, reader.integer("keepdims", 1) == 0);
  if (reader.element_type(x) != onnx_bool() || reader.graph().type_of(x).elements() > 0) {
    return reader.finish(reduction, {x});
  }
  // An empty row gives an end of the range of int8, which stores the bools.
  reader.finish(meaning_of("greater"),
                {reader.add_part("end", reduction, {x}), reader.add_scalar("zero", formats::int8, 0)});
}

void read_reduction(NodeReader& reader, std::string_view op) { reduce(reader, op, reader.input(0)); }

void read_global_pool(NodeReader& reader, std::string_view op) {
  const size_t rank = image_shape_of(reader).size();
  reader.finish(reduction_over(op, axes_from(2, rank)), {reader.input(0)});
}

void read_position(NodeReader& reader, std::string_view op) {
  constexpr int64_t longest_row = 1 << 28;
  const Shape x = reader.shape_of(0);
  const size_t axis = reader.axis(reader.integer("axis", 0), x.size());
  if (x[axis] == 0 || x[axis] > longest_row) reader.fail("its axis must have from 1 to 2^28 elements");
  std::vector<double> positions(x[axis]);
  std::iota(positions.begin(), positions.end(), 0.0);
  const TensorType type{&formats::int32, concatenated({x[axis]}, Shape(x.size() - axis - 1, 1))};
  reader.finish(with_attributes(reader, reduction_over(op, {axis}, reader.integer("keepdims", 1) == 0)),
                {reader.input(0), reader.add_constant("positions", type, positions)});
}

void read_running_sum(NodeReader& reader) {
  const Shape shape = reader.shape_of(0);
  const Shape given = reader.required_integers("axis", 1);
  if (given.size() != 1) reader.fail("axis must be one integer");
  const size_t axis = reader.axis(given.front(), shape.size());
  const bool goes_backwards = reader.integer("reverse", 0) != 0;
  const SliceAttributes backwards{{{axis, shape[axis] - 1, shape[axis], -1}}};
  ValueId x = reader.input(0);
  if (goes_backwards) x = reader.add_part("reverse", backwards, {x});
  if (reader.integer("exclusive", 0) != 0) {
    PadAttributes zero_first{Shape(shape.size()), Shape(shape.size())};
    zero_first.before[axis] = 1;
    x = reader.add_part("crop", SliceAttributes{{{axis, 0, shape[axis]}}},
                        {reader.add_part("pad", zero_first, {x})});
  }
  if (!goes_backwards) return reader.finish(reduction_over("cum_sum", {axis}), {x});
  reader.finish(backwards, {reader.add_part("sum", reduction_over("cum_sum", {axis}), {x})});
}

}  // namespace

NodeReaders reduction_readers() {
  const auto as = [](std::string_view op, auto read) {
    return [=](NodeReader& reader) { read(reader, op); };
  };
  const auto read_sum_of_squares = [](NodeReader& reader) {
    reduce(reader, "reduce_sum", reader.add_part("square", "mul", {reader.input(0), reader.input(0)}));
    reader.keep_parts_wide();
  };
  return {{"Softmax", as("softmax", read_softmax)},
          {"LogSoftmax", as("log_softmax", read_softmax)},
          {"ReduceMean", as("mean", read_reduction)},
          {"ReduceSum", as("reduce_sum", read_reduction)},
          {"ReduceMax", as("reduce_max", read_reduction)},
          {"ReduceMin", as("reduce_min", read_reduction)},
          {"ReduceL1",
           [](NodeReader& reader) {
             reduce(reader, "reduce_sum", reader.add_part("abs", "abs", {reader.input(0)}));
           }},
          {"ReduceL2", as("reduce_l2", read_reduction)},
          {"ReduceSumSquare", read_sum_of_squares},
          {"GlobalAveragePool", as("mean", read_global_pool)},
          {"GlobalMaxPool", as("reduce_max", read_global_pool)},
          {"ArgMax", as("arg_max", read_position)},
          {"ArgMin", as("arg_min", read_position)},
          {"CumSum", read_running_sum}};
}

}  // namespace tilesim
