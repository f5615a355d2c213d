#include "isa/execute/execute.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/accesses.hpp"
#include "isa/execute/convolve.hpp"
#include "isa/execute/matrix.hpp"
#include "isa/execute/vector.hpp"
#include "isa/numerics/convert.hpp"
#include "support/dispatch.hpp"

namespace tilesim {
namespace {

void execute_fill(const Fill& fill, std::byte* sram) {
  const LoopNest loops(fill.shape, fill.destination.strides, fill.destination.strides, fill.element_bytes);
  loops.all_runs(0, fill.destination.address.offset, [&](int64_t, int64_t address) {
    std::memset(sram + address, 0, loops.run_bytes());
    return true;
  });
}

void execute_copy(const Copy& copy, std::byte* sram) {
  LoopNest(copy.shape, copy.source.strides, copy.destination.strides, copy.element_bytes)
      .copy(sram + copy.source.address.offset, sram + copy.destination.address.offset);
}

void cast_codes(const Processor& processor, const Format& from, const std::byte* source, const Format& to,
                std::byte* destination, int64_t count, CastMode mode) {
  mode.random_key = processor.random_key;
  if (processor.units != nullptr) return processor.units->cast(from, source, to, destination, count, mode);
  convert(from, source, to, destination, count, mode);
}

void execute_cast(const Cast& cast, std::byte* sram, const Processor& processor) {
  cast_codes(processor, *cast.from, sram + cast.source.offset, *cast.to, sram + cast.destination.offset,
             cast.count,
             {low_six_bits(read_scale(cast.scale, sram)), cast.rounding, cast.overflow, cast.blocks});
}

void store_sums(const MatrixEpilogue& epilogue, std::span<float> sums, std::byte* sram,
                const Processor& processor) {
  if (std::isfinite(epilogue.lowest) || std::isfinite(epilogue.highest)) {
    const auto lowest =
        static_cast<float>(decode(formats::float32, encode(formats::float32, epilogue.lowest)));
    const auto highest =
        static_cast<float>(decode(formats::float32, encode(formats::float32, epilogue.highest)));
    for (float& sum : sums) {
      sum = sum <= lowest ? lowest : sum;
      sum = sum >= highest ? highest : sum;
    }
  }
  std::vector<std::byte> codes(sums.size() * epilogue.to->bytes());
  from_float32(sums.data(), *epilogue.to, codes.data(), std::ssize(sums));
  if (!epilogue.ops.empty()) apply_ops(epilogue.ops, *epilogue.to, codes);
  if (const FinalCast& cast = epilogue.cast; cast.to != nullptr) {
    std::vector<std::byte> uncast(sums.size() * cast.to->bytes());
    codes.swap(uncast);
    cast_codes(processor, *epilogue.to, uncast.data(), *cast.to, codes.data(), std::ssize(sums),
               {low_six_bits(read_scale(cast.scale, sram)), cast.rounding, cast.overflow});
  }
  write_codes(codes, {&epilogue.stored_format(), epilogue.destination}, epilogue.shape, sram);
}

void execute_epilogue(const MatrixEpilogue& epilogue, std::byte* sram, const Processor& processor) {
  const int64_t count = element_count(epilogue.shape);
  std::vector<float> sums;
  std::vector<float> term(count);
  std::vector<std::byte> codes(count * sizeof(float));
  const auto add = [&](const Format& format, int64_t address, const Shape& strides) {
    LoopNest(epilogue.shape, strides, dense(0, epilogue.shape, format.bytes()).strides, format.bytes())
        .copy(sram + address, codes.data());
    to_float32(format, codes.data(), term.data(), count);
    if (sums.empty()) {
      sums = term;
    } else {
      std::transform(sums.begin(), sums.end(), term.begin(), sums.begin(), std::plus());
    }
  };
  const Shape term_strides(epilogue.source.strides.begin() + 1, epilogue.source.strides.end());
  for (int64_t index = 0; index < epilogue.depth; ++index) {
    add(*epilogue.from, epilogue.source.address.offset + index * epilogue.source.strides.front(),
        term_strides);
  }
  if (epilogue.bias_format != nullptr) {
    add(*epilogue.bias_format, epilogue.bias.address.offset, epilogue.bias.strides);
  }
  store_sums(epilogue, sums, sram, processor);
}

}  // namespace

void execute(const Operation& operation, std::byte* sram, const Processor& processor) {
  dispatch(
      operation,
      // The barrier, the exchange and the array carry these out.
      [](const OneOf<Sync, Transfer, Wait, ArrayJob> auto&) {},
      [&](const Convolve& work) { execute_convolve(work, sram); },
      [&](const Fill& fill) { execute_fill(fill, sram); },
      [&](const Copy& copy) { execute_copy(copy, sram); },
      [&](const Cast& cast) { execute_cast(cast, sram, processor); },
      [&](const MatrixEpilogue& epilogue) { execute_epilogue(epilogue, sram, processor); },
      [&](const Map& map) { execute_map(map, sram); },
      [&](const Reduce& reduce) { execute_reduce(reduce, sram); },
      [&](const Lookup& lookup) { execute_lookup(lookup, sram); },
      [&](const Transform& transform) { execute_transform(transform, sram); },
      [&](const Matrix& matrix) {
        if (processor.units == nullptr) return execute_matrix(matrix, sram, *processor.mac);
        execute_by_definition(matrix, sram, *processor.mac, *processor.units);
      });
}

int64_t read_scale(const Log2Scale& scale, const std::byte* sram, int64_t offset) {
  if (!scale.in_memory) return scale.immediate;
  int32_t value = 0;
  std::memcpy(&value, sram + scale.in_memory->address.offset + offset, sizeof value);
  return value;
}

std::string to_string(const ScaleOutOfRange& scale) {
  return fmt::format("log2_scale {} is outside the range [{}, {}]", scale.value, lowest_log2_scale,
                     highest_log2_scale);
}

bool needs_scale_check(const Operation& operation) {
  const Log2Scale* scale = scale_of(operation);
  return (scale != nullptr && scale->in_memory) || scale_out_of_range(operation, nullptr);
}

std::optional<ScaleOutOfRange> scale_out_of_range(const Operation& operation, const std::byte* sram) {
  if (const auto* transform = std::get_if<Transform>(&operation)) {
    for (const int64_t value : concatenated(transform->source_scales, transform->destination_scales)) {
      if (value != low_six_bits(value)) return ScaleOutOfRange{value, transform->checked};
    }
  }
  const Log2Scale* scale = scale_of(operation);
  if (scale == nullptr) return std::nullopt;
  LoopNest loops(0);
  if (const auto* matrix = std::get_if<Matrix>(&operation); matrix != nullptr && scale->in_memory) {
    const Shape shape = scale_shape(*matrix);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (const int64_t stride = scale->in_memory->strides[axis]; stride != 0) {
        loops.wrap(shape[axis], stride, 0);
      }
    }
  }
  int64_t value = 0;
  const bool in_range = loops.all_runs(0, 0, [&](int64_t offset, int64_t) {
    value = read_scale(*scale, sram, offset);
    return value == low_six_bits(value);
  });
  return in_range ? std::nullopt : std::optional(ScaleOutOfRange{value, scale->checked});
}

}  // namespace tilesim
