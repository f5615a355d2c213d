#pragma once

#include <deque>
#include <vector>

#include "models/rtl/rtl_model.hpp"
#include "models/rtl/tile/matrix_checker.hpp"

namespace tilesim {

/// Serves the matrix unit's SRAM ports for one instruction, with the latency and the hold that
/// matrix_unit.sv describes.
class MatrixSram {
 public:
  MatrixSram(const RtlModel& model, const Matrix& matrix, int64_t latency_cycles, MatrixChecker& checker);

  /// Puts the data that is due in this cycle on the ports.
  void answer();
  /// Takes this cycle's reads and its write. The design must have settled.
  void take_requests();

 private:
  struct ReadPort {
    Access operand;
    Port reads, addresses, data;  ///< Each word of the data has a bit of `reads`, and an address.
    std::deque<std::vector<std::byte>> in_flight;
  };

  void add_port(const RtlModel& model, const std::string& name, const Access& operand,
                int64_t latency_cycles);

  MatrixChecker& checker_;
  std::vector<ReadPort> ports_;
  Port hold_, writes_, write_address_, write_data_;
};

}  // namespace tilesim
