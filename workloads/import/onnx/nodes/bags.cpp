#include "workloads/import/onnx/nodes/bags.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/onnx/folding.hpp"
#include "workloads/passes/rewriter.hpp"

namespace tilesim {
namespace {

struct RowRun {
  ValueId whole = 0;
  int64_t begin = 0;
  int64_t count = 0;
};

/// The rows are those of `source`, or else the entries of `table` that it names, times any weights.
struct BagRecipe {
  std::string_view reduction;
  ValueId source = 0;
  std::optional<ValueId> table;
  std::optional<ValueId> weights;

  bool operator==(const BagRecipe&) const = default;
};

/// A bag without a recipe is a constant of zeros.
struct Bag {
  std::optional<BagRecipe> recipe;
  RowRun rows;
};

std::optional<RowRun> run_of(const Graph& graph, ValueId id) {
  const Operator* op = graph.producer_of(id);
  const auto* slice = op != nullptr ? op->find<SliceAttributes>() : nullptr;
  if (slice == nullptr || slice->axes.size() > 1) return std::nullopt;
  const AxisSlice rows =
      slice->axes.empty() ? AxisSlice{.count = graph.type_of(id).shape.at(0)} : slice->axes.front();
  if (rows != AxisSlice{0, rows.begin, rows.count}) return std::nullopt;
  return RowRun{op->operands.front(), rows.begin, rows.count};
}

std::optional<Bag> rows_of(const Graph& graph, ValueId id, BagRecipe recipe) {
  const Operator* op = graph.producer_of(id);
  if (op == nullptr || graph.type_of(id).shape.size() != 2) return std::nullopt;
  std::optional<RowRun> weights;
  if (op->type() == "mul" && graph.type_of(op->operands[1]).shape == Shape{graph.type_of(id).shape[0], 1}) {
    weights = run_of(graph, before_reshapes(graph, op->operands[1]));
    op = graph.producer_of(id = op->operands[0]);
    if (!weights || op == nullptr || graph.type_of(weights->whole).shape.size() != 1) return std::nullopt;
    recipe.weights = weights->whole;
  }
  if (op->is<GatherAttributes>() && op->as<GatherAttributes>() == GatherAttributes() &&
      graph.type_of(op->operands[1]).shape.size() == 1) {
    recipe.table = op->operands[0];
    id = op->operands[1];
  }
  const std::optional<RowRun> rows = run_of(graph, id);
  if (!rows || (weights && (weights->begin != rows->begin || weights->count != rows->count ||
                            graph.type_of(weights->whole).shape[0] != graph.type_of(rows->whole).shape[0]))) {
    return std::nullopt;
  }
  recipe.source = rows->whole;
  return Bag{recipe, *rows};
}

std::optional<Bag> bag_of(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  if (has_constant_data(value)) {
    const std::vector<double> numbers = values_of(value.data.read());
    return std::count(numbers.begin(), numbers.end(), 0) == std::ssize(numbers) ? std::optional(Bag())
                                                                                : std::nullopt;
  }
  const Operator* op = graph.producer_of(id);
  if (op != nullptr && op->type() == "div") {
    std::optional<Bag> bag = bag_of(graph, op->operands[0]);
    if (!bag || !bag->recipe || bag->recipe->reduction != "reduce_sum" ||
        scalar_constant(graph.values[op->operands[1]], 0) != real(bag->rows.count)) {
      return std::nullopt;
    }
    bag->recipe->reduction = "mean";
    return bag;
  }
  const bool is_pooling =
      op != nullptr && (op->type() == "reduce_sum" || op->type() == "mean" || op->type() == "reduce_max");
  return is_pooling && op->as<ReductionAttributes>().axes == std::vector<size_t>{0}
             ? rows_of(graph, op->operands[0], {op->type()})
             : std::nullopt;
}

ValueId all_rows(NodeReader& reader, const BagRecipe& recipe) {
  const ValueId rows = recipe.table
                           ? reader.add_part("gather", GatherAttributes(), {*recipe.table, recipe.source})
                           : recipe.source;
  if (!recipe.weights) return rows;
  const Shape column{reader.graph().type_of(rows).shape[0], 1};
  return reader.add_part("weigh", "mul", {rows, reader.reshaped("weights", *recipe.weights, column)});
}

/// Pads the bags to the longest, with rows that change no result.
ValueId ragged_bags(NodeReader& reader, ValueId rows, std::string_view reduction,
                    const std::vector<Bag>& bags, int64_t longest) {
  const TensorType type = reader.graph().type_of(rows);
  const int64_t count = std::ssize(bags);
  check_folded_size({count, longest});
  Shape places;
  std::vector<double> is_used;
  std::vector<double> paddings;
  std::vector<double> lengths;
  for (const Bag& bag : bags) {
    for (int64_t place = 0; place < longest; ++place) {
      places.push_back(std::min(bag.rows.begin + place, type.shape[0] - 1));
      is_used.push_back(place < bag.rows.count ? 1 : 0);
    }
    paddings.push_back(reduction == "reduce_max" && bag.recipe ? -std::numeric_limits<double>::infinity()
                                                               : 0);
    lengths.push_back(real(std::max<int64_t>(bag.rows.count, 1)));
  }
  rows = reader.reshaped("bags", reader.add_part("pad", listed_slice(0, places), {rows}),
                         {count, longest, type.shape[1]});
  rows = reader.add_part("mask", "where",
                         {reader.add_constant("is_used", {&formats::int8, {count, longest, 1}}, is_used),
                          rows, reader.add_constant("paddings", {type.format, {count, 1, 1}}, paddings)});
  if (reduction != "mean") return reader.add_part("pool", reduction_over(reduction, {1}, true), {rows});
  return reader.add_part("mean", "div",
                         {reader.add_part("pool", reduction_over("reduce_sum", {1}, true), {rows}),
                          reader.add_constant("lengths", {type.format, {count, 1}}, lengths)});
}

}  // namespace

std::optional<ValueId> all_bags_at_once(NodeReader& reader, const std::vector<ValueId>& parts) {
  const Graph& graph = reader.graph();
  std::vector<Bag> bags;
  std::optional<BagRecipe> recipe;
  int64_t longest = 0;
  for (const ValueId id : parts) {
    const std::optional<Bag> bag = bag_of(graph, id);
    if (!bag || graph.type_of(id) != graph.type_of(parts.front()) ||
        (recipe && bag->recipe && recipe != bag->recipe)) {
      return std::nullopt;
    }
    if (bag->recipe) recipe = bag->recipe;
    longest = std::max(longest, bags.emplace_back(*bag).rows.count);
  }
  if (!recipe || longest == 0) return std::nullopt;
  reader.model().droppable.insert(reader.model().droppable.end(), parts.begin(), parts.end());
  const ValueId rows = all_rows(reader, *recipe);
  const Shape shape = graph.type_of(rows).shape;
  const bool are_even =
      shape[0] == std::ssize(bags) * longest && std::all_of(bags.begin(), bags.end(), [&](const Bag& bag) {
        return bag.rows.count == longest && bag.rows.begin == (&bag - bags.data()) * longest;
      });
  if (!are_even) return ragged_bags(reader, rows, recipe->reduction, bags, longest);
  return reader.add_part("pool", reduction_over(recipe->reduction, {1}, true),
                         {reader.reshaped("bags", rows, {std::ssize(bags), longest, shape[1]})});
}

}  // namespace tilesim
