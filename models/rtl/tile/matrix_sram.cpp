#include "models/rtl/tile/matrix_sram.hpp"

#include <algorithm>

namespace tilesim {
namespace {

/// A word that is not read carries this, so that a unit which uses it gives a wrong result.
constexpr std::byte unread{0x55};

}  // namespace

MatrixSram::MatrixSram(const RtlModel& model, const Matrix& matrix, int64_t latency_cycles,
                       MatrixChecker& checker)
    : checker_(checker),
      hold_(model.output("sram_hold_o")),
      writes_(model.output("store_write_o")),
      write_address_(model.output("store_address_o")),
      write_data_(model.output("store_data_o")) {
  Access scales{"scales", {}, {}, 0, 1};
  if (matrix.scale.in_memory) {
    scales = {"scales", *matrix.scale.in_memory, scale_shape(matrix), sizeof(int32_t), 1};
  }
  add_port(model, "weight", weights_access(matrix), latency_cycles);
  add_port(model, "scale", scales, latency_cycles);
  add_port(model, "input", input_access(matrix), latency_cycles);
  add_port(model, "partials", partials_access(matrix), latency_cycles);
}

void MatrixSram::add_port(const RtlModel& model, const std::string& name, const Access& operand,
                          int64_t latency_cycles) {
  ReadPort& port =
      ports_.emplace_back(ReadPort{operand, model.output(name + "_read_o"), model.output(name + "_address_o"),
                                   model.input(name + "_data_i")});
  port.in_flight.assign(latency_cycles, std::vector(port.data.bytes().size(), unread));
}

void MatrixSram::answer() {
  for (const ReadPort& port : ports_) std::ranges::copy(port.in_flight.front(), port.data.bytes().begin());
}

void MatrixSram::take_requests() {
  for (ReadPort& port : ports_) {
    if (hold_.get() != 0) break;
    const std::span data(port.in_flight.emplace_back(port.data.bytes().size(), unread));
    const int64_t word_bytes = std::ssize(data) / port.reads.bits();
    for (int64_t word = 0; word < port.reads.bits(); ++word) {
      if (port.reads.slice(word, 1).get() == 0) continue;
      checker_.read(port.operand, static_cast<int64_t>(port.addresses.slice(32 * word, 32).get()),
                    data.subspan(word * word_bytes, word_bytes));
    }
    port.in_flight.pop_front();
  }
  if (writes_.get() != 0) checker_.write(static_cast<int64_t>(write_address_.get()), write_data_.bytes());
}

}  // namespace tilesim
