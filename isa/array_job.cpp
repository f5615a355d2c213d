#include "isa/array_job.hpp"

namespace tilesim {

std::vector<ArrayOperand> ArrayJob::tensors() const {
  std::vector<ArrayOperand> all;
  for (size_t index = 0; index < stage_operand_count(); ++index) all.push_back(stage_operand(index));
  if (multiplies()) all.insert(all.end(), {ArrayOperand::input, ArrayOperand::filter});
  all.push_back(ArrayOperand::result);
  return all;
}

const Typed& ArrayJob::tensor(ArrayOperand operand) const {
  const auto number = static_cast<size_t>(operand);
  if (number >= array_operands.size()) return stage.value().operands.at(number - array_operands.size());
  return *std::array{&work.input, &work.filter, &work.result}.at(number);
}

}  // namespace tilesim
