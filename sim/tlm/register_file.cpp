#include "sim/tlm/register_file.hpp"

#include <array>
#include <utility>

#include "models/cost/array_cost.hpp"

namespace tilesim {

bool RegisterFile::is_job_register(uint64_t address) {
  return address >= first_job_register &&
         address / register_bytes <= job_register_count + encoding_register_count;
}

std::optional<uint64_t> RegisterFile::read(uint64_t address) const {
  if (is_job_register(address)) return job_.at(address / register_bytes - 1);
  const auto others = std::to_array<std::pair<uint64_t, uint64_t>>({
      {TILESIM_VANILLA_CONTROL, is_running()},
      {TILESIM_VANILLA_INTERRUPT, is_pending_},
      {TILESIM_VANILLA_INTERRUPT_ENABLE, is_enabled_},
      {TILESIM_VANILLA_STATUS, outcome_.status},
      {TILESIM_VANILLA_CYCLES, outcome_.cycles},
      {TILESIM_VANILLA_FAULT_ADDRESS, outcome_.fault_address},
      {TILESIM_VANILLA_ARRAY_ROWS, array_->rows},
      {TILESIM_VANILLA_ARRAY_COLUMNS, array_->cols},
      {TILESIM_VANILLA_INPUT_BANK_BYTES, bank_bytes(*array_, ArrayOperand::input)},
      {TILESIM_VANILLA_FILTER_BANK_BYTES, bank_bytes(*array_, ArrayOperand::filter)},
      {TILESIM_VANILLA_RESULT_BANK_BYTES, bank_bytes(*array_, ArrayOperand::result)},
  });
  for (const auto& [place, value] : others) {
    if (place == address) return value;
  }
  return std::nullopt;
}

RegisterFile::Write RegisterFile::write(uint64_t address, uint64_t value, uint64_t mask) {
  const bool is_for_job = address == TILESIM_VANILLA_CONTROL || is_job_register(address);
  const bool is_for_interrupt =
      address == TILESIM_VANILLA_INTERRUPT || address == TILESIM_VANILLA_INTERRUPT_ENABLE;
  if (is_for_job ? is_running() : !is_for_interrupt) return Write::refused;
  const uint64_t written = value & mask;
  const uint64_t merged = (read(address).value() & ~mask) | written;
  if (is_job_register(address)) {
    job_.at(address / register_bytes - 1) = static_cast<int64_t>(merged);
    return Write::done;
  }
  if (written > 1) return Write::bad_value;
  if (address == TILESIM_VANILLA_INTERRUPT_ENABLE) {
    is_enabled_ = merged == 1;
    return Write::done;
  }
  if (written == 0) return Write::done;
  is_pending_ = false;
  if (address == TILESIM_VANILLA_INTERRUPT) return Write::done;
  outcome_ = {TILESIM_VANILLA_RUNNING};
  return Write::starts_job;
}

void RegisterFile::end_job(const Outcome& outcome) {
  outcome_ = outcome;
  is_pending_ = true;
}

}  // namespace tilesim
