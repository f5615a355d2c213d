#include "models/rtl/array/array_checker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "isa/accesses.hpp"
#include "isa/execute/convolve.hpp"
#include "isa/numerics/convert.hpp"
#include "models/rtl/rtl_model.hpp"
#include "models/rtl/units/unit_case.hpp"

namespace tilesim {
namespace {

double value_at(const Typed& operand, const std::byte* data) {
  return decode(*operand.format, load_code(*operand.format, data));
}

/// Returns the input for one product of an output, minus the zero point. Returns zero in the padding.
double input_at(const Convolve& work, const std::byte* memory, const Shape& output, int64_t term) {
  const Slide& rows = work.rows;
  const Slide& columns = work.columns;
  const int64_t y = output[3] / columns.outputs * rows.stride +
                    term % work.taps() / columns.taps * rows.dilation - rows.padding;
  const int64_t x =
      output[3] % columns.outputs * columns.stride + term % columns.taps * columns.dilation - columns.padding;
  if (y < 0 || y >= rows.inputs || x < 0 || x >= columns.inputs) return 0;
  const Shape& strides = work.input.at.strides;
  const int64_t offset = output[0] * strides[0] + output[1] * strides[1] + term / work.taps() * strides[2] +
                         (y * columns.inputs + x) * strides[3];
  return value_at(work.input, memory + work.input.at.address.offset + offset) - real(work.input_zero_point);
}

}  // namespace

ArrayChecker::ArrayChecker(const Convolve& work, std::byte* memory)
    : work_(work), memory_(memory), result_bytes_(work.result.format->bytes()) {
  const Accesses accesses = accesses_of(work);
  inputs_ = accesses.read.at(0).bytes();
  filters_ = accesses.read.at(1).bytes();
  results_ = accesses.written.bytes();
  addresses_ = offsets_of(accesses.written.shape, work.result.at.strides);
  is_due_.resize((results_.end - results_.begin) / result_bytes_);
  for (int64_t& address : addresses_) {
    address += work.result.at.address.offset;
    is_due_[(address - results_.begin) / result_bytes_] = true;
  }
  if (memory != nullptr) execute_convolve(work, memory);
}

void ArrayChecker::read(bool is_filter, int64_t address, int64_t bytes, std::byte* data) const {
  const ByteRange& range = is_filter ? filters_ : inputs_;
  if (address < range.begin || address + bytes > range.end) {
    throw RtlFailure(fmt::format("it reads {} bytes at {}, outside the {}", bytes, address,
                                 is_filter ? "filter" : "input"));
  }
  if (memory_ != nullptr) std::memcpy(data, memory_ + address, bytes);
}

void ArrayChecker::write(int64_t address, int64_t bytes, const std::byte* data) {
  for (int64_t done = 0; done < bytes; done += result_bytes_) {
    const int64_t offset = address + done - results_.begin;
    if (bytes % result_bytes_ != 0 || offset < 0 || offset % result_bytes_ != 0 ||
        offset / result_bytes_ >= std::ssize(is_due_) || !is_due_[offset / result_bytes_]) {
      throw RtlFailure(fmt::format("it writes to byte {}, where no result is due", address + done));
    }
    is_due_[offset / result_bytes_] = false;
    if (memory_ == nullptr) continue;
    const Format& format = *work_.result.format;
    if (!is_same_code(format, load_code(format, data + done), load_code(format, memory_ + address + done))) {
      throw RtlFailure(fmt::format("its result is not the model's\n{}\n  RTL: {}", describe(address + done),
                                   value_at(work_.result, data + done)));
    }
    std::memcpy(memory_ + address + done, data + done, result_bytes_);
    ++compared_;
  }
}

void ArrayChecker::finish() const {
  const auto due = std::find(is_due_.begin(), is_due_.end(), true);
  if (due == is_due_.end()) return;
  throw RtlFailure(fmt::format("it interrupts before it has written a result\n{}\n  RTL: nothing",
                               describe(results_.begin + (due - is_due_.begin()) * result_bytes_)));
}

std::string ArrayChecker::describe(int64_t address) const {
  constexpr int64_t most_shown = 64;
  const int64_t index = std::find(addresses_.begin(), addresses_.end(), address) - addresses_.begin();
  const int64_t plane = index / work_.image_outputs();
  const Shape output{plane / work_.n / work_.batch, plane / work_.n % work_.batch, plane % work_.n,
                     index % work_.image_outputs()};
  std::string text = fmt::format("  result: group {}, image {}, filter {}, pixel {}", output[0], output[1],
                                 output[2], output[3]);
  if (memory_ == nullptr) return text;
  std::vector<double> inputs;
  std::vector<double> weights;
  const Strided& filter = work_.filter.at;
  for (int64_t term = 0; term < std::min(work_.k(), most_shown); ++term) {
    inputs.push_back(input_at(work_, memory_, output, term));
    weights.push_back(value_at(work_.filter, memory_ + filter.address.offset + output[0] * filter.strides[0] +
                                                 output[2] * filter.strides[1] + term * filter.strides[2]));
  }
  const std::string more = work_.k() > most_shown ? fmt::format(" and {} more", work_.k() - most_shown) : "";
  return fmt::format("{}\n  inputs: {}{}\n  weights: {}{}\n  model: {}", text, fmt::join(inputs, ", "), more,
                     fmt::join(weights, ", "), more, value_at(work_.result, memory_ + address));
}

}  // namespace tilesim
