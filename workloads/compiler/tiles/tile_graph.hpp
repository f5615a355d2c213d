#pragma once

#include "workloads/compiler/plan_cache.hpp"
#include "workloads/compiler/sharing.hpp"

namespace tilesim {

/// Holds the operators that run on the tiles, and what is known about their values before any planning. Time
/// counts those operators: the first runs at time 0.
class TileGraph {
 public:
  struct Variant {
    Operator op;
    Signature signature;
  };

  struct Node {
    OperatorId id;
    std::vector<Variant> variants;
    int64_t like_nodes = 1;  ///< This many nodes are likely to share one kernel.
    /// A layout that goes through a transpose suits its reader only by luck. So the node that chooses one
    /// offers at least this many plans, and until the reader has been costed, the search follows at least so
    /// many.
    size_t plans_offered = 1;
    size_t plans_followed = 1;
  };

  struct Use {
    std::optional<Memory> memory;           ///< If this is set, the value cannot be in the other memory.
    const Sharing::Place* place = nullptr;  ///< An earlier program has put this constant here.
    bool is_seen_outside = false;           ///< The value is an output, or another unit computes or reads it.
    int64_t first_time = -1;                ///< A value that the tiles do not compute is there from time -1.
    int64_t last_time = -1;
    std::vector<int64_t> read_times;
    /// The value comes from this one by element casts on the tiles, and can have the same layout.
    ValueId origin = 0;
    /// While the value lives, the inputs and results take at most this much of a tile, if sharded evenly.
    int64_t crowd_bytes = 0;
  };

  /// `on_tiles` has an entry for each operator. The graph and the cache must outlive this.
  TileGraph(const Graph& graph, const std::vector<bool>& on_tiles, PlanCache& cache, Sharing sharing,
            bool fetches_from_tiles);
  TileGraph(const TileGraph&) = delete;
  TileGraph& operator=(const TileGraph&) = delete;
  ~TileGraph() = default;

  const Graph& graph() const { return graph_; }
  const Architecture& arch() const { return cache_.arch(); }
  PlanCache& cache() const { return cache_; }
  /// Returns whether the DMA brings contractions the operands that are in SRAM.
  bool fetches_from_tiles() const { return fetches_from_tiles_; }
  const Sharing& sharing() const { return sharing_; }
  // A language model may have thousands of operators, and be so much larger than SRAM that it matters little
  // what stays there. Nor is there a choice if an earlier program has placed the constants.
  bool dwarfs_sram() const { return times_sram_ >= 4; }
  bool needs_little_search() const { return dwarfs_sram() || !sharing_.places.empty(); }
  bool streams_every_constant() const { return times_sram_ >= 16 || sharing_.streams_constants; }
  /// If even one layer takes much of SRAM, its first loads wait for the layer before. That costs one step in
  /// many, and lets like layers be timed once.
  bool separates_layers() const { return times_sram_ >= std::max<int64_t>(layers_ / 2, 16); }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Use& use(ValueId id) const { return uses_[id]; }
  int64_t end_time() const { return std::ssize(nodes_); }

  int64_t even_shard_bytes(ValueId id) const;
  /// Returns the layout of an input, or of a constant whose layout no driver chooses.
  const Layout* even_layout(ValueId id) const;
  /// Returns the layout in DRAM of a value that the tiles do not compute. A constant that only they read has
  /// the summed axis of its first reader innermost, as the matrix unit wants it.
  const Layout* stored_layout(ValueId id) const;
  /// Returns the cycles that it takes to read the whole value from DRAM.
  int64_t read_cycles(ValueId id) const { return read_cycles_of(graph_.stored_type_of(id).bytes()); }
  int64_t read_cycles_of(int64_t bytes) const;

 private:
  void add_node(OperatorId id);
  void weigh_language_model();
  void count_like_nodes();
  void look_past_transposes();
  void settle_use(ValueId id, const std::vector<bool>& on_tiles, bool is_output);
  void measure_crowds();

  const Graph& graph_;
  PlanCache& cache_;
  Sharing sharing_;
  bool fetches_from_tiles_;
  int64_t times_sram_ = 0;  ///< A language model's constants would fill all tiles this often.
  int64_t layers_ = 0;
  std::vector<Node> nodes_;
  std::vector<Use> uses_;
  // These are filled as they are asked for.
  mutable std::vector<const Layout*> even_layouts_;
  mutable std::vector<const Layout*> stored_layouts_;
};

}  // namespace tilesim
