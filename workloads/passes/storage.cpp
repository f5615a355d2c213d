#include "workloads/passes/storage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/ops/attention.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/operand_blocks.hpp"
#include "workloads/ops/table.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

/// Returns nothing if the contraction needs a byte for each element: for Winograd's transforms, to gather the
/// taps of a few channels into one row, or to pad with a zero point.
std::optional<BlockLayout> packs_for(const Graph& graph, const Operator& op, size_t side) {
  constexpr int64_t fewest_channels = 8;
  const BlockLayout blocks = operand_blocks(graph, op, side).layout;
  const PlanChoice plan = op.hints.plan.value_or(PlanChoice());
  const bool gathers_taps = op.is<ConvAttributes>() && (blocks.shape[blocks.axis] < fewest_channels ||
                                                        plan.im2col || plan.groups_in_lanes);
  const bool has_zero_point = op.given_scales.at(side).value_or(GivenScales()).zero_point != 0;
  if (may_use_winograd(graph, op) || gathers_taps || has_zero_point) return std::nullopt;
  return blocks_of(blocks.shape, blocks.axis, 0, {1, 1});
}

/// Returns the packs that suit the producer and all the readers of a plain tensor, if there are any. A cast
/// either packs or unpacks.
std::optional<BlockLayout> packs_of(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  const Operator* producer = graph.producer_of(id);
  if (producer != nullptr &&
      (!producer->is<CastAttributes>() || graph.values[producer->operands[0]].storage)) {
    return std::nullopt;
  }
  std::optional<BlockLayout> wanted;
  for (const OperatorId user : value.users) {
    const Operator& op = graph.operators[user];
    if (op.is<CastAttributes>() && !op.finds_scales() && op.operands[0] == id) continue;
    if (!op.is_contraction() || std::count(op.operands.begin() + 2, op.operands.end(), id) > 0) {
      return std::nullopt;
    }
    for (const size_t side : {0, 1}) {
      if (op.operands[side] != id) continue;
      const std::optional<BlockLayout> packs = packs_for(graph, op, side);
      if (!packs || !are_same_blocks(*packs, wanted.value_or(*packs))) return std::nullopt;
      wanted = packs;
    }
  }
  return wanted.value_or(blocks_along(value.type.shape, value.type.shape.size() - 1, {1, 1}));
}

class Storer {
 public:
  Storer(Graph& graph, const Architecture& arch) : graph_(graph), arch_(arch), uses_(graph.use_counts()) {}

  void run() {
    for (ValueId id = 0; id < uses_.size(); ++id) {
      if (!graph_.values[id].producer && uses_[id] > 0) store(id);
    }
    for (const Operator& op : graph_.operators) store(op.result());
    for (Operator& op : std::exchange(graph_.operators, {})) {
      if (op.is<CastAttributes>()) complete_cast(op);
      if (op.is<UpdateAttributes>()) update_tables(op);
      for (size_t side = 0; multiplies(op) && side < 2; ++side) {
        read_tables(op, side, is_attention(op) ? Attention::k + side : side);
      }
      graph_.operators.push_back(std::move(op));
    }
  }

 private:
  void store(ValueId id) {
    const Format& format = *graph_.type_of(id).format;
    if (!format.is_scaled()) {
      const std::optional<BlockLayout> packs = format.can_be_packed() ? packs_of(graph_, id) : std::nullopt;
      if (packs) std::tie(graph_.values[id].blocks, graph_.values[id].storage) = std::pair(*packs, Storage());
      return;
    }
    Storage storage;
    storage.tables[Table::scales] =
        add_table(id, Table::scales, {format.scaling.scale, graph_.values[id].blocks.scales_shape()});
    if (format.scaling.has_tensor_scale) {
      storage.tables[Table::tensor_scale] = add_table(id, Table::tensor_scale, {&formats::float32, {1}});
    }
    graph_.values[id].storage = storage;
  }

  ValueId add_table(ValueId id, Table table, const TensorType& type) {
    const Value& owner = graph_.values[id];
    return graph_.add_unique({.name = fmt::format("{}.{}", owner.name, table_names[table]),
                              .type = type,
                              .role = owner.role,
                              .location = owner.location,
                              .memory = owner.memory,
                              .is_derived = true,
                              .is_state = owner.is_state,
                              .is_table = true});
  }

  /// Each table of the state has an update of its own.
  void update_tables(const Operator& op) {
    for (const Table table : all_tables) {
      const auto table_of = [&](ValueId id) {
        return graph_.values[id].storage.value_or(Storage()).tables[table];
      };
      if (!table_of(op.result())) continue;
      Operator& own = graph_.operators.emplace_back(op);
      own.name = fmt::format("{}.{}", op.name, table_names[table]);
      for (ValueId& id : own.operands) id = table_of(id).value();
      own.results = {table_of(op.result()).value()};
    }
  }

  void read_tables(Operator& op, size_t side, size_t operand) const {
    const Storage storage = graph_.values[op.operands[operand]].storage.value_or(Storage());
    for (const Table table : all_tables) {
      if (storage.tables[table]) op.set_operand(operand_name::tables.at(side)[table], *storage.tables[table]);
    }
  }

  /// Adds an operator that serves the cast, with a result of float32.
  ValueId add_before(const Operator& cast, std::string_view suffix, Meaning meaning, ValueId operand) {
    Operator op(graph_.unused_name(fmt::format("{}.{}", cast.name, suffix)), cast.location,
                std::move(meaning), {operand});
    op.hints.unit = cast.hints.unit;
    const Shape shape = infer_results(graph_, op).front().shape;
    op.results = {graph_.add({op.name, {&formats::float32, shape}, Role::result, op.location})};
    if (op.is<CastAttributes>()) complete_cast(op);
    return graph_.operators.emplace_back(std::move(op)).result();
  }

  /// The tiles need all of a row at once, so a tensor that would crowd them is first reduced along short
  /// rows.
  ValueId add_largest(const Operator& cast) {
    constexpr int64_t longest_row = 4096;
    const auto along = [](std::vector<size_t> axes) {
      return Meaning{&largest_magnitude_definition(),
                     ReductionAttributes{ReductionAttributes::Result::keeps_axes, std::move(axes)}};
    };
    ValueId id = cast.operands[0];
    const TensorType type = graph_.type_of(id);
    std::vector<size_t> row = first_axes(type.shape.size());
    while (row.size() > 1 && element_count(permuted(type.shape, row)) > longest_row) row.erase(row.begin());
    if (arch_.has_tiles && row.size() < type.shape.size() &&
        type.bytes() > arch_.tiles.count * arch_.tiles.sram_bytes() / 8) {
      id = add_before(cast, "largest_of_rows", along(row), id);
    }
    return add_before(cast, operand_name::largest, along(first_axes(type.shape.size())), id);
  }

  void complete_cast(Operator& op) {
    const std::optional<Storage> storage = graph_.values[op.result()].storage;
    if (graph_.values[op.operands[0]].storage && !storage) {
      op.as<CastAttributes>().blocks = graph_.values[op.operands[0]].blocks;
      return read_tables(op, 0, 0);
    }
    if (!storage) return;
    if (graph_.values[op.operands[0]].storage) {
      op.operands[0] =
          add_before(op, "float32", meaning_of(CastAttributes{&formats::float32}), op.operands[0]);
    }
    op.as<CastAttributes>().blocks = graph_.values[op.result()].blocks;
    for (const std::optional<ValueId>& table : storage->tables.items) {
      if (table) op.results.push_back(*table);
    }
    const Scaling& scaling = op.as<CastAttributes>().to->scaling;
    if (scaling.has_tensor_scale || scaling.block.is_whole_tensor()) {
      op.set_operand(operand_name::largest, add_largest(op));
    }
  }

  Graph& graph_;
  const Architecture& arch_;
  std::vector<int64_t> uses_;
};

}  // namespace

void store_in_parts(Graph& graph, const Architecture& arch) { Storer(graph, arch).run(); }

}  // namespace tilesim
