#include "workloads/import/huggingface/config.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

constexpr int64_t most_layers = 1024;

Meaning read_activation(const Yaml* name, std::string_view usual) {
  if (name == nullptr) return meaning_of(usual);
  constexpr std::array operators{"silu", "silu", "gelu", "gelu_tanh", "gelu_tanh", "gelu_tanh", "relu"};
  const std::string_view own = operators.at(
      name->as_choice({"silu", "swish", "gelu", "gelu_new", "gelu_pytorch_tanh", "gelu_fast", "relu"}));
  return own == "relu" ? clamp_to({.lowest = 0}) : meaning_of(own);
}

Meaning norm_with(std::string_view name, double epsilon) {
  Meaning norm = meaning_of(name);
  norm.set_parameter("epsilon", static_cast<float>(epsilon));
  return norm;
}

/// Gives a window to the layers that `layer_types` names, or else to those from `first` on.
void read_windows(ConfigKeys& keys, DecoderConfig& c, bool has_window, int64_t first) {
  const int64_t window =
      keys.is_null("sliding_window") || !has_window ? 0 : keys.count("sliding_window", 4096, 1 << 30);
  const Yaml* types = keys.find("layer_types");
  if (types != nullptr && types->as_list().size() != c.layers.size()) {
    types->fail_expecting(fmt::format("a type for each of the {} layers", c.layers.size()));
  }
  for (int64_t layer = 0; layer < std::ssize(c.layers); ++layer) {
    const bool slides = types != nullptr
                            ? types->children[layer].as_choice({"full_attention", "sliding_attention"}) == 1
                            : layer >= first;
    if (slides && types != nullptr && window == 0) {
      types->fail("layer_types has sliding layers, and there is no sliding_window in use");
    }
    c.layers[layer].window = slides ? window : 0;
  }
}

/// The families that follow Llama differ in their defaults. A zero is derived from the other sizes.
struct LlamaDefaults {
  int64_t vocabulary;
  int64_t mlp_features;
  int64_t positions;
  int64_t kv_heads = 0;
  int64_t head_size = 0;
};

DecoderConfig read_like_llama(ConfigKeys& keys, const LlamaDefaults& usual) {
  DecoderConfig c;
  c.vocabulary = keys.count("vocab_size", usual.vocabulary);
  c.features = keys.count("hidden_size", 4096);
  c.mlp_features = keys.count("intermediate_size", usual.mlp_features);
  c.heads = keys.count("num_attention_heads", 32);
  c.kv_heads =
      keys.count("num_key_value_heads",
                 usual.kv_heads == 0 || keys.is_null("num_key_value_heads") ? c.heads : usual.kv_heads);
  c.head_size = keys.count("head_dim", usual.head_size > 0 ? usual.head_size : c.features / c.heads);
  if (c.heads % c.kv_heads != 0 || c.head_size % 2 != 0 || c.head_size < 2 || c.head_size > 1 << 16) {
    keys.map().fail(
        fmt::format("num_key_value_heads must divide num_attention_heads, and head_dim must be even, from 2 "
                    "to 65536; they are {}, {} and {}",
                    c.kv_heads, c.heads, c.head_size));
  }
  c.positions = keys.count("max_position_embeddings", usual.positions, 1 << 30);
  c.layers.assign(keys.count("num_hidden_layers", 32, most_layers),
                  {.score_scale = 1 / std::sqrt(real(c.head_size))});
  c.norm = norm_with("rms_norm", keys.positive("rms_norm_eps", 1e-6));
  c.activation = read_activation(keys.find("hidden_act"), "silu");
  c.rotary = read_rotary(keys, c.head_size, c.positions);
  c.ties_embeddings = keys.flag("tie_word_embeddings", false);
  return c;
}

DecoderConfig read_llama(ConfigKeys& keys) {
  DecoderConfig c = read_like_llama(keys, {32'000, 11'008, 2048});
  c.has_qkv_bias = c.has_output_bias = keys.flag("attention_bias", false);
  c.has_mlp_bias = keys.flag("mlp_bias", false);
  return c;
}

DecoderConfig read_mistral(ConfigKeys& keys) {
  DecoderConfig c = read_like_llama(keys, {32'000, 14'336, 131'072, 8});
  read_windows(keys, c, true, 0);
  return c;
}

DecoderConfig read_like_qwen(ConfigKeys& keys, int64_t usual_head_size) {
  DecoderConfig c = read_like_llama(keys, {151'936, 22'016, 32'768, 32, usual_head_size});
  const Yaml* full_layers = keys.find("max_window_layers");
  read_windows(keys, c, keys.flag("use_sliding_window", false),
               full_layers != nullptr ? full_layers->as_integer(0, 1 << 24) : 28);
  return c;
}

DecoderConfig read_qwen2(ConfigKeys& keys) {
  DecoderConfig c = read_like_qwen(keys, 0);
  c.has_qkv_bias = true;
  return c;
}

DecoderConfig read_qwen3(ConfigKeys& keys) {
  DecoderConfig c = read_like_qwen(keys, 128);
  c.has_qkv_bias = c.has_output_bias = keys.flag("attention_bias", false);
  c.norms_q_and_k = true;
  return c;
}

/// GPT-2's config also takes the usual names of its sizes.
DecoderConfig read_gpt2(ConfigKeys& keys) {
  DecoderConfig c{.names = {.model = "transformer",
                            .tokens = "wte",
                            .positions = "wpe",
                            .layers = "h",
                            .attention_norm = "ln_1",
                            .attention = "attn",
                            .joint_projection = "c_attn",
                            .output = "c_proj",
                            .mlp_norm = "ln_2",
                            .gate = "",
                            .up = "c_fc",
                            .down = "c_proj",
                            .final_norm = "ln_f"}};
  c.vocabulary = keys.count("vocab_size", 50'257);
  c.features = keys.count("hidden_size", keys.count("n_embd", 768));
  c.mlp_features = keys.count("n_inner", 4 * c.features);
  c.heads = c.kv_heads = keys.count("num_attention_heads", keys.count("n_head", 12));
  if (c.features % c.heads != 0) {
    keys.map().fail(fmt::format("n_head is {}, which does not divide n_embd, {}", c.heads, c.features));
  }
  c.head_size = c.features / c.heads;
  c.positions = keys.count("max_position_embeddings", keys.count("n_positions", 1024));
  c.layers.assign(
      keys.count("num_hidden_layers", keys.count("n_layer", 12, most_layers), most_layers),
      {.score_scale = keys.flag("scale_attn_weights", true) ? 1 / std::sqrt(real(c.head_size)) : 1});
  if (keys.flag("scale_attn_by_inverse_layer_idx", false)) {
    for (int64_t number = 1; LayerConfig & layer : c.layers) layer.score_scale /= real(number++);
  }
  c.norm = norm_with("layer_norm", keys.positive("layer_norm_epsilon", 1e-5));
  c.activation = read_activation(keys.find("activation_function"), "gelu_tanh");
  c.ties_embeddings = keys.flag("tie_word_embeddings", true);
  c.has_qkv_bias = c.has_output_bias = c.has_mlp_bias = c.stores_inputs_first = true;
  return c;
}

// clang-format off
/// Other families, or code that comes with a model, give these keys a meaning.
constexpr std::array arithmetic_keys{
    "quantization_config", "compression_config", "auto_map", "is_encoder_decoder", "add_cross_attention",
    "pruned_heads", "*softcap*", "*expert*", "*_multiplier", "*_scale", "*_scaling", "*_scalar", "*alibi*",
    "rope_*", "rotary_*", "*_rope*", "use_mrope", "*qk_*norm", "clip_qkv", "attention_chunk_size",
    "dual_chunk_attention_config", "per_layer_config", "use_bidirectional_attention"};

/// These concern training, sampling or tools, or only the order of sums.
constexpr std::array harmless_keys{
    "_*", "*_token_id", "*drop*", "summary_*", "output_*", "*label*", "*_version", "transformers*", "unsloth*",
    "task_specific_params", "use_cache", "return_dict", "problem_type", "torchscript", "gradient_checkpointing",
    "chunk_size_feed_forward", "pretraining_tp", "reorder_and_upcast_attn", "n_ctx", "n_special",
    "predict_special_tokens", "is_llama_config", "is_decoder", "max_length", "do_sample", "temperature", "top_?",
    "tokenizer_class"};
// clang-format on

template <class Patterns>
bool is_among(const Patterns& patterns, const std::string& key) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const char* pattern) { return fnmatch(pattern, key.c_str(), 0) == 0; });
}

bool is_switched_off(const Yaml& entry) {
  return entry.kind == Yaml::Kind::scalar ? entry.word() == "false" : entry.children.empty();
}

void check_other_keys(ConfigKeys& keys, Names& warnings) {
  if (!keys.flag("is_causal", true)) {
    keys.map().at("is_causal").fail("is_causal is off, and only causal models are implemented");
  }
  for (const Yaml* entry : keys.others()) {
    if (is_switched_off(*entry) || is_among(harmless_keys, entry->key)) continue;
    if (is_among(arithmetic_keys, entry->key)) keys.refuse(entry->key);
    warnings.push_back(fmt::format("{}: the key '{}' is not one of this family's, and is ignored",
                                   to_string(entry->location), entry->key));
  }
}

/// A checkpoint with another head, such as a classifier's, gives no logits of tokens.
void check_head(const Yaml* architectures) {
  if (architectures == nullptr) return;
  for (const Yaml& name : architectures->as_one_or_more()) {
    if (name.as_text().ends_with("ForCausalLM") || name.scalar.ends_with("Model")) continue;
    name.fail(fmt::format("architectures has {}, and only models that predict the next token are implemented",
                          name.scalar));
  }
}

}  // namespace

DecoderConfig read_decoder_config(const Yaml& config, Names& warnings) {
  ConfigKeys keys(config);
  keys.find("model_type");
  constexpr std::array families{read_llama, read_mistral, read_qwen2, read_qwen3, read_gpt2};
  DecoderConfig c =
      families.at(config.at("model_type").as_choice({"llama", "mistral", "qwen2", "qwen3", "gpt2"}))(keys);
  c.location = config.location;
  c.weight_deviation = keys.positive("initializer_range", c.weight_deviation);
  for (const char* key : {"torch_dtype", "dtype"}) {
    constexpr std::array stored{&formats::float32, &formats::float16, &formats::bfloat16};
    if (const Yaml* name = keys.find(key)) {
      c.format = stored.at(name->as_choice({"float32", "float16", "bfloat16"}));
    }
  }
  check_head(keys.find("architectures"));
  check_other_keys(keys, warnings);
  return c;
}

}  // namespace tilesim
