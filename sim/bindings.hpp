// The files that the command line ties to a graph's inputs and outputs, each given as [NAME=]FILE.
#pragma once

#include <string>
#include <vector>

#include "support/text.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

struct FileBinding {
  ValueId value;
  std::string file;
};

/// Files without a name take, in order, the inputs that no other file names. A constant can be given by name.
void bind_inputs(Graph& graph, const Names& arguments);

/// As bind_inputs(), for the outputs.
std::vector<FileBinding> bind_outputs(const Graph& graph, const Names& arguments);

}  // namespace tilesim
