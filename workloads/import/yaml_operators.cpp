#include "workloads/import/yaml_operators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace tilesim {
namespace {

constexpr int64_t largest_attribute = 1 << 16;

struct Signature {
  std::string kind;
  size_t fewest_inputs;
  size_t most_inputs;
  Names keys;
};

const Signature& signature_of(const Yaml& kind) {
  static const std::vector<Signature> signatures{
      {"cast", 1, 1, {"to", "rounding", "overflow"}},
      {"conv", 2, 3, {"stride", "padding", "dilation", "groups", "partials", "algorithm", "plan"}},
      {"conv_transpose",
       2,
       3,
       {"stride", "padding", "dilation", "groups", "output_padding", "partials", "plan"}},
      {"matmul", 2, 2, {"partials", "plan"}}};
  Names kinds;
  for (const Signature& signature : signatures) {
    if (signature.kind == kind.as_text()) return signature;
    kinds.push_back(signature.kind);
  }
  kind.fail(unknown_name_message("operator", kind.as_text(), kinds));
}

/// One number for all, or a list of one of these lengths, which is repeated.
std::array<int64_t, 4> read_sides(const Yaml& value, int64_t lowest, size_t longest,
                                  std::string_view expected) {
  const std::vector<Yaml> items = value.kind == Yaml::Kind::list ? value.children : std::vector{value};
  if (value.kind == Yaml::Kind::list && items.size() != 2 && items.size() != longest) {
    value.fail_expecting(expected);
  }
  std::array<int64_t, 4> sides{};
  for (size_t side = 0; side < sides.size(); ++side) {
    sides.at(side) = items[side % items.size()].as_integer(lowest, largest_attribute);
  }
  return sides;
}

void read_pair(const Yaml* value, int64_t lowest, int64_t WindowAttributes::*field, ConvAttributes& conv) {
  if (value == nullptr) return;
  const auto sides = read_sides(*value, lowest, 2, "a number or [rows, columns]");
  for (const size_t axis : {0, 1}) conv.window.at(axis).*field = sides.at(axis);
}

void read_padding(const Yaml& padding, ConvAttributes& conv) {
  constexpr std::string_view expected = "a number, [rows, columns], [top, left, bottom, right] or 'same'";
  conv.same_padding = padding.scalar == "same";
  if (conv.same_padding) return;
  if (padding.kind != Yaml::Kind::list && !parse_integer(padding.scalar)) padding.fail_expecting(expected);
  const auto sides = read_sides(padding, 0, 4, expected);
  for (const size_t axis : {0, 1}) {
    conv.window.at(axis).padding_before = sides.at(axis);
    conv.window.at(axis).padding_after = sides.at(axis + 2);
  }
}

ConvAttributes read_conv(const Yaml& item, bool transposed) {
  ConvAttributes conv{.transposed = transposed};
  read_pair(item.find("stride"), 1, &WindowAttributes::stride, conv);
  read_pair(item.find("dilation"), 1, &WindowAttributes::dilation, conv);
  read_pair(item.find("output_padding"), 0, &WindowAttributes::output_padding, conv);
  if (const Yaml* padding = item.find("padding")) read_padding(*padding, conv);
  if (const Yaml* groups = item.find("groups")) conv.groups = groups->as_integer(1, int64_t{1} << 22);
  if (const Yaml* algorithm = item.find("algorithm");
      algorithm != nullptr && algorithm->as_text() != "direct") {
    algorithm->fail_expecting("direct, the only one there is");
  }
  return conv;
}

CastAttributes read_cast(const Yaml& item) {
  const Yaml& to = item.at("to");
  CastAttributes cast{&format_named(to.as_text(), to.location)};
  if (const Yaml* mode = item.find("rounding")) {
    cast.rounding = rounding_named(mode->as_text(), mode->location);
  }
  if (const Yaml* mode = item.find("overflow")) {
    cast.overflow = overflow_named(mode->as_text(), mode->location);
  }
  return cast;
}

/// One count for each name, 1 if it is left out.
std::vector<int64_t> read_splits(const Yaml* splits, const Names& names) {
  if (splits != nullptr) splits->allow_only(names);
  std::vector<int64_t> counts;
  for (const std::string& name : names) {
    const Yaml* count = splits != nullptr ? splits->find(name) : nullptr;
    counts.push_back(count != nullptr ? count->as_integer(1, int64_t{1} << 20) : 1);
  }
  return counts;
}

PlanChoice read_plan(const Yaml& plan) {
  plan.allow_only({"parallel", "serial", "swap_operands", "pack_kernel"});
  const auto flag = [&](const char* key) { return plan.find(key) != nullptr && plan.at(key).as_bool(); };
  PlanChoice choice{.swap_operands = flag("swap_operands"), .pack_kernel = flag("pack_kernel")};
  Names names(axis_names.items.begin(), axis_names.items.end());
  std::copy_n(read_splits(plan.find("parallel"), names).begin(), all_axes.size(),
              choice.parallel.items.begin());
  names.insert(names.end(), kernel_axis_names.begin(), kernel_axis_names.end());
  const std::vector<int64_t> serial = read_splits(plan.find("serial"), names);
  std::copy_n(serial.begin(), all_axes.size(), choice.serial.items.begin());
  std::copy(serial.begin() + all_axes.size(), serial.end(), choice.kernel_steps.begin());
  return choice;
}

void read_scale(const Yaml& scale, const Scope& scope, Operator& op) {
  if (scale.kind != Yaml::Kind::scalar) scale.fail_expecting("an integer, or the name of an int32 scalar");
  if (parse_real(scale.scalar) && !scope.contains(scale.scalar)) {
    // The device checks the range when the operator runs; here the number only has to be an int32.
    op.literal_scale =
        scale.as_integer(std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max());
  } else {
    op.scale_tensor = look_up(scope, scale);
  }
}

std::vector<ValueId> read_inputs(const Yaml& inputs, const Signature& signature, const Scope& scope) {
  const size_t count = inputs.as_list().size();
  if (count < signature.fewest_inputs || count > signature.most_inputs) {
    const std::string upper =
        signature.most_inputs > signature.fewest_inputs ? fmt::format(" or {}", signature.most_inputs) : "";
    inputs.fail_expecting(fmt::format("{}{} for {}", signature.fewest_inputs, upper, signature.kind));
  }
  std::vector<ValueId> ids;
  for (const Yaml& name : inputs.as_list()) ids.push_back(look_up(scope, name));
  return ids;
}

}  // namespace

ValueId look_up(const Scope& scope, const Yaml& name) {
  if (const auto found = scope.find(name.as_text()); found != scope.end()) return found->second;
  Names names;
  for (const auto& entry : scope) names.push_back(entry.first);
  name.fail(unknown_name_message("tensor or earlier result", name.as_text(), names));
}

Operator read_operator(const Yaml& item, const Scope& scope) {
  const Signature& signature = signature_of(item.at("op"));
  Names keys{"name", "op", "inputs", "log2_scale", "unit"};
  keys.insert(keys.end(), signature.keys.begin(), signature.keys.end());
  item.allow_only(keys);

  Operator op{.name = item.at("name").as_text(),
              .location = item.location,
              .inputs = read_inputs(item.at("inputs"), signature, scope)};
  if (signature.kind == "cast") {
    op.attributes = read_cast(item);
  } else if (signature.kind == "matmul") {
    op.attributes = MatmulAttributes();
  } else {
    op.attributes = read_conv(item, signature.kind == "conv_transpose");
  }
  if (const Yaml* scale = item.find("log2_scale")) read_scale(*scale, scope, op);
  if (const Yaml* partials = item.find("partials")) {
    op.partials = &format_named(partials->as_text(), partials->location);
  }
  if (const Yaml* plan = item.find("plan")) op.pinned_plan = read_plan(*plan);
  if (const Yaml* unit = item.find("unit"); unit != nullptr && unit->as_text() != "tiles") {
    unit->fail_expecting("tiles, the only unit that runs operators");
  }
  return op;
}

}  // namespace tilesim
