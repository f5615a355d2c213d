// Reads the nodes that choose elements by an index or by their place.
#include <fmt/format.h>

#include <numeric>

#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

using Form = GatherAttributes::Form;

int64_t checked_index(const NodeReader& reader, int64_t index, int64_t extent) {
  if (index < -extent || index >= extent) {
    reader.fail(fmt::format("the index {} is outside an axis of {}", index, extent));
  }
  return (index + extent) % extent;
}

/// Constant indices need no look-up at run time, because they are a slice.
void read_gather(NodeReader& reader) {
  constexpr int64_t most_listed_indices = 1 << 16;
  Shape shape = reader.shape_of(0);
  const size_t axis = reader.axis(reader.integer("axis", 0), shape.size());
  const TensorType picks = reader.type_of(1);
  const bool is_slice = reader.is_in_a_model() && has_constant_data(reader.graph().values[reader.input(1)]) &&
                        !picks.format->is_float() && picks.elements() <= most_listed_indices;
  if (!is_slice) {
    return reader.finish(GatherAttributes{Form::entries, axis}, {reader.input(0), reader.input(1)});
  }
  Shape indices = reader.required_integers("the indices", 1);
  for (int64_t& index : indices) index = checked_index(reader, index, shape[axis]);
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

/// Reads the data and the updates as rows, and puts each update in place of the row that `targets` names. The
/// indices are known, so this is a slice of the two together.
void scatter_rows(NodeReader& reader, const Shape& targets, int64_t row_elements) {
  reader.choice("reduction", {"none"});
  const Shape shape = reader.shape_of(0);
  if (targets.empty() || row_elements == 0) return reader.finish(reader.input(0));
  const int64_t rows = element_count(shape) / row_elements;
  check_folded_size({rows});
  Shape sources(rows);
  std::iota(sources.begin(), sources.end(), 0);
  for (int64_t update = 0; update < std::ssize(targets); ++update) sources[targets[update]] = rows + update;
  const ValueId both =
      reader.add_part("both", ConcatAttributes{0},
                      {reader.reshaped("data", reader.input(0), {rows, row_elements}),
                       reader.reshaped("updates", reader.input(2), {std::ssize(targets), row_elements})});
  reader.finish(ReshapeAttributes{shape},
                {reader.add_part("slice", listed_slice(0, std::move(sources)), {both})});
}

void read_scatter_coordinates(NodeReader& reader) {
  const Shape shape = reader.shape_of(0);
  const Shape indices = reader.shape_of(1);
  if (indices.empty() || indices.back() < 1 || indices.back() > std::ssize(shape) ||
      reader.shape_of(2) !=
          concatenated({indices.begin(), indices.end() - 1}, {shape.begin() + indices.back(), shape.end()})) {
    reader.fail("the indices and the updates do not suit the data");
  }
  const Shape coordinates = reader.required_integers("the indices", 1);
  Shape targets;
  for (auto next = coordinates.begin(); next != coordinates.end();) {
    int64_t& row = targets.emplace_back(0);
    for (const int64_t extent : std::span(shape).first(indices.back())) {
      row = row * extent + checked_index(reader, *next++, extent);
    }
  }
  scatter_rows(reader, targets, element_count({shape.begin() + indices.back(), shape.end()}));
}

void read_scatter_elements(NodeReader& reader) {
  const Shape shape = reader.shape_of(0);
  const Shape places = reader.shape_of(1);
  const size_t axis = reader.axis(reader.integer("axis", 0), shape.size());
  if (places.size() != shape.size() || reader.shape_of(2) != places) {
    reader.fail("the indices and the updates do not suit the data");
  }
  Shape targets = reader.required_integers("the indices", 1);
  for (int64_t update = 0; update < std::ssize(targets); ++update) {
    int64_t target = 0;
    int64_t stride = std::ssize(targets);
    for (size_t other = 0; other < shape.size(); ++other) {
      stride /= places[other];
      const int64_t index = other == axis ? targets[update] : update / stride % places[other];
      target = target * shape[other] + checked_index(reader, index, shape[other]);
    }
    targets[update] = target;
  }
  scatter_rows(reader, targets, 1);
}

void read_triangle(NodeReader& reader) {
  const TensorType x = reader.type_of(0);
  const Shape given = reader.integers("k", 1).value_or(Shape{0});
  if (x.shape.size() < 2 || given.size() != 1) {
    reader.fail("it needs an input with at least 2 axes, and one integer for k");
  }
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
          {"ScatterElements", read_scatter_elements},
          {"ScatterND", read_scatter_coordinates},
          {"Trilu", read_triangle}};
}

}  // namespace tilesim
