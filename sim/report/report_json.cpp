#include <algorithm>
#include <cmath>

#include "models/cost/area.hpp"
#include "sim/report/groups.hpp"
#include "sim/report/json.hpp"
#include "sim/report/report.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

void add_type(Json& json, const TensorType& type, const std::optional<Quantization>& quantization) {
  json["dtype"] = type.format->name;
  json["shape"] = type.shape;
  if (!quantization) return;
  const std::vector<float>& scales = quantization->scales;
  json["quantization"] = {{"scale", scales.size() > 1 ? Json(scales) : Json(scales.front())},
                          {"zero_point", quantization->zero_point}};
}

template <class Amounts>
Json itemized_json(const Amounts& shares) {
  Json json;
  for (size_t i = 0; i < shares.amounts.size(); ++i) {
    json[std::string(Amounts::names.at(i))] = shares.amounts.at(i);
  }
  return json;
}

void add_performance(Json& json, const Performance& performance) {
  json["cycles"] = performance.cycles;
  json["macs"] = performance.macs;
  json["issued_macs"] = performance.issued_macs;
  json["utilization"] = performance.utilization();
  json["dram_read_bytes"] = performance.dram_read_bytes;
  json["dram_written_bytes"] = performance.dram_written_bytes;
  json["exchanged_bytes"] = performance.exchanged_bytes;
  json["energy_joules"] = performance.energy.total();
  json["energy"] = itemized_json(performance.energy);
  for (size_t i = 0; i < activity_names.size(); ++i) {
    json["breakdown"][std::string(activity_names.at(i))] = performance.breakdown.cycles.at(i);
  }
  const BusyCycles& busy = performance.busy;
  json["busy"] = {{"compute", busy.compute}, {"exchange", busy.exchange}, {"dram", busy.dram}};
}

void add_error(Json& json, const ErrorMeasures& error) {
  json["sqnr_db"] = or_null(error.sqnr_db);
  json["max_abs_error"] = error.max_abs_error;
  json["nonfinite"] = error.nonfinite;
}

Json numerics_json(const ErrorMeasures& error) {
  Json json;
  add_error(json, error);
  json["saturated"] = error.saturated;
  json["underflowed"] = error.underflowed;
  return json;
}

Json range_json(const RangeUse& use) {
  const Format& format = use.element_format();
  Json json = numerics_json(use.rounding);
  json["format"] = use.format->name;
  if (use.log2_scale) json["log2_scale"] = *use.log2_scale;
  if (use.best_log2_scale) json["best_log2_scale"] = *use.best_log2_scale;
  json["headroom_bits"] = or_null(use.headroom_bits);
  json["range"] = {{"smallest", std::ilogb(smallest_positive_value(format))},
                   {"smallest_normal", format.lowest_normal_exponent()},
                   {"largest", format.highest_exponent()}};
  json["zeros"] = use.zeros;
  json["exponents"] = Json::array();
  for (const auto& [exponent, count] : use.exponents) json["exponents"].push_back({exponent, count});
  return json;
}

void add_errors(Json& json, const OperatorErrors& errors) {
  json["numerics"] = numerics_json(errors.own);
  json["numerics"]["cumulative_sqnr_db"] = or_null(errors.cumulative.sqnr_db);
  if (!errors.diagnosis) return;
  const Diagnosis& diagnosis = *errors.diagnosis;
  Json& parts = json["diagnosis"];
  parts["operand_rounding_sqnr_db"] = or_null(sqnr_db_of(diagnosis.operand_rounding));
  if (diagnosis.accumulation) {
    parts["accumulation_sqnr_db"] = or_null(sqnr_db_of(*diagnosis.accumulation));
  }
  parts["output_rounding_sqnr_db"] = or_null(sqnr_db_of(diagnosis.output_rounding));
  for (const auto& [tensor, use] : diagnosis.ranges) parts[std::string(tensor)] = range_json(use);
}

Json plan_json(const PlanChoice& plan) {
  Json json;
  for (const Axis axis : all_axes) {
    json["parallel"][std::string(axis_names[axis])] = plan.spatial[axis];
    json["serial"][std::string(axis_names[axis])] = plan.temporal[axis];
  }
  for (const size_t axis : {0, 1}) {
    json["serial"][std::string(kernel_axis_names.at(axis))] = plan.kernel_steps.at(axis);
  }
  json["swap_operands"] = plan.swap_operands;
  json["pack_kernel"] = plan.im2col;
  json["transpose_first"] = plan.transpose_first;
  json["groups_in_lanes"] = plan.groups_in_lanes;
  for (size_t axis = 0; plan.patch_steps && axis < patch_axes.size(); ++axis) {
    json["patch_steps"][std::string(axis_names[patch_axes.at(axis)])] = plan.patch_steps->at(axis);
  }
  return json;
}

Json plan_json(const BlockChoice& blocks) {
  Json json;
  for (size_t axis = 0; axis < blocks.sizes.size(); ++axis) {
    json["block"][std::string(block_axis_names.at(axis))] = blocks.sizes.at(axis);
  }
  json["filters_outermost"] = blocks.n_outermost;
  return json;
}

Json division_json(const Division& division) {
  Json json{{"steps", division.steps}};
  for (const auto& [axis, parts] : division.parallel) json["parallel"][std::string(axis)] = parts;
  for (const auto& [axis, size] : division.block) json["block"][std::string(axis)] = size;
  return json;
}

void add_decision(Json& json, const Decision& decision) {
  if (decision.plan) json["plan"] = plan_json(*decision.plan);
  if (decision.blocks) json["plan"] = plan_json(*decision.blocks);
  if (decision.division) json["division"] = division_json(*decision.division);
  if (decision.is_forced_by_habit) json["compiler_habits"] = Names{"tiles.stationary_constants"};
  json["estimated_cycles"] = decision.estimated_cycles;
  if (!decision.streamed.empty()) json["streamed"] = decision.streamed;
  if (!decision.spilled.empty()) json["spilled"] = decision.spilled;
  if (!decision.assignment.fallback.empty()) json["fallback"] = decision.assignment.fallback;
  for (size_t unit = 0; unit < unit_names.size(); ++unit) {
    const std::optional<int64_t> cycles = decision.assignment.estimates.at(unit);
    if (cycles) json["unit_estimates"][std::string(unit_names.at(unit))] = *cycles;
  }
}

Json array_json(const ArrayCounters& array) {
  Json json{{"jobs", array.jobs},
            {"steps", array.steps},
            {"cycles", array.cycles},
            {"dma_cycles", array.dma_cycles},
            {"refill_cycles", array.refill_cycles}};
  for (size_t operand = 0; operand < array_buffer_names.size(); ++operand) {
    json[std::string(array_buffer_names.at(operand)) + "_bytes"] = array.bytes.at(operand);
  }
  json.update({{"stage_cycles", array.stage_cycles},
               {"stage_bytes", array.bytes.back()},
               {"buffered_bytes", array.buffered_bytes}});
  return json;
}

void add_winograd(Json& json, const WinogradReport& winograd) {
  json["winograd_tile"] = winograd.tile;
  const size_t side = winograd.tile + 2;
  for (size_t position = 0; position < winograd.scales.input.size(); ++position) {
    json["scales"]["winograd"]["input"][position / side].push_back(winograd.scales.input[position]);
    json["scales"]["winograd"]["filter"][position / side].push_back(winograd.scales.filter[position]);
  }
}

Json calibration_json(const CalibrationReport& calibration) {
  Json json{{"clamped", calibration.clamped}};
  if (const auto& change = calibration.change) {
    json["moved_bins"] = change->moved_bins;
    json["max_prediction_change"] = change->largest;
    json["mean_prediction_change"] = change->mean;
  }
  return json;
}

Json scales_json(const OperatorReport& op) {
  Json json = Json::object();
  if (op.log2_scale) json["log2_scale"] = *op.log2_scale;
  for (const size_t operand : {0, 1}) {
    if (const std::optional<int64_t> scale = op.operand_scales.at(operand)) {
      json[matrix_operand_names.at(operand)] = *scale;
    }
  }
  if (!op.weight_scales.empty()) json[matrix_operand_names[1]] = op.weight_scales;
  if (op.cast_scale) json["cast"] = *op.cast_scale;
  return json;
}

void add_operand_formats(Json& json, const OperatorReport& op) {
  if (op.operands != nullptr) json["format"] = op.operands->name;
  if (op.weights != op.operands) json["weight_format"] = op.weights->name;
  if (op.cache != nullptr) json["kv_format"] = op.cache->name;
}

Json operator_json(const OperatorReport& op) {
  Json json{{"name", op.name}, {"op", op.kind}, {"unit", name_of(op.unit)}};
  add_type(json, op.type, op.quantization);
  add_performance(json, op.performance);
  json["bound"] = op.bound;
  json["tiles"] = op.tiles;
  if (op.array) json["array"] = array_json(*op.array);
  add_operand_formats(json, op);
  if (op.partials != nullptr) json["partials"] = op.partials->name;
  json["plan"] = op.unit == Unit::host ? Json{{"unit", name_of(Unit::host)}} : Json::object();
  if (!op.slow_path.empty()) json["slow_path"] = op.slow_path;
  if (op.decision) add_decision(json, *op.decision);
  json["scales"] = scales_json(op);
  for (const FusedOperator& part : op.fused) {
    json["fused"].push_back({{"name", part.name}, {"op", part.type}});
  }
  if (op.kind == "conv") json["algorithm"] = op.winograd ? "winograd" : "direct";
  if (op.winograd) add_winograd(json, *op.winograd);
  if (op.calibration) json["calibration"] = calibration_json(*op.calibration);
  if (!op.files.empty()) json["file"] = op.files.front();
  if (op.files.size() > 1) json["second_file"] = op.files.back();
  if (op.errors) add_errors(json, *op.errors);
  return json;
}

Json input_json(const InputReport& input) {
  Json json{{"name", input.name}, {"role", input.role == Role::constant ? "constant" : "input"}};
  add_type(json, input.type, input.quantization);
  json["seeded"] = input.seeded;
  if (input.error) json["numerics"] = numerics_json(*input.error);
  return json;
}

Json output_json(const OutputReport& output) {
  Json json{{"name", output.name}};
  add_type(json, output.type, output.quantization);
  if (!output.file.empty()) json["file"] = output.file;
  for (const RankedValue& entry : output.largest) {
    json["largest"].push_back({{"index", entry.index}, {"value", entry.value}});
  }
  if (output.error) add_error(json, *output.error);
  if (output.comparison) {
    json["expect"] = {{"passed", output.comparison->passed},
                      {"mismatches", output.comparison->error.mismatches}};
    add_error(json["expect"], output.comparison->error);
  }
  return json;
}

Json group_json(const OperatorGroup& group) {
  Json json{{"name", group.name},
            {"op", group.first->kind},
            {"unit", name_of(group.first->unit)},
            {"count", group.members.size()},
            {"ops", group.members}};
  add_operand_formats(json, *group.first);
  add_performance(json, group.performance);
  if (group.decode.cycles > 0) add_performance(json["decode"], group.decode);
  return json;
}

Json bucket_json(const BucketReport& bucket) {
  return {{"length", bucket.length},
          {"step_tokens", bucket.step_tokens},
          {"steps", bucket.steps},
          {"step_cycles", bucket.step_cycles}};
}

template <class Item>
Json list_json(const std::vector<Item>& items, Json (*item_json)(const Item&)) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(item_json(item));
  return list;
}

Json generation_json(const Report& report, const Generation& generation) {
  Json json{{"batch", generation.batch},
            {"prompt_tokens", generation.prompt_tokens},
            {"new_tokens", generation.new_tokens},
            {"chunk_tokens", generation.chunk_tokens}};
  if (!generation.tokens.empty()) json["tokens"] = generation.tokens;
  json["first_token_seconds"] = report.arch.seconds(generation.prefill.cycles);
  const std::optional<DecodeRates> rates = report.decode_rates();
  json["seconds_per_token"] = rates ? Json(rates->seconds_per_token) : Json();
  json["tokens_per_second"] = rates ? Json(rates->tokens_per_second) : Json();
  json["joules_per_token"] = rates ? Json(rates->joules_per_token) : Json();
  json["kv_cache"] = {{"formats", generation.kv_formats},
                      {"bytes", generation.kv_bytes},
                      {"sram_bytes", generation.kv_sram_bytes}};
  add_performance(json["prefill"], generation.prefill);
  add_performance(json["decode"], generation.decode);
  json["buckets"] = list_json(generation.buckets, bucket_json);
  return json;
}

}  // namespace

Json report_json(const Report& report) {
  Json json{{"version", 1},        {"tilesim", TILESIM_VERSION},        {"workload", report.workload},
            {"seed", report.seed}, {"timing_only", report.timing_only}, {"input_hashes", Json::object()}};
  for (const InputReport& input : report.inputs) {
    if (!input.hash.empty()) json["input_hashes"][input.name] = input.hash;
  }
  json["arch"] = architecture_json(report.arch);
  Json& total = json["total"];
  add_performance(total, report.total);
  total["seconds"] = report.seconds();
  total["power_watts"] = report.power_watts();
  total["area_mm2"] = area_of(report.arch).total();
  total["area"] = itemized_json(area_of(report.arch));
  total["io_cycles"] = report.io_cycles;
  total["peak_tile_bytes"] = report.peak_tile_bytes;
  if (report.generation) json["generation"] = generation_json(report, *report.generation);
  if (report.explanation) json.update(explanation_json(report));
  json["groups"] = list_json(groups_of(report), group_json);
  json["inputs"] = list_json(report.inputs, input_json);
  json["ops"] = list_json(report.operators, operator_json);
  json["outputs"] = list_json(report.outputs, output_json);
  if (report.cosim) json["cosim"] = cosim_json(*report.cosim);
  if (report.mismatch) json["cosim"]["first_mismatch"] = *report.mismatch;
  if (report.first_nan) json["first_nan"] = *report.first_nan;
  json["warnings"] = report.warnings;
  return json;
}

std::string to_json(const Report& report) { return dumped(report_json(report)); }

}  // namespace tilesim
