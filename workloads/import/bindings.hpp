// Binds the command line's [NAME=]FILE arguments to a graph's inputs and outputs.
#pragma once

#include <string>
#include <vector>

#include "support/text.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

struct FileBinding {
  size_t index;  ///< The index selects one of the names. For a graph, it is the value's ID.
  std::string file;
};

/// Matches each argument to one of `names`. Files without a name take, in order, the indices in `in_order`
/// that no other argument names. An empty entry of `names` cannot be selected by name.
std::vector<FileBinding> bind_files(const Names& names, std::vector<size_t> in_order, const Names& arguments,
                                    std::string_view flag);

/// Loads the files into the graph's inputs. A file can also replace a constant, but only by name.
void bind_inputs(Graph& graph, const Names& arguments);

/// Matches the files to the graph's outputs, without reading them.
std::vector<FileBinding> bind_outputs(const Graph& graph, const Names& arguments);

}  // namespace tilesim
