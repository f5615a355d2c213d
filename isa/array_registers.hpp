// This file defines the array's register map.
#pragma once

#include <algorithm>
#include <vector>

#include "isa/convolve.hpp"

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

inline JobRegisters cleared_registers() { return JobRegisters(job_register_count + encoding_register_count); }

/// Returns the registers for a job that starts, and clears the encodings for the next.
inline JobRegisters take_job(JobRegisters& registers) {
  JobRegisters job = registers;
  std::fill(registers.begin() + job_register_count, registers.end(), 0);
  return job;
}

inline size_t register_count(const Convolve& work) {
  return job_register_count + (work.is_encoded() ? encoding_register_count : 0);
}

/// Returns the number by which a register names the format.
int64_t number_of(const Format* format);

/// The job's scale must be an immediate.
JobRegisters to_registers(ArrayJob job);
/// All registers must be there. Throws an InputError if one does not hold the format or the flag that it
/// should.
ArrayJob from_registers(const JobRegisters& registers);

}  // namespace tilesim
