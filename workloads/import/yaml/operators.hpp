// Declares the functions that read the items of a workload's `ops`.
#pragma once

#include "support/yaml.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {

ValueId look_up(const Scope& scope, const Yaml& name);

/// Adds the value to the scope, and refuses a name that is already taken.
void declare(const Graph& graph, ValueId id, Scope& scope);

/// Returns the workload's `ops`, with every use of a block expanded and `inputs` filled in for every item.
/// The first reads `first_input` by default.
std::vector<Yaml> expanded_ops(const Yaml& workload, const std::string& first_input);

/// Appends one item of a workload's `ops`, and declares its results.
void read_operator(const Yaml& item, Scope& scope, Graph& graph);

/// Reads the keys that items of `ops` and of `overrides` have in common: unit, partials and plan.
void read_choices(const Yaml& item, Operator& op, Names& warnings);

/// Pins a plan for the tiles, the array or the host.
void read_plan(const Yaml& plan, Operator& op, Names& warnings);
/// Only matrix operators take an accelerator's plan. The others take only an empty plan or the host's.
bool takes_plan(const Operator& op, const Yaml& plan);

// In the next three, `axes` counts the spatial axes: 2 for an image, and 1 for a row.
ConvAttributes read_conv(const Yaml& item, bool transposed, size_t axes);
PoolAttributes read_pool(const Yaml& item, bool averages, size_t axes);
Shape read_kernel_shape(const Yaml& item, size_t axes);

Algorithm read_algorithm(const Yaml& name);
/// Reads `algorithm` and the `winograd_*` keys.
void read_algorithm_keys(const Yaml& item, Hints& hints);

/// Sets an hbc operator's parameters, and adds the operands that the item names outside `inputs`.
void read_hbc(const Yaml& item, const Scope& scope, Operator& op);

/// Returns the seeded random weights of a conv, a dense, a norm or an embedding that names only its input.
/// Returns an empty list for any other item.
std::vector<Value> seeded_parameters(const Yaml& item, std::string_view kind, const Graph& graph,
                                     const std::vector<ValueId>& inputs);

/// Reads the key `memory`, which says where the operator must leave its results.
void read_result_memory(const Yaml& item, const Operator& op, Graph& graph);

}  // namespace tilesim
