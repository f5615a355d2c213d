// Reads a pinned plan.

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "workloads/import/yaml/operators.hpp"

namespace tilesim {
namespace {

/// Returns one count for each name. An omitted count is 1.
std::vector<int64_t> read_splits(const Yaml* splits, const Names& names) {
  if (splits != nullptr) splits->allow_only(names);
  std::vector<int64_t> counts;
  for (const std::string& name : names) {
    const Yaml* count = splits != nullptr ? splits->find(name) : nullptr;
    counts.push_back(count != nullptr ? count->as_integer(1, int64_t{1} << 20) : 1);
  }
  return counts;
}

PatchSteps read_patch_steps(const Yaml& steps) {
  Names names;
  for (const Axis axis : patch_axes) names.emplace_back(axis_names[axis]);
  const std::vector<int64_t> counts = read_splits(&steps, names);
  return {counts[0], counts[1], counts[2]};
}

PlanChoice read_tile_plan(const Yaml& plan) {
  plan.allow_only({"parallel", "serial", "swap_operands", "pack_kernel", "transpose_first", "groups_in_lanes",
                   "patch_steps", "block"});

  PlanChoice choice{.swap_operands = plan.flag("swap_operands"),
                    .im2col = plan.flag("pack_kernel"),
                    .transpose_first = plan.flag("transpose_first"),
                    .groups_in_lanes = plan.flag("groups_in_lanes")};
  Names names(axis_names.items.begin(), axis_names.items.end());
  std::copy_n(read_splits(plan.find("parallel"), names).begin(), all_axes.size(),
              choice.spatial.items.begin());
  names.insert(names.end(), kernel_axis_names.begin(), kernel_axis_names.end());
  const std::vector<int64_t> serial = read_splits(plan.find("serial"), names);
  std::copy_n(serial.begin(), all_axes.size(), choice.temporal.items.begin());
  std::copy(serial.begin() + all_axes.size(), serial.end(), choice.kernel_steps.begin());
  if (const Yaml* steps = plan.find("patch_steps")) choice.patch_steps = read_patch_steps(*steps);
  return choice;
}

BlockChoice read_array_plan(const Yaml& plan) {
  plan.allow_only({"block", "filters_outermost"});
  const Yaml& block = plan.at("block");
  block.allow_only({block_axis_names.begin(), block_axis_names.end()});
  BlockChoice choice;
  for (size_t axis = 0; axis < block_axis_names.size(); ++axis) {
    choice.sizes.at(axis) =
        block.at(block_axis_names.at(axis)).as_integer(1, std::numeric_limits<int32_t>::max());
  }
  choice.n_outermost = plan.flag("filters_outermost");
  return choice;
}

}  // namespace

bool takes_plan(const Operator& op, const Yaml& plan) {
  return op.is_contraction() || plan.as_map().empty() || plan.find("unit") != nullptr;
}

void read_plan(const Yaml& plan, Operator& op, Names& warnings) {
  if (const Yaml* unit = plan.find("unit")) {
    plan.allow_only({"unit"});
    unit->as_choice({"host"});
    op.hints.unit = Unit::host;
    return;
  }
  const bool is_empty = plan.as_map().empty();
  if (is_empty && (!op.is_contraction() || op.hints.unit == Unit::host)) return;
  if (is_empty) {
    warnings.push_back(
        fmt::format("{}: an empty plan puts all of '{}' on one tile; the host's plan is {{unit: host}}",
                    to_string(plan.location), op.name));
  }
  if (plan.find("block") != nullptr) {
    op.hints.blocks = read_array_plan(plan);
    return;
  }
  op.hints.plan = read_tile_plan(plan);
  if (op.hints.plan->patch_steps && !op.is_forward_conv()) {
    plan.fail("the plan has patch_steps, which only a conv takes");
  }
}

}  // namespace tilesim
