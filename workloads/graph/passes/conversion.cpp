#include "workloads/graph/passes/conversion.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include "workloads/graph/inputs.hpp"
#include "workloads/graph/shapes.hpp"

namespace tilesim {
namespace {

/// The activations' scales stop short of the range, so that those of the weights can follow.
constexpr int64_t furthest_input_scale = 24;

bool is_converted(const Operator& op) {
  return op.precision.format != nullptr || op.precision.weight_format != nullptr;
}

/// What a factor of a matrix operator is rounded to.
const Format& factor_format(const Graph& graph, const Operator& op, size_t factor) {
  const Precision& precision = op.precision;
  if (factor == 1 && precision.weight_format != nullptr) return *precision.weight_format;
  return precision.format != nullptr ? *precision.format : *graph.type_of(op.inputs[factor]).format;
}

void check_convertible(const Graph& graph, const Operator& op) {
  for (const size_t factor : {0, 1}) {
    if (op.precision.scales.at(factor) && !(is_converted(op) && factor_format(graph, op, factor).bits < 16)) {
      op.refuse(fmt::format("an override gives a scale for its {}, and nothing converts that to FP8",
                            factor_names.at(factor)));
    }
  }
  if (!is_converted(op)) return;
  for (const ValueId id : op.inputs) {
    const Value& value = graph.values[id];
    if (value.quantization || (op.is_matrix() && value.type.format->bits < 16)) {
      op.refuse(
          fmt::format("only operators on floats of 16 bits or more can be converted to another format, and "
                      "{}. 'tilesim compare --format' converts single layers",
                      describe(value)));
    }
  }
}

/// How an operator wants an operand.
struct Demand {
  const Format* format = nullptr;
  std::optional<int64_t> log2_scale;

  bool operator<(const Demand& other) const {
    return std::tie(format->name, log2_scale) < std::tie(other.format->name, other.log2_scale);
  }
};

class Converter {
 public:
  Converter(Graph& graph, const Magnitudes& magnitudes)
      : graph_(graph),
        magnitudes_(magnitudes),
        written_(std::exchange(graph.operators, {})),
        is_settled_(graph.values.size()) {}

  void run() {
    std::vector<std::vector<Demand>> demands;
    for (Operator& op : written_) demands.push_back(demands_of(op));
    for (const ValueId id : graph_.outputs) is_settled_[id] = true;
    convert_inputs(demands);
    for (size_t index = 0; index < written_.size(); ++index) {
      append(std::move(written_[index]), demands[index]);
    }
  }

 private:
  /// The largest with which the tensor does not overflow.
  std::optional<int64_t> calibrated(ValueId id, const Format& format, int64_t lowest, int64_t highest) const {
    if (magnitudes_.empty()) return std::nullopt;
    return std::clamp<int64_t>(magnitudes_[id] > 0 ? fitting_log2_scale(magnitudes_[id], format) : 0, lowest,
                               highest);
  }

  /// The matrix unit undoes both scales with one, which has to be in range too.
  void choose_scales(Operator& op) const {
    auto& scales = op.precision.scales;
    for (const size_t factor : {0, 1}) {
      const Format& format = factor_format(graph_, op, factor);
      const int64_t other = scales.at(1 - factor).value_or(0);
      const int64_t limit = factor == 0 ? furthest_input_scale : highest_log2_scale;

      if (format.bits >= 16 || scales.at(factor)) continue;
      scales.at(factor) = calibrated(op.inputs[factor], format, std::max(-limit, -highest_log2_scale - other),
                                     std::min(limit, -lowest_log2_scale - other));
    }
  }

  std::vector<Demand> demands_of(Operator& op) const {
    std::vector<Demand> demands;
    for (const ValueId id : op.inputs) {
      const Format* own = graph_.type_of(id).format;
      const bool changes =
          op.precision.format != nullptr && own->is_float() && !own->is_fp8() && !op.is<HbcAttributes>();
      demands.push_back({changes ? &activation_format(*op.precision.format) : own});
    }
    if (!op.is_matrix() || !is_converted(op)) return demands;
    choose_scales(op);
    for (const size_t factor : {0, 1}) {
      demands[factor] = {&factor_format(graph_, op, factor), op.precision.scales.at(factor)};
    }
    if (demands[0].format->bits < 16 && demands[1].format->bits >= 16) {
      op.refuse(fmt::format("its input is to be {}, so its weights must be FP8 too, and not {}",
                            demands[0].format->name, demands[1].format->name));
    }
    return demands;
  }

  /// Each is loaded in the widest format that a reader has for activations.
  void convert_inputs(const std::vector<std::vector<Demand>>& demands) {
    std::map<ValueId, const Format*> widest;
    for (size_t index = 0; index < written_.size(); ++index) {
      for (size_t input = 0; input < demands[index].size(); ++input) {
        const ValueId id = written_[index].inputs[input];
        if (graph_.values[id].role != Role::input || is_settled_[id]) continue;
        const Format* wanted = demands[index][input].format;
        if (wanted != graph_.type_of(id).format) wanted = &activation_format(*wanted);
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
  }

  /// The first reader's demand changes the constant itself, and any other gets a copy.
  ValueId converted_constant(ValueId id, const Demand& demand) {
    if (is_settled_[id]) {
      keep_source(graph_.values[id]);
      Value copy = graph_.values[id];
      copy.name = graph_.unused_name(fmt::format("{}.{}", copy.name, demand.format->name));
      graph_.values.push_back(std::move(copy));
    }
    const ValueId converted = is_settled_[id] ? graph_.values.size() - 1 : id;
    is_settled_[id] = true;
    convert_on_loading(graph_.values[converted], demand);
    return converted;
  }

  ValueId cast(ValueId id, const Demand& demand, const Operator& reader) {
    graph_.append(
        {.name = graph_.unused_name(fmt::format("{}.{}", graph_.values[id].name, demand.format->name)),
         .location = reader.location,
         .attributes = CastAttributes{demand.format, Rounding::nearest_even,
                                      demand.format->is_fp8() ? Overflow::saturate : Overflow::nonfinite},
         .inputs = {id},
         .literal_scale = demand.log2_scale});
    return graph_.operators.back().result;
  }

  ValueId operand(ValueId id, const Demand& demand, const Operator& reader) {
    const bool is_constant = graph_.values[id].role == Role::constant;
    if (!is_constant && graph_.type_of(id).format == demand.format) return id;
    const auto [entry, is_new] = supplied_.try_emplace({id, demand});
    if (is_new) entry->second = is_constant ? converted_constant(id, demand) : cast(id, demand, reader);
    return entry->second;
  }

  void append(Operator op, const std::vector<Demand>& demands) {
    for (size_t input = 0; input < demands.size(); ++input) {
      op.inputs[input] = operand(op.inputs[input], demands[input], op);
    }
    if (op.is_matrix() && is_converted(op)) undo_scales(op, *demands[0].format, *demands[1].format);
    graph_.values[op.result].type = infer_result(graph_, op);
    graph_.operators.push_back(std::move(op));
  }

  /// Weights of another width than the input's are only stored so, and the device casts them.
  void undo_scales(Operator& op, const Format& input, const Format& weights) {
    const auto& [of_input, of_weights] = op.precision.scales;
    const std::optional<int64_t> undo = of_weights && (of_input || !input.is_fp8())
                                            ? std::optional(-of_input.value_or(0) - *of_weights)
                                            : std::nullopt;
    if (input.is_fp8()) {
      op.literal_scale = undo;
    } else if (&weights != &input) {
      op.inputs[1] = cast(op.inputs[1], {&input, undo}, op);
    }
    if (!op.partials_are_given) op.partials = nullptr;
  }

  Graph& graph_;
  const Magnitudes& magnitudes_;
  std::vector<Operator> written_;
  std::vector<bool> is_settled_;  ///< Of an input or a constant: its own format must not change any more.
  std::map<std::pair<ValueId, Demand>, ValueId> supplied_;
};

}  // namespace

bool needs_calibration(const Graph& graph) {
  return std::any_of(graph.operators.begin(), graph.operators.end(), [&](const Operator& op) {
    const auto lacks_scale = [&](size_t factor) {
      return factor_format(graph, op, factor).bits < 16 && !op.precision.scales.at(factor);
    };
    return op.is_matrix() && is_converted(op) && (lacks_scale(0) || lacks_scale(1));
  });
}

void ask_for_formats(Graph& graph, const Format* format, const Format* weight_format) {
  for (Operator& op : graph.operators) {
    op.precision = {format, op.is_matrix() ? weight_format : nullptr};
    if (format != nullptr && op.is<HbcAttributes>()) {
      graph.warnings.push_back(fmt::format("hbc '{}' keeps the formats that the workload gives it", op.name));
    }
  }
}

void convert_formats(Graph& graph, const Magnitudes& magnitudes) {
  for (const Operator& op : graph.operators) check_convertible(graph, op);
  if (std::any_of(graph.operators.begin(), graph.operators.end(), is_converted)) {
    Converter(graph, magnitudes).run();
  }
}

}  // namespace tilesim
