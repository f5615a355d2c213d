// The files that the command line ties to a graph's inputs and outputs, each given as [NAME=]FILE.
#pragma once

#include <string>
#include <vector>

#include "support/text.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

struct FileBinding {
  size_t index;  ///< Of the name; in a graph, the value.
  std::string file;
};

/// Files without a name take, in order, those of `in_order` that no other file names. An empty name cannot be
/// given.
std::vector<FileBinding> bind_files(const Names& names, std::vector<size_t> in_order, const Names& arguments,
                                    std::string_view flag);

/// A constant can be given too, but only by name.
void bind_inputs(Graph& graph, const Names& arguments);

/// As bind_inputs(), for the outputs.
std::vector<FileBinding> bind_outputs(const Graph& graph, const Names& arguments);

}  // namespace tilesim
