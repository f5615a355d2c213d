// Reads the nodes that choose elements by an index or by their place.
#include <fmt/format.h>

#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

using Form = GatherAttributes::Form;

/// Constant indices need no look-up at run time, because they are a slice.
void read_gather(NodeReader& reader) {
  constexpr int64_t most_listed_indices = 1 << 16;
  Shape shape = reader.shape_of(0);
  const size_t axis = reader.axis(reader.integer("axis", 0), shape.size());
  const TensorType picks = reader.type_of(1);
  const bool is_slice = reader.is_in_a_model() && has_constant_data(reader.graph().values[reader.input(1)]) &&
                        !picks.format->is_float() && picks.elements() <= most_listed_indices;
  if (!is_slice)
    return reader.finish(GatherAttributes{Form::entries, axis}, {reader.input(0), reader.input(1)});
  Shape indices = reader.required_integers("the indices", 1);
  for (int64_t& index : indices) {
    if (index < -shape[axis] || index >= shape[axis])
      reader.fail(fmt::format("the index {} is outside an axis of {}", index, shape[axis]));
    index = (index + shape[axis]) % shape[axis];
  }
  const ValueId slice = reader.add_part("slice", listed_slice(axis, std::move(indices)), {reader.input(0)});
  shape.insert(shape.erase(shape.begin() + axis), picks.shape.begin(), picks.shape.end());
  reader.finish(ReshapeAttributes{shape}, {slice});
}

/// The indices may cover less than the data along the other axes.
void read_gather_elements(NodeReader& reader) {
  const Shape data = reader.shape_of(0);
  const Shape indices = reader.shape_of(1);
  const size_t axis = reader.axis(reader.integer("axis", 0), data.size());
  SliceAttributes covered;
  for (size_t other = 0; other < data.size() && indices.size() == data.size(); ++other) {
    if (other != axis && indices[other] < data[other]) covered.axes.push_back({other, 0, indices[other]});
  }
  const ValueId table =
      covered.axes.empty() ? reader.input(0) : reader.add_part("slice", covered, {reader.input(0)});
  reader.finish(GatherAttributes{Form::elements, axis}, {table, reader.input(1)});
}

void read_gather_coordinates(NodeReader& reader) {
  const int64_t batch_axes = reader.integer("batch_dims", 0);
  if (batch_axes < 0) reader.fail("batch_dims is negative");
  reader.finish(GatherAttributes{Form::coordinates, reader.axis(batch_axes, reader.shape_of(0).size())},
                {reader.input(0), reader.input(1)});
}

void read_triangle(NodeReader& reader) {
  const TensorType x = reader.type_of(0);
  const Shape given = reader.integers("k", 1).value_or(Shape{0});
  if (x.shape.size() < 2 || given.size() != 1)
    reader.fail("it needs an input with at least 2 axes, and one integer for k");
  const Shape matrix(x.shape.end() - 2, x.shape.end());
  check_folded_size(matrix);
  const bool is_upper = reader.integer("upper", 1) != 0;
  std::vector<double> kept(element_count(matrix));
  for (int64_t index = 0; index < std::ssize(kept); ++index) {
    const int64_t diagonal = index % matrix[1] - index / matrix[1];
    kept[index] = (is_upper ? diagonal >= given.front() : diagonal <= given.front()) ? 1 : 0;
  }
  reader.finish(meaning_of("where"), {reader.add_constant("kept", {&formats::int8, matrix}, kept),
                                      reader.input(0), reader.add_scalar("zero", *x.format, 0)});
}

}  // namespace

NodeReaders gather_readers() {
  return {{"Gather", read_gather},
          {"GatherElements", read_gather_elements},
          {"GatherND", read_gather_coordinates},
          {"Trilu", read_triangle}};
}

}  // namespace tilesim
