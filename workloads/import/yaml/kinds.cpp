#include "workloads/import/yaml/kinds.hpp"

namespace tilesim {
namespace {

std::vector<NodeKind> plain_kinds() {
  std::vector<NodeKind> kinds;
  for (const auto& [type, op] : plain_nodes()) {
    const Meaning meaning = meaning_of(op);
    const size_t most = meaning.definition->operands.size();
    Names keys;
    for (const Parameter& parameter : meaning.definition->parameters) keys.emplace_back(parameter.name);
    kinds.push_back({op, type, most, most, keys});
  }
  return kinds;
}

void read_embedding(NodeReader& reader) {
  reader.finish(GatherAttributes(), {reader.input(1), reader.input(0)});
}

/// Each row of the indices is a bag.
void read_embedding_bag(NodeReader& reader) {
  const size_t rank = reader.shape_of(0).size();
  if (rank == 0) reader.fail("the indices must have an axis");
  const char* reduction =
      std::array{"reduce_sum", "mean", "reduce_max"}.at(reader.choice("mode", {"sum", "mean", "max"}));
  reader.finish(reduction_over(reduction, {rank - 1}, true),
                {reader.add_part("gather", GatherAttributes(), {reader.input(1), reader.input(0)})});
}

constexpr size_t any_number = 1 << 16;

// clang-format off
std::vector<NodeKind> matrix_kinds() {
  return {
      {"cast", "", 1, 1, {"log2_scale", "to", "rounding", "overflow"}},
      {"conv", "", 2, 3,
       {"log2_scale", "stride", "padding", "dilation", "groups", "partials", "algorithm", "winograd_tile",
        "winograd_points", "winograd_scales", "filters", "kernel_shape", "bias", "gain"}},
      {"conv_transpose", "", 2, 3,
       {"log2_scale", "stride", "padding", "dilation", "groups", "output_padding", "partials"}},
      {"matmul", "", 2, 2, {"log2_scale", "partials"}},
      {"dense", "", 2, 3, {"log2_scale", "partials", "features", "bias", "gain"}},
      {"hbc", "", 3, 3,
       {"log2_scale", "segment_values", "segment_lengths", "segment_offsets", "bin_boundaries",
        "num_segments", "num_bins", "positive_weight", "lower_bound", "upper_bound", "bin_ctr_in_use_after",
        "bin_ctr_weight_value", "precision"}},
      {"attention", "Attention", 3, 4, {"is_causal", "scale", "softcap", "q_num_heads", "kv_num_heads", "partials"}},
      {"gemm", "Gemm", 2, 3, {"alpha", "beta", "transA", "transB"}},
  };
}

std::vector<NodeKind> vector_kinds() {
  return {
      {"max_pool", "", 1, 1, {"kernel_shape", "stride", "padding", "dilation", "ceil_mode"}},
      {"average_pool", "", 1, 1,
       {"kernel_shape", "stride", "padding", "dilation", "ceil_mode", "count_include_pad"}},
      {"min", "Min", 1, any_number},
      {"max", "Max", 1, any_number},
      {"relu", "Relu", 1, 1},
      {"clip", "Clip", 1, 3, {"min", "max"}},
      {"mod", "Mod", 2, 2, {"fmod"}},
      {"gelu", "Gelu", 1, 1, {"approximate"}},
      {"silu", "Swish", 1, 1},
      {"softmax", "Softmax", 1, 1, {"axis"}},
      {"log_softmax", "LogSoftmax", 1, 1, {"axis"}},
      {"layer_norm", "LayerNormalization", 2, 3, {"axis", "epsilon"}},
      {"rms_norm", "RMSNormalization", 2, 2, {"axis", "epsilon"}},
      {"instance_norm", "InstanceNormalization", 3, 3, {"epsilon"}},
      {"group_norm", "GroupNormalization", 3, 3, {"num_groups", "epsilon"}},
      {"lrn", "LRN", 1, 1, {"size", "alpha", "beta", "bias"}},
      {"rotary_embedding", "RotaryEmbedding", 3, 4, {"interleaved", "num_heads", "rotary_embedding_dim"}},
      {"batch_norm", "BatchNormalization", 5, 5, {"epsilon", "gain"}},
      {"mean", "ReduceMean", 1, 1, {"axes", "keepdims"}},
      {"reduce_max", "ReduceMax", 1, 1, {"axes", "keepdims"}},
      {"reduce_min", "ReduceMin", 1, 1, {"axes", "keepdims"}},
      {"reduce_sum", "ReduceSum", 1, 1, {"axes", "keepdims"}},
      {"reduce_prod", "ReduceProd", 1, 1, {"axes", "keepdims"}},
      {"reduce_l2", "ReduceL2", 1, 1, {"axes", "keepdims"}},
      {"arg_max", "ArgMax", 1, 1, {"axis", "keepdims", "select_last_index"}},
      {"arg_min", "ArgMin", 1, 1, {"axis", "keepdims", "select_last_index"}},
      {"cum_sum", "CumSum", 1, 2, {"axis", "exclusive", "reverse"}},
      {"global_average_pool", "GlobalAveragePool", 1, 1},
      {"global_max_pool", "GlobalMaxPool", 1, 1},
  };
}

std::vector<NodeKind> layout_kinds() {
  return {
      {"gather", "Gather", 2, 2, {"axis"}},
      {"gather_elements", "GatherElements", 2, 2, {"axis"}},
      {"gather_nd", "GatherND", 2, 2, {"batch_dims"}},
      {"embedding", "Gather", 2, 2, {"entries", "features", "dtype"}, read_embedding},
      {"embedding_bag", "Gather", 2, 2, {"entries", "features", "dtype", "mode"}, read_embedding_bag},
      {"trilu", "Trilu", 1, 2, {"upper", "k"}},
      {"resize", "Resize", 1, 1, {"mode", "sizes", "scales", "axes", "coordinate_transformation_mode", "nearest_mode"}},
      {"tile", "Tile", 1, 2, {"repeats"}},
      {"expand", "Expand", 1, 2, {"shape"}},
      {"depth_to_space", "DepthToSpace", 1, 1, {"blocksize", "mode"}},
      {"space_to_depth", "SpaceToDepth", 1, 1, {"blocksize"}},
      {"concat", "Concat", 1, any_number, {"axis"}},
      {"pad", "Pad", 1, 1, {"pads", "axes", "mode", "value"}},
      {"slice", "Slice", 1, 1, {"starts", "ends", "axes", "steps"}},
      {"reshape", "Reshape", 1, 1, {"shape"}},
      {"flatten", "Flatten", 1, 1, {"axis"}},
      {"squeeze", "Squeeze", 1, 1, {"axes"}},
      {"unsqueeze", "Unsqueeze", 1, 1, {"axes"}},
      {"transpose", "Transpose", 1, 1, {"perm"}},
      {"identity", "Identity", 1, 1},
  };
}
// clang-format on

}  // namespace

const std::vector<NodeKind>& node_kinds() {
  static const std::vector<NodeKind> kinds = [] {
    std::vector<NodeKind> all;
    for (const auto family : {matrix_kinds, vector_kinds, layout_kinds, plain_kinds}) {
      for (NodeKind& kind : family()) all.push_back(std::move(kind));
    }
    return all;
  }();
  return kinds;
}

bool is_same_name(std::string_view a, std::string_view b) {
  return replaced(lower_case(a), "_", "") == replaced(lower_case(b), "_", "");
}

const NodeKind& kind_named(const Yaml& name) {
  Names names;
  for (const NodeKind& kind : node_kinds()) {
    names.emplace_back(kind.kind);
    if (is_same_name(kind.kind, name.as_text())) return kind;
    if (!kind.type.empty() && is_same_name(kind.type, name.as_text())) return kind;
  }
  name.fail(unknown_name_message("operator", name.word(), names));
}

}  // namespace tilesim
