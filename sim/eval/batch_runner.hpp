#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/machine/machine.hpp"
#include "sim/eval/samples.hpp"
#include "sim/session/program_source.hpp"

namespace tilesim {

/// Compiles a graph once, and runs it on one batch after another. It has the machine to itself while it
/// lives.
class BatchRunner {
 public:
  /// The graph must be converted. Throws what the compiler throws.
  BatchRunner(Graph graph, const Architecture& arch, uint64_t seed, Machine& machine, Names& warnings);
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;
  ~BatchRunner() = default;

  /// Returns the first output, in real units.
  std::vector<double> run(const Samples& samples, std::span<const int64_t> batch);

  /// Runs the last batch again, to name the first operator whose result has a NaN.
  std::optional<std::string> find_first_nan();

  /// Of the last batch.
  int64_t cycles() const { return cycles_; }

 private:
  void warn_of_slow_paths(const Architecture& arch);
  std::span<std::byte> dram_of(ValueId id);
  void load(ValueId id);

  Graph graph_;
  uint64_t seed_;
  Machine& machine_;
  Names& warnings_;
  std::unique_ptr<ProgramSource> program_;
  std::vector<Section> sections_;
  uint64_t random_key_ = 0;
  int64_t cycles_ = 0;
};

}  // namespace tilesim
