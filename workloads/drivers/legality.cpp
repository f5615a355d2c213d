#include "workloads/drivers/legality.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/array_steps.hpp"
#include "models/arch/modes.hpp"
#include "workloads/drivers/array/operand_views.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/winograd/winograd.hpp"
#include "workloads/passes/target.hpp"

namespace tilesim {
namespace {

using Illegality = std::optional<std::string>;

std::string describe_modes(const TileConfig& tiles) {
  Names modes;
  for (const MatrixMode& mode : tiles.modes) {
    const std::string weights = mode.weights.empty() ? "" : " by " + joined(names_of(mode.weights), " or ");
    modes.push_back(fmt::format("{}{} with {} partials", joined(names_of(mode.operands), " or "), weights,
                                mode.partials->name));
  }
  return modes.empty() ? "nothing" : joined(modes, "; ");
}

bool suits_winograd_on_tiles(const Operator& conv) {
  return !conv.has_channels_last() && !conv.epilogue.clamp.clamps();
}

Illegality of_tiles(const Architecture& arch, const Graph& graph, const Operator& op) {
  if (!op.is_contraction()) return std::nullopt;
  const auto [first, second] = factors_of(graph, op);
  if (mode_for(arch.tiles, first, second, *op.mapping.partials) == nullptr) {
    return fmt::format(
        "the tiles of {} do not multiply {} by {}{}. They offer {}", arch.name, first.format->name,
        second.format->name,
        op.hints.partials != nullptr ? fmt::format(" with {} partials", op.mapping.partials->name) : "",
        describe_modes(arch.tiles));
  }
  if (op.algorithm() == Algorithm::winograd && !suits_winograd_on_tiles(op)) {
    return "Winograd's algorithm on the tiles takes no channels-last image, and fuses no activation";
  }
  return std::nullopt;
}

bool has_empty_tensor(const Graph& graph, const Operator& op) {
  const auto is_empty = [&](ValueId id) { return graph.type_of(id).elements() == 0; };
  return is_empty(op.result()) || std::any_of(op.inputs().begin(), op.inputs().end(), is_empty);
}

Names patterns_of(const Operator& op) {
  Names patterns{std::string(op.type())};
  if (const auto* conv = op.find<ConvAttributes>()) {
    if (conv->window[0].stride * conv->window[1].stride > 1) patterns.emplace_back("stride");
    if (conv->window[0].dilation * conv->window[1].dilation > 1) patterns.emplace_back("dilation");
    if (conv->groups > 1) patterns.emplace_back("groups");
  }
  return patterns;
}

/// Rejects any other partials that a hint asks for: the array and the host always accumulate in 32 bits.
Illegality to_partials(std::string_view who, const Graph& graph, const Operator& op) {
  const Format& sums = sums_format(graph, op);
  if (op.hints.partials == nullptr || op.mapping.partials == &sums) return std::nullopt;
  return fmt::format("{} sums in {}, not in {} partials", who, sums.name, op.mapping.partials->name);
}

Illegality of_output_stage(const Graph& graph, const Operator& op) {
  for (const std::vector<ValueId>* ids : {&op.results, &op.operands}) {
    for (const ValueId id : *ids) {
      const Format& format = *graph.type_of(id).format;
      if (!stage_takes(format)) {
        return fmt::format("the output stage does not take {}", format.name);
      }
    }
  }
  if (op.is<CastAttributes>() && op.as<CastAttributes>().rounding == Rounding::stochastic) {
    return "the output stage does not round stochastically";
  }
  return std::nullopt;
}

Illegality of_array(const ArrayConfig& array, const Graph& graph, const Operator& op) {
  if (array.has_output_stage() && (op.is<ElementwiseAttributes>() || op.is_element_cast())) {
    return of_output_stage(graph, op);
  }
  for (const std::string& pattern : patterns_of(op)) {
    if (std::count(array.patterns.begin(), array.patterns.end(), pattern) == 0) {
      return fmt::format("the array's patterns lack '{}'", pattern);
    }
  }
  for (const size_t input : {0, 1}) {
    const Format& format = unit_format_of(graph, op, input);
    if (!array.takes(format)) return fmt::format("the array does not multiply {}", format.name);
  }
  return to_partials("the array", graph, op);
}

/// The host and the array work in DRAM. An input or a constant has a copy there, and a result has only one
/// place.
Illegality of_memories(const Graph& graph, const Operator& op) {
  for (const std::vector<ValueId>* ids : {&op.results, &op.operands}) {
    for (const ValueId id : *ids) {
      const Value& value = graph.values[id];
      if (value.role != Role::result || value.memory != Memory::sram) continue;
      return fmt::format("'{}' has 'memory: sram', which only the tiles can reach", value.name);
    }
  }
  return std::nullopt;
}

/// All the programs of a session must find their state in one place, so one unit keeps it.
bool reads_state(const Graph& graph, const Operator& op) {
  return std::any_of(op.operands.begin(), op.operands.end(), [&](ValueId id) {
    const Operator* producer = graph.producer_of(id);
    return graph.values[id].is_state || (producer != nullptr && producer->is<UpdateAttributes>());
  });
}

Illegality of_host(const Graph& graph, const Operator& op) {
  if (is_attention(op)) return "only the tiles run an attention whole";
  if (!op.is_contraction()) return std::nullopt;
  const Format& format = unit_format_of(graph, op, 0);
  if (!can_be_multiplied(format)) {
    return fmt::format("the host does not multiply {}", format.name);
  }
  return to_partials("the host", graph, op);
}

}  // namespace

bool has_unit(const Architecture& arch, Unit unit) {
  return unit == Unit::host || (unit == Unit::tiles ? arch.has_tiles : arch.has_array);
}

bool may_run(Unit unit, const OpDefinition& definition) {
  return unit != Unit::array || std::holds_alternative<ContractionAttributes>(definition.kind);
}

std::optional<std::string> why_unsupported(const Architecture& arch, Unit unit, const Graph& graph,
                                           const Operator& op) {
  if (!has_unit(arch, unit)) {
    return fmt::format("{} has no {}", arch.name, unit == Unit::tiles ? "tiles" : "array");
  }
  if (unit != Unit::host && has_empty_tensor(graph, op)) return "it has an empty tensor";
  if (op.hints.plan && unit != Unit::tiles) return "its plan is one for the tiles";
  if (op.hints.blocks && unit != Unit::array) return "its plan is one for the array";
  if (unit == Unit::tiles) return of_tiles(arch, graph, op);
  if (arch.has_tiles && reads_state(graph, op)) return "only the tiles reach the KV cache";
  if (Illegality cause = of_memories(graph, op)) return cause;
  return unit == Unit::array ? of_array(arch.array, graph, op) : of_host(graph, op);
}

std::vector<Operator> variants_of(const Graph& graph, const Operator& op, Unit unit) {
  if (!op.is<ConvAttributes>()) return {op};
  std::vector<Operator> variants;
  if (op.algorithm() != Algorithm::winograd) {
    Mapping& direct = variants.emplace_back(op).mapping;
    direct.algorithm = Algorithm::direct;
    direct.transformed_filter.reset();
  }
  if (may_use_winograd(graph, op) && (unit != Unit::tiles || suits_winograd_on_tiles(op))) {
    Operator& winograd = variants.emplace_back(op);
    winograd.mapping.algorithm = Algorithm::winograd;
    winograd.operands[1] = op.mapping.transformed_filter.value_or(op.operands[1]);
  }
  return variants;
}

}  // namespace tilesim
