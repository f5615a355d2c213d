#include "workloads/import/huggingface/decoder.hpp"

#include <fmt/format.h>

#include "workloads/graph/value_data.hpp"

namespace tilesim {
namespace {

const std::string head_name = "lm_head.weight";

/// Older checkpoints also hold tables that the model computes.
bool is_buffer(std::string_view name) {
  return name.ends_with(".inv_freq") || name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias");
}

}  // namespace

Decoder::Decoder(DecoderConfig config, const Checkpoint& checkpoint, std::string absence, Names& warnings)
    : config_(std::move(config)), absence_(std::move(absence)) {
  // A model that was saved without its head has no prefix in its names.
  const std::string prefix = fmt::format("{}.", config_.names.model);
  for (const auto& [name, tensor] : checkpoint) {
    if (!is_buffer(name)) {
      checkpoint_[name.starts_with(prefix) || name == head_name ? name : prefix + name] = tensor;
    }
  }
  const auto embedding = checkpoint_.find(embedding_name());
  const auto head = checkpoint_.find(head_name);
  if (config_.ties_embeddings && head != checkpoint_.end()) {
    config_.ties_embeddings = embedding == checkpoint_.end() ||
                              embedding->second.data.read().bytes == head->second.data.read().bytes;
    if (config_.ties_embeddings) {
      checkpoint_[embedding_name()] = checkpoint_.extract(head).mapped();
    } else {
      warnings.emplace_back(
          "the config ties the embeddings, but the checkpoint has another lm_head.weight, which is used");
    }
  }
  // Some checkpoints keep a few small tensors wider, so the embedding tells the model's format.
  const auto stored = checkpoint_.find(embedding_name());
  if (stored != checkpoint_.end() && stored->second.type.format != nullptr) {
    config_.format = stored->second.type.format;
  }
}

std::string Decoder::embedding_name() const {
  return fmt::format("{}.{}.weight", config_.names.model, config_.names.tokens);
}

Value Decoder::parameter(const std::string& name, const Shape& shape,
                         const Distribution& distribution) const {
  check_shape_limits(shape, fmt::format("'{}'", name), config_.location);
  Value value{.name = name,
              .type = {config_.format, shape},
              .role = Role::constant,
              .location = config_.location,
              .distribution = distribution,
              .has_init = true,
              .absence = absence_};
  if (checkpoint_.empty()) return value;

  const auto found = checkpoint_.find(name);
  if (found == checkpoint_.end()) {
    throw InputError(config_.location,
                     fmt::format("the config calls for the tensor '{}', which the checkpoint lacks", name));
  }
  const CheckpointTensor& stored = found->second;
  if (stored.type.format == nullptr) {
    throw InputError(stored.location,
                     fmt::format("'{}' is of {}; expected F32, F16 or BF16", name, stored.dtype));
  }
  if (stored.type.shape != shape) {
    throw InputError(stored.location, fmt::format("'{}' has shape {}, and the config calls for {}", name,
                                                  to_string(stored.type.shape), to_string(shape)));
  }
  value.data = stored.data;
  value.type = stored.type;
  if (value.type.format != config_.format) keep_source(value);
  value.type.format = config_.format;
  return value;
}

void Decoder::check_all_are_used(Graph& graph) const {
  Names unused;
  for (const auto& [name, tensor] : checkpoint_) {
    if (!graph.ids_by_name.contains(name)) unused.push_back(name);
  }
  if (unused.empty()) return;
  graph.warnings.push_back(
      fmt::format("the config has no use for {} of the checkpoint's tensors, such as '{}'", unused.size(),
                  unused.front()));
}

void check_sequence_length(const DecoderConfig& config, int64_t prompt_tokens, int64_t length) {
  // The device compares positions in float32.
  if (const int64_t most = config.rotary ? 1 << 24 : config.positions; length > most) {
    throw InputError(config.location,
                     fmt::format("the model has {} positions, and the run needs {}", most, length));
  }
  if (config.rotary && config.rotary(prompt_tokens) != config.rotary(length)) {
    throw InputError(config.location,
                     fmt::format("this rope_type changes its frequencies between {} and {} tokens, and to "
                                 "decode through such a change is not implemented",
                                 prompt_tokens, length));
  }
}

}  // namespace tilesim
