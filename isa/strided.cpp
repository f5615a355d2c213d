#include "isa/strided.hpp"

#include <cstring>

#include "support/arithmetic.hpp"

namespace tilesim {

Strided dense(const Address& address, const Shape& shape, int64_t element_bytes) {
  Strided operand{address, row_major_strides(shape)};
  for (int64_t& stride : operand.strides) stride *= element_bytes;
  return operand;
}

ByteRange hull(const Strided& operand, const Shape& shape, int64_t element_bytes) {
  ByteRange range{operand.address.offset, checked_add(operand.address.offset, element_bytes)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t reach = checked_multiply(shape[axis] - 1, operand.strides[axis]);
    int64_t& side = reach < 0 ? range.begin : range.end;
    side = checked_add(side, reach);
  }
  return range;
}

LoopNest::LoopNest(const Shape& shape, const Shape& source_strides, const Shape& destination_strides,
                   int64_t element_bytes)
    : LoopNest(element_bytes) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    wrap(shape[axis], source_strides[axis], destination_strides[axis]);
  }
}

void LoopNest::wrap(int64_t count, int64_t source_stride, int64_t destination_stride) {
  if (count == 1) return;
  if (depth_ == 0 && source_stride == run_bytes_ && destination_stride == run_bytes_) {
    run_bytes_ *= count;
    return;
  }
  if (depth_ > 0) {
    Loop& inner = loops_[depth_ - 1];
    if (source_stride == inner.count * inner.source_stride &&
        destination_stride == inner.count * inner.destination_stride) {
      inner.count *= count;
      return;
    }
  }
  loops_.at(depth_++) = {count, source_stride, destination_stride};
}

int64_t LoopNest::run_count() const {
  int64_t count = 1;
  for (size_t level = 0; level < depth_; ++level) count *= loops_[level].count;
  return count;
}

template <int64_t fixed_run_bytes>
void LoopNest::copy_runs(const std::byte* source, std::byte* destination) const {
  walk(depth_, 1, 0, 0, [=, inner = loops_[0], bytes = run_bytes_](int64_t from, int64_t to) {
    // These are locals, or the compiler must assume that each store of bytes may change them.
    const Loop loop = inner;
    const std::byte* in = source + from;
    std::byte* out = destination + to;
    for (int64_t i = 0; i < loop.count; ++i) {
      std::memcpy(out + i * loop.destination_stride, in + i * loop.source_stride,
                  fixed_run_bytes > 0 ? fixed_run_bytes : bytes);
    }
    return true;
  });
}

void LoopNest::copy(const std::byte* source, std::byte* destination) const {
  if (depth_ == 0) {
    std::memcpy(destination, source, run_bytes_);
    return;
  }
  switch (run_bytes_) {
    case 1:
      return copy_runs<1>(source, destination);
    case 2:
      return copy_runs<2>(source, destination);
    case 4:
      return copy_runs<4>(source, destination);
    case 8:
      return copy_runs<8>(source, destination);
    case 16:
      return copy_runs<16>(source, destination);
    case 32:
      return copy_runs<32>(source, destination);
    default:
      return copy_runs<0>(source, destination);
  }
}

}  // namespace tilesim
