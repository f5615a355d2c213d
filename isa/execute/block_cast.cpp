#include <cstring>

#include "isa/execute/execute.hpp"
#include "isa/execute/vector.hpp"
#include "isa/numerics/scaled/parts.hpp"

namespace tilesim {
namespace {

Tensor read_tensor(const Typed& operand, const Shape& shape, const std::byte* memory) {
  return {{operand.format, shape}, read_codes(operand, shape, memory)};
}

class BlockCastRun {
 public:
  BlockCastRun(const BlockCast& cast, std::byte* memory, const Processor& processor)
      : cast_(cast), blocks_(cast.blocks), format_(*cast.format), memory_(memory), processor_(processor) {
    if (format_.scaling.has_tensor_scale) {
      std::memcpy(&tensor_scale_, memory + cast.tensor_scale.offset, sizeof tensor_scale_);
    }
  }

  void find_scales() const {
    const Tensor scales = block_scales(format_.scaling, floats_of(values()), blocks_, tensor_scale_);
    write_codes(scales.bytes, {scales.type.format, cast_.scales}, scales.type.shape, memory_);
  }

  void pack() const {
    const Tensor codes =
        format_.is_scaled()
            ? scaled_elements(format_.scaling, floats_of(values()), blocks_,
                              decode_scales(format_.element(), scales(), tensor_scale_),
                              {.rounding = cast_.rounding, .random_key = processor_.random_key})
            : cast_to(format_, read_tensor(cast_.values, blocks_.shape, memory_));
    const Tensor bytes = packed(codes, blocks_);
    write_codes(bytes.bytes, {&formats::int8, cast_.codes}, bytes.type.shape, memory_);
  }

  void unpack() const {
    Tensor codes =
        unpacked(read_tensor({&formats::int8, cast_.codes}, blocks_.packed_shape(format_.bits), memory_),
                 format_.element(), blocks_);
    if (format_.is_scaled()) codes = joined(format_, {std::move(codes), scales(), tensor_scale_}, blocks_);
    write_codes(cast_to(*cast_.values.format, codes).bytes, cast_.values, blocks_.shape, memory_);
  }

 private:
  /// The vector unit finds scales, and divides by them, in float32.
  Tensor values() const {
    return converted(read_tensor(cast_.values, blocks_.shape, memory_), formats::float32);
  }

  Tensor scales() const {
    return read_tensor({format_.scaling.scale, cast_.scales}, blocks_.scales_shape(), memory_);
  }

  Tensor cast_to(const Format& to, const Tensor& from) const {
    Tensor result = zero_tensor({&to, from.type.shape});
    cast_codes(processor_, *from.type.format, from.bytes.data(), to, result.bytes.data(),
               from.type.elements(),
               {low_six_bits(read_scale(cast_.scale, memory_)), cast_.rounding, cast_.overflow});
    return result;
  }

  const BlockCast& cast_;
  const BlockLayout& blocks_;
  const Format& format_;
  std::byte* memory_;
  const Processor& processor_;
  float tensor_scale_ = 1;
};

}  // namespace

void execute_block_cast(const BlockCast& cast, std::byte* memory, const Processor& processor) {
  if (processor.units != nullptr && cast.format->is_scaled()) {
    throw InputError("the RTL cast_unit takes no format with block scales");
  }
  const BlockCastRun run(cast, memory, processor);
  switch (cast.step) {
    case BlockCast::Step::find_scales:
      return run.find_scales();
    case BlockCast::Step::pack:
      return run.pack();
    case BlockCast::Step::unpack:
      return run.unpack();
  }
}

}  // namespace tilesim
