#include "workloads/drivers/common/block_cast.hpp"

#include <algorithm>
#include <limits>

namespace tilesim {

BlockCast BlockViews::instruction(BlockCast::Step step) const {
  BlockLayout own{values.shape, blocks.block, blocks.axis};
  for (size_t axis = 0; axis < own.shape.size(); ++axis) {
    own.block[axis] = std::min(own.block[axis], own.shape[axis]);
  }
  return {step,
          format,
          own,
          values.typed(),
          step == BlockCast::Step::find_scales ? Strided() : codes.at,
          tables[Table::scales].at,
          tables[Table::tensor_scale].at.address};
}

void emit_tensor_scales(VectorEmitter& emitter, const Format& format, const Address& largest,
                        const PerTable<View>& tables) {
  using enum Function;
  using formats::float32;
  const Scaling& scaling = format.scaling;
  const View magnitude = dense_view(largest, float32, {1});
  if (scaling.has_tensor_scale) {
    Expression e;
    const ScalarOperand m = e.read(0);
    const double range = largest_value(*scaling.scale) * largest_value(*scaling.element);
    const ScalarOperand scale =
        e.apply(maximum, float32, {e.apply(divide, float32, {m, range}), std::numeric_limits<float>::min()});
    // The difference is zero, or NaN for an infinity.
    e.apply(add, float32, {scale, e.apply(subtract, float32, {m, m})});
    emitter.map(e, {magnitude}, dense_view(tables[Table::tensor_scale].at.address, float32, {1}));
  }
  if (!scaling.block.is_whole_tensor()) return;
  BlockViews alone{&format, {{1}, {1}}, magnitude, {}, tables};
  alone.tables[Table::scales].at.strides = {scaling.scale->bytes()};
  emitter.run(alone.instruction(BlockCast::Step::find_scales));
}

void emit_block_cast(VectorEmitter& emitter, const BlockViews& views, const Log2Scale& scale) {
  using Step = BlockCast::Step;
  const Operator& op = emitter.op();
  if (op.finds_scales() && !is_for_the_tensor(*views.format, Table::scales)) {
    emitter.run(views.instruction(Step::find_scales));
  }
  BlockCast cast = views.instruction(packs(emitter.graph(), op) ? Step::pack : Step::unpack);
  cast.rounding = op.as<CastAttributes>().rounding;
  cast.overflow = op.as<CastAttributes>().overflow;
  if (!op.finds_scales()) cast.scale = scale;
  emitter.run(std::move(cast));
}

}  // namespace tilesim
