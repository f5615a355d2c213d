#pragma once

#include <functional>

#include "workloads/import/onnx/proto/file.hpp"

namespace tilesim {

/// Collects every reason why a model cannot run, for one error message. A node that depends on a failed node
/// cannot be read, so it is judged by its type, its attributes, and whether its inputs would be known.
class Obstacles {
 public:
  Obstacles(const OnnxFile& file, const Scope& scope, const Graph& graph)
      : file_(file), scope_(scope), graph_(graph) {}

  /// Calls `read`, which must define the inputs and the initializers, and records any failure.
  void try_tensors(const std::function<void()>& read);
  /// Calls `read` if the node is supported and its inputs are defined, and records any failure.
  void try_node(const Node& node, const std::function<void()>& read);

  /// Throws an InputError if any obstacle was recorded.
  void raise(const Location& where) const;

 private:
  struct Failure {
    std::string kind;
    std::string message;
    int64_t count = 1;
  };

  bool attempt(const std::string& kind, const std::function<void()>& read);
  bool is_ready(const std::string& name) const;
  bool are_ready(const Names& names, size_t first, size_t end) const;
  std::string unsupported_as(const Node& node) const;

  const OnnxFile& file_;
  const Scope& scope_;
  const Graph& graph_;
  std::map<std::string, bool> undefined_;  ///< True marks a name that would be known before the run.
  std::map<std::string, Names> unsupported_;
  std::vector<Failure> failures_;
};

}  // namespace tilesim
