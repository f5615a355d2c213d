#include "workloads/import/huggingface/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/io/npy.hpp"
#include "support/files.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim {
namespace {

/// Returns why a folder without a checkpoint must not pass for a model with seeded weights, if it must not.
std::string unread_weights_in(const std::filesystem::path& folder) {
  Names files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    for (const char* extension :
         {".safetensors", ".bin", ".pt", ".pth", ".gguf", ".h5", ".msgpack", ".onnx"}) {
      if (has_extension(entry.path(), extension)) files.push_back(entry.path().filename().string());
    }
  }
  if (files.empty()) return "";
  return fmt::format("its folder has {}, but neither model.safetensors nor model.safetensors.index.json",
                     *std::min_element(files.begin(), files.end()));
}

/// Takes the argument for the ids out of the list, and reads its file. One sequence may lack the batch's
/// axis.
std::optional<std::pair<Tensor, Location>> take_ids(Names& inputs, int64_t vocabulary) {
  const std::string named = decoder_value::input_ids + "=";
  const auto argument = std::find_if(inputs.begin(), inputs.end(), [&](const std::string& each) {
    std::error_code error;
    return each.starts_with(named) || each.find('=') == std::string::npos ||
           std::filesystem::exists(each, error);
  });
  if (argument == inputs.end()) return std::nullopt;
  const Location where{argument->substr(argument->starts_with(named) ? named.size() : 0)};
  inputs.erase(argument);
  Tensor ids = read_npy(where.file);
  Shape& shape = ids.type.shape;
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  check_token_ids(ids, vocabulary, where);
  return std::pair(std::move(ids), where);
}

}  // namespace

void check_token_ids(const Tensor& ids, int64_t vocabulary, const Location& where) {
  if (ids.type.format->is_float() || ids.type.shape.size() != 2 || ids.type.elements() == 0) {
    throw InputError(
        where, fmt::format("token ids must be integers of the shape [sequences, tokens], and these are {}",
                           to_string(ids.type)));
  }
  for (int64_t index = 0; const int64_t id : integers_of(ids)) {
    if (id < 0 || id >= vocabulary) {
      throw InputError(where,
                       fmt::format("token {} of sequence {} is {}, and the model has the ids 0 to {}",
                                   index % ids.type.shape[1], index / ids.type.shape[1], id, vocabulary - 1));
    }
    ++index;
  }
}

Graph read_language_model(const Yaml& config, const std::optional<std::filesystem::path>& folder,
                          const PromptOptions& prompt) {
  Names warnings;
  DecoderConfig sizes = read_decoder_config(config, warnings);
  const Checkpoint checkpoint = folder ? read_checkpoint(*folder) : Checkpoint();
  const std::string absence = folder && checkpoint.empty() ? unread_weights_in(*folder) : "";
  if (folder && checkpoint.empty() && absence.empty()) {
    warnings.emplace_back("the folder has no weights, so they are seeded");
  }

  Names inputs = prompt.inputs;
  const auto ids = take_ids(inputs, sizes.vocabulary);
  const Shape usual = ids ? ids->first.type.shape : Shape{1, std::min(prompt.usual_tokens, sizes.positions)};
  const int64_t tokens = prompt.tokens.value_or(usual[1]);
  const auto decoder = std::make_shared<const Decoder>(std::move(sizes), checkpoint, absence, warnings);
  Graph graph = build_forward_pass(decoder, {prompt.batch.value_or(usual[0]), tokens, tokens});
  graph.warnings.insert(graph.warnings.begin(), warnings.begin(), warnings.end());
  decoder->check_all_are_used(graph);
  if (ids) {
    set_data(graph.values[graph.ids_by_name.at(decoder_value::input_ids)], ids->first, ids->second,
             graph.warnings);
  }
  if (ids && std::any_of(inputs.begin(), inputs.end(),
                         [](const std::string& each) { return each.find('=') == std::string::npos; })) {
    throw InputError({"--input"}, "a language model has one input, input_ids");
  }
  bind_inputs(graph, inputs);
  return graph;
}

Graph with_forward_pass(const Graph& model, const ForwardPass& pass) {
  Graph graph = build_forward_pass(model.decoder, pass);
  graph.name = model.name;
  graph.check_log2_scale = model.check_log2_scale;
  graph.fuses = model.fuses;
  graph.constants_memory = model.constants_memory;
  std::map<std::string_view, const Hints*> hints;
  for (const Operator& op : model.operators) hints[op.name] = &op.hints;
  for (Value& value : graph.values) {
    const auto same = model.ids_by_name.find(value.name);
    if (same == model.ids_by_name.end() || value.is_derived) continue;
    const Value& own = model.values[same->second];
    value.memory = own.memory;
    if (value.role == Role::constant && as_written(own).data.held() != nullptr) {
      set_data(value, as_written(own).data.read(), own.location, graph.warnings);
    }
  }
  // An operator that the model lacks takes the formats of the next one that it has, as an update takes its
  // attention's.
  const Precision* next = &model.operators.back().hints.precision;
  for (auto op = graph.operators.rbegin(); op != graph.operators.rend(); ++op) {
    const auto same = hints.find(op->name);
    op->hints = same != hints.end() ? *same->second : Hints{.precision = of_activations(*next)};
    if (same != hints.end()) next = &same->second->precision;
  }
  return graph;
}

}  // namespace tilesim
