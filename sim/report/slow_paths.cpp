#include "sim/report/slow_paths.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/arch/modes.hpp"
#include "sim/report/metrics.hpp"
#include "workloads/passes/target.hpp"

namespace tilesim {
namespace {

std::string why_on_host(const Operator& op, const std::optional<Decision>& decision) {
  if (!decision) return "the program says so";
  if (op.hints.unit) return "the workload says so";
  const Assignment& assignment = decision->assignment;
  const auto& [tiles, array, host] = assignment.estimates;
  if (!tiles && !array) return assignment.fallback;
  const std::string choice = "that is estimated to be fastest, with the transfers";
  return assignment.fallback.empty() ? choice : fmt::format("{}, and {}", choice, assignment.fallback);
}

std::string widening_of(const Architecture& arch, const Graph& graph, const Operator& op,
                        const Matrix& matrix) {
  Names widened;
  bool lacks_mode = false;
  const std::array<Factor, 2> factors = factors_of(graph, op);
  for (const size_t side : {0, 1}) {
    const Factor& factor = factors.at(side);
    const Format& element = factor.format->element();
    // Widening is what a weight-only format asks for.
    if (&element == &matrix.input_format->element() || &element == &matrix.weight_format->element() ||
        follows(element, *factors.at(1 - side).format)) {
      continue;
    }
    add_once(widened, std::string(factor.format->name));
    lacks_mode = lacks_mode || !has_mode_for(arch.tiles, factor, factor);
  }
  if (widened.empty()) return "";
  const Format* wide = std::max(matrix.input_format, matrix.weight_format,
                                [](const Format* a, const Format* b) { return a->bits < b->bits; });
  std::string cause = matrix.lanes.are_used() ? "the kernel for groups of few channels takes no narrow format"
                                              : "the program says so";
  if (!matrix.lanes.are_used() && !has_mode_for(arch.tiles, factors[0], factors[1])) {
    cause = fmt::format("the tiles of {} have no mode for the pair", arch.name);
  }
  if (lacks_mode) cause = fmt::format("the tiles of {} have no mode for it", arch.name);
  return fmt::format("{} {} widened to {}, because {}", joined(widened, " and "),
                     widened.size() > 1 ? "are" : "is", wide->name, cause);
}

}  // namespace

std::string slow_path_of(const Architecture& arch, const Graph& graph, const Operator& op,
                         const Section& section, const std::optional<Decision>& decision) {
  if (!op.is_contraction()) return "";
  if (const auto* matrix = section.find<Matrix>()) return widening_of(arch, graph, op, *matrix);
  if (section.find<Convolve>() == nullptr || (!arch.has_tiles && !arch.has_array)) return "";
  return "multiplied on the host, because " + why_on_host(op, decision);
}

void SlowPaths::add(const std::string& operator_name, const std::string& cause) {
  if (cause.empty()) return;
  auto group = std::find_if(operators_by_cause_.begin(), operators_by_cause_.end(),
                            [&](const auto& entry) { return entry.first == cause; });
  if (group == operators_by_cause_.end()) group = operators_by_cause_.insert(group, {cause, {}});
  add_once(group->second, short_name(operator_name));
}

Names SlowPaths::messages() const {
  Names messages;
  for (const auto& [cause, names] : operators_by_cause_) {
    messages.push_back(fmt::format("{}: {}", short_list(names), cause));
  }
  return messages;
}

}  // namespace tilesim
