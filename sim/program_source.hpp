#pragma once

#include <filesystem>
#include <memory>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "workloads/drivers/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// A program for a graph: it declares the graph's tensors, and has one section for each operator, in order.
class ProgramSource {
 public:
  virtual ~ProgramSource() = default;

  virtual const std::vector<DramTensor>& tensors() const = 0;
  virtual size_t section_count() const = 0;
  virtual Section section(size_t index) const = 0;

  /// None for a program that was not planned here.
  virtual std::optional<Decision> decision(size_t operator_index) const = 0;
};

std::unique_ptr<ProgramSource> compile_program(const Graph& graph, const Architecture& arch);

/// Refuses a program that was written for another graph.
std::unique_ptr<ProgramSource> read_program(const Graph& graph, const std::filesystem::path& path);

void write_program(const ProgramSource& program, const std::filesystem::path& path);

/// Null if the program does not declare it.
const DramTensor* find_tensor(const ProgramSource& program, const std::string& name);

}  // namespace tilesim
