#include "workloads/ops/table.hpp"

#include "workloads/ops/elementwise/rows.hpp"

namespace tilesim {

// These operators are defined in attention.cpp, composites/ and hbc/.
OpDefinition attention_definition();
OpDefinition batch_norm_definition();
OpDefinition hbc_definition();
std::vector<OpDefinition> norm_definitions();
std::vector<OpDefinition> reduction_definitions();
std::vector<OpDefinition> softmax_definitions();

namespace {

OpDefinition contraction(std::string_view name, const ContractionAttributes& kind) {
  return {
      .name = name, .kind = kind, .operands = {"input", "weights", operand_name::bias}, .has_weights = true};
}

OpDefinition gather(std::string_view name, GatherAttributes::Form form) {
  return {.name = name, .kind = GatherAttributes{form}, .operands = {"table", "indices"}, .folds = true};
}

std::vector<OpDefinition> all_definitions() {
  std::vector<OpDefinition> all{contraction("conv", ConvAttributes()),
                                contraction("conv_transpose", ConvAttributes{.transposed = true}),
                                contraction("matmul", MatmulAttributes()),
                                attention_definition(),
                                hbc_definition(),
                                {"max_pool", PoolAttributes(), {"x"}},
                                {"average_pool", PoolAttributes{.averages = true}, {"x"}},
                                {"pad", PadAttributes(), {"x"}},
                                folding({"slice", SliceAttributes(), {"x"}}),
                                folding({"transpose", TransposeAttributes(), {"x"}}),
                                folding({"concat", ConcatAttributes(), {"x"}}),
                                folding({"reshape", ReshapeAttributes(), {"x"}}),
                                gather("gather", GatherAttributes::Form::entries),
                                gather("gather_elements", GatherAttributes::Form::elements),
                                gather("gather_nd", GatherAttributes::Form::coordinates),
                                folding({"cast", CastAttributes(), {"x"}}),
                                batch_norm_definition()};
  for (const auto family :
       {norm_definitions, softmax_definitions, reduction_definitions, arithmetic_definitions,
        logic_definitions, function_definitions, activation_definitions}) {
    for (OpDefinition& definition : family()) all.push_back(std::move(definition));
  }
  return all;
}

// The table is never destroyed, because a program may call the C library from its exit handlers.
const std::vector<OpDefinition>& table = *new std::vector<OpDefinition>(all_definitions());

std::string_view name_for(const Attributes& attributes) {
  return dispatch(
      attributes,
      [](const ContractionAttributes& kind) {
        return dispatch(
            kind, [](const ConvAttributes& conv) { return conv.transposed ? "conv_transpose" : "conv"; },
            [](const MatmulAttributes&) { return "matmul"; });
      },
      [](const PoolAttributes& pool) { return pool.averages ? "average_pool" : "max_pool"; },
      [](const ReindexAttributes& kind) {
        return dispatch(
            kind, [](const PadAttributes&) { return "pad"; }, [](const SliceAttributes&) { return "slice"; },
            [](const TransposeAttributes&) { return "transpose"; },
            [](const ConcatAttributes&) { return "concat"; },
            [](const ReshapeAttributes&) { return "reshape"; });
      },
      [](const GatherAttributes& kind) {
        return std::array{"gather", "gather_elements", "gather_nd"}.at(static_cast<size_t>(kind.form));
      },
      [](const CastAttributes&) { return "cast"; },
      [](const OneOf<ElementwiseAttributes, ReductionAttributes, UpdateAttributes, FusedAttributes> auto&)
          -> const char* { unreachable("the attributes tell which operator it is"); });
}

}  // namespace

const std::vector<OpDefinition>& op_table() { return table; }

Meaning meaning_of(std::string_view name) {
  for (const OpDefinition& definition : table) {
    if (definition.name != name) continue;
    Meaning meaning{&definition, definition.kind};
    for (const Parameter& parameter : definition.parameters) {
      meaning.parameters.push_back(parameter.default_value);
    }
    return meaning;
  }
  unreachable("the table has the operator");
}

Meaning meaning_of(const Attributes& attributes) {
  return {meaning_of(name_for(attributes)).definition, attributes};
}

Meaning reduction_over(std::string_view name, std::vector<size_t> axes, bool drops_axes) {
  Meaning meaning = meaning_of(name);
  auto& reduction = meaning.as<ReductionAttributes>();
  reduction.axes = std::move(axes);
  if (drops_axes) reduction.result = ReductionAttributes::Result::drops_axes;
  return meaning;
}

Meaning update_along(std::optional<size_t> axis) {
  static const OpDefinition definition{"update", UpdateAttributes(), {"state", "entries"}};
  return {&definition, UpdateAttributes{axis}};
}

Meaning clamp_to(const ClampRange& range) {
  Meaning meaning = meaning_of(range == ClampRange{.lowest = 0} ? "relu" : "clip");
  meaning.epilogue.clamp = range;
  return meaning;
}

}  // namespace tilesim
