#include "isa/accesses.hpp"

#include <numeric>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// The matrix unit moves 64 bits at a time, unless its block is too small for that.
Access channel_access(std::string_view operand, const Strided& at, const Shape& shape, int64_t blocks,
                      int64_t block_bits) {
  return {operand, at, shape, ceil_div(checked_multiply(blocks, block_bits), 8),
          ceil_div(std::gcd(block_bits, int64_t{64}), 8)};
}

Access element_access(std::string_view operand, const Strided& at, const Shape& shape,
                      int64_t element_bytes) {
  return {operand, at, shape, element_bytes, element_bytes};
}

Accesses with_scale(Accesses accesses, const Log2Scale& scale, const Shape& shape) {
  if (scale.in_memory) {
    accesses.read.push_back(element_access("scale", *scale.in_memory, shape, formats::int32.bytes()));
  }
  return accesses;
}

Accesses accesses(const Fill& fill) {
  return {element_access("destination", fill.destination, fill.shape, fill.element_bytes), {}};
}

Accesses accesses(const Copy& copy) {
  return {element_access("destination", copy.destination, copy.shape, copy.element_bytes),
          {element_access("source", copy.source, copy.shape, copy.element_bytes)}};
}

Accesses accesses(const Cast& cast) {
  const auto contiguous = [&](std::string_view operand, const Address& address, const Format& format) {
    return element_access(operand, {address, {format.bytes()}}, {cast.count}, format.bytes());
  };
  return with_scale({contiguous("destination", cast.destination, *cast.to),
                     {contiguous("source", cast.source, *cast.from)}},
                    cast.scale, {});
}

Accesses accesses(const MatrixEpilogue& epilogue) {
  Shape terms = epilogue.shape;
  terms.insert(terms.begin(), epilogue.depth);
  Accesses all{
      element_access("destination", epilogue.destination, epilogue.shape, epilogue.stored_format().bytes()),
      {element_access("source", epilogue.source, terms, epilogue.from->bytes())}};
  if (epilogue.bias_format != nullptr) {
    all.read.push_back(element_access("bias", epilogue.bias, epilogue.shape, epilogue.bias_format->bytes()));
  }
  return with_scale(all, epilogue.cast.scale, {});
}

Access typed_access(std::string_view operand, const Typed& typed, const Shape& shape) {
  return element_access(operand, typed.at, shape, typed.format->bytes());
}

bool is_same_array(const Typed& a, const Typed& b, const Shape& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && a.at.strides[axis] != b.at.strides[axis]) return false;
  }
  return a.at.address == b.at.address && a.format == b.format;
}

Accesses accesses(const Map& map) {
  Accesses all{typed_access("destination", map.destination, map.shape), {}};
  for (const Typed& source : map.sources) {
    all.read.push_back(typed_access("source", source, map.shape));
    all.read.back().is_replaced = is_same_array(source, map.destination, map.shape);
  }
  return all;
}

Accesses accesses(const Reduce& reduce) {
  return {typed_access("destination", reduce.destination, reduce.destination_shape()),
          {typed_access("source", reduce.source, reduce.source_shape())}};
}

Accesses accesses(const Lookup& lookup) {
  return {element_access("destination", lookup.destination, lookup.shape, lookup.result_format().bytes()),
          {typed_access("keys", lookup.keys, lookup.shape),
           typed_access("table", lookup.table, concatenated({lookup.entries}, lookup.shape))}};
}

Accesses accesses(const Transform& transform) {
  const auto patches = [&](int64_t side) { return concatenated({side, side}, transform.shape); };
  Accesses all{typed_access("destination", transform.destination, patches(transform.outputs)),
               {typed_access("source", transform.source, patches(transform.inputs))}};
  if (transform.bias.format != nullptr) {
    all.read.push_back(typed_access("bias", transform.bias, transform.shape));
  }
  return all;
}

Accesses accesses(const BlockCast& cast) {
  const Scaling& scaling = cast.format->scaling;
  std::vector<Access> operands{typed_access("values", cast.values, cast.blocks.shape)};
  if (scaling.has_tensor_scale) {
    operands.push_back(typed_access("tensor scale", {&formats::float32, {cast.tensor_scale}}, {}));
  }
  if (cast.format->is_scaled()) {
    operands.push_back(typed_access("scales", {scaling.scale, cast.scales}, cast.blocks.scales_shape()));
  }
  if (cast.step != BlockCast::Step::find_scales) {
    operands.push_back(element_access("codes", cast.codes, cast.blocks.packed_shape(cast.format->bits), 1));
  }
  if (cast.step == BlockCast::Step::unpack) std::swap(operands.front(), operands.back());
  return with_scale({operands.back(), {operands.begin(), operands.end() - 1}}, cast.scale, {});
}

/// `shape` has the operand's rows and channels in place of the tables' entries along these two axes.
void add_tables(const Encoding& encoding, Shape shape, size_t row_axis, size_t channel_axis, Accesses& all) {
  shape[row_axis] = ceil_div(shape[row_axis], encoding.block.rows);
  shape[channel_axis] = encoding.blocks_in(shape[channel_axis]);
  for (const Table table : all_tables) {
    if (!encoding.has(table)) continue;
    Access& access = all.read.emplace_back(typed_access(table_names[table], encoding.tables[table], shape));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (access.at.strides[axis] == 0) access.shape[axis] = 1;
    }
  }
}

Accesses accesses(const Matrix& matrix) {
  Accesses all{partials_access(matrix), {input_access(matrix), weights_access(matrix)}};
  if (matrix.is_encoded()) {
    add_tables(matrix.input_encoding, concatenated(all.read[0].shape, {matrix.in_channels()}), 3, 6, all);
    add_tables(matrix.weight_encoding, concatenated(all.read[1].shape, {matrix.in_channels()}), 1, 4, all);
  }
  return with_scale(std::move(all), matrix.scale, scale_shape(matrix));
}

Accesses accesses(const Convolve& work) {
  const int64_t inputs = checked_multiply(work.rows.inputs, work.columns.inputs);
  const int64_t taps = checked_multiply(work.rows.taps, work.columns.taps);
  const auto stored = [&](const Encoding& encoding) {
    return encoding.is_packed ? packed_bytes(work.channels, encoding.code_bits()) : work.channels;
  };
  Accesses all{
      typed_access("result", work.result, result_shape(work)),
      {element_access("input", work.input.at, {work.groups, work.batch, stored(work.input_encoding), inputs},
                      stored_bytes(*work.input.format, work.input_encoding)),
       element_access("filter", work.filter.at,
                      {work.groups, work.n, checked_multiply(stored(work.filter_encoding), taps)},
                      stored_bytes(*work.filter.format, work.filter_encoding))}};
  if (work.is_encoded()) {
    add_tables(work.input_encoding, {work.groups, work.batch, work.channels, inputs}, 3, 2, all);
    add_tables(work.filter_encoding, {work.groups, work.n, work.channels, taps}, 1, 2, all);
  }
  return with_scale(std::move(all), work.scale, {});
}

Accesses accesses(const ArrayJob& job) {
  const Shape shape = result_shape(job.work);
  Accesses all =
      job.multiplies() ? accesses(job.work) : Accesses{typed_access("result", job.work.result, shape), {}};
  if (!job.stage) return all;
  for (const Typed& operand : job.stage->operands) {
    all.read.push_back(typed_access("operand", operand, shape));
    all.read.back().is_replaced = is_same_array(operand, job.work.result, shape);
  }
  return with_scale(std::move(all), job.stage->cast.scale, {});
}

}  // namespace

Access input_access(const Matrix& matrix) {
  const MatrixShape& n = matrix.shape;
  return channel_access("input", matrix.input,
                        {n.groups, n.batch, n.rows, n.columns, n.kernel_rows, n.kernel_columns}, n.in_blocks,
                        matrix.block_inputs * code_bits(*matrix.input_format, matrix.input_encoding));
}

Access weights_access(const Matrix& matrix) {
  const MatrixShape& n = matrix.shape;
  return channel_access("weights", matrix.weights,
                        {n.groups, matrix.out_channels(), n.kernel_rows, n.kernel_columns}, n.in_blocks,
                        matrix.block_inputs * code_bits(*matrix.weight_format, matrix.weight_encoding));
}

Access partials_access(const Matrix& matrix) {
  const MatrixShape& n = matrix.shape;
  return channel_access("partials", matrix.partials, {n.groups, n.batch, n.rows, n.columns}, n.out_blocks,
                        matrix.block_outputs * matrix.partials_format->bits);
}

Shape scale_shape(const Matrix& matrix) {
  return {matrix.shape.groups, matrix.out_channels(), matrix.shape.in_blocks};
}

Accesses accesses_of(const Operation& operation) {
  return dispatch(
      operation,
      [](const OneOf<Sync, Transfer, Wait> auto&) -> Accesses {
        unreachable("only a local instruction has operands on one tile");
      },
      [](const auto& instruction) -> decltype(accesses(instruction)) { return accesses(instruction); });
}

}  // namespace tilesim
