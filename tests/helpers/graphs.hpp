#pragma once

#include <unistd.h>

#include "support/files.hpp"
#include "tests/helpers/matchers.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/yaml/workload.hpp"

namespace tilesim::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Reads the workload w.yaml, whose tensors are on line 1 and whose operators start on line 2.
inline Graph graph_of(const std::string& tensors, const std::string& ops, const std::string& rest = "") {
  return read_workload({parse_yaml("tensors: {" + tensors + "}\nops: [" + ops + "]\n" + rest, "w.yaml")});
}

inline const Value& value_named(const Graph& graph, const std::string& name) {
  return graph.values[graph.ids_by_name.at(name)];
}

inline Names types_in(const Graph& graph) {
  Names types;
  for (const Operator& op : graph.operators) types.emplace_back(op.type());
  return types;
}

/// Returns the values of a constant operand before any rounding.
inline std::vector<double> operand_values(const Graph& graph, const Operator& op, std::string_view operand) {
  return ideal_values(graph.values[op.operand(operand)], 0);
}

struct TemporaryFile {
  TemporaryFile(const std::string& name, const std::string& bytes)
      : path(testing::TempDir() + std::to_string(getpid()) + name) {
    write_file(path, bytes);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::filesystem::remove(path); }

  std::filesystem::path path;
};

}  // namespace tilesim::test
