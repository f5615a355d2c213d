#include "workloads/drivers/tile/attention/product.hpp"

#include "models/arch/modes.hpp"

namespace tilesim {
namespace {

/// Returns the view's groups and rows over the axes of a matrix instruction's operand.
Strided as_operand(const View& view, bool is_weights) {
  const Shape& strides = view.at.strides;
  return {view.at.address,
          is_weights ? Shape{strides[0], strides[1], 0, 0} : Shape{strides[0], 0, 0, strides[1], 0, 0}};
}

}  // namespace

AttentionFactor::AttentionFactor(TileEmitter& emitter, const AttentionProblem& problem, const View& buffer,
                                 size_t rows, size_t summed)
    : problem_(&problem), parts_{problem.products} {
  namespace at = attention_axis;
  // The groups and the rows of a buffer are dense, so each is one loop of the matrix unit.
  const Shape shape{buffer.shape[at::batch] * buffer.shape[at::head],
                    buffer.shape[at::member] * buffer.shape[rows],
                    round_up(buffer.shape[summed], problem.block_inputs())};
  parts_.values = {
      buffer.format,
      shape,
      {buffer.at.address, {buffer.at.strides[at::head], buffer.at.strides[rows], buffer.format->bytes()}}};
  if (problem.products == nullptr) return;
  const Scaling& scaling = problem.products->scaling;
  parts_.blocks = blocks_of(shape, 2, 1, scaling.block);
  const auto take = [&](const std::string& name, const Format& format, Shape padded) {
    if (rows != at::query) padded[1] = round_up(shape[1], problem.block_outputs());
    return dense_view(emitter.code().take(name, element_count(padded), format).at.address, format, padded)
        .sliced(1, 0, shape[1]);
  };
  parts_.codes = take("buffer of codes", formats::int8, parts_.blocks.packed_shape(problem.products->bits));
  parts_.tables[Table::scales] = take("buffer of scales", *scaling.scale, parts_.blocks.scales_shape());
}

void AttentionFactor::cast(TileEmitter& emitter) const {
  if (parts_.format == nullptr) return;
  for (const BlockCast::Step step : {BlockCast::Step::find_scales, BlockCast::Step::pack}) {
    emitter.run(parts_.instruction(step));
  }
}

Encoding AttentionFactor::encoding(bool is_weights) const {
  if (parts_.format == nullptr) return {};
  const View& scales = parts_.tables[Table::scales];
  Encoding own{&parts_.format->element(), parts_.format->can_be_packed(), parts_.format->scaling.block};
  own.tables[Table::scales] = {scales.format, as_operand(scales, is_weights)};
  own.tables[Table::scales].at.strides.push_back(scales.at.strides.back());
  return own;
}

void AttentionFactor::multiply(TileEmitter& emitter, const AttentionFactor& weights, const View& to,
                               bool accumulates) const {
  const Factor factor(parts_.format != nullptr ? *parts_.format : problem_->format);
  const auto [input_format, weight_format] = formats_in_mode(problem_->mode, factor, factor).value();
  const Shape& shape = parts_.values.shape;
  emitter.run(
      Matrix{.input_format = input_format,
             .weight_format = weight_format,
             .partials_format = to.format,
             .block_inputs = problem_->block_inputs(),
             .block_outputs = problem_->block_outputs(),
             .shape = problem_->product_shape(shape[0], shape[1], shape[2], weights.parts_.values.shape[1]),
             .input = as_operand(codes(), false),
             .weights = as_operand(weights.codes(), true),
             .partials = {to.at.address,
                          {to.at.strides[attention_axis::head], 0, 0, to.at.strides[attention_axis::query]}},
             .accumulate = accumulates,
             .input_encoding = encoding(false),
             .weight_encoding = weights.encoding(true)});
}

}  // namespace tilesim
