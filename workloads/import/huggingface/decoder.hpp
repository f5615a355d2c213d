#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "workloads/graph/graph.hpp"
#include "workloads/import/huggingface/config.hpp"
#include "workloads/import/huggingface/safetensors.hpp"

namespace tilesim {

/// The graphs of a decoder have values of these names.
namespace decoder_value {
inline const std::string input_ids = "input_ids";
inline const std::string positions = "positions";
inline const std::string logits = "logits";
inline const std::string next_token = "next_token";
}  // namespace decoder_value

/// A forward pass takes some tokens of each sequence through the model.
struct ForwardPass {
  /// With a cache, the pass is a step of a generation. Its tokens follow those whose keys and values are
  /// there.
  struct Cache {
    int64_t capacity = 0;
    /// The step's position is from `past - slack` to `past`. Its program attends as far as the last needs.
    int64_t past = 0;
    int64_t slack = 0;
    bool decodes = false;  ///< The step takes the token that the step before has chosen, and no input.
    std::optional<Memory> memory;
    bool operator==(const Cache&) const = default;
  };

  int64_t batch = 1;
  int64_t tokens = 1;
  int64_t scored_tokens = 1;  ///< The last so many get logits. A step then chooses the next token too.
  std::optional<Cache> cache;

  int64_t sequence_length() const { return cache ? cache->capacity : tokens; }
  bool operator==(const ForwardPass&) const = default;
};

/// A decoder is a language model's config with its weights, which are seeded if the checkpoint is empty.
class Decoder {
 public:
  Decoder(DecoderConfig config, const Checkpoint& checkpoint, std::string absence, Names& warnings);

  const DecoderConfig& config() const { return config_; }
  /// Returns the constant of this name, as the checkpoint has it or else drawn from the distribution.
  Value parameter(const std::string& name, const Shape& shape, const Distribution& distribution) const;
  /// Warns of the checkpoint's tensors that the graph has no use for.
  void check_all_are_used(Graph& graph) const;

 private:
  std::string embedding_name() const;

  DecoderConfig config_;
  Checkpoint checkpoint_;
  std::string absence_;  ///< If the folder has weights that cannot be read, this says why.
};

/// Refuses a sequence that the model has no positions for, or that its rotary embedding would treat in
/// another way than its first `prompt_tokens`.
void check_sequence_length(const DecoderConfig& config, int64_t prompt_tokens, int64_t length);

/// Returns the graph of the pass, without the user's hints.
Graph build_forward_pass(const std::shared_ptr<const Decoder>& decoder, const ForwardPass& pass);

}  // namespace tilesim
