#pragma once

#include "models/machine/machine.hpp"
#include "workloads/compiler/compiler.hpp"
#include "workloads/passes/pipeline.hpp"

namespace tilesim {

struct SessionOptions {
  uint64_t seed = 0;
  bool needs_scales = true;
  std::span<const Pass> passes = all_passes();
  std::function<void(std::string_view pass, const Graph&)> after_each_pass;
  /// If given, the program is read from this file and must match the graph. Otherwise the graph is compiled.
  std::optional<std::string> program_file;
};

/// A session has a graph and a program for it. It loads those once and runs them any number of times, and the
/// memories keep their contents in between.
class Session {
 public:
  /// Runs the passes and the compiler. The architecture must outlive the session.
  Session(Graph graph, const Architecture& arch, const SessionOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  const Graph& graph() const { return graph_; }
  /// Only the graph's warnings and the data of its inputs may be changed.
  Graph& graph() { return graph_; }
  size_t section_count() const { return compiler_ ? compiler_->section_count() : stored_.sections.size(); }
  Section section(size_t index) const {
    return compiler_ ? compiler_->section(index) : stored_.sections[index];
  }
  /// A stored program has no decisions.
  std::optional<Decision> decision(OperatorId index) const;
  void write_program(const std::filesystem::path& path) const;
  /// Returns the kernels before their addresses are bound. The program must be a compiled one.
  std::string kernels_text() const;

  /// Takes the machine over, and writes the inputs and the constants to its DRAM. Calls `on_tensor` for each
  /// of them, without a tensor where a timing-only machine needs no values.
  void load(Machine& machine, const std::function<void(ValueId, std::optional<Tensor>)>& on_tensor = {});
  /// Writes an input again, after its data in the graph has changed. Returns what was written.
  Tensor reload(ValueId id);

  using SectionObserver = std::function<void(const Section& section, const SectionCounters& counters)>;
  /// Runs every section once. `random_key` seeds stochastic rounding.
  void run(uint64_t random_key, const SectionObserver& after_each);
  /// Returns a result of the operator that ran last. Returns none if the program does not say where it is.
  std::optional<Tensor> read_result(const Section& section, const Operator& op, size_t index);
  Tensor read_output(ValueId id);

 private:
  const std::vector<DramTensor>& tensors() const {
    return compiler_ ? compiler_->dram_tensors() : stored_.tensors;
  }
  std::byte* dram_of(ValueId id);

  Graph graph_;
  uint64_t seed_;
  PlanCache cache_;
  std::optional<Compiler> compiler_;
  Program stored_;
  Machine* machine_ = nullptr;
  std::vector<const DramTensor*> dram_tensors_;  ///< The index is a ValueId.
};

}  // namespace tilesim
