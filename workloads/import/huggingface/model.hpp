#pragma once

#include <filesystem>
#include <optional>

#include "support/yaml.hpp"
#include "workloads/import/huggingface/decoder.hpp"

namespace tilesim {

struct PromptOptions {
  Names inputs;  ///< Each entry is [NAME=]FILE. Given ids decide the batch and the tokens that are left open.
  std::optional<int64_t> batch;
  std::optional<int64_t> tokens;
  int64_t usual_tokens = 128;
};

/// Returns the graph that gives the logits of every token. Without a folder, the weights are seeded.
Graph read_language_model(const Yaml& config, const std::optional<std::filesystem::path>& folder,
                          const PromptOptions& prompt);

/// Refuses ids that are outside the vocabulary, where a gather would count a negative one from the end.
void check_token_ids(const Tensor& ids, int64_t vocabulary, const Location& where);

/// Builds another pass of the model, with the hints and the constants that the user has given to `model`.
Graph with_forward_pass(const Graph& model, const ForwardPass& pass);

}  // namespace tilesim
