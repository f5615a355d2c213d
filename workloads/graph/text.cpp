// Prints a graph as text for people. Nothing parses this text.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "workloads/graph/graph.hpp"

namespace tilesim {
namespace {

std::string window_text(const std::array<WindowAttributes, 2>& window) {
  const auto& [rows, columns] = window;
  return fmt::format("stride [{}, {}], dilation [{}, {}], padding [{}, {}, {}, {}]", rows.stride,
                     columns.stride, rows.dilation, columns.dilation, rows.padding_before,
                     columns.padding_before, rows.padding_after, columns.padding_after);
}

std::string reindex_text(const ReindexAttributes& reindex) {
  return dispatch(
      reindex,
      [](const PadAttributes& pad) { return fmt::format("before {}, after {}", pad.before, pad.after); },
      [](const SliceAttributes& slice) {
        Names parts;
        for (const AxisSlice& part : slice.axes) {
          parts.push_back(part.listed.empty()
                              ? fmt::format("axis {} from {} by {}", part.axis, part.begin, part.step)
                              : fmt::format("axis {} at listed indices", part.axis));
        }
        return joined(parts);
      },
      [](const TransposeAttributes& transpose) { return fmt::format("order {}", transpose.order); },
      [](const ConcatAttributes& concat) { return fmt::format("axis {}", concat.axis); },
      [](const ReshapeAttributes&) { return std::string(); });
}

std::string attributes_text(const Attributes& attributes) {
  return dispatch(
      attributes,
      [](const ContractionAttributes& contraction) {
        return dispatch(
            contraction,
            [](const ConvAttributes& conv) {
              return fmt::format("{}, groups {}", window_text(conv.window), conv.groups);
            },
            [](const MatmulAttributes& matmul) {
              return std::string(matmul.transposes_weights ? "weights [n, k]" : "");
            });
      },
      [](const ReductionAttributes& reduction) { return fmt::format("axes {}", reduction.axes); },
      [](const PoolAttributes& pool) {
        return fmt::format("kernel {}, {}", pool.kernel, window_text(pool.window));
      },
      [](const ReindexAttributes& reindex) { return reindex_text(reindex); },
      [](const GatherAttributes& gather) { return fmt::format("axis {}", gather.axis); },
      [](const UpdateAttributes& update) { return update.axis ? fmt::format("axis {}", *update.axis) : ""; },
      [](const CastAttributes& cast) { return std::string(name_of(cast.rounding)); },
      [](const FusedAttributes& fused) {
        return fused.products != nullptr ? fmt::format("products in {}", fused.products->name) : "";
      },
      [](const ElementwiseAttributes&) { return std::string(); });
}

Names meaning_entries(const Operator& op) {
  Names entries{attributes_text(op.attributes), op.has_channels_last() ? "channels last" : ""};
  for (const Parameter& parameter : op.definition->parameters) {
    entries.push_back(fmt::format("{} {}", parameter.name, op.parameter(parameter.name)));
  }
  const auto& [log2_scale, channel_scales, quantization, clamp, chain, cast, format] = op.epilogue;
  if (op.given_scales[0] || op.given_scales[1]) entries.emplace_back("the model's scales");
  if (log2_scale) entries.push_back(fmt::format("log2 scale {}", *log2_scale));
  if (!channel_scales.empty()) entries.emplace_back("a log2 scale for each channel");
  if (quantization) {
    entries.push_back(
        fmt::format("scale {}, zero point {}", quantization->scale(), quantization->zero_point));
  }
  if (clamp.clamps()) entries.push_back(fmt::format("clamp to [{}, {}]", clamp.lowest, clamp.highest));
  if (chain) entries.push_back(fmt::format("a chain of {}", chain->links.size()));
  if (cast) {
    entries.push_back(
        fmt::format("cast from {} with log2 scale {}", cast->from->name, cast->log2_scale.value_or(0)));
  }
  return entries;
}

std::string format_entry(std::string_view key, const Format* format) {
  return format != nullptr ? fmt::format("{} {}", key, format->name) : "";
}

Names hint_entries(const Hints& hints) {
  return {hints.unit ? fmt::format("unit {}", name_of(*hints.unit)) : "",
          format_entry("format", hints.precision.format),
          format_entry("weight format", hints.precision.weight_format),
          format_entry("activation format", hints.precision.activation_format),
          format_entry("partials", hints.partials),
          hints.algorithm != Algorithm::direct ? fmt::format("algorithm {}", name_of(hints.algorithm)) : "",
          hints.plan || hints.blocks ? "a pinned plan" : ""};
}

Names mapping_entries(const Graph& graph, const Mapping& mapping) {
  Names entries{format_entry("partials", mapping.partials)};
  if (mapping.algorithm) entries.push_back(fmt::format("algorithm {}", name_of(*mapping.algorithm)));
  if (mapping.transformed_filter) {
    entries.push_back("reads " + in_quotes(graph.values[*mapping.transformed_filter].name));
  }
  for (const FusedOperator& part : mapping.fused) entries.push_back("fuses " + in_quotes(part.name));
  return entries;
}

std::string detail_line(std::string_view title, Names entries) {
  std::erase(entries, "");
  return entries.empty() ? "" : fmt::format("    {}: {}\n", title, joined(entries));
}

std::string declaration(const Value& value) {
  return in_quotes(value.name) + " " + to_string(value.type) +
         (value.storage ? " as " + to_string(stored_type(value)) : "");
}

}  // namespace

std::string to_text(const Graph& graph) {
  std::string text;
  for (const ValueId id : graph.boundary_values()) {
    if (graph.values[id].role == Role::result) continue;
    text +=
        fmt::format("{} {}\n", graph.is_constant(id) ? "constant" : "input", declaration(graph.values[id]));
  }
  for (const Operator& op : graph.operators) {
    Names results;
    Names operands;
    for (const ValueId id : op.results) results.push_back(declaration(graph.values[id]));
    for (size_t index = 0; index < op.operands.size(); ++index) {
      operands.push_back(
          fmt::format("{}={}", op.operand_names[index], in_quotes(graph.values[op.operands[index]].name)));
    }
    text += fmt::format("{} = {}({})\n", joined(results), op.type(), joined(operands)) +
            detail_line("meaning", meaning_entries(op)) + detail_line("hints", hint_entries(op.hints)) +
            detail_line("mapping", mapping_entries(graph, op.mapping));
  }
  for (const ValueId id : graph.outputs) text += fmt::format("output {}\n", in_quotes(graph.values[id].name));
  return text;
}

}  // namespace tilesim
