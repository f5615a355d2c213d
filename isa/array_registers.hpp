// This file defines the array's register map.
#pragma once

#include <algorithm>
#include <vector>

#include "isa/array_job.hpp"

namespace tilesim {

inline constexpr int64_t register_bytes = 8;
/// Writing 1 here starts the job. The register reads as 1 until the array raises its interrupt.
inline constexpr int64_t control_register = 0;
/// The job's registers are consecutive, and start at this address.
inline constexpr int64_t first_job_register = register_bytes;
inline constexpr size_t job_register_count = 39;

/// These follow, and are written only for a job with an encoded operand. Starting a job clears them.
inline constexpr size_t encoding_register_count = 44;
using JobRegisters = std::vector<int64_t>;

/// Only tilesim's own host reaches the next ones. It writes as many as a job needs for several groups in a
/// block, for the activation buffer and for the output stage. Starting a job clears them too.
inline constexpr size_t first_extension_register = job_register_count + encoding_register_count;
inline constexpr size_t extension_register_count = 10 + 6 * most_stage_operands + 8 * most_stage_ops;

inline JobRegisters cleared_registers() { return JobRegisters(first_extension_register); }

/// Returns the registers for a job that starts, and clears the encodings for the next.
inline JobRegisters take_job(JobRegisters& registers) {
  JobRegisters job = registers;
  std::fill(registers.begin() + job_register_count, registers.end(), 0);
  return job;
}

/// Returns whether the host writes this entry of to_registers().
inline bool is_written(const ArrayJob& job, size_t index) {
  return job.work.is_encoded() || index < job_register_count || index >= first_extension_register;
}

/// Returns the number by which a register names the format.
int64_t number_of(const Format* format);

/// Returns the registers up to the last that the job needs. Its scales must be immediates.
JobRegisters to_registers(ArrayJob job);
/// All registers but the extension must be there. Throws an InputError if one does not hold the format or the
/// flag that it should.
ArrayJob from_registers(const JobRegisters& registers);

}  // namespace tilesim
