#include "models/rtl/tile/matrix_checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/execute/execute.hpp"
#include "isa/numerics/convert.hpp"
#include "models/rtl/rtl_model.hpp"
#include "models/rtl/tile/matrix_design.hpp"
#include "models/rtl/units/case_classes.hpp"
#include "models/rtl/units/case_text.hpp"

namespace tilesim {

MatrixChecker::MatrixChecker(const Matrix& matrix, const MacRecord& mac, std::byte* sram)
    : matrix_(matrix), mac_(mac), sram_(sram) {}

void MatrixChecker::expect(const Matrix& pass) {
  for (int64_t channel = 0; channel < pass.block_outputs; ++channel) {
    const int64_t scale_offset = pass.scale.in_memory ? channel * pass.scale.in_memory->strides[1] : 0;
    const int log2_scale = low_six_bits(read_scale(pass.scale, sram_, scale_offset));
    const int64_t weights = pass.weights.address.offset + channel * pass.weights.strides[1];
    for (int64_t position = 0; position < pass.shape.m(); ++position) {
      debts_[position_address(pass, pass.partials, position) + channel * pass.partials_format->bytes()]
          .push_back({position_address(pass, pass.input, position), weights, log2_scale, pass.accumulate});
    }
  }
}

void MatrixChecker::read(const Access& operand, int64_t address, std::span<std::byte> data) const {
  const ByteRange range = operand.bytes();
  if (address < range.begin || address + std::ssize(data) > range.end) {
    throw RtlFailure(
        fmt::format("it reads {} bytes at {}, outside the {}", data.size(), address, operand.operand));
  }
  std::copy_n(sram_ + address, data.size(), data.begin());
}

UnitCase MatrixChecker::case_of(int64_t address, const Debt& debt) const {
  UnitCase task{.format = matrix_.input_format,
                .weight_format = matrix_.weight_format,
                .partials = matrix_.partials_format,
                .result_format = matrix_.partials_format,
                .rounding = mac_.rounding,
                .log2_scale = debt.log2_scale};
  for (int64_t offset = 0; std::ssize(task.a) < matrix_.block_inputs; offset += task.format->bytes()) {
    task.a.push_back(load_code(*task.format, sram_ + debt.inputs + offset));
    task.b.push_back(load_code(*task.weight_format, sram_ + debt.weights + offset));
  }
  if (debt.accumulates) task.c = load_code(*task.partials, sram_ + address);
  return task;
}

void MatrixChecker::write(int64_t address, std::span<const std::byte> data) {
  const Format& format = *matrix_.partials_format;
  for (; !data.empty(); address += format.bytes(), data = data.subspan(format.bytes())) {
    const auto owed = debts_.find(address);
    if (owed == debts_.end()) {
      throw RtlFailure(fmt::format("it writes to byte {}, where no partial is due", address));
    }
    const UnitCase task = case_of(address, owed->second.front());
    const Answer expected{{dot_result(mac_, task, matrix_.block_inputs)}};
    const Answer answer{{static_cast<uint32_t>(load_code(format, data.data()))}};
    if (differences(task, expected, answer).any()) {
      throw RtlFailure(fmt::format("its partial at byte {} is not the model's\n{}", address,
                                   comparison_text(task, expected, answer)));
    }
    store_code(format, answer.codes.front(), sram_ + address);
    owed->second.pop_front();
    if (owed->second.empty()) debts_.erase(owed);
    ++compared_;
  }
}

void MatrixChecker::finish() const {
  if (debts_.empty()) return;
  const auto by_address = [](const auto& a, const auto& b) { return a.first < b.first; };
  throw RtlFailure(fmt::format("it ends before it has written the partial at byte {}",
                               std::min_element(debts_.begin(), debts_.end(), by_address)->first));
}

}  // namespace tilesim
