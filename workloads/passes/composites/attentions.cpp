// Recognises attention as exporters write it: two products, with a scale, masks and a softmax between them.
#include <algorithm>
#include <cmath>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/passes/composites/matcher.hpp"

namespace tilesim {
namespace {

/// A mask is a tensor that is added to the scores, or a condition by which a `where` replaces some.
struct MaskMatch {
  ValueId id;
  std::optional<std::array<double, 2>> addends;  ///< These stand in for the `where`, if true and if false.
};

struct AttentionMatch {
  Matcher matcher;
  std::vector<MaskMatch> masks;
  double scale = 1;
  double softcap = 0;
  const Operator* scores = nullptr;
};

/// Exporters leave reshapes that change nothing, and widen the softmax of a 16-bit model with casts.
ValueId before_no_ops(Matcher& matcher, ValueId id) {
  const Graph& graph = matcher.graph();
  for (const Operator* op = graph.producer_of(id); op != nullptr; op = graph.producer_of(id)) {
    const TensorType& from = graph.type_of(op->operands.front());
    const bool is_no_op = op->is<ReshapeAttributes, CastAttributes>() &&
                          from.shape == graph.type_of(id).shape && from.format->is_float() &&
                          !from.format->is_narrow();
    if (!is_no_op || matcher.made_by(id, op->type()) == nullptr) break;
    id = op->operands.front();
  }
  return id;
}

const Operator* plain_product(Matcher& matcher, ValueId id) {
  const Operator* op = matcher.made_by(id, "matmul");
  const bool is_plain = op != nullptr && op->operands.size() == 2 &&
                        op->as<MatmulAttributes>() == MatmulAttributes() && !op->hints.is_overridden;
  return is_plain ? op : nullptr;
}

ValueId before_scaling(Matcher& matcher, ValueId id, double& scale) {
  while (const std::optional<Matcher::WithScalar> product = matcher.scaled(id)) {
    scale *= product->number;
    id = product->tensor;
  }
  return id;
}

std::optional<AttentionMatch> scores_at(AttentionMatch match, ValueId id) {
  id = before_no_ops(match.matcher, before_scaling(match.matcher, id, match.scale));
  if (const Operator* cap = match.matcher.made_by(id, "tanh")) {
    match.softcap = match.scale;
    if (!(match.softcap > 0)) return std::nullopt;
    id = before_scaling(match.matcher, cap->operands.front(), match.scale);
  }
  match.scores = plain_product(match.matcher, id);
  return match.scores != nullptr ? std::optional(match) : std::nullopt;
}

std::optional<AttentionMatch> masked_scores_at(AttentionMatch match, ValueId id) {
  constexpr size_t most_masks = 3;
  // Adding this much leaves nothing of a score in float32, so it is as good as replacing the score.
  constexpr double highest_replacement = -1e9;
  id = before_no_ops(match.matcher, id);
  const Operator* sum = match.matcher.made_by(id, "add");
  const Operator* choice = match.matcher.made_by(id, "where");
  if (sum == nullptr && choice == nullptr) return scores_at(match, id);
  for (size_t side = 0; side < 2 && match.masks.size() < most_masks; ++side) {
    AttentionMatch trial = match;
    if (sum != nullptr) {
      trial.masks.push_back({sum->operands[1 - side]});
    } else {
      const double hidden = match.matcher.scalar(choice->operands[2 - side]).value_or(0);
      if (!(hidden <= highest_replacement)) continue;
      trial.masks.push_back(
          {choice->operands[0], side == 0 ? std::array{0.0, hidden} : std::array{hidden, 0.0}});
    }
    if (auto found =
            masked_scores_at(trial, sum != nullptr ? sum->operands[side] : choice->operands[1 + side])) {
      return found;
    }
  }
  return std::nullopt;
}

/// PyTorch replaces the NaNs of a row that is all masked with zeros, as attention does itself.
ValueId before_nan_guard(Matcher& matcher, ValueId id) {
  Matcher trial = matcher;
  const Operator* choice = trial.made_by(id, "where");
  const Operator* test = choice != nullptr ? trial.graph().producer_of(choice->operands[0]) : nullptr;
  if (test == nullptr || test->type() != "is_nan" || test->operands[0] != choice->operands[2] ||
      trial.scalar(choice->operands[1]) != 0) {
    return id;
  }
  matcher = trial;
  matcher.join(*test);
  return choice->operands[2];
}

/// Returns whether the products have one matrix for each head, with nothing broadcast but the heads of k and
/// v.
bool has_heads(const Graph& graph, const Operator& scores, const Operator& last) {
  const Shape& q = graph.type_of(scores.operands[0]).shape;
  const Shape& k = graph.type_of(scores.operands[1]).shape;
  const Shape& v = graph.type_of(last.operands[1]).shape;
  const size_t rank = q.size();
  return (rank == 3 || rank == 4) && k.size() == rank && v.size() == rank &&
         std::equal(k.begin(), k.end() - 2, v.begin()) && (rank == 3 || q[0] == k[0]) &&
         q[rank - 3] >= k[rank - 3] && element_count(q) > 0 && element_count(v) > 0 &&
         graph.type_of(scores.result()) == graph.type_of(last.operands[0]) &&
         graph.type_of(scores.operands[0]).format == graph.type_of(last.result()).format &&
         graph.type_of(scores.operands[1]).format == graph.type_of(last.operands[1]).format;
}

std::optional<AttentionMatch> attention_at(Matcher matcher, const Operator& last) {
  if (plain_product(matcher, last.result()) == nullptr) return std::nullopt;
  const ValueId weights = before_nan_guard(matcher, before_no_ops(matcher, last.operands[0]));
  const Operator* softmax = matcher.made_by(before_no_ops(matcher, weights), "softmax");
  const size_t rank = matcher.graph().type_of(weights).shape.size();
  if (softmax == nullptr || softmax->parameter("beta") != 1 ||
      softmax->as<ReductionAttributes>().axes != std::vector{rank - 1}) {
    return std::nullopt;
  }
  const std::optional<AttentionMatch> match = masked_scores_at({matcher}, softmax->operands.front());
  return match && match->matcher.is_closed() && has_heads(matcher.graph(), *match->scores, last)
             ? match
             : std::nullopt;
}

/// Returns the tensor with its last two axes swapped, as it was before a transpose if possible.
ValueId untransposed(Rewriter& rewriter, ValueId id) {
  const auto swapped = [](auto axes) {
    std::swap(axes.back(), axes[axes.size() - 2]);
    return axes;
  };
  const Graph& graph = rewriter.graph();
  const Shape shape = graph.type_of(id).shape;
  std::vector<size_t> order = first_axes(shape.size());
  if (const Operator* op = graph.producer_of(before_reshapes(graph, id));
      op != nullptr && op->is<TransposeAttributes>()) {
    const Shape own = graph.type_of(op->result()).shape;
    if (own.size() >= 2 && std::equal(own.end() - 2, own.end(), shape.end() - 2)) {
      order = op->as<TransposeAttributes>().order;
      id = op->operands.front();
    }
  }
  order = swapped(order);
  if (!std::is_sorted(order.begin(), order.end())) {
    id = rewriter.add("keys", meaning_of(TransposeAttributes{order}), {id});
  }
  return rewriter.reshaped("keys", id, swapped(shape));
}

ValueId additive_mask(Rewriter& rewriter, const MaskMatch& mask, uint64_t seed) {
  if (!mask.addends) return mask.id;
  const auto [if_true, if_false] = *mask.addends;
  const Value& condition = rewriter.graph().values[mask.id];
  if (condition.role != Role::constant) {
    return rewriter.add("mask", meaning_of("where"),
                        {mask.id, rewriter.add_constant("if_true", {&formats::float32}, {if_true}),
                         rewriter.add_constant("if_false", {&formats::float32}, {if_false})});
  }
  std::vector<double> values = ideal_values(condition, seed);
  for (double& value : values) value = value != 0 ? if_true : if_false;
  return rewriter.add_constant("mask", {&formats::float32, condition.type.shape}, values);
}

ValueId sum_of_masks(Rewriter& rewriter, const std::vector<MaskMatch>& masks, uint64_t seed) {
  ValueId sum = additive_mask(rewriter, masks.front(), seed);
  for (const MaskMatch& mask : std::span(masks).subspan(1)) {
    sum = rewriter.add("mask", meaning_of("add"),
                       {rewriter.in_format(formats::float32, sum),
                        rewriter.in_format(formats::float32, additive_mask(rewriter, mask, seed))});
  }
  return sum;
}

void replace_with_attention(Rewriter& rewriter, const Operator& last, AttentionMatch match, uint64_t seed) {
  rewriter.replace(last);
  const Members members = match.matcher.members();
  std::vector<ValueId> operands{
      before_scaling(match.matcher, match.scores->operands[0], match.scale),
      untransposed(rewriter, before_scaling(match.matcher, match.scores->operands[1], match.scale)),
      last.operands[1]};
  const Shape result = rewriter.graph().type_of(last.result()).shape;
  for (ValueId& id : operands) {
    if (result.size() == 3) {
      id = rewriter.reshaped("heads", id, concatenated({1}, rewriter.graph().type_of(id).shape));
    }
  }
  if (!match.masks.empty()) operands.push_back(sum_of_masks(rewriter, match.masks, seed));
  Meaning meaning = meaning_of("attention");
  meaning.set_parameter("scale", match.scale);
  meaning.set_parameter("softcap", match.softcap);
  if (result.size() == 4) {
    rewriter.finish(meaning, operands, members);
  } else {
    rewriter.finish(meaning_of(ReshapeAttributes{result}), {rewriter.add("attention", meaning, operands)},
                    members);
  }
}

}  // namespace

void recognise_attentions(Rewriter& rewriter, uint64_t seed) {
  for (const Operator& last : rewriter.graph().operators) {
    if (const auto match = attention_at({rewriter.graph(), seed}, last)) {
      replace_with_attention(rewriter, last, *match, seed);
    }
  }
}

}  // namespace tilesim
