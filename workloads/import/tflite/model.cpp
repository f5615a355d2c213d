#include "workloads/import/tflite/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.hpp"
#include "support/text.hpp"
#include "workloads/import/tflite/operators.hpp"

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

/// Returns a built-in operator's name, such as "CONV_2D" for code 3.
std::string tflite_operator_name(int32_t code) {
  constexpr std::string_view in_order_of_codes =
      "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
      "EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
      "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 "
      "RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL "
      "CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND "
      "SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE "
      "BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST "
      "PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN "
      "TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW "
      "ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK "
      "REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR "
      "LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS "
      "WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE "
      "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
      "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG "
      "REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL "
      "CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL "
      "BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD "
      "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR "
      "RIGHT_SHIFT";
  static const std::vector<std::string_view> names = split(in_order_of_codes, ' ');
  return code >= 0 && code < std::ssize(names) ? std::string(names[code]) : fmt::format("operator {}", code);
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
    if (!is_supported_tflite_operator(name) && !is_shape_arithmetic(*op, name, tensors)) {
      add_once(unsupported, name);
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
    tensors.define(index, graph.add_unique(std::move(input)));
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
