#include "workloads/import/yaml_operators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include "workloads/import/yaml_conv.hpp"
#include "workloads/import/yaml_hbc.hpp"
#include "workloads/import/yaml_plan.hpp"

namespace tilesim {
namespace {

struct Signature {
  std::string kind;
  size_t fewest_inputs;
  size_t most_inputs;
  Names keys;
};

const Signature& signature_of(const Yaml& kind) {
  static const std::vector<Signature> signatures{
      {"cast", 1, 1, {"to", "rounding", "overflow"}},
      {"conv",
       2,
       3,
       {"stride", "padding", "dilation", "groups", "partials", "algorithm", "winograd_tile",
        "winograd_points", "winograd_scales", "plan"}},
      {"conv_transpose",
       2,
       3,
       {"stride", "padding", "dilation", "groups", "output_padding", "partials", "plan"}},
      {"matmul", 2, 2, {"partials", "plan"}},
      {"hbc",
       3,
       3,
       {"segment_values", "segment_lengths", "segment_offsets", "bin_boundaries", "num_segments", "num_bins",
        "positive_weight", "lower_bound", "upper_bound", "bin_ctr_in_use_after", "bin_ctr_weight_value",
        "precision"}}};
  Names kinds;
  for (const Signature& signature : signatures) {
    if (signature.kind == kind.as_text()) return signature;
    kinds.push_back(signature.kind);
  }
  kind.fail(unknown_name_message("operator", kind.as_text(), kinds));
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
  } else if (signature.kind == "hbc") {
    op.attributes = read_hbc(item, scope, op.inputs);
  } else if (signature.kind == "matmul") {
    op.attributes = MatmulAttributes();
  } else {
    op.attributes = read_conv(item, signature.kind == "conv_transpose");
  }
  if (const Yaml* scale = item.find("log2_scale")) read_scale(*scale, scope, op);
  if (const Yaml* partials = item.find("partials")) {
    op.partials = &format_named(partials->as_text(), partials->location);
  }
  op.partials_are_given = op.partials != nullptr;
  if (const Yaml* plan = item.find("plan")) read_plan(*plan, op);
  if (const Yaml* unit = item.find("unit")) {
    op.unit = static_cast<Unit>(unit->as_choice({unit_names.begin(), unit_names.end()}));
  }
  return op;
}

}  // namespace tilesim
