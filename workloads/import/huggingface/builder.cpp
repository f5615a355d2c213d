// Builds a decoder's operators, under the names that Hugging Face's modules have.

#include <fmt/format.h>

#include <cmath>

#include "isa/numerics/elementary.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/huggingface/decoder.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

std::string dotted(std::string_view parent, std::string_view child) {
  return fmt::format("{}.{}", parent, child);
}

/// The table is [positions, 1, 2, pairs]. A sine is negative in the first half, which it multiplies by the
/// second. As in transformers, the angles are rounded to float32.
Tensor rotation_table(const Rotation& rotation, const TensorType& type, bool of_sines) {
  const size_t pairs = rotation.frequencies.size();
  std::vector<double> table(type.elements());
  for (size_t position = 0; position < table.size() / (2 * pairs); ++position) {
    for (size_t pair = 0; pair < pairs; ++pair) {
      const float angle = static_cast<float>(position) * static_cast<float>(rotation.frequencies[pair]);
      const double entry = rotation.amplitude * (of_sines ? portable::sin(angle) : portable::cos(angle));
      table[2 * position * pairs + pair] = of_sines ? -entry : entry;
      table[(2 * position + 1) * pairs + pair] = entry;
    }
  }
  return tensor_of(type, table);
}

class DecoderBuilder {
 public:
  DecoderBuilder(const std::shared_ptr<const Decoder>& decoder, const ForwardPass& pass)
      : decoder_(*decoder),
        c_(decoder->config()),
        names_(c_.names),
        pass_(pass),
        graph_{.decoder = decoder} {}

  Graph build() && {
    ValueId x = embedded();
    for (size_t index = 0; index < c_.layers.size(); ++index) {
      const std::string name = fmt::format("{}.{}.{}", names_.model, names_.layers, index);
      const OperatorId first = graph_.operators.size();
      x = add(dotted(name, "attention_residual"), "add", {x, attention(name, c_.layers[index], x)});
      x = add(dotted(name, "mlp_residual"), "add", {x, mlp(name, x)});
      graph_.operators[first].hints.starts_layer = true;
    }
    if (pass_.scored_tokens > 0) score(x);
    return std::move(graph_);
  }

 private:
  ValueId add(const std::string& name, Meaning meaning, const std::vector<ValueId>& operands,
              const std::string& result_name = {}) {
    return append(graph_, Operator(name, c_.location, std::move(meaning), operands), result_name);
  }
  ValueId add(const std::string& name, std::string_view type, const std::vector<ValueId>& operands) {
    return add(name, meaning_of(type), operands);
  }
  ValueId reshaped(const std::string& name, ValueId x, const Shape& of_a_token) {
    return add(name, meaning_of(ReshapeAttributes{concatenated({pass_.batch, pass_.tokens}, of_a_token)}),
               {x});
  }
  ValueId sliced(const std::string& name, ValueId x, const AxisSlice& slice) {
    return add(name, meaning_of(SliceAttributes{{slice}}), {x});
  }

  /// Seeded values are uniform, with this mean and the config's deviation.
  ValueId parameter(const std::string& name, const Shape& shape, double mean = 0) {
    const double reach = std::sqrt(3.0) * c_.weight_deviation;
    return graph_.add(
        decoder_.parameter(name, shape, {Distribution::Kind::uniform, mean - reach, 2 * reach}));
  }

  Value value_of(const std::string& name, Role role, const TensorType& type) const {
    check_shape_limits(type.shape, fmt::format("'{}'", name), c_.location);
    return {.name = name,
            .type = type,
            .role = role,
            .location = c_.location,
            .distribution = {Distribution::Kind::constant, 0, 0},
            .has_init = true};
  }

  ValueId state(const std::string& name, const TensorType& type, std::optional<Memory> memory) {
    Value value = value_of(name, Role::constant, type);
    value.memory = memory;
    value.is_derived = value.is_state = true;
    return graph_.add(std::move(value));
  }

  ValueId token() {
    if (!token_) token_ = state("token", {&formats::int64, {pass_.batch, 1}}, Memory::sram);
    return *token_;
  }

  ValueId input_ids() {
    Value ids =
        value_of(decoder_value::input_ids, Role::input, {&formats::int64, {pass_.batch, pass_.tokens}});
    ids.distribution = {Distribution::Kind::uniform, 0, real(c_.vocabulary)};
    return graph_.add(std::move(ids));
  }

  /// Adds 0, 1, 2 and so on.
  ValueId numbers(const std::string& name, Role role, int64_t count) {
    Value value = value_of(name, role, {&formats::int32, {count}});
    value.data =
        TensorData([type = value.type] { return tensor_of_integers(type, offsets_of(type.shape, {1})); });
    value.is_derived = true;
    return graph_.add(std::move(value));
  }

  ValueId looked_up(std::string_view module, int64_t entries, ValueId indices) {
    const std::string name = dotted(names_.model, module);
    return add(name, "gather", {parameter(dotted(name, "weight"), {entries, c_.features}), indices});
  }

  ValueId embedded() {
    const ValueId x =
        looked_up(names_.tokens, c_.vocabulary, pass_.cache && pass_.cache->decodes ? token() : input_ids());
    embedding_ = graph_.producer_of(x)->operands.front();
    // Only a step's positions vary from run to run.
    positions_ = numbers(decoder_value::positions, pass_.cache ? Role::input : Role::constant, pass_.tokens);
    if (!c_.rotary) {
      return add(dotted(names_.model, "add_positions"), "add",
                 {x, looked_up(names_.positions, c_.positions, positions_)});
    }
    cosines_ = rotations("cos", false);
    sines_ = rotations("sin", true);
    return x;
  }

  /// The table is kept in float32, so that a run in another format than the model's rounds it only once.
  ValueId rotations(std::string_view function, bool of_sines) {
    const std::string name = fmt::format("{}.rotary_emb.{}", names_.model, function);
    Value table = value_of(name + "_table", Role::constant,
                           {&formats::float32, {pass_.sequence_length(), 1, 2, c_.head_size / 2}});
    table.data = TensorData([rotation = c_.rotary(pass_.sequence_length()), type = table.type, of_sines] {
      return rotation_table(rotation, type, of_sines);
    });
    table.is_derived = true;
    keep_source(table);
    table.type.format = c_.format;
    const ValueId id = graph_.add(std::move(table));
    return pass_.cache ? add(name, "gather", {id, positions_}) : id;
  }

  ValueId normed(const std::string& name, ValueId x) {
    const Shape shape = graph_.type_of(x).shape;
    Meaning norm = c_.norm;
    norm.as<ReductionAttributes>().axes = {shape.size() - 1};
    std::vector<ValueId> operands{x, parameter(dotted(name, "weight"), {shape.back()}, 1)};
    if (norm.definition->operands.back() == operand_name::bias) {
      operands.push_back(parameter(dotted(name, "bias"), {shape.back()}));
    }
    return add(name, norm, operands);
  }

  ValueId projected(const std::string& name, ValueId x, int64_t outputs, bool has_bias) {
    const int64_t inputs = graph_.type_of(x).shape.back();
    std::vector<ValueId> operands{
        x, parameter(dotted(name, "weight"),
                     c_.stores_inputs_first ? Shape{inputs, outputs} : Shape{outputs, inputs})};
    if (has_bias) operands.push_back(parameter(dotted(name, "bias"), {outputs}));
    return add(name, meaning_of(MatmulAttributes{.transposes_weights = !c_.stores_inputs_first}), operands);
  }

  ValueId rotated(const std::string& name, ValueId x, int64_t heads) {
    const ValueId halves = reshaped(dotted(name, "halves"), x, {heads, 2, c_.head_size / 2});
    const ValueId swapped =
        sliced(dotted(name, "swap"), halves, {.axis = 3, .begin = 1, .count = 2, .step = -1});
    const ValueId own = add(name, "mul", {halves, cosines_});
    const ValueId turned =
        add(dotted(name, "add"), "add", {own, add(dotted(name, "sin"), "mul", {swapped, sines_})});
    return reshaped(dotted(name, "heads"), turned, {heads, c_.head_size});
  }

  /// Returns q, k and v, each as [batch, tokens, heads, size].
  std::vector<ValueId> heads_of(const std::string& module, ValueId x) {
    std::optional<ValueId> joint;
    if (!names_.joint_projection.empty()) {
      joint = projected(dotted(module, names_.joint_projection), x, 3 * c_.features, c_.has_qkv_bias);
    }
    std::vector<ValueId> qkv;
    for (const char letter : {'q', 'k', 'v'}) {
      const std::string name = fmt::format("{}.{}", module, letter);
      const int64_t heads = letter == 'q' ? c_.heads : c_.kv_heads;
      ValueId y = joint ? sliced(name + "_part", *joint, {2, std::ssize(qkv) * c_.features, c_.features})
                        : projected(name + "_proj", x, heads * c_.head_size, c_.has_qkv_bias);
      y = reshaped(name + "_heads", y, {heads, c_.head_size});
      if (letter != 'v' && c_.norms_q_and_k) y = normed(name + "_norm", y);
      qkv.push_back(letter != 'v' && c_.rotary ? rotated(name + "_rotary", y, heads) : y);
    }
    return qkv;
  }

  ValueId cached(const std::string& name, ValueId entries, const ForwardPass::Cache& cache) {
    const TensorType type{c_.format, {pass_.batch, cache.capacity, c_.kv_heads, c_.head_size}};
    return add(name + "_update", update_along(1), {state(name + "_cache", type, cache.memory), entries});
  }

  ValueId attention(const std::string& layer, const LayerConfig& own, ValueId x) {
    const std::string name = dotted(layer, names_.attention);
    Operator op(name, c_.location, meaning_of("attention"),
                heads_of(name, normed(dotted(layer, names_.attention_norm), x)));
    for (const std::string_view flag : tokens_first_names) op.set_parameter(flag, 1);
    op.set_parameter("is_causal", 1);
    op.set_parameter("scale", own.score_scale);
    op.set_parameter("window", own.window < pass_.sequence_length() ? real(own.window) : 0);
    if (const std::optional<ForwardPass::Cache>& cache = pass_.cache) {
      op.operands[Attention::k] = cached(dotted(name, "k"), op.operands[Attention::k], *cache);
      op.operands[Attention::v] = cached(dotted(name, "v"), op.operands[Attention::v], *cache);
      op.set_operand(operand_name::query_positions, positions_);
      op.set_parameter("past", real(cache->past));
      op.set_parameter("slack", real(cache->slack));
    }
    const ValueId y =
        reshaped(dotted(name, "merge_heads"), append(graph_, std::move(op)), {c_.heads * c_.head_size});
    return projected(dotted(name, names_.output), y, c_.features, c_.has_output_bias);
  }

  ValueId mlp(const std::string& layer, ValueId residual) {
    const std::string name = dotted(layer, "mlp");
    const ValueId x = normed(dotted(layer, names_.mlp_norm), residual);
    const auto widened = [&](std::string_view module) {
      return projected(dotted(name, module), x, c_.mlp_features, c_.has_mlp_bias);
    };
    ValueId y =
        add(dotted(name, "act_fn"), c_.activation, {widened(names_.gate.empty() ? names_.up : names_.gate)});
    if (!names_.gate.empty()) y = add(dotted(name, "gating"), "mul", {y, widened(names_.up)});
    return projected(dotted(name, names_.down), y, c_.features, c_.has_mlp_bias);
  }

  void score(ValueId x) {
    if (pass_.scored_tokens < pass_.tokens) {
      x = sliced(dotted(names_.model, "last_tokens"), x,
                 {1, pass_.tokens - pass_.scored_tokens, pass_.scored_tokens});
    }
    x = normed(dotted(names_.model, names_.final_norm), x);
    const ValueId weights =
        c_.ties_embeddings ? embedding_ : parameter("lm_head.weight", {c_.vocabulary, c_.features});
    graph_.outputs = {add("lm_head", meaning_of(MatmulAttributes{.transposes_weights = true}), {x, weights},
                          decoder_value::logits)};
    graph_.operators.back().hints.stays_wide = true;
    if (!pass_.cache) return;
    graph_.outputs.push_back(
        add(decoder_value::next_token, reduction_over("arg_max", {2}, true),
            {graph_.outputs.front(), numbers("token_ids", Role::constant, c_.vocabulary)}));
    add("token_update", update_along(std::nullopt), {token(), graph_.outputs.back()});
  }

  const Decoder& decoder_;
  const DecoderConfig& c_;
  const ModuleNames& names_;
  ForwardPass pass_;
  Graph graph_;
  std::optional<ValueId> token_;
  ValueId embedding_ = 0;
  ValueId positions_ = 0;
  ValueId cosines_ = 0;
  ValueId sines_ = 0;
};

}  // namespace

Graph build_forward_pass(const std::shared_ptr<const Decoder>& decoder, const ForwardPass& pass) {
  const DecoderConfig& config = decoder->config();
  check_sequence_length(config, pass.sequence_length(), pass.sequence_length());
  Graph graph = DecoderBuilder(decoder, pass).build();
  if (pass.sequence_length() > config.positions) {
    graph.warnings.push_back(
        fmt::format("the sequence is longer than max_position_embeddings, which is {}", config.positions));
  }
  return graph;
}

}  // namespace tilesim
