#pragma once

#include <filesystem>
#include <memory>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "workloads/compiler/decision.hpp"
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

Program read_program(const std::filesystem::path& path);

/// None if it declares the graph's tensors, and has a section for each of its operators.
std::optional<std::string> why_not_for(const Program& program, const Graph& graph);

/// Refuses a program that was written for another graph.
std::unique_ptr<ProgramSource> stored_program(const Graph& graph, Program program, const Location& where);

void write_program(const ProgramSource& program, const std::filesystem::path& path);

/// Null if none has the name.
const DramTensor* find_tensor(const std::vector<DramTensor>& tensors, const std::string& name);

}  // namespace tilesim
