// Routes flows through one network of a mesh or a torus, and adds up what each link carries.
#pragma once

#include <span>

#include "models/arch/grid.hpp"

namespace tilesim {

/// A link leaves a router for its neighbour along a dimension, which is 0 for columns and 1 for rows.
struct Link {
  int64_t network = 0;
  Router from{};
  size_t dimension = 0;
  bool is_backward = false;
};

/// Returns every link that the grid could have, by number. A mesh has none that cross its edge.
std::vector<Link> links_of(const Architecture& arch);

struct LinkLoad {
  int64_t bytes = 0;
  int64_t flows = 0;
};

class Routes {
 public:
  /// The second network takes the dimensions in the other order, and on one-way rings goes the other way.
  Routes(const ExchangeConfig& config, const Router& grid_size, int64_t network);

  /// Returns the hops from one router to the other and back.
  int64_t round_trip_hops(const Router& a, const Router& b) const;

  /// Sends bytes along a tree, which branches off the sender's line at the line of each receiver.
  void send(const Router& sender, std::span<const Router> receivers, int64_t bytes);
  /// Returns how many links that tree has along each dimension.
  std::array<int64_t, 2> tree_lengths(const Router& sender, std::span<const Router> receivers) const;

  /// Returns what each link of this network has been sent, in the order of links_of().
  std::vector<LinkLoad> loads() const;

 private:
  /// A line is used up to so many hops from a router, forwards and backwards.
  using Stretch = std::array<int64_t, 2>;

  void lengthen(Stretch& stretch, size_t dimension, int64_t from, int64_t to) const;
  /// Calls visit(stretch, dimension, from) for the tree's trunk, and for each branch.
  template <class Visit>
  void for_each_stretch(const Router& sender, std::span<const Router> receivers, const Visit& visit) const;
  void add(const Stretch& stretch, size_t dimension, const Router& from, int64_t bytes);

  Router size_;
  bool wraps_;
  bool is_one_way_;
  bool is_second_;
  size_t first_dimension_;
  /// Each entry is its link's load less that of the link before it in its line, so a stretch takes two
  /// entries.
  std::vector<LinkLoad> differences_;
  // These two are empty between calls. A branch has the index of its line.
  mutable std::vector<Stretch> branches_;
  mutable std::vector<int64_t> branched_lines_;
};

}  // namespace tilesim
