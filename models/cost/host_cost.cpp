#include "models/cost/host_cost.hpp"

#include <algorithm>
#include <bit>

#include "isa/accesses.hpp"
#include "isa/array_registers.hpp"
#include "support/arithmetic.hpp"
#include "support/dispatch.hpp"

namespace tilesim {
namespace {

double function_cycles(const HostConfig& host, Function function) {
  switch (record_of(function).effort) {
    case Effort::simple:
      return 1 / host.operations_per_cycle;
    case Effort::division:
      return host.division_cycles;
    case Effort::transcendental:
      return host.transcendental_cycles;
  }
  unreachable("a function has an effort");
}

double cycles_of_ops(const HostConfig& host, const std::vector<ScalarOp>& ops) {
  double cycles = 0;
  for (const ScalarOp& op : ops) cycles += function_cycles(host, op.function);
  return cycles;
}

double transform_operations(const Transform& transform) {
  const auto terms = std::count_if(transform.coefficients.begin(), transform.coefficients.end(),
                                   [](double entry) { return entry != 0; });
  return real((transform.inputs + transform.outputs) * terms);
}

/// Returns the host cycles of the arithmetic alone, without loads and stores.
double arithmetic_cycles(const HostConfig& host, const Operation& operation) {
  const double simple = 1 / host.operations_per_cycle;
  const auto points = [](const Shape& shape) { return real(element_count(shape)); };
  return dispatch(
      operation,
      [](const OneOf<Sync, Transfer, Wait, Matrix, ArrayJob> auto&) -> double {
        unreachable("the host's own core runs the instruction");
      },
      [](const OneOf<Fill, Copy> auto&) { return 0.0; },
      [&](const Cast& cast) { return real(cast.count) * simple; },
      [&](const BlockCast& cast) {
        return points(cast.blocks.shape) * simple * (cast.format->is_scaled() ? 2 : 1) +
               (cast.format->is_scaled() ? points(cast.blocks.scales_shape()) * host.division_cycles : 0);
      },
      [&](const MatrixEpilogue& epilogue) {
        return points(epilogue.shape) * (real(epilogue.depth) * simple + cycles_of_ops(host, epilogue.ops));
      },
      [&](const Reduce& reduce) {
        return points(reduce.source_shape()) * function_cycles(host, reduce.function);
      },
      [&](const Transform& transform) {
        return points(transform.shape) * transform_operations(transform) * simple;
      },
      [&](const Lookup& lookup) {
        return points(lookup.shape) * simple *
               (lookup.search ? 2 * real(std::bit_width(static_cast<uint64_t>(lookup.entries))) : 1);
      },
      [&](const Convolve& work) {
        return real(work.groups * work.m()) * real(work.n) * real(work.k()) / host.macs_per_cycle;
      },
      [&](const Map& map) { return points(map.shape) * cycles_of_ops(host, map.ops); });
}

/// Counts the elements accessed. A broadcast element is loaded only once.
int64_t elements_of(const Access& access) {
  int64_t elements = 1;
  for (size_t axis = 0; axis < access.shape.size(); ++axis) {
    elements *= access.at.strides[axis] != 0 ? access.shape[axis] : 1;
  }
  return elements;
}

int64_t bytes_of(const Access& access, int64_t elements) {
  const ByteRange range = access.bytes();
  return std::min(elements * access.item_bytes, range.end - range.begin);
}

}  // namespace

int64_t from_host_cycles(const Architecture& arch, double host_cycles) {
  return whole_cycles(host_cycles * arch.clock_mhz / arch.host.clock_mhz);
}

HostWork host_work(const Architecture& arch, const Operation& operation) {
  const Accesses accesses = accesses_of(operation);
  const int64_t stores = elements_of(accesses.written);
  HostWork work{.result_address = accesses.written.bytes().begin,
                .launch_cycles = from_host_cycles(arch, real(arch.host.launch_cycles)),
                .traffic = {.written_bytes = bytes_of(accesses.written, stores)}};
  double moves = real(stores);
  for (const Access& access : accesses.read) {
    const int64_t loads = access.operand == "table" ? stores : elements_of(access);
    moves += real(loads);
    work.sources.emplace_back(access.bytes().begin, bytes_of(access, loads));
    work.traffic.read_bytes += work.sources.back().second;
  }
  work.busy_cycles = from_host_cycles(
      arch, moves / arch.host.operations_per_cycle + arithmetic_cycles(arch.host, operation));
  return work;
}

int64_t host_cycles(const Architecture& arch, const Operation& operation) {
  const HostWork work = host_work(arch, operation);
  return work.launch_cycles +
         std::max(work.busy_cycles, arrival_cycles(arch, work.traffic, hosts_link_time(arch, work.traffic)));
}

int64_t job_handling_cycles(const Architecture& arch, const ArrayJob& job) {
  // The host also starts the job, and reads the control register after the interrupt.
  int64_t accesses = 2;
  for (size_t index = to_registers(job).size(); index-- > 0;) accesses += is_written(job, index) ? 1 : 0;
  return from_host_cycles(arch, real(arch.host.launch_cycles)) +
         accesses * from_host_cycles(arch, real(arch.host.register_cycles));
}

}  // namespace tilesim
