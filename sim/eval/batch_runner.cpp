#include "sim/eval/batch_runner.hpp"

#include <algorithm>

#include "isa/numerics/random.hpp"
#include "sim/analysis/caveats.hpp"
#include "sim/report/slow_paths.hpp"
#include "workloads/compiler/compiler.hpp"
#include "workloads/graph/inputs.hpp"
#include "workloads/graph/quantization.hpp"

namespace tilesim {

BatchRunner::BatchRunner(Graph graph, const Architecture& arch, uint64_t seed, Machine& machine,
                         Names& warnings)
    : graph_(std::move(graph)), seed_(seed), machine_(machine), warnings_(warnings) {
  prepare_for(arch, graph_);
  program_ = compile_program(graph_, arch);
  for (size_t index = 0; index < program_->section_count(); ++index) {
    add_warning(warnings, mac_caveat(arch.tiles, sections_.emplace_back(program_->section(index))));
  }
  warn_of_slow_paths(arch);
  for (const std::string& warning : graph_.warnings) add_warning(warnings, warning);
  for (const std::string& caveat : storage_caveats(graph_)) add_warning(warnings, caveat);
  machine.resize_dram(dram_bytes_of(program_->tensors()));
  for (const ValueId id : graph_.boundary_values()) {
    if (graph_.values[id].role != Role::result) load(id);
  }
}

void BatchRunner::warn_of_slow_paths(const Architecture& arch) {
  SlowPaths paths;
  for (size_t index = 0; index < graph_.operators.size(); ++index) {
    const Operator& op = graph_.operators[index];
    const std::optional<Decision> decision = program_->decision(index);
    paths.add(op.name, slow_path_of(arch, graph_, op, sections_[index + 1], decision));
    if (op.is_matrix()) add_warning(warnings_, fallback_caveat(decision.value().assignment));
  }
  for (const std::string& message : paths.messages()) add_warning(warnings_, message);
}

std::span<std::byte> BatchRunner::dram_of(ValueId id) {
  const Value& value = graph_.values[id];
  return machine_.dram().subspan(find_tensor(program_->tensors(), value.name)->address, value.type.bytes());
}

void BatchRunner::load(ValueId id) {
  const Tensor tensor = initial_values(graph_, id, seed_);
  add_warning(warnings_, range_caveat(graph_.values[id], tensor, seed_));
  std::copy(tensor.bytes.begin(), tensor.bytes.end(), dram_of(id).begin());
}

std::vector<double> BatchRunner::run(const Samples& samples, std::span<const int64_t> batch) {
  samples.bind(batch, graph_);
  load(samples.input());
  random_key_ = random_bits(seed_, batch.front());
  machine_.restart(random_key_);
  cycles_ = 0;
  for (const Section& section : sections_) {
    const int64_t cycles = machine_.run(section).cycles;
    cycles_ += section.is_operator() ? cycles : 0;
  }
  const ValueId output = graph_.outputs.front();
  const std::span<const std::byte> bytes = dram_of(output);
  return real_values(graph_.values[output], {graph_.type_of(output), {bytes.begin(), bytes.end()}});
}

std::optional<std::string> BatchRunner::find_first_nan() {
  machine_.restart(random_key_);
  auto op = graph_.operators.begin();
  for (const Section& section : sections_) {
    machine_.run(section);
    if (!section.is_operator()) continue;
    Tensor result = zero_tensor(graph_.type_of((op++)->result));
    if (!result.bytes.empty()) machine_.read_result(section, 0, result.bytes);
    if (count_nans(result) > 0) return section.name;
  }
  return std::nullopt;
}

}  // namespace tilesim
