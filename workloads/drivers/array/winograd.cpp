#include "workloads/drivers/array/winograd.hpp"

#include "workloads/drivers/common/epilogue.hpp"
#include "workloads/drivers/common/winograd_transforms.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

/// Both views have the patch's rows and columns as their first two axes.
void transform(HostEmitter& emitter, Transform pattern, const View& from, const View& to) {
  pattern.shape = {from.shape.begin() + 2, from.shape.end()};
  pattern.source = from.typed();
  pattern.destination = to.typed();

  emitter.code().run(std::move(pattern));
}

/// Views an image as [patch row, patch column, group, channel, image, row of patches, column of patches].
View patches_of(View image, int64_t groups, const PatchSteps& counts, int64_t side, int64_t pitch) {
  for (const size_t axis : {2, 3}) {
    image = image.with_taps(axis, side, 1).sliced(axis, 0, counts.at(axis - 1), pitch);
  }
  return image.split(1, groups).permuted({5, 6, 1, 2, 0, 3, 4});
}

/// Permutes [group, patch row, patch column, channel, ...] into the axis order that patches_of() returns.
View positions_first(const View& transformed) {
  std::vector<size_t> order{1, 2, 0};
  while (order.size() < transformed.shape.size()) order.push_back(order.size());
  return transformed.permuted(order);
}

/// The returned filter has the shape [groups, patch rows, patch columns, input channels, output channels].
View transformed_filter(HostEmitter& emitter, const ConvAttributes& conv, const Transform& pattern) {
  const int64_t side = emitter.op().hints.winograd.side();
  if (emitter.op().mapping.transformed_filter) return emitter.operand(1).split(1, side);
  const TensorType type = transformed_filter_type(emitter.graph(), emitter.op());
  View filter = emitter.scratch(*type.format, type.shape).split(1, side);
  transform(emitter, pattern, emitter.operand(1).split(0, conv.groups).permuted({3, 4, 0, 2, 1}),
            positions_first(filter));
  return filter;
}

Convolve product_of(const View& patches, const View& filter, const View& products, const Log2Scale& scale) {
  const int64_t count = patches.shape[4] * patches.shape[5] * patches.shape[6];
  const auto rows_of = [](const View& view) {
    return Typed{view.format,
                 {view.at.address, {view.at.strides[2], 0, view.at.strides[3], view.format->bytes()}}};
  };
  return {.groups = filter.shape[0] * filter.shape[1] * filter.shape[2],
          .channels = filter.shape[3],
          .n = filter.shape[4],
          .columns = {count, count},
          .input = rows_of(patches),
          .filter = {filter.format, {filter.at.address, permuted(filter.at.strides, {2, 4, 3})}},
          .result = rows_of(products),
          .scale = scale};
}

}  // namespace

void emit_winograd(HostEmitter& emitter, const ConvAttributes& conv) {
  const Operator& op = emitter.op();
  const WinogradPatterns patterns = winograd_patterns(emitter.graph(), op, formats::float32);
  const PatchSteps counts = patch_counts(emitter.graph(), op);
  const int64_t tile = emitter.op().hints.winograd.tile;
  const int64_t side = emitter.op().hints.winograd.side();
  const View x = emitter.as_image(emitter.operand(0));
  const View y = emitter.as_image(emitter.result());
  const auto transformed = [&](const Format& format, int64_t channels) {
    return emitter.scratch(
        format, {conv.groups, side, side, channels / conv.groups, counts[0], counts[1], counts[2]});
  };

  const View filter = transformed_filter(emitter, conv, patterns.filter);
  const View padded =
      emitter.scratch(*x.format, {x.shape[0], x.shape[1], counts[1] * tile + 2, counts[2] * tile + 2});
  emitter.pad(x, {0, 0, conv.window[0].padding_before, conv.window[1].padding_before}, padded, 0);
  const View patches = transformed(*x.format, x.shape[1]);
  transform(emitter, patterns.input, patches_of(padded, conv.groups, counts, side, tile),
            positions_first(patches));
  const View products = transformed(formats::float32, y.shape[1]);
  emitter.code().run(product_of(patches, filter, products, emitter.scale()));

  const Shape whole_tiles{y.shape[0], y.shape[1], counts[1] * tile, counts[2] * tile};
  const bool is_final = whole_tiles == y.shape && !has_epilogue(op);
  const View sums = is_final ? y : emitter.scratch(formats::float32, whole_tiles);
  transform(emitter, patterns.inverse, positions_first(products),
            patches_of(sums, conv.groups, counts, tile, tile));
  if (!is_final) emit_epilogue(emitter, sums.sliced(2, 0, y.shape[2]).sliced(3, 0, y.shape[3]), y, 1);
}

}  // namespace tilesim
