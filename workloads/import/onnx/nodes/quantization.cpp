// Reads linear quantization. Its operators are all on floats, and a pass later moves the scales into
// products.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/node.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

OnnxType named_type(const NodeReader& reader, std::string_view key, const OnnxType& otherwise) {
  const int64_t number = reader.integer(key, 0);
  return number != 0 ? onnx_type(number) : otherwise;
}

/// Relates one tensor to its codes, by a scale among the node's inputs and the zero point that follows it.
class LinearQuantizer {
 public:
  /// `tag` starts the suffixes of its operators. If it is empty, the last of them gives the node's output.
  LinearQuantizer(NodeReader& reader, std::string tag, ValueId x, size_t scale_input, int64_t axis)
      : reader_(reader),
        tag_(std::move(tag)),
        x_(x),
        shape_(reader.graph().type_of(x).shape),
        scale_(scale_input),
        point_(scale_input + 1),
        axis_(axis),
        block_size_(reader.integer("block_size", 0)) {
    if (block_size_ < 0) reader.fail(fmt::format("block_size is {}", block_size_));
  }

  ValueId quantized(const OnnxType& to, const OnnxType& precision) {
    const ValueId scale = each(scale_, precision);
    ValueId x = apply("scale", "div", {cast("cast", x_, precision), scale});
    if (to.is_float()) {
      return add_cast(reader_, "",
                      has_zero_point() ? apply("offset", "add", {x, each(point_, precision)}) : x, to);
    }
    const OnnxType wide =
        to.bits > precision.format->fraction_bits + 1 ? onnx_type_of(formats::float32) : precision;
    x = cast("widen", apply("round", "round", {x}), wide);
    if (has_zero_point()) x = apply("offset", "add", {x, each(point_, wide)});
    x = apply("raise", "max", {x, reader_.add_scalar("lowest", *wide.format, real(to.lowest()))});
    x = apply("lower", "min", {x, reader_.add_scalar("highest", *wide.format, real(to.highest()))});
    return reader_.add_part("", CastAttributes{to.format}, {x}, to);
  }

  /// The result must be rounded only once, so the arithmetic is done in float32 unless the result's own type
  /// holds both operands exactly.
  ValueId dequantized(const OnnxType& to) {
    const OnnxType from = reader_.element_type(x_);
    const bool holds_x = from.is_float() ? holds_exactly(*to.format, *from.format) && !has_zero_point()
                                         : from.bits <= to.format->fraction_bits + 1;
    const bool is_wide_enough =
        to.bits >= 32 || (holds_x && holds_exactly(*to.format, *reader_.type_of(scale_).format));
    const OnnxType wide = is_wide_enough ? to : onnx_type_of(formats::float32);
    ValueId x = cast("cast", x_, wide);
    if (has_zero_point()) x = apply("centre", "sub", {x, each(point_, wide)});
    x = cast("", apply(is_wide_enough ? "" : "product", "mul", {x, each(scale_, wide)}), to);
    if (std::optional<Dequantization> given = as_given(from)) reader_.note(x, std::move(*given));
    return x;
  }

 private:
  ValueId cast(const std::string& suffix, ValueId id, const OnnxType& to) {
    return add_cast(reader_, tag_ + suffix, id, to);
  }

  ValueId apply(const std::string& suffix, const char* op, const std::vector<ValueId>& inputs) {
    return reader_.add_part(tag_ + suffix, op, inputs);
  }

  /// A float format's zero point is nearly always zero, and then needs no operator.
  bool has_zero_point() const {
    if (!reader_.has_input(point_)) return false;
    const Value& point = reader_.graph().values[reader_.input(point_)];
    if (!point.type.format->is_float() || !point.data) return true;
    const std::vector<double> values = values_of(point.data.read());
    return std::any_of(values.begin(), values.end(), [](double value) { return value != 0; });
  }

  /// Returns the shape of a scale or a zero point, with the tensor's rank.
  Shape table_shape(size_t input) const {
    const TensorType own = reader_.type_of(input);
    Shape shape(shape_.size(), 1);
    if (own.elements() == 1) return shape;
    const size_t axis = reader_.axis(axis_, shape_.size());
    if (block_size_ == 0 && own.shape.size() > 1 && own.shape.size() == shape_.size() &&
        broadcasts_to(own.shape, shape_)) {
      return own.shape;
    }
    if (block_size_ > 0) shape = shape_;
    shape[axis] = ceil_div(shape_[axis], std::max<int64_t>(block_size_, 1));
    if (block_size_ > 0 ? own.shape != shape : own.elements() != shape[axis]) {
      reader_.fail(
          fmt::format("'{}' has shape {}; expected one number, or one for each {} along axis {} of {}",
                      reader_.node().inputs[input], to_string(own.shape), block_size_ > 0 ? "block" : "index",
                      axis, to_string(shape_)));
    }
    return shape;
  }

  /// Casts a scale or a zero point, and makes it broadcast to the tensor.
  ValueId each(size_t input, const OnnxType& type) {
    const ValueId id = cast(fmt::format("cast{}", input), reader_.input(input), type);
    const TensorType own = reader_.type_of(input);
    if (own.elements() == 1 && own.shape.size() <= shape_.size()) return id;
    const Shape shape = table_shape(input);
    if (broadcasts_to(shape, shape_)) {
      return reader_.add_part(fmt::format("{}reshape{}", tag_, input), ReshapeAttributes{shape}, {id});
    }
    const size_t axis = reader_.axis(axis_, shape_.size());
    Shape blocks(shape_[axis]);
    for (int64_t index = 0; index < shape_[axis]; ++index) blocks[index] = index / block_size_;
    return reader_.add_part(fmt::format("{}blocks{}", tag_, input), listed_slice(axis, std::move(blocks)),
                            {id});
  }

  /// Returns nothing if the matrix unit cannot take the codes, or if the tables are no constants.
  std::optional<Dequantization> as_given(const OnnxType& from) const {
    if (from.bits > 8 || (from.is_float() && has_zero_point())) return std::nullopt;
    const Format& element = from.is_float() ? *from.format : from.bits > 4 ? formats::int8 : formats::int4;
    Dequantization given{x_, &element,
                         from.kind == OnnxType::Kind::unsigned_integer ? (from.highest() + 1) / 2 : 0};
    const Shape shape = table_shape(scale_);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      given.block.push_back(shape[axis] == 1              ? Dequantization::whole_axis
                            : shape[axis] == shape_[axis] ? 1
                                                          : block_size_);
    }
    std::vector<int64_t> points(element_count(shape));
    if (!from.is_float() && has_zero_point()) {
      const std::optional<Tensor> own = constant_data(reader_.input(point_), table_shape(point_), given);
      if (!own || !broadcasts_to(own->type.shape, shape)) return std::nullopt;
      points = integers_of(broadcast_to(*own, shape));
    }
    for (int64_t& point : points) point -= given.offset;
    given.zero_points = tensor_of_integers({&formats::int8, shape}, points);
    return read_scales(shape, given) ? std::optional(given) : std::nullopt;
  }

  /// A constant that the model came without gives zeros.
  std::optional<Tensor> constant_data(ValueId id, const Shape& shape, Dequantization& given) const {
    const Value& value = reader_.graph().values[id];
    if (value.role != Role::constant || (!value.data && value.absence.empty())) return std::nullopt;
    if (!value.data) given.absence = value.absence;
    return value.data ? Tensor{{value.type.format, shape}, value.data.read().bytes}
                      : zero_tensor({value.type.format, shape});
  }

  /// Keeps the scales in the model's own format. They may themselves be FP8 with one scale, as NVFP4's are.
  bool read_scales(const Shape& shape, Dequantization& given) const {
    ValueId id = reader_.input(scale_);
    const std::shared_ptr<const Dequantization> outer = reader_.graph().values[id].dequantization;
    if (outer && outer->element->is_float() && outer->scales.type.elements() == 1 &&
        outer->scales.type.format->is_float()) {
      id = outer->codes;
      given.tensor_scale =
          converted({{outer->scales.type.format, {1}}, outer->scales.bytes}, formats::float32);
    }
    std::optional<Tensor> scales = constant_data(id, shape, given);
    if (!scales || !scales->type.format->is_float() || scales->type.format->bits > 32) return false;
    given.scales = std::move(*scales);
    if (reader_.element_type(id).kind != OnnxType::Kind::power_of_two || !given.element->is_float()) {
      return true;
    }
    std::vector<int64_t> exponents;
    for (const float scale : floats_of(given.scales)) {
      exponents.push_back(std::bit_cast<uint32_t>(scale) >> formats::float32.fraction_bits);
    }
    given.scales = tensor_of_integers({&formats::e8m0, shape}, exponents);
    return true;
  }

  NodeReader& reader_;
  std::string tag_;
  ValueId x_;
  Shape shape_;
  size_t scale_;
  size_t point_;
  int64_t axis_;
  int64_t block_size_;
};

const OnnxType& checked_target(const NodeReader& reader, const OnnxType& to) {
  const bool is_number = to.kind != OnnxType::Kind::boolean && to.kind != OnnxType::Kind::power_of_two;
  if (to.format == nullptr || !is_number || to.bits > (to.is_float() ? 8 : 16)) {
    reader.fail(fmt::format("quantization to {} is not supported", to.name));
  }
  return to;
}

/// The division is done in the scale's type, unless `precision` names another.
void read_quantize(NodeReader& reader) {
  constexpr int64_t uint8_number = 2;
  const OnnxType to = reader.has_input(2) ? reader.element_type_of(2)
                                          : named_type(reader, "output_dtype", onnx_type(uint8_number));
  const OnnxType precision = named_type(reader, "precision", onnx_type_of(*reader.type_of(1).format));
  if (precision.format == nullptr || !precision.is_float()) {
    reader.fail(fmt::format("a division in {} is not supported", precision.name));
  }
  reader.finish(LinearQuantizer(reader, "", reader.input(0), 1, reader.integer("axis", 1))
                    .quantized(checked_target(reader, to), precision));
}

void read_dequantize(NodeReader& reader) {
  const OnnxType to = named_type(reader, "output_dtype", onnx_type_of(*reader.type_of(1).format));
  if (to.format == nullptr || !to.is_float()) {
    reader.fail(fmt::format("a result of {} is not supported", to.name));
  }
  reader.finish(LinearQuantizer(reader, "", reader.input(0), 1, reader.integer("axis", 1)).dequantized(to));
}

// QLinearConv and QLinearMatMul have a tensor, a scale and a zero point for each operand, and then the
// result's.
ValueId real_operand(NodeReader& reader, size_t side, int64_t axis) {
  return LinearQuantizer(reader, side == 0 ? "input_" : "weights_", reader.input(3 * side), 3 * side + 1,
                         axis)
      .dequantized(onnx_type_of(formats::float32));
}

void finish_quantized(NodeReader& reader, ValueId product, int64_t axis) {
  const OnnxType to = reader.element_type_of(7);
  reader.finish(LinearQuantizer(reader, "result_", product, 6, axis)
                    .quantized(checked_target(reader, to), onnx_type_of(formats::float32)));
}

void read_quantized_conv(NodeReader& reader) {
  std::vector<ValueId> inputs{real_operand(reader, 0, 1), real_operand(reader, 1, 0)};
  if (reader.has_input(8)) {
    const auto as_floats = [&](size_t input) {
      return add_cast(reader, fmt::format("bias_cast{}", input), reader.input(input),
                      onnx_type_of(formats::float32));
    };
    const ValueId scale = reader.add_part("bias_scale", "mul", {as_floats(1), as_floats(4)});
    inputs.push_back(reader.add_part("bias", "mul", {as_floats(8), scale}));
  }
  finish_quantized(reader,
                   reader.add_part("conv", conv_attributes(reader, reader.shape_of(3), false), inputs), 1);
}

void read_quantized_matmul(NodeReader& reader) {
  const ValueId left = real_operand(reader, 0, -2);
  finish_quantized(reader, add_matmul(reader, "matmul", left, real_operand(reader, 1, -1)), -2);
}

}  // namespace

NodeReaders quantization_readers() {
  return {{"QuantizeLinear", read_quantize},
          {"DequantizeLinear", read_dequantize},
          // ONNX Runtime's quantizer writes these for 4 bits before opset 21. They mean the same.
          {"com.microsoft.QuantizeLinear", read_quantize},
          {"com.microsoft.DequantizeLinear", read_dequantize},
          {"QLinearConv", read_quantized_conv},
          {"QLinearMatMul", read_quantized_matmul}};
}

}  // namespace tilesim
