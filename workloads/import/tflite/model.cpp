#include "workloads/import/tflite/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.hpp"
#include "workloads/import/tflite/names.hpp"
#include "workloads/import/tflite/operators.hpp"
#include "workloads/import/tflite/shapes.hpp"

namespace tilesim {
namespace {

const tflite::Model& verified_model(const std::string& file, const Location& where) {
  constexpr size_t header_bytes = 8;
  const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
  if (file.size() < header_bytes || !tflite::ModelBufferHasIdentifier(bytes)) {
    throw InputError(where, "not a TFLite model: it does not start with the mark TFL3");
  }
  flatbuffers::Verifier verifier(bytes, std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!tflite::VerifyModelBuffer(verifier)) {
    throw InputError(where, "the TFLite model is damaged or cut short");
  }
  const tflite::Model& model = *tflite::GetModel(bytes);
  if (model.version() != 3) {
    throw InputError(where,
                     fmt::format("the TFLite schema has version {}; only 3 is known", model.version()));
  }
  if (model.subgraphs() == nullptr || model.subgraphs()->size() == 0 ||
      model.subgraphs()->Get(0)->operators() == nullptr) {
    throw InputError(where, "the TFLite model has no operators");
  }
  return model;
}

std::string name_of(const tflite::Model& model, const tflite::Operator& op, const Location& where) {
  if (model.codes() == nullptr || op.code_index() >= model.codes()->size()) {
    throw InputError(where, fmt::format("there is no operator code {}", op.code_index()));
  }
  const tflite::OperatorCode& code = *model.codes()->Get(op.code_index());
  // Older files have only the short code.
  const std::string name = tflite_operator_name(std::max<int32_t>(code.short_code(), code.code()));
  return name == "CUSTOM" && code.custom_name() != nullptr
             ? fmt::format("{} (custom)", code.custom_name()->str())
             : name;
}

/// Checks the operators and not the list of codes, because a model may list codes that no operator uses.
void refuse_unsupported(const tflite::Model& model, const TfliteTensors& tensors, const Location& where) {
  Names unsupported;
  for (const tflite::Operator* op : *model.subgraphs()->Get(0)->operators()) {
    const std::string name = name_of(model, *op, where);
    if (!is_supported_tflite_operator(name) && !is_shape_arithmetic(*op, name, tensors) &&
        std::count(unsupported.begin(), unsupported.end(), name) == 0) {
      unsupported.push_back(name);
    }
  }
  if (unsupported.empty()) return;
  const bool dilates = std::count(unsupported.begin(), unsupported.end(), "SPACE_TO_BATCH_ND") > 0;
  throw InputError(where, fmt::format("these operators are not supported: {}{}", joined(unsupported),
                                      dilates ? ". A dilated convolution needs no SPACE_TO_BATCH_ND if the "
                                                "model is converted with a fixed batch size"
                                              : ""));
}

}  // namespace

Graph read_tflite_model(const std::filesystem::path& path) {
  const Location where{path.string()};
  const std::string file = read_model_file(path);
  const tflite::Model& model = verified_model(file, where);

  const tflite::Subgraph& subgraph = *model.subgraphs()->Get(0);
  Graph graph{.name = path.stem().string()};
  TfliteTensors tensors(file, model, where, graph);
  refuse_unsupported(model, tensors, where);
  for (const int32_t index : list_of(subgraph.inputs())) {
    Value input = tensors.describe(index);
    input.role = Role::input;
    tensors.define(index, tensors.add(std::move(input)));
  }
  for (const tflite::Operator* op : *subgraph.operators()) {
    const std::string name = name_of(model, *op, where);
    if (is_shape_arithmetic(*op, name, tensors)) {
      fold_shape_arithmetic(*op, name, tensors);
    } else {
      read_tflite_operator(*op, name, tensors, graph);
    }
  }
  for (const int32_t index : list_of(subgraph.outputs())) {
    const ValueId id = tensors.use(index);
    if (std::count(graph.outputs.begin(), graph.outputs.end(), id) == 0) graph.outputs.push_back(id);
  }
  if (graph.operators.empty() || graph.outputs.empty()) {
    tensors.fail("the TFLite model has no operators, or no outputs");
  }
  return graph;
}

}  // namespace tilesim
