#include "sim/eval/results.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/report/json.hpp"
#include "sim/report/metrics.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

void add_scores(Json& json, const Scores& scores, const Architecture& arch) {
  json["samples"] = scores.samples;
  json["correct"] = scores.correct;
  json["accuracy"] = real(scores.correct) / real(scores.predictions);
  json["agreeing"] = scores.agreeing;
  json["agreement"] = real(scores.agreeing) / real(scores.predictions);
  if (const std::optional<TextScores>& text = scores.text) {
    json.update({{"predictions", scores.predictions},
                 {"perplexity", text->perplexity},
                 {"reference_perplexity", text->reference_perplexity},
                 {"kl_divergence", text->kl_divergence}});
  }
  json["nonfinite"] = scores.nonfinite;
  json["sqnr_db"] = or_null(scores.sqnr_db);
  json["cycles"] = scores.cycles;
  json["seconds"] = arch.seconds(scores.cycles);
  if (scores.first_nan) json["first_nan"] = *scores.first_nan;
}

Json budget_json(const BudgetResult& budget, const Architecture& arch) {
  Json json{
      {"met", budget.is_met}, {"float16_layers", budget.wide_layers}, {"wide_format", budget.wide_format}};
  add_scores(json, budget.held_out, arch);
  json["met_held_out"] = budget.is_met_held_out;
  add_scores(json["chosen_on"], budget.scores, arch);
  json["sensitivities"] = Json::array();
  for (const Sensitivity& entry : budget.sensitivities) {
    json["sensitivities"].push_back({{"name", entry.layer}, {"sqnr_db", or_null(entry.sqnr_db)}});
    if (entry.kl_divergence) json["sensitivities"].back()["kl_divergence"] = *entry.kl_divergence;
  }
  return json;
}

Json result_json(const FormatResult& result, const Architecture& arch) {
  Json json{{"format", result.format}};
  if (result.scores) add_scores(json, *result.scores, arch);
  if (result.failure) json["error"] = result.failure->what();
  if (result.budget) json["budget"] = budget_json(*result.budget, arch);
  if (!result.file.empty()) json["file"] = result.file;
  return json;
}

Names score_row(const std::string& label, const Scores& scores) {
  Names row{label,
            with_separators(scores.correct),
            share_of(scores.correct, scores.predictions),
            share_of(scores.agreeing, scores.predictions),
            sqnr_text(scores.sqnr_db),
            with_separators(scores.cycles)};
  if (!scores.text) return row;
  row[1] = fmt::format("{:.3f}", scores.text->perplexity);
  row.insert(row.begin() + 3, fmt::format("{:.3g}", scores.text->kl_divergence));
  return row;
}

/// Returns text such as "23.10 dB and 91.0% agreement".
std::string scores_text(const Scores& scores) {
  std::string text = fmt::format("{} and {} agreement", sqnr_text(scores.sqnr_db),
                                 share_of(scores.agreeing, scores.predictions));
  if (!scores.text) return text;
  return fmt::format("a perplexity of {:.3f} against {:.3f}, {}", scores.text->perplexity,
                     scores.text->reference_perplexity, text);
}

std::string budget_text(const BudgetResult& budget) {
  if (!budget.is_met) {
    return budget.wide_layers.empty() ? "is missed, and no layer is converted to a narrow format"
                                      : "is missed, even with every layer in " + budget.wide_format;
  }
  if (budget.wide_layers.empty()) return "is met as it is";
  Names layers;
  for (const std::string& layer : budget.wide_layers) layers.push_back(short_name(layer));
  return fmt::format("is met with these in {}: {}", budget.wide_format, joined(layers));
}

void add_notes(const FormatResult& result, std::vector<Names>& notes) {
  if (result.failure) notes.push_back({result.format, printable(result.failure->what())});
  if (const auto& scores = result.scores; scores && scores->nonfinite > 0) {
    notes.push_back({result.format,
                     fmt::format("{} {} have scores that are not finite, and count as wrong{}",
                                 scores->nonfinite, scores->text ? "tokens" : "samples",
                                 scores->first_nan ? fmt::format("; the first NaN is in the result of '{}'",
                                                                 short_name(*scores->first_nan))
                                                   : "")});
  }
  if (const std::optional<BudgetResult>& budget = result.budget) {
    notes.push_back({result.format, "the budget " + budget_text(*budget)});
    notes.push_back(
        {result.format,
         fmt::format("that was chosen on {} samples; {} others give {}, which {} it", budget->scores.samples,
                     budget->held_out.samples, scores_text(budget->held_out),
                     budget->is_met_held_out ? "meets" : "misses")});
  }
  if (!result.file.empty()) notes.push_back({result.format, "saved as " + printable(result.file)});
}

std::string flags_text(const EvalReport& report) {
  std::string text;
  if (report.weight_format) text += "; weights in " + *report.weight_format;
  if (report.activation_format) text += "; activations in " + *report.activation_format;
  if (report.attention_format) text += "; attention in " + *report.attention_format;
  if (report.kv_format) text += "; keys and values in " + *report.kv_format;
  return report.smoothing ? fmt::format("{}; smoothed by {}", text, *report.smoothing) : text;
}

std::string calibration_text(const EvalReport& report) {
  if (report.calibration_samples == 0) return "";
  const ScaleRule& rule = report.rule;
  const std::string percentile =
      rule.method == ScaleRule::Method::percentile ? fmt::format(" {}", rule.percentile) : "";
  return fmt::format("; calibrated on {} by {}{}, per {}", report.calibration_samples,
                     scale_method_names.at(static_cast<size_t>(rule.method)), percentile,
                     rule.per_channel ? "channel" : "tensor");
}

}  // namespace

bool Budget::is_met_by(const Scores& scores) const {
  if (const std::optional<TextScores>& text = scores.text) {
    const double rise_percent = 100 * (text->perplexity / text->reference_perplexity - 1);
    const auto exceeds = [](double score, const std::optional<double>& limit) {
      return limit && (std::isnan(score) || score > *limit);
    };
    if (exceeds(rise_percent, max_perplexity_rise_percent) ||
        exceeds(text->kl_divergence, max_kl_divergence)) {
      return false;
    }
  }
  return (!min_sqnr_db || !scores.sqnr_db || *scores.sqnr_db >= *min_sqnr_db) &&
         100 * real(scores.agreeing) / real(scores.predictions) >= min_agreement_percent.value_or(0);
}

std::string to_json(const EvalReport& report) {
  Json json{{"version", 1},        {"tilesim", TILESIM_VERSION}, {"workload", report.workload},
            {"seed", report.seed}, {"batch", report.batch},      {"rounding", name_of(report.rounding)}};
  if (report.weight_format) json["weight_format"] = *report.weight_format;
  if (report.activation_format) json["activation_format"] = *report.activation_format;
  if (report.attention_format) json["attention_format"] = *report.attention_format;
  if (report.kv_format) json["kv_format"] = *report.kv_format;
  if (report.smoothing) json["smooth"] = *report.smoothing;
  json["arch"] = architecture_json(report.arch);
  json["calibration"] = {{"samples", report.calibration_samples},
                         {"method", scale_method_names.at(static_cast<size_t>(report.rule.method))},
                         {"per_channel", report.rule.per_channel}};
  if (report.rule.method == ScaleRule::Method::percentile) {
    json["calibration"]["percentile"] = report.rule.percentile;
  }
  json["reference"] = {{"samples", report.reference.samples}, {"correct", report.reference.correct}};
  if (report.reference.text) json["reference"]["perplexity"] = report.reference.text->perplexity;
  json["results"] = Json::array();
  for (const FormatResult& result : report.results) {
    json["results"].push_back(result_json(result, report.arch));
  }
  if (report.cosim) json["cosim"] = cosim_json(*report.cosim);
  json["warnings"] = report.warnings;
  return dumped(json);
}

std::string to_table(const EvalReport& report) {
  std::vector<Names> rows{{"format", "correct", "top-1", "agreement", "SQNR", "cycles"},
                          score_row("reference", report.reference)};
  rows.back().resize(3);
  if (report.reference.text) {
    rows.front() = {"format", "perplexity", "top-1", "KL", "agreement", "SQNR", "cycles"};
  }
  std::vector<Names> notes;
  for (const FormatResult& result : report.results) {
    if (result.scores) rows.push_back(score_row(result.format, *result.scores));
    if (const auto& budget = result.budget; budget && !budget->wide_layers.empty()) {
      rows.push_back(score_row(
          fmt::format("  with {} in {}", budget->wide_layers.size(), budget->wide_format), budget->held_out));
      // Texts differ more in perplexity than formats do, so the held-out part needs a reference of its own.
      if (const std::optional<TextScores>& text = budget->held_out.text) {
        rows.push_back({"  reference on that text", fmt::format("{:.3f}", text->reference_perplexity)});
      }
    }
    add_notes(result, notes);
  }
  if (report.cosim) notes.push_back({"cosim", cosim_text(*report.cosim)});
  return fmt::format("{} on {}: {} samples, {} at a time{}{}\n\n{}{}{}", printable(report.workload),
                     printable(report.arch.name), with_separators(report.reference.samples), report.batch,
                     flags_text(report), calibration_text(report), aligned_columns(rows, 1),
                     notes.empty() ? "" : "\n", aligned_columns(notes, 2));
}

}  // namespace tilesim
