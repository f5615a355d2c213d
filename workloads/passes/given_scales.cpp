#include "workloads/passes/given_scales.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "workloads/ops/operand_blocks.hpp"
#include "workloads/ops/table.hpp"
#include "workloads/passes/rewriter.hpp"

namespace tilesim {
namespace {

/// Returns the entry of the model's tables that each block has, or nothing if some block has several.
std::optional<std::vector<int64_t>> entries_for(const BlockLayout& blocks, const Shape& shape,
                                                const Dequantization& given) {
  const Shape counts = blocks.scales_shape();
  const Shape strides = row_major_strides(blocks.shape);
  const Shape table_strides = row_major_strides(given.scales.type.shape);
  const auto entry_at = [&](int64_t element) {
    int64_t entry = 0;
    for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
      entry += element % shape[axis] / given.block[axis] * table_strides[axis];
    }
    return entry;
  };
  std::vector<int64_t> entries;
  for (int64_t block = 0; block < element_count(counts); ++block) {
    int64_t first = 0;
    int64_t last = 0;
    int64_t rest = block;
    for (size_t axis = counts.size(); axis-- > 0; rest /= counts[axis]) {
      const int64_t begin = rest % counts[axis] * blocks.block[axis];
      first += begin * strides[axis];
      last += (std::min(begin + blocks.block[axis], blocks.shape[axis]) - 1) * strides[axis];
    }
    if (entries.emplace_back(entry_at(first)) != entry_at(last)) return std::nullopt;
  }
  return entries;
}

/// Returns the blocks that the model's could be, the largest first.
std::vector<BlockShape> blocks_to_try(const Shape& shape, const Dequantization& given) {
  constexpr int64_t usual_block_length = 32;
  std::vector<BlockShape> blocks{{0, 0}, {1, 0}, {0, 1}};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = given.block[axis];
    if (size == 1 || size >= shape[axis]) continue;
    blocks.push_back({1, size});
    if (shape.size() == 2) blocks.push_back({size, 1});
  }
  // A kernel may have a scale for each tap, which covers all its channels.
  if (shape.size() > 2) blocks.push_back({1, round_up(shape[1], usual_block_length)});
  return blocks;
}

class Adopter {
 public:
  explicit Adopter(Graph& graph) : graph_(graph), rewriter_(graph) {}

  void run() {
    for (const Operator& op : graph_.operators) {
      if (!op.is_contraction() || op.given_scales[0] || op.given_scales[1] ||
          op.algorithm() == Algorithm::winograd) {
        continue;
      }
      rewriter_.replace(op);
      Operator own = op;
      for (const size_t side : {1, 0}) adopt(op, side, own);
      if (!own.given_scales[0] && !own.given_scales[1]) continue;
      own.epilogue.format = graph_.type_of(op.result()).format;
      rewriter_.finish(own, own.operands).operand_names = own.operand_names;
    }
    rewriter_.commit();
  }

 private:
  void adopt(const Operator& op, size_t side, Operator& own) {
    std::vector<const Operator*> moves;
    ValueId id = op.operands[side];
    while (!graph_.values[id].dequantization) {
      const Operator* producer = graph_.producer_of(id);
      if (producer == nullptr || !producer->is<ReshapeAttributes, TransposeAttributes>()) return;
      id = (*moves.insert(moves.begin(), producer))->operands.front();
    }
    const std::shared_ptr<const Dequantization> given = graph_.values[id].dequantization;
    const Shape shape = graph_.type_of(id).shape;
    if (element_count(shape) == 0) return;
    const std::vector<int64_t> points = integers_of(given->zero_points);
    const bool has_one_point = std::equal(points.begin() + 1, points.end(), points.begin());
    // Padding must give zeros, so an image has one zero point, and only one side has a table of them.
    const bool may_have_points =
        side == 1 || (op.is<MatmulAttributes>() && !own.has(operand_name::tables[1][Table::zero_points]));
    const bool is_possible = (moves.empty() || points.size() == 1) && (has_one_point || may_have_points);
    for (const BlockShape& block : is_possible ? blocks_to_try(shape, *given) : std::vector<BlockShape>()) {
      const OperandBlocks blocks = operand_blocks(graph_, op, side, block);
      const std::optional<std::vector<int64_t>> entries = entries_for(blocks.layout, shape, *given);
      if (!entries) continue;
      own.operands[side] = codes_of(*given);
      for (const Operator* move : moves) {
        own.operands[side] = rewriter_.add(move->type(), *move, {own.operands[side]});
      }
      own.given_scales.at(side) = {blocks.block, side == 0 && has_one_point ? points.front() : 0};
      const auto add = [&](Table table, const Tensor& data) {
        add_table(operand_name::tables.at(side)[table], data, given->absence, own);
      };
      add(Table::scales, gathered(given->scales, blocks.layout.scales_shape(), *entries));
      if (given->tensor_scale) add(Table::tensor_scale, *given->tensor_scale);
      if (has_one_point && points.front() == own.given_scales.at(side)->zero_point) return;
      return add(Table::zero_points, gathered(given->zero_points, blocks.layout.scales_shape(), *entries));
    }
    add_once(graph_.warnings, fmt::format("{} '{}': the matrix unit cannot apply the model's scales to its "
                                          "{}, so that is dequantized first",
                                          op.type(), op.name, matrix_operand_names.at(side)));
  }

  void add_table(std::string_view name, const Tensor& data, const std::string& absence, Operator& op) {
    op.set_operand(name, graph_.add_derived({.name = fmt::format("{}.{}", op.name, name),
                                             .type = data.type,
                                             .location = op.location,
                                             .data = data,
                                             .absence = absence}));
  }

  ValueId codes_of(const Dequantization& given) {
    if (graph_.type_of(given.codes).format == given.element && given.offset == 0) return given.codes;
    const auto [entry, is_new] = codes_.try_emplace(given.codes);
    if (is_new) {
      entry->second = graph_.is_constant(given.codes) ? shifted_constant(given) : shifted_result(given);
    }
    return entry->second;
  }

  ValueId shifted_constant(const Dequantization& given) {
    Value value = graph_.values[given.codes];
    value.name = fmt::format("{}.{}", value.name, given.element->name);
    value.type.format = given.element;
    value.unconverted = {};
    if (value.data) {
      std::vector<int64_t> codes = integers_of(value.data.read());
      for (int64_t& code : codes) code -= given.offset;
      value.data = tensor_of_integers(value.type, codes);
    }
    return graph_.add_unique(std::move(value));
  }

  /// Only a quantization ends in a cast that rounds to nearest, and its floats are whole numbers already.
  ValueId shifted_result(const Dequantization& given) {
    const Operator* cast = graph_.producer_of(given.codes);
    const bool is_exact = cast != nullptr && cast->is<CastAttributes>() &&
                          cast->as<CastAttributes>().rounding == Rounding::nearest_even;
    ValueId id = is_exact ? cast->operands.front() : rewriter_.in_format(formats::float32, given.codes);
    if (given.offset != 0) {
      id = rewriter_.add(
          "centre", meaning_of("sub"),
          {id, rewriter_.add_constant("offset", {graph_.type_of(id).format}, {real(given.offset)})});
    }
    return rewriter_.in_format(*given.element, id);
  }

  Graph& graph_;
  Rewriter rewriter_;
  std::map<ValueId, ValueId> codes_;  ///< The key has the model's own codes.
};

}  // namespace

void adopt_given_scales(Graph& graph) { Adopter(graph).run(); }

}  // namespace tilesim
