// The lattice holds every way to run the operators that has been costed. A path through it is a draft.
#pragma once

#include <map>
#include <vector>

#include "workloads/compiler/tiles/draft.hpp"

namespace tilesim {

struct LiveValue {
  ValueId id;
  ValueId owner;         ///< The value lies in this value's buffer.
  const Layout* layout;  ///< A cast of a constant has none until a driver has chosen the constant's.
  int64_t arena_bytes;   ///< This is zero for a constant, and for a value in DRAM.

  auto operator<=>(const LiveValue&) const = default;
};

/// An edge runs one operator. The arena holds what comes and goes: inputs, results and scratch. Code and
/// constants last for the whole run.
struct Edge {
  Step step;
  size_t to = 0;  ///< The edge leads to this frontier of the next time.
  int64_t arena_bytes = 0;
  int64_t constant_bytes = 0;  ///< The operator is the first to read these resident constants.

  int64_t cycles(bool is_prefetched) const {
    if (step.plan == nullptr) return 0;
    return step.plan->cycles - (is_prefetched ? step.plan->plan.prefetchable_cycles : 0);
  }
  int64_t code_bytes() const { return step.plan != nullptr ? step.plan->plan.code_bytes : 0; }
};

/// A frontier says where the live values are between two operators. That is all that later plans depend on.
struct Frontier {
  const std::vector<LiveValue>* values = nullptr;
  int64_t arena_bytes = 0;
  std::vector<Edge> edges;

  const LiveValue* find(ValueId id) const;
};

/// The bytes of a path are estimates. They leave out the gaps between buffers, and take the fullest tile for
/// each kernel's code.
struct Path {
  std::vector<Step> steps;
  int64_t cycles = 0;
  int64_t arena_bytes = 0;
  int64_t lasting_bytes = 0;

  int64_t bytes() const { return arena_bytes + lasting_bytes; }
};

Path path_along(const std::vector<Edge>& edges);

class Lattice {
 public:
  explicit Lattice(int64_t end_time) : layers_(end_time + 1) {}

  int64_t end_time() const { return std::ssize(layers_) - 1; }
  /// Returns the frontiers before the operator that runs at this time.
  const std::vector<Frontier>& at(int64_t time) const { return layers_[time].frontiers; }
  /// Returns the index of the frontier with these values, which is added if it is new.
  size_t frontier_of(int64_t time, std::vector<LiveValue> values);
  /// Does nothing if the frontier has an edge with the same step.
  void add(int64_t time, size_t from, const Edge& edge);

 private:
  struct Layer {
    std::vector<Frontier> frontiers;
    std::map<std::vector<LiveValue>, size_t> indices;
  };

  std::vector<Layer> layers_;
};

}  // namespace tilesim
