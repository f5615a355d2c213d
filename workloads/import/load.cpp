#include "workloads/import/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "isa/io/format_file.hpp"
#include "support/arithmetic.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/import/huggingface/model.hpp"
#include "workloads/import/onnx/model.hpp"
#include "workloads/import/scalesim/topology.hpp"
#include "workloads/import/tflite/model.hpp"
#include "workloads/import/yaml/overrides.hpp"
#include "workloads/import/yaml/workload.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/gather.hpp"
#include "workloads/passes/batch.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim {
namespace {

const Format* asked_format(const std::optional<std::string>& name, const Location& flag,
                           const Format& (*checked)(const Format&, const Location&) = convertible_format) {
  return name ? &checked(format_named(*name, flag), flag) : nullptr;
}

/// Refuses a format flag that is overridden on every matrix operator, since it would mislabel the metrics.
void check_effect(const Graph& graph, const Format* Precision::*field, const std::optional<std::string>& name,
                  const Location& flag) {
  bool is_overridden = false;
  for (const Operator& op : graph.operators) {
    if (!name || !op.is_contraction() || op.hints.stays_wide) continue;
    if (op.hints.precision.*field == find_format(*name)) return;
    is_overridden = true;
  }
  if (is_overridden) {
    throw InputError(
        flag, fmt::format("the workload's overrides leave no matrix operator in {}; name its model instead",
                          *name));
  }
}

int64_t sequence_length(const Yaml& root, std::optional<int64_t> requested) {
  const int64_t tokens = requested.value_or(root.at("tokens").as_integer(1, most_tensor_elements));
  const Yaml* limit = root.find("max_tokens");
  if (limit != nullptr && tokens > limit->as_integer(1, most_tensor_elements)) {
    limit->fail(fmt::format("the workload takes at most {} tokens, not {}", limit->scalar, tokens));
  }
  return tokens;
}

void fill_in_tokens(Yaml& node, int64_t tokens) {
  if (node.scalar == "$tokens") node.scalar = std::to_string(tokens);
  for (Yaml& child : node.children) fill_in_tokens(child, tokens);
}

/// Makes the seeded values of an input that indexes a table valid, unless the workload has chosen their
/// range.
void draw_indices_in_range(Graph& graph) {
  std::map<ValueId, int64_t> entries;
  for (const Operator& op : graph.operators) {
    if (!op.is<GatherAttributes>()) continue;
    ValueId id = op.operands[1];
    while (graph.producer_of(id) != nullptr &&
           graph.producer_of(id)->is<ReindexAttributes, CastAttributes>()) {
      id = graph.producer_of(id)->operands.front();
    }
    // The values are drawn in float32.
    int64_t& least = entries.try_emplace(id, 1 << 24).first->second;
    for (const int64_t extent : gather_sizes(graph, op).extents) least = std::min(least, extent);
  }
  for (const auto& [id, count] : entries) {
    Value& value = graph.values[id];
    if (value.role != Role::result && !value.data && !value.has_init && value.distribution.is_random()) {
      value.distribution = {Distribution::Kind::uniform, 0, real(count)};
    }
  }
}

/// A narrow format is for the matrix operators around an attention. If there are none, the run is not what
/// the user will take it for.
void warn_of_wide_attentions(Graph& graph) {
  if (std::any_of(graph.operators.begin(), graph.operators.end(),
                  [](const Operator& op) { return op.is_contraction(); })) {
    return;
  }
  for (const Operator& op : graph.operators) {
    const Precision& precision = op.hints.precision;
    if (!is_attention(op) || precision.format == nullptr || !precision.format->is_narrow() ||
        precision.attention_format != nullptr) {
      continue;
    }
    graph.warnings.push_back(
        fmt::format("attention '{}' multiplies in the format of the activations, not in {}; "
                    "--attention-format changes that",
                    op.name, precision.format->name));
  }
}

class Loader {
 public:
  explicit Loader(LoadOptions options) : options_(std::move(options)) {}

  Graph load(const std::string& name_or_path) {
    Graph graph = read(name_or_path, {}, {});
    if (options_.tokens && !has_tokens_) {
      throw InputError({"--tokens"}, "the workload has no number of tokens");
    }
    graph.warnings.insert(graph.warnings.begin(), warnings_.begin(), warnings_.end());
    draw_indices_in_range(graph);
    const ConversionOptions& conversion = options_.conversion;
    for (Operator& op : graph.operators) {
      if (!conversion.partials || !op.is_contraction() || op.hints.stays_wide) continue;
      op.hints.partials = &format_named(*conversion.partials, {"--partials"});
    }
    ask_for_formats(graph, asked_precision(conversion));
    graph.constants_memory = options_.weights_memory;
    for (const Yaml& item : overrides_) apply_override(item, graph);
    check_effect(graph, &Precision::format, conversion.format, {"--format"});
    check_effect(graph, &Precision::weight_format, conversion.weight_format, {"--weight-format"});
    warn_of_wide_attentions(graph);
    return graph;
  }

 private:
  Graph read(const std::string& name_or_path, const std::filesystem::path& folder, const Location& asked_at) {
    const std::filesystem::path path = folder / name_or_path;
    if (std::error_code error;
        input_exists(path / "config.json") || std::filesystem::is_directory(path, error)) {
      const Names presets = preset_names(PresetKind::workload);
      if (std::count(presets.begin(), presets.end(), name_or_path) == 0) return read_folder(path);
      warnings_.push_back(fmt::format("'{0}' is the preset; for the folder, write ./{0}", name_or_path));
    }
    if (has_extension(path, ".safetensors")) {
      throw InputError({path.string()},
                       "this holds only weights; name the folder that has it and config.json");
    }
    if (has_extension(path, ".onnx")) {
      has_tokens_ = true;
      return read_onnx_model(path, options_.inputs, options_.batch, options_.tokens);
    }
    if (has_extension(path, ".tflite")) return with_inputs(read_tflite_model(path));
    if (!has_extension(path, ".csv")) {
      return read_document(load_document(PresetKind::workload, name_or_path, folder, asked_at));
    }
    // A topology has only shapes, so its operands are created in the format instead of being converted.
    const std::optional<std::string> name = std::exchange(options_.conversion.format, std::nullopt);
    const int64_t batch = std::exchange(options_.batch, std::nullopt).value_or(1);
    return with_inputs(
        read_scalesim_topology(path, format_named(name.value_or("int8"), {"--format"}), batch));
  }

  Graph read_decoder(const Yaml& config, const std::optional<std::filesystem::path>& folder,
                     const Yaml* tokens = nullptr) {
    has_tokens_ = true;
    PromptOptions prompt{options_.inputs, options_.batch, options_.tokens};
    if (tokens != nullptr) prompt.usual_tokens = tokens->as_integer(1, most_tensor_elements);
    return read_language_model(config, folder, prompt);
  }

  Graph read_folder(const std::filesystem::path& folder) {
    const std::filesystem::path file = folder / "config.json";
    Graph graph = read_decoder(parse_yaml(read_yaml_text(file), file.string()), folder);
    // The hub's cache keeps a model in models--OWNER--NAME/snapshots/REVISION.
    std::filesystem::path own = std::filesystem::absolute(file).lexically_normal().parent_path();
    if (own.parent_path().filename() == "snapshots") own = own.parent_path().parent_path();
    const std::string name = own.filename().string();
    graph.name = name.starts_with("models--") ? name.substr(name.rfind("--") + 2) : name;
    return graph;
  }

  Graph read_lone_config(const Document& document) {
    Graph graph = read_decoder(document.root, std::nullopt);
    graph.name = document.name;
    std::error_code error;
    for (const char* file : {"model.safetensors", "model.safetensors.index.json"}) {
      if (!std::filesystem::exists(document.folder / file, error)) continue;
      add_once(graph.warnings, "a config alone has seeded weights; name its folder to read those beside it");
    }
    return graph;
  }

  Graph with_inputs(Graph graph) const {
    if (options_.batch) set_batch(graph, *options_.batch);
    bind_inputs(graph, options_.inputs);
    return graph;
  }

  /// Reads the model, and the operators that go on from it. The document's own tensors get their values by
  /// name.
  Graph read_wrapper(const Document& document, const Yaml& model) {
    const Yaml* tensors = document.root.find("tensors");
    const auto is_for_the_model = [&](const std::string& argument) {
      return tensors == nullptr ||
             std::none_of(tensors->as_map().begin(), tensors->as_map().end(),
                          [&](const Yaml& tensor) { return argument.starts_with(tensor.key + "="); });
    };
    Names& inputs = options_.inputs;
    const auto first_own = std::stable_partition(inputs.begin(), inputs.end(), is_for_the_model);
    const Names own(first_own, inputs.end());
    inputs.erase(first_own, inputs.end());
    const std::optional<int64_t> batch = options_.batch;
    Graph graph = read(model.as_text(), document.folder, model.location);
    if (document.root.find("ops") == nullptr) return graph;
    graph = read_workload(document, std::move(graph), batch);
    graph.decoder.reset();
    bind_inputs(graph, own);
    return graph;
  }

  Graph read_document(Document document) {
    constexpr int deepest_wrapping = 16;
    const Yaml& root = document.root;
    if (root.kind == Yaml::Kind::map && root.find("model_type") != nullptr) return read_lone_config(document);
    check_file_version(root);
    const Yaml* model = root.find("model");
    const Yaml* config = model == nullptr ? root.find("config") : nullptr;
    Names keys{"version", "name", "description", "options", "overrides", "model", "formats"};
    if (config != nullptr) {
      keys.insert(keys.end(), {"tokens", "config"});
    } else if (model == nullptr || root.find("ops") != nullptr) {
      keys.insert(keys.end(), {"tokens", "max_tokens", "tensors", "blocks", "ops", "outputs"});
    }
    root.allow_only(keys);
    if (root.find("tokens") != nullptr || root.find("max_tokens") != nullptr) {
      fill_in_tokens(document.root, sequence_length(root, options_.tokens));
      has_tokens_ = true;
    }
    define_formats(root);
    if (model != nullptr && ++depth_ > deepest_wrapping) model->fail("the workload is its own model");
    Graph graph = [&] {
      if (config != nullptr) return read_decoder(*config, std::nullopt, root.find("tokens"));
      return model != nullptr ? read_wrapper(document, *model) : with_inputs(read_workload(document));
    }();
    graph.name = root.find("name") != nullptr ? root.at("name").as_text() : document.name;
    if (const Yaml* options = root.find("options")) {
      options->allow_only({"check_log2_scale", "fusion"});
      if (const Yaml* check = options->find("check_log2_scale")) graph.check_log2_scale = check->as_bool();
      if (const Yaml* fusion = options->find("fusion")) graph.fuses = fusion->as_bool();
    }
    if (const Yaml* overrides = root.find("overrides")) {
      overrides_.insert(overrides_.end(), overrides->as_list().begin(), overrides->as_list().end());
    }
    return graph;
  }

  LoadOptions options_;
  std::vector<Yaml> overrides_;  ///< A model's overrides precede those of the workload that wraps it.
  Names warnings_;
  int depth_ = 0;
  bool has_tokens_ = false;
};

}  // namespace

Precision asked_precision(const ConversionOptions& options) {
  Precision precision{asked_format(options.format, {"--format"}),
                      asked_format(options.weight_format, {"--weight-format"}), options.rounding,
                      options.rule};
  precision.smoothing = options.smoothing;
  precision.activation_format =
      asked_format(options.activation_format, {"--activation-format"}, format_for_activations);
  precision.attention_format =
      asked_format(options.attention_format, {"--attention-format"}, format_for_attention);
  precision.kv_format = asked_format(options.kv_format, {"--kv-format"}, format_for_cache);
  if (precision.format == nullptr) precision.format = precision.activation_format;
  return precision;
}

Graph load_workload(const std::string& name_or_path, const LoadOptions& options) {
  return Loader(options).load(name_or_path);
}

}  // namespace tilesim
