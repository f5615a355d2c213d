// Defines attention: softmax(scale q k^T + mask) v, with grouped heads.
#pragma once

#include "workloads/ops/table.hpp"

namespace tilesim {

inline bool is_attention(const Meaning& op) {
  return op.is<FusedAttributes>() && op.as<FusedAttributes>().kernel == FusedKernel::attention;
}

/// Returns whether the operator runs on a matrix unit, and so has partials.
inline bool multiplies(const Meaning& op) { return op.is_contraction() || is_attention(op); }

/// Each of these parameters says that q, k, v or the result is [batch, tokens, heads, size], as a projection
/// leaves it, and not [batch, heads, tokens, size].
inline constexpr std::array<std::string_view, 4> tokens_first_names{"q_tokens_first", "k_tokens_first",
                                                                    "v_tokens_first", "y_tokens_first"};
inline const std::vector<size_t> swapping_heads_and_tokens{0, 2, 1, 3};

/// A mask hides a key with this or less, because no score is large enough to make up for it.
inline constexpr double highest_hiding = -1e4;

namespace operand_name {
/// A mask of floats is added to the scores. One of integers hides the keys where it is zero.
inline constexpr std::string_view mask = "mask";
/// The device compares these two, which number the tokens, to find the keys that a query does not see.
inline constexpr std::string_view query_positions = "query_positions";
inline constexpr std::string_view key_positions = "key_positions";
}  // namespace operand_name

/// A query that sees no key gives zeros.
struct Attention {
  enum Side : size_t { q, k, v, y };

  int64_t batch = 1;
  int64_t kv_heads = 1;
  int64_t group_size = 1;  ///< This many heads of q share each head of k and v.
  int64_t queries = 1;
  int64_t keys = 1;
  int64_t size = 1;
  int64_t value_size = 1;
  std::array<bool, 4> has_tokens_first{};
  Shape mask_shape;  ///< This is empty without a mask, and else broadcasts to [batch, heads, queries, keys].
  double scale = 1;
  double softcap = 0;  ///< Unless this is zero, a score s becomes softcap tanh(s / softcap) before the mask.
  bool is_causal = false;
  int64_t past = 0;  ///< If the attention is causal, query i sees the keys up to past + i.
  /// The queries' positions are an operand if this is not zero. Their past is then up to this much shorter.
  int64_t slack = 0;
  int64_t window = 0;  ///< Unless this is zero, a causal attention's query sees only its last so many keys.

  /// Refuses operands that do not go together.
  Attention(const Graph& graph, const Operator& op);

  int64_t heads() const { return kv_heads * group_size; }
  /// Returns how many keys the first so many queries see.
  int64_t keys_seen_by(int64_t count) const { return is_causal ? std::min(keys, past + count) : keys; }
  /// Returns the first key that the query may see, whatever its past.
  int64_t first_key_seen_by(int64_t query) const {
    return window > 0 ? std::max<int64_t>(past - slack + query + 1 - window, 0) : 0;
  }
  /// Returns whether each of these queries sees each of these keys, whatever its past.
  bool sees_all(int64_t first_query, int64_t end_query, int64_t first_key, int64_t end_key) const {
    return (!is_causal || end_key <= past - slack + first_query + 1) &&
           (window == 0 || past + end_query - window <= first_key);
  }
  /// Counts the products of both matrices, for the keys that each query sees.
  int64_t mac_count() const;
};

}  // namespace tilesim
