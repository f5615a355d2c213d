#include "workloads/drivers/tile/attention/block.hpp"

#include <limits>

#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

namespace along = attention_axis;
using formats::float32;

constexpr double hidden_score = -std::numeric_limits<double>::infinity();

/// A formula is a map in float32 over views, which it broadcasts.
class Formula {
 public:
  ScalarOperand operator[](const View& view) {
    views_.push_back(view);
    return expression_.read(views_.size() - 1);
  }
  ScalarOperand operator()(Function function, std::vector<ScalarOperand> arguments,
                           const Format& format = float32) {
    return expression_.apply(function, format, std::move(arguments));
  }

  /// Returns exp(score - largest), for scores that may yet have to be scaled.
  ScalarOperand power(const AttentionProblem& problem, const ScalarOperand& score,
                      const ScalarOperand& largest) {
    const ScalarOperand difference = (*this)(Function::subtract, {score, largest});
    return (*this)(
        Function::exp,
        {problem.scales_first() ? difference : (*this)(Function::multiply, {difference, problem.scale})});
  }

  void store(TileEmitter& emitter, const View& to) {
    for (View& view : views_) view = view.broadcast(to.shape);
    emitter.map(std::exchange(expression_, {}), std::exchange(views_, {}), to);
  }

 private:
  Expression expression_;
  std::vector<View> views_;
};

class BlockEmitter {
 public:
  BlockEmitter(TileEmitter& emitter, const AttentionProblem& problem, const AttentionBlock& block,
               const RunningSoftmax& running)
      : emitter_(emitter),
        problem_(problem),
        block_(block),
        running_(running),
        scores_shape_(running.sum.shape) {
    scores_shape_[along::key] = block.k.shape[along::key];
  }

  void emit() {
    const View products = padded_buffer(emitter_, "buffer of scores", problem_.partials, scores_shape_,
                                        along::key, problem_.block_outputs());
    if (block_.is_first) block_.queries->cast(emitter_);
    block_.queries->multiply(emitter_, cast(block_.k, along::key, along::column), products, false);
    const View scores = masked(products);
    const std::optional<View> decay = raise_largest(scores);
    const View powers = padded_buffer(emitter_, "buffer of weights", problem_.format, scores_shape_,
                                      along::key, problem_.block_inputs());
    const ScalarOperand score = f_[scores];
    f_.power(problem_, score, f_[running_.largest]);
    f_.store(emitter_, powers);
    clear_padding(emitter_, powers, along::key, problem_.block_inputs());
    // The sum is of the rounded powers, so that the weights of the values add up to one.
    const View sum = decay ? per_row() : running_.sum;
    emitter_.fold(Function::add, powers, sum);
    if (decay) add_decayed(running_.sum, *decay, sum);
    weigh_values(powers, decay);
  }

 private:
  View per_row() { return emitter_.scratch(float32, running_.sum.shape); }

  AttentionFactor cast(const View& buffer, size_t rows, size_t summed) {
    AttentionFactor factor(emitter_, problem_, buffer, rows, summed);
    factor.cast(emitter_);
    return factor;
  }

  ScalarOperand scaled_and_masked(ScalarOperand score) {
    using enum Function;
    score = f_(multiply, {score, problem_.softcap > 0 ? problem_.scale / problem_.softcap : problem_.scale});
    if (problem_.softcap > 0) score = f_(multiply, {f_(tanh, {score}), problem_.softcap});
    if (!block_.mask) return score;
    const ScalarOperand mask = f_[*block_.mask];
    return block_.mask->format->is_float() ? f_(add, {score, mask}) : f_(select, {mask, score, hidden_score});
  }

  View masked(const View& products) {
    if (!problem_.scales_first() && !block_.positions) return products;
    const bool widens = problem_.scales_first() && products.format != &float32;
    View scores = widens ? emitter_.scratch(float32, products.shape) : products;
    ScalarOperand score = problem_.scales_first() ? scaled_and_masked(f_[products]) : f_[products];
    if (block_.positions) {
      const ScalarOperand query = f_[(*block_.positions)[0]];
      const ScalarOperand key = f_[(*block_.positions)[1]];
      if (problem_.window > 0) {
        const ScalarOperand is_recent =
            f_(Function::less, {f_(Function::subtract, {query, key}), problem_.window});
        score = f_(Function::select, {is_recent, score, hidden_score});
      }
      f_(Function::select, {f_(Function::less, {query, key}), hidden_score, score}, *scores.format);
    }
    f_.store(emitter_, scores);
    return scores;
  }

  /// Returns the factor by which the earlier sums shrink, if there are any. The largest score is kept finite,
  /// so that hidden scores give zeros even if all are hidden.
  std::optional<View> raise_largest(const View& scores) {
    const View own = per_row();
    emitter_.fold(Function::maximum, scores, own);
    std::optional<View> decay;
    if (!block_.is_first) {
      const ScalarOperand before = f_[running_.largest];
      f_.power(problem_, before, f_(Function::maximum, {before, f_[own]}));
      f_.store(emitter_, decay.emplace(per_row()));
    }
    f_(Function::maximum, {f_[own], decay ? f_[running_.largest] : std::numeric_limits<float>::lowest()});
    f_.store(emitter_, running_.largest);
    return decay;
  }

  void add_decayed(const View& total, const View& decay, const std::optional<View>& term) {
    const ScalarOperand decayed = f_(Function::multiply, {f_[total], f_[decay]});
    if (term) f_(Function::add, {decayed, f_[*term]});
    f_.store(emitter_, total);
  }

  void weigh_values(const View& powers, const std::optional<View>& decay) {
    const View& total = running_.weighted;
    const AttentionFactor weights = cast(powers, along::query, along::key);
    const AttentionFactor values = cast(block_.v, along::column, along::key);
    if (total.format == &problem_.partials) {
      if (decay) add_decayed(total, *decay, std::nullopt);
      return weights.multiply(emitter_, values, total, decay.has_value());
    }
    const View own = padded_buffer(emitter_, "buffer of partials", problem_.partials, total.shape,
                                   along::column, problem_.block_outputs());
    weights.multiply(emitter_, values, own, false);
    if (decay) return add_decayed(total, *decay, own);
    f_(Function::convert, {f_[own]});
    f_.store(emitter_, total);
  }

  TileEmitter& emitter_;
  const AttentionProblem& problem_;
  const AttentionBlock& block_;
  const RunningSoftmax& running_;
  Shape scores_shape_;
  Formula f_;
};

}  // namespace

View padded_buffer(TileEmitter& emitter, const std::string& name, const Format& format, Shape shape,
                   size_t axis, int64_t grain) {
  const int64_t used = std::exchange(shape[axis], round_up(shape[axis], grain));
  return dense_view(emitter.code().take(name, element_count(shape), format).at.address, format, shape)
      .sliced(axis, 0, used);
}

void clear_padding(TileEmitter& emitter, const View& view, size_t axis, int64_t grain) {
  const int64_t used = view.shape[axis];
  if (used % grain != 0) emitter.fill(view.sliced(axis, used, round_up(used, grain) - used), 0);
}

void add_block(TileEmitter& emitter, const AttentionProblem& problem, const AttentionBlock& block,
               const RunningSoftmax& running) {
  BlockEmitter(emitter, problem, block, running).emit();
}

RunningSoftmax joined_softmax(TileEmitter& emitter, const AttentionProblem& problem,
                              const RunningSoftmax& parts) {
  const auto folded = [&](Function function, const View& from) {
    View to = emitter.scratch(float32, collapsed(from.shape, {along::key}));
    emitter.fold(function, from, to);
    return to;
  };
  Formula f;
  const View largest = folded(Function::maximum, parts.largest);
  const View decay = emitter.scratch(float32, parts.largest.shape);
  const ScalarOperand own = f[parts.largest];
  f.power(problem, own, f[largest]);
  f.store(emitter, decay);
  const auto sum_of = [&](const View& terms) {
    const View decayed = emitter.scratch(float32, terms.shape);
    f(Function::multiply, {f[terms], f[decay]});
    f.store(emitter, decayed);
    return folded(Function::add, decayed);
  };
  return {largest, sum_of(parts.sum), sum_of(parts.weighted)};
}

void normalize(TileEmitter& emitter, const RunningSoftmax& running, const View& result) {
  Formula f;
  const ScalarOperand sum = f[running.sum];
  f(Function::select, {sum, f(Function::divide, {1, sum}), 0});
  f.store(emitter, running.sum);
  f(Function::multiply, {f[running.weighted], f[running.sum]});
  f.store(emitter, result);
}

}  // namespace tilesim
