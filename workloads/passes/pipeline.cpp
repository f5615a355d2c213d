#include "workloads/passes/pipeline.hpp"

#include <map>

#include "workloads/passes/blocks.hpp"
#include "workloads/passes/composites/fitting.hpp"
#include "workloads/passes/conversion.hpp"
#include "workloads/passes/fusion.hpp"
#include "workloads/passes/given_scales.hpp"
#include "workloads/passes/smoothing.hpp"
#include "workloads/passes/storage.hpp"
#include "workloads/passes/target.hpp"
#include "workloads/passes/widening.hpp"

namespace tilesim {
namespace {

/// Returns no observations if the graph is only timed, unless they decide its structure.
Observations observed(const Graph& graph, const PassContext& context, bool decide_structure) {
  if (context.observe) return context.observe(graph);
  Observations observations;
  if (context.needs_scales || decide_structure) observe_operands(graph, context.seed, observations);
  return observations;
}

void smooth(Graph& graph, const PassContext& context) {
  smooth_operands(graph, lacks_smoothing_factors(graph) ? observed(graph, context, false) : Observations(),
                  context.seed);
}

void calibrate_and_convert(Graph& graph, const PassContext& context) {
  check_convertible(graph);
  convert_formats(
      graph,
      needs_calibration(graph) ? observed(graph, context, scales_decide_sharing(graph)) : Observations(),
      context.seed);
}

bool merges(const Graph& graph) { return graph.fuses && !graph.is_as_in_version_1; }

using Context = const PassContext&;

/// The tiles' epilogue takes no residual, and on a chip with tiles any operator may end up there.
bool takes_residuals(Context context) {
  return context.arch != nullptr && context.arch->array.has_output_stage() && !context.arch->has_tiles;
}

// clang-format off
constexpr std::array pass_list{
    Pass{"adopt_given_scales",      [](Graph& graph, Context)   { if (!graph.is_as_in_version_1) adopt_given_scales(graph); }},
    Pass{"choose_algorithms",       [](Graph& graph, Context c) { if (c.settle_algorithms) c.settle_algorithms(graph); }},
    Pass{"recognise_composites",    [](Graph& graph, Context c) { if (merges(graph)) recognise_composites(graph, c.seed); }},
    Pass{"keep_in_float32",         [](Graph& graph, Context)   { if (!graph.is_as_in_version_1) keep_in_float32(graph); }},
    Pass{"precompute_parameters",   [](Graph& graph, Context c) { precompute_parameters(graph, c.seed); }},
    Pass{"fuse_layers",             [](Graph& graph, Context c) { if (graph.fuses) fuse_layers(graph, c.seed); }},
    Pass{"smooth_operands",         smooth},
    Pass{"convert_formats",         calibrate_and_convert},
    Pass{"lower_attentions",        [](Graph& graph, Context c) { if (c.arch != nullptr) lower_attentions(graph, *c.arch); }},
    Pass{"assign_blocks",           [](Graph& graph, Context)   { assign_blocks(graph); }},
    Pass{"store_in_parts",          [](Graph& graph, Context c) { if (c.arch != nullptr && !graph.is_as_in_version_1) store_in_parts(graph, *c.arch); }},
    Pass{"fuse_elementwise",        [](Graph& graph, Context c) { if (merges(graph)) fuse_elementwise(graph, c.seed, takes_residuals(c)); }},
    Pass{"fuse_casts",              [](Graph& graph, Context)   { if (graph.fuses) fuse_casts(graph); }},
    Pass{"choose_partials",         [](Graph& graph, Context c) { if (c.arch != nullptr) choose_partials(graph, *c.arch); }},
    Pass{"add_transformed_filters", [](Graph& graph, Context c) { if (c.arch != nullptr) add_transformed_filters(graph); }},
    Pass{"add_scale_tensors",       [](Graph& graph, Context c) { if (c.arch != nullptr) add_scale_tensors(graph); }},
};
// clang-format on

}  // namespace

std::span<const Pass> all_passes() { return pass_list; }

std::span<const Pass> passes_after_conversion() {
  const auto converts = [](const Pass& pass) { return pass.run == calibrate_and_convert; };
  return {std::find_if(pass_list.begin(), pass_list.end(), converts) + 1, pass_list.end()};
}

void run_passes(Graph& graph, const PassContext& context, std::span<const Pass> passes) {
  for (const Pass& pass : passes) {
    pass.run(graph, context);
    graph.relink();
    if (context.after_each) context.after_each(pass.name, graph);
  }
}

Graph fix_precisions(Graph& graph, const PassContext& context) {
  Graph converted = graph;
  run_passes(converted, context);
  for (const std::string& warning : converted.warnings) add_once(graph.warnings, warning);
  std::map<std::string_view, const Precision*> precisions;
  for (const Operator& op : converted.operators) {
    if (op.is_contraction()) precisions[op.name] = &op.hints.precision;
  }
  for (Operator& op : graph.operators) {
    if (!op.is_contraction() || !precisions.contains(op.name)) continue;
    const Precision& chosen = *precisions.at(op.name);
    op.hints.precision.scales = chosen.scales;
    // Without observations, the scales of the channels only hold their places.
    if (chosen.scales[1]) op.hints.precision.weight_scales = chosen.weight_scales;
    op.hints.precision.smoothing_factors = chosen.smoothing_factors;
  }
  return converted;
}

}  // namespace tilesim
