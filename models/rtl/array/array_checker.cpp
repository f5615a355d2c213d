#include "models/rtl/array/array_checker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "isa/accesses.hpp"
#include "isa/execute/convolve.hpp"
#include "models/rtl/rtl_model.hpp"

namespace tilesim {
namespace {

int32_t word_at(const std::byte* data) {
  int32_t word = 0;
  std::memcpy(&word, data, sizeof word);
  return word;
}

/// Returns the input for one product of an output, minus the zero point. Returns zero in the padding.
int input_at(const Convolve& work, const std::byte* memory, const Shape& output, int64_t term) {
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
  return static_cast<int>(static_cast<int8_t>(memory[work.input.at.address.offset + offset]) -
                          work.input_zero_point);
}

}  // namespace

ArrayChecker::ArrayChecker(const Convolve& work, std::byte* memory) : work_(work), memory_(memory) {
  const Accesses accesses = accesses_of(work);
  inputs_ = accesses.read.at(0).bytes();
  filters_ = accesses.read.at(1).bytes();
  results_ = accesses.written.bytes();
  addresses_ = offsets_of(accesses.written.shape, work.result.at.strides);
  is_due_.resize((results_.end - results_.begin) / sum_bytes);
  for (int64_t& address : addresses_) {
    address += work.result.at.address.offset;
    is_due_[(address - results_.begin) / sum_bytes] = true;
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
  for (int64_t done = 0; done < bytes; done += sum_bytes) {
    const int64_t offset = address + done - results_.begin;
    if (bytes % sum_bytes != 0 || offset < 0 || offset % sum_bytes != 0 ||
        offset / sum_bytes >= std::ssize(is_due_) || !is_due_[offset / sum_bytes]) {
      throw RtlFailure(fmt::format("it writes to byte {}, where no result is due", address + done));
    }
    is_due_[offset / sum_bytes] = false;
    if (memory_ == nullptr) continue;
    if (const int32_t word = word_at(data + done); word != word_at(memory_ + address + done)) {
      throw RtlFailure(
          fmt::format("its result is not the model's\n{}\n  RTL: {}", describe(address + done), word));
    }
    std::memcpy(memory_ + address + done, data + done, sum_bytes);
    ++compared_;
  }
}

void ArrayChecker::finish() const {
  const auto due = std::find(is_due_.begin(), is_due_.end(), true);
  if (due == is_due_.end()) return;
  throw RtlFailure(fmt::format("it interrupts before it has written a result\n{}\n  RTL: nothing",
                               describe(results_.begin + (due - is_due_.begin()) * sum_bytes)));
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
  std::vector<int> inputs;
  std::vector<int> weights;
  const Strided& filter = work_.filter.at;
  for (int64_t term = 0; term < std::min(work_.k(), most_shown); ++term) {
    inputs.push_back(input_at(work_, memory_, output, term));
    weights.push_back(static_cast<int8_t>(memory_[filter.address.offset + output[0] * filter.strides[0] +
                                                  output[2] * filter.strides[1] + term * filter.strides[2]]));
  }
  const std::string more = work_.k() > most_shown ? fmt::format(" and {} more", work_.k() - most_shown) : "";
  return fmt::format("{}\n  inputs: {}{}\n  weights: {}{}\n  model: {}", text, fmt::join(inputs, ", "), more,
                     fmt::join(weights, ", "), more, word_at(memory_ + address));
}

}  // namespace tilesim
