#include "models/network/routes.hpp"

#include <algorithm>
#include <utility>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Returns the number of the first link of a line. The others follow it, in the order of their routers.
int64_t first_link(const Router& size, size_t dimension, bool is_backward, int64_t line) {
  const auto kind = static_cast<int64_t>(2 * dimension + (is_backward ? 1 : 0));
  return kind * size[0] * size[1] + line * size[dimension];
}

}  // namespace

std::vector<Link> links_of(const Architecture& arch) {
  const Router size = grid_of(arch).size;
  std::vector<Link> links;
  for (int64_t network = 0; network < arch.exchange.grid.networks; ++network) {
    for (size_t kind = 0; kind < 4; ++kind) {
      const size_t dimension = kind / 2;
      for (int64_t index = 0; index < size[0] * size[1]; ++index) {
        Link& link = links.emplace_back(Link{network, {}, dimension, kind % 2 == 1});
        link.from[dimension] = index % size[dimension];
        link.from[1 - dimension] = index / size[dimension];
      }
    }
  }
  return links;
}

Routes::Routes(const ExchangeConfig& config, const Router& grid_size, int64_t network)
    : size_(grid_size),
      wraps_(config.topology() == Topology::torus),
      is_one_way_(config.has_one_way_rings()),
      is_second_(network == 1),
      first_dimension_((config.grid.routing_index + network) % 2),
      differences_(4 * size_[0] * size_[1]),
      branches_(size_[first_dimension_]) {}

void Routes::lengthen(Stretch& stretch, size_t dimension, int64_t from, int64_t to) const {
  if (from == to) return;
  const int64_t ahead = to > from ? to - from : to - from + size_[dimension];
  const int64_t behind = size_[dimension] - ahead;
  bool is_backward = to < from;
  if (wraps_) is_backward = is_one_way_ || ahead == behind ? is_second_ : behind < ahead;
  int64_t& hops = stretch[is_backward ? 1 : 0];
  hops = std::max(hops, is_backward ? behind : ahead);
}

int64_t Routes::round_trip_hops(const Router& a, const Router& b) const {
  int64_t hops = 0;
  for (const size_t dimension : {0, 1}) {
    Stretch there{};
    lengthen(there, dimension, a[dimension], b[dimension]);
    const int64_t one_way = there[0] + there[1];
    hops += is_one_way_ && one_way > 0 ? size_[dimension] : 2 * one_way;
  }
  return hops;
}

void Routes::add(const Stretch& stretch, size_t dimension, const Router& from, int64_t bytes) {
  const int64_t length = size_[dimension];
  for (const bool is_backward : {false, true}) {
    const int64_t hops = stretch[is_backward ? 1 : 0];
    if (hops == 0) continue;
    LinkLoad* line = &differences_[first_link(size_, dimension, is_backward, from[1 - dimension])];
    const auto change = [&](int64_t position, int64_t sign) {
      line[position].bytes = checked_add(line[position].bytes, sign * bytes);
      line[position].flows += sign;
    };
    int64_t begin = is_backward ? from[dimension] + 1 - hops : from[dimension];
    if (begin < 0) begin += length;
    const int64_t end = begin + hops;
    change(begin, 1);
    if (end > length) change(0, 1);
    if (end != length) change(end > length ? end - length : end, -1);
  }
}

template <class Visit>
void Routes::for_each_stretch(const Router& sender, std::span<const Router> receivers,
                              const Visit& visit) const {
  const size_t first = first_dimension_;
  const size_t second = 1 - first;
  Stretch trunk{};
  for (const Router& receiver : receivers) {
    lengthen(trunk, first, sender[first], receiver[first]);
    if (receiver[second] == sender[second]) continue;
    Stretch& branch = branches_[receiver[first]];
    if (branch[0] + branch[1] == 0) branched_lines_.push_back(receiver[first]);
    lengthen(branch, second, sender[second], receiver[second]);
  }
  visit(trunk, first, sender);
  for (Router fork = sender; const int64_t line : branched_lines_) {
    fork[first] = line;
    visit(std::exchange(branches_[line], {}), second, fork);
  }
  branched_lines_.clear();
}

void Routes::send(const Router& sender, std::span<const Router> receivers, int64_t bytes) {
  for_each_stretch(sender, receivers, [&](const Stretch& stretch, size_t dimension, const Router& from) {
    add(stretch, dimension, from, bytes);
  });
}

std::array<int64_t, 2> Routes::tree_lengths(const Router& sender, std::span<const Router> receivers) const {
  std::array<int64_t, 2> lengths{};
  for_each_stretch(sender, receivers, [&](const Stretch& stretch, size_t dimension, const Router& /*from*/) {
    lengths[dimension] += stretch[0] + stretch[1];
  });
  return lengths;
}

std::vector<LinkLoad> Routes::loads() const {
  std::vector<LinkLoad> loads = differences_;
  for (auto line = loads.begin(); line != loads.end();) {
    const auto end = line + size_[line - loads.begin() < std::ssize(loads) / 2 ? 0 : 1];
    for (++line; line != end; ++line) {
      *line = {checked_add(line->bytes, line[-1].bytes), line->flows + line[-1].flows};
    }
  }
  return loads;
}

}  // namespace tilesim
