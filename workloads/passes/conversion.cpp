#include "workloads/passes/conversion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/operand_blocks.hpp"

namespace tilesim {
namespace {

/// A demand gives the format, scaling and rounding in which an operator needs one operand.
struct Demand {
  const Format* format = nullptr;  ///< If this is null, a result is taken as it comes.
  std::optional<int64_t> log2_scale;
  Rounding rounding = Rounding::nearest_even;
  BlockLayout blocks;
  ChannelFactors channel_scaling;

  auto fields() const {
    return std::tie(format->name, log2_scale, rounding, blocks.shape, blocks.block, blocks.axis,
                    channel_scaling.values, channel_scaling.run);
  }
  bool operator<(const Demand& other) const { return fields() < other.fields(); }
};

bool keeps_its_formats(const Operator& op) { return op.is<FusedAttributes>() && !is_attention(op); }

Demand operand_demand(const Graph& graph, const Operator& op, size_t side) {
  const Precision& precision = op.hints.precision;
  Demand demand{&operand_format(graph, op, side), precision.scales.at(side)};
  if (demand.format->is_narrow()) demand.rounding = precision.rounding;
  if (demand.format->is_scaled()) {
    demand.blocks = with_fewest_axes(operand_blocks(graph, op, side, demand.format->scaling.block).layout);
  }
  if (side == 0 || precision.weight_scales.empty()) return demand;
  std::vector<double> factors;
  for (const int64_t scale : precision.weight_scales) {
    factors.push_back(std::ldexp(1.0, static_cast<int>(scale - demand.log2_scale.value_or(0))));
  }
  demand.channel_scaling = factors_for_weights(graph, op, factors);
  return demand;
}

/// Returns the format of the activations around narrow products, unless the user chooses one.
const Format& usual_activation_format(const Graph& graph) {
  int64_t bfloat16_lead = 0;
  for (const Value& value : graph.values) {
    const Format& format = *value.type.format;
    if (value.role == Role::result || !format.is_float() || format.is_narrow()) continue;
    bfloat16_lead += (&format == &formats::bfloat16 ? 1 : -1) * value.type.elements();
  }
  return bfloat16_lead > 0 && !graph.is_as_in_version_1 ? formats::bfloat16 : formats::float16;
}

class Converter {
 public:
  Converter(Graph& graph, const Observations& observations, uint64_t seed)
      : graph_(graph),
        observations_(observations),
        seed_(seed),
        usual_(usual_activation_format(graph)),
        is_settled_(graph.values.size()) {}

  void run() {
    std::vector<std::vector<Demand>> demands;
    for (Operator& op : graph_.operators) demands.push_back(demands_of(op));
    written_ = std::exchange(graph_.operators, {});
    graph_.relink();
    for (const ValueId id : graph_.outputs) is_settled_[id] = true;
    convert_inputs(demands);
    for (size_t index = 0; index < written_.size(); ++index) {
      convert(std::move(written_[index]), demands[index]);
    }
  }

 private:
  /// Returns null if the operator's floats keep their formats.
  const Format* activations_of(const Operator& op) const {
    const Precision& precision = op.hints.precision;
    const Format* products = is_attention(op) ? precision.attention_format : nullptr;
    if (products != nullptr && !products->is_narrow()) return products;
    return precision.format != nullptr && !keeps_its_formats(op) ? &activation_format(precision, usual_)
                                                                 : nullptr;
  }

  std::vector<Demand> demands_of(Operator& op) const {
    std::vector<Demand> demands;
    const Format* activations = activations_of(op);
    for (const ValueId id : op.inputs()) {
      const Format* own = graph_.type_of(id).format;
      demands.push_back({activations != nullptr && own->is_float() && !own->is_narrow() ? activations : own});
    }
    if (const std::optional<size_t> mask = op.position_of(operand_name::mask)) {
      const Value& value = graph_.values[op.operands[*mask]];
      demands[*mask].format = value.role == Role::result ? nullptr : value.type.format;
    }
    ask_for_the_cache(op, demands);
    if (!op.is_contraction() || !is_converted(op)) return demands;
    choose_scales(graph_, observations_, seed_, op);
    for (const size_t side : {0, 1}) demands[side] = operand_demand(graph_, op, side);
    if (demands[0].format->is_narrow() && op.hints.precision.weight_format == demands[1].format &&
        !demands[1].format->is_narrow()) {
      op.refuse(fmt::format(
          "its input is to be {}, so its weights must be FP8 too, or another narrow format, and not {}",
          demands[0].format->name, demands[1].format->name));
    }
    return demands;
  }

  /// An update stores keys or values in the cache's format, and an attention then takes them as they come.
  void ask_for_the_cache(const Operator& op, std::vector<Demand>& demands) const {
    if (!is_attention(op) && !op.is<UpdateAttributes>()) return;
    for (const size_t input :
         is_attention(op) ? std::array<size_t, 2>{Attention::k, Attention::v} : std::array<size_t, 2>{0, 1}) {
      const Operator* producer = graph_.producer_of(op.operands[input]);
      if (producer != nullptr && producer->is<UpdateAttributes>()) {
        demands[input].format = nullptr;
      } else if (op.hints.precision.kv_format != nullptr && demands[input].format->is_float()) {
        demands[input] = {op.hints.precision.kv_format, {}, Rounding::nearest_even, {.axis = 3}};
      }
    }
  }

  /// Loads each input of the graph in the widest activation format that any of its readers needs.
  void convert_inputs(const std::vector<std::vector<Demand>>& demands) {
    std::map<ValueId, const Format*> widest;
    for (size_t index = 0; index < written_.size(); ++index) {
      for (size_t input = 0; input < demands[index].size(); ++input) {
        const ValueId id = written_[index].operands[input];
        if (graph_.values[id].role != Role::input || is_settled_[id]) continue;
        const Format* wanted = demands[index][input].format;
        if (wanted != graph_.type_of(id).format && written_[index].is_contraction()) {
          wanted = activations_of(written_[index]) != nullptr ? activations_of(written_[index])
                                                              : graph_.type_of(id).format;
        }
        if (const Format*& format = widest[id]; format == nullptr || format->bits < wanted->bits) {
          format = wanted;
        }
      }
    }
    for (const auto& [id, format] : widest) convert_on_loading(graph_.values[id], {format});
  }

  static void convert_on_loading(Value& value, const Demand& demand) {
    if (value.type.format == demand.format && !value.source) return;
    keep_source(value);
    value.type.format = demand.format;
    value.log2_scale = static_cast<int>(demand.log2_scale.value_or(0));
    value.rounding = demand.rounding;
    value.channel_scaling = demand.channel_scaling;
  }

  /// The first demand converts the constant itself, and each different demand gets a copy.
  ValueId converted_constant(ValueId id, const Demand& demand) {
    if (is_settled_[id]) {
      keep_source(graph_.values[id]);
      Value copy = graph_.values[id];
      copy.name = fmt::format("{}.{}", copy.name, demand.format->name);
      id = graph_.add_unique(std::move(copy));
    } else {
      is_settled_[id] = true;
    }
    convert_on_loading(graph_.values[id], demand);
    return id;
  }

  ValueId cast(ValueId id, const Demand& demand, const Operator& reader) {
    const Overflow overflow = demand.format->is_narrow() ? Overflow::saturate : Overflow::nonfinite;
    Operator op(graph_.unused_name(fmt::format("{}.{}", graph_.values[id].name, demand.format->name)),
                reader.location, meaning_of(CastAttributes{demand.format, demand.rounding, overflow}), {id});
    op.epilogue.log2_scale = demand.log2_scale;
    return append(graph_, std::move(op));
  }

  ValueId operand(ValueId id, const Demand& demand, const Operator& reader) {
    const bool is_constant = graph_.values[id].role == Role::constant;
    if (demand.format == nullptr || (!is_constant && graph_.type_of(id).format == demand.format)) return id;
    const auto [entry, is_new] = supplied_.try_emplace({id, demand});
    if (is_new) entry->second = is_constant ? converted_constant(id, demand) : cast(id, demand, reader);
    return entry->second;
  }

  void convert(Operator op, const std::vector<Demand>& demands) {
    for (size_t input = 0; input < demands.size(); ++input) {
      op.operands[input] = operand(op.operands[input], demands[input], op);
    }
    const Format* products = op.hints.precision.attention_format;
    if (is_attention(op) && products != nullptr && products->is_narrow()) {
      op.as<FusedAttributes>().products = products;
    }
    if (is_attention(op)) {
      const Format* keys = graph_.type_of(op.operands[Attention::k]).format;
      if (keys != graph_.type_of(op.operands[Attention::q]).format) op.as<FusedAttributes>().cache = keys;
    }
    if (op.is_contraction() && is_converted(op)) {
      if (const Format* activations = activations_of(op)) op.epilogue.format = activations;
      undo_scales(op, {demands[0].format, demands[1].format});
    }
    graph_.values[op.result()].type = infer_results(graph_, op).front();
    graph_.add(std::move(op));
  }

  /// Undoes the operands' scales. Weights that the matrix unit cannot widen a block at a time get a cast.
  void undo_scales(Operator& op, const std::array<const Format*, 2>& formats) {
    const std::array<std::optional<int64_t>, 2>& scales = op.hints.precision.scales;
    const auto is_settled = [&](size_t side) {
      return scales.at(side) || op.given_scales.at(side) || !needs_scale(*formats.at(side));
    };
    const int64_t undo = -scales[0].value_or(0) - scales[1].value_or(0);
    const std::optional<int64_t> known =
        (scales[0] || scales[1]) && is_settled(0) && is_settled(1) ? std::optional(undo) : std::nullopt;
    const size_t side = weights_side(graph_, op).value_or(1);
    const Format& weights = *formats.at(side);
    const Format& partner = *formats.at(1 - side);
    const bool is_widened_by_unit =
        (weights.is_scaled() || (weights.is_narrow() && can_stand_for(partner, weights))) &&
        op.algorithm() == Algorithm::direct && !graph_.is_as_in_version_1;
    const bool casts = &weights != &partner && !partner.is_narrow() && !op.given_scales[0] &&
                       !op.given_scales[1] && !is_widened_by_unit;
    for (const int64_t scale : op.hints.precision.weight_scales) {
      op.epilogue.channel_scales.push_back(casts ? -undo - scale : -scales[0].value_or(0) - scale);
    }
    if (casts) {
      op.operands[side] = cast(op.operands[side], {&partner, known}, op);
    } else if (op.epilogue.channel_scales.empty()) {
      op.epilogue.log2_scale = known;
    }
  }

  Graph& graph_;
  const Observations& observations_;
  uint64_t seed_;
  const Format& usual_;  ///< The activations of narrow products have this format by default.
  std::vector<Operator> written_;
  std::vector<bool> is_settled_;  ///< The format of a settled input or constant must not change any more.
  std::map<std::pair<ValueId, Demand>, ValueId> supplied_;
};

void warn_of_idle_formats(Graph& graph) {
  const auto is_idle = [&](const Format* Precision::*format, const auto& takes_it) {
    const auto asks = [&](const Operator& op) { return op.hints.precision.*format != nullptr; };
    return std::any_of(graph.operators.begin(), graph.operators.end(), asks) &&
           std::none_of(graph.operators.begin(), graph.operators.end(),
                        [&](const Operator& op) { return asks(op) && takes_it(op); });
  };
  const auto has_weights = [&](const Operator& op) {
    const std::optional<size_t> side = weights_side(graph, op);
    return side && !op.given_scales.at(*side);
  };
  if (is_idle(&Precision::weight_format, has_weights)) {
    add_once(
        graph.warnings,
        "the weight format changes nothing: it is for operands that are constants, and not yet quantized");
  }
  if (is_idle(&Precision::kv_format, is_attention)) {
    add_once(graph.warnings, "the KV format changes nothing: the workload has no attention");
  }
  if (is_idle(&Precision::attention_format, is_attention)) {
    add_once(graph.warnings, "the attention format changes nothing: the workload has no attention");
  }
}

/// A model's own quantization wins over a format. Results must not be labelled with a format that none has.
void check_quantized_operands(Graph& graph) {
  const Operator* kept = nullptr;
  bool converts_some = false;
  for (const Operator& op : graph.operators) {
    if (!op.is_contraction() || op.hints.precision.format == nullptr) continue;
    if (op.given_scales[0] || op.given_scales[1]) kept = &op;
    converts_some = converts_some || !op.given_scales[0] || !op.given_scales[1];
  }
  if (kept == nullptr) return;
  const Format& format = *kept->hints.precision.format;
  if (format.is_narrow() && !converts_some) {
    kept->refuse(fmt::format("the model has quantized every product itself, so none can be converted to {}",
                             format.name));
  }
  add_once(
      graph.warnings,
      fmt::format("the operands that the model has quantized keep their formats, and only the rest is in {}",
                  format.name));
}

}  // namespace

void ask_for_formats(Graph& graph, const Precision& precision) {
  for (Operator& op : graph.operators) {
    op.hints.precision = op.is_contraction() && !op.hints.stays_wide ? precision : of_activations(precision);
    if (op.hints.stays_wide && precision.format != nullptr && precision.format->is_narrow()) {
      op.hints.precision.format = &activation_format(precision, usual_activation_format(graph));
    }
    if (precision.format != nullptr && keeps_its_formats(op)) {
      graph.warnings.push_back(
          fmt::format("{} '{}' keeps the formats that the workload gives it", op.type(), op.name));
    }
  }
}

void check_convertible(const Graph& graph) {
  for (const Operator& op : graph.operators) {
    check_given_scales(graph, op);
    if (!is_converted(op)) continue;
    for (size_t input = 0; input < op.inputs().size(); ++input) {
      const Value& value = graph.values[op.operands[input]];
      const bool has_given_scales = input < 2 && op.given_scales.at(input);
      if (value.quantization || (op.is_contraction() && value.type.format->bits < 16 && !has_given_scales)) {
        op.refuse(
            fmt::format("only operators on floats of 16 bits or more can be converted to another format, and "
                        "{}. 'tilesim compare --format' converts single layers",
                        describe(value)));
      }
    }
  }
}

void convert_formats(Graph& graph, const Observations& observations, uint64_t seed) {
  warn_of_idle_formats(graph);
  check_quantized_operands(graph);
  if (std::any_of(graph.operators.begin(), graph.operators.end(), is_converted)) {
    Converter(graph, observations, seed).run();
  }
}

}  // namespace tilesim
