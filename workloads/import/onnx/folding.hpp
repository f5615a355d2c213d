#pragma once

#include <functional>
#include <optional>
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Nothing is computed beyond this size as a model is read.
inline constexpr int64_t most_folded_elements = int64_t{1} << 28;

/// The operator's result, if all its inputs are known and it is a cast, simple arithmetic or a change of
/// layout.
std::optional<Tensor> folded(const Graph& graph, const Operator& op);

/// With broadcasting. Without a format the result has that of the last tensor. None if the shapes do not fit,
/// or the result is too large.
std::optional<Tensor> combined(const std::vector<const Tensor*>& tensors, const Format* format,
                               const std::function<double(std::span<const double>)>& function);

}  // namespace tilesim
