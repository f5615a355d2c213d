#pragma once
// Reads Hugging Face's `config.json` for each family of decoders into one description.

#include <array>

#include "workloads/graph/operator.hpp"
#include "workloads/import/huggingface/rotary.hpp"

namespace tilesim {

/// These are the names of a family's modules. A family lacks a module whose name is empty.
struct ModuleNames {
  std::string_view model = "model";
  std::string_view tokens = "embed_tokens";
  std::string_view positions;
  std::string_view layers = "layers";
  std::string_view attention_norm = "input_layernorm";
  std::string_view attention = "self_attn";
  std::string_view joint_projection;  ///< This gives q, k and v side by side, in place of one for each.
  std::string_view output = "o_proj";
  std::string_view mlp_norm = "post_attention_layernorm";
  std::string_view gate = "gate_proj";
  std::string_view up = "up_proj";
  std::string_view down = "down_proj";
  std::string_view final_norm = "norm";
};

struct LayerConfig {
  int64_t window = 0;  ///< Unless this is zero, a token sees only the last so many.
  double score_scale = 1;
};

struct DecoderConfig {
  Location location;
  ModuleNames names;
  const Format* format = &formats::float32;  ///< Seeded weights have this format, and this deviation.
  double weight_deviation = 0.02;

  int64_t vocabulary = 0;
  int64_t features = 0;
  int64_t mlp_features = 0;
  int64_t heads = 0;
  int64_t kv_heads = 0;
  int64_t head_size = 0;
  int64_t positions = 0;  ///< The model is meant for sequences of up to this length.
  std::vector<LayerConfig> layers;

  Meaning norm;
  Meaning activation;
  Rotary rotary;  ///< This is empty if the model learns an embedding for each position.
  bool ties_embeddings = false;
  bool norms_q_and_k = false;
  bool has_qkv_bias = false;
  bool has_output_bias = false;
  bool has_mlp_bias = false;
  bool stores_inputs_first = false;  ///< A projection's weights are [inputs, outputs].
};

/// Refuses a key that changes the arithmetic and is not implemented, and warns of one that it does not know.
DecoderConfig read_decoder_config(const Yaml& config, Names& warnings);

}  // namespace tilesim
