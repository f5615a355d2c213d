#include "workloads/import/load.hpp"

#include <fmt/format.h>

#include <utility>

#include "isa/io/format_file.hpp"
#include "support/files.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/import/onnx/model.hpp"
#include "workloads/import/scalesim/topology.hpp"
#include "workloads/import/tflite/model.hpp"
#include "workloads/import/yaml/overrides.hpp"
#include "workloads/import/yaml/workload.hpp"
#include "workloads/passes/batch.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim {
namespace {

const Format* asked_format(const std::optional<std::string>& name, const Location& flag) {
  return name ? &convertible_format(format_named(*name, flag), flag) : nullptr;
}

/// Refuses a format flag that is overridden on every matrix operator, since it would mislabel the metrics.
void check_effect(const Graph& graph, const Format* Precision::*field, const std::optional<std::string>& name,
                  const Location& flag) {
  bool is_overridden = false;
  for (const Operator& op : graph.operators) {
    if (!name || !op.is_contraction()) continue;
    if (op.hints.precision.*field == find_format(*name)) return;
    is_overridden = true;
  }
  if (is_overridden) {
    throw InputError(
        flag, fmt::format("the workload's overrides leave no matrix operator in {}; name its model instead",
                          *name));
  }
}

class Loader {
 public:
  explicit Loader(LoadOptions options) : options_(std::move(options)) {}

  Graph load(const std::string& name_or_path) {
    Graph graph = read(name_or_path, {}, {});
    const ConversionOptions& conversion = options_.conversion;
    for (Operator& op : graph.operators) {
      if (!conversion.partials || !op.is_contraction()) continue;
      op.hints.partials = &format_named(*conversion.partials, {"--partials"});
    }
    ask_for_formats(graph, {asked_format(conversion.format, {"--format"}),
                            asked_format(conversion.weight_format, {"--weight-format"}), conversion.rounding,
                            conversion.rule});
    graph.constants_memory = options_.weights_memory;
    for (const Yaml& item : overrides_) apply_override(item, graph);
    check_effect(graph, &Precision::format, conversion.format, {"--format"});
    check_effect(graph, &Precision::weight_format, conversion.weight_format, {"--weight-format"});
    return graph;
  }

 private:
  Graph read(const std::string& name_or_path, const std::filesystem::path& folder, const Location& asked_at) {
    const std::filesystem::path path = folder / name_or_path;
    if (has_extension(path, ".onnx")) return read_onnx_model(path, options_.inputs, options_.batch);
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

  Graph with_inputs(Graph graph) const {
    if (options_.batch) set_batch(graph, *options_.batch);
    bind_inputs(graph, options_.inputs);
    return graph;
  }

  Graph read_document(const Document& document) {
    constexpr int deepest_wrapping = 16;
    const Yaml& root = document.root;
    check_file_version(root);
    const Yaml* model = root.find("model");
    Names keys{"version", "name", "description", "options", "overrides", "model", "formats"};
    if (model == nullptr) keys.insert(keys.end(), {"tensors", "blocks", "ops", "outputs"});
    root.allow_only(keys);
    define_formats(root);
    if (model != nullptr && ++depth_ > deepest_wrapping) model->fail("the workload is its own model");
    Graph graph = model != nullptr ? read(model->as_text(), document.folder, model->location)
                                   : with_inputs(read_workload(document));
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
  int depth_ = 0;
};

}  // namespace

Graph load_workload(const std::string& name_or_path, const LoadOptions& options) {
  return Loader(options).load(name_or_path);
}

}  // namespace tilesim
