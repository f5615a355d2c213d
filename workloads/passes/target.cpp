#include "workloads/passes/target.hpp"

#include <fmt/format.h>

#include "models/arch/modes.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/quantization.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

/// The device never sees these scales, so they are checked here, as for any tensor converted on loading.
void check_filter_scales(const Graph& graph, const Operator& conv) {
  for (const int64_t scale : winograd_scales(graph, conv).filter) {
    if (scale == low_six_bits(scale)) continue;
    conv.refuse(fmt::format("a winograd log2 scale of the constant filter is {}, outside [{}, {}]", scale,
                            lowest_log2_scale, highest_log2_scale));
  }
}

}  // namespace

std::array<Factor, 2> factors_of(const Graph& graph, const Operator& op) {
  const auto factor = [&](size_t side) {
    const Format* products = is_attention(op) ? op.as<FusedAttributes>().products : nullptr;
    // An attention brings cached keys and values to the format of its queries.
    Factor own(products != nullptr ? *products
                                   : *graph.type_of(op.operands[is_attention(op) ? 0 : side]).format);
    if (const std::optional<GivenScales>& given = op.given_scales.at(side)) {
      own.block_length = given->block.length;
    }
    return own;
  };
  return {factor(0), factor(1)};
}

void choose_partials(Graph& graph, const Architecture& arch) {
  for (Operator& op : graph.operators) {
    if (!multiplies(op)) continue;
    const auto [input, weights] = factors_of(graph, op);
    const MatrixMode* mode = default_mode_for(arch.tiles, input, weights);
    const Format* preferred =
        mode != nullptr ? &partials_in_mode(*mode, input, weights) : &default_partials(*input.format);
    op.mapping.partials = op.hints.partials != nullptr ? op.hints.partials : preferred;
  }
}

void add_transformed_filters(Graph& graph) {
  for (OperatorId index = 0; index < graph.operators.size(); ++index) {
    Operator& op = graph.operators[index];
    if (!may_use_winograd(graph, op) || !is_known_before_the_run(graph, op.operands[1]) ||
        op.hints.winograd.filter_comes_late) {
      continue;
    }
    check_filter_scales(graph, op);
    op.mapping.transformed_filter = graph.add_derived({.name = op.name + ".transformed_filter",
                                                       .type = transformed_filter_type(graph, op),
                                                       .location = op.location,
                                                       .filter_of = index});
  }
}

void add_scale_tensors(Graph& graph) {
  for (Operator& op : graph.operators) {
    const auto add = [&](std::string_view operand, const char* suffix, const Tensor& data) {
      op.set_operand(
          operand, graph.add_derived(
                       {.name = op.name + suffix, .type = data.type, .location = op.location, .data = data}));
    };
    if (const Shape& scales = op.epilogue.channel_scales; !scales.empty()) {
      add(operand_name::channel_scales, ".log2_scales",
          tensor_of_integers({&formats::int32, {std::ssize(scales)}}, scales));
    }
    if (op.is_contraction() && op.epilogue.quantization) {
      add(operand_name::multipliers, ".multipliers", multipliers_of(graph, op));
    }
  }
}

}  // namespace tilesim
