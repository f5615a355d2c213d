#include "workloads/compiler/residence/path_search.hpp"

#include <algorithm>
#include <cmath>

namespace tilesim {

/// Like layers share code, so a path remembers the plans that it has paid for and that may come again.
struct PathSearch::Contender {
  struct Paid {
    const TilePlan* plan;
    int64_t last_time;
    int64_t credit_bytes;  ///< This part of its code is expected to be of use to later layers.
  };

  Label label;
  size_t frontier = 0;
  int64_t net_bytes = 0;  ///< These are the lasting bytes without the credits.
  std::vector<Paid> paid;
  double price = 0;  ///< This is of the whole path, if it goes on in the cheapest way.
};

PathSearch::PathSearch(const Lattice& lattice, const Limits& limits) : lattice_(lattice), limits_(limits) {
  find_shared_plans();
  find_rests();
  std::vector<Contender> contenders(lattice.at(0).size());
  for (size_t index = 0; index < contenders.size(); ++index) contenders[index].frontier = index;
  for (int64_t time = 0; time < lattice.end_time(); ++time) {
    contenders = thinned(extended(time, contenders), time + 1);
    std::vector<Label>& labels = labels_.emplace_back();
    for (const Contender& contender : contenders) labels.push_back(contender.label);
  }
}

void PathSearch::find_shared_plans() {
  for (int64_t time = 0; time < lattice_.end_time(); ++time) {
    for (const Frontier& frontier : lattice_.at(time)) {
      for (const Edge& edge : frontier.edges) {
        std::vector<int64_t>& times = times_by_plan_[edge.step.plan];
        if (times.empty() || times.back() != time) times.push_back(time);
      }
    }
  }
}

void PathSearch::find_rests() {
  rests_.resize(lattice_.end_time() + 1);
  rests_.back().assign(lattice_.at(lattice_.end_time()).size(), {0, 0});
  for (int64_t time = lattice_.end_time(); time-- > 0;) {
    for (const Frontier& frontier : lattice_.at(time)) {
      Rest& rest = rests_[time].emplace_back();
      for (const Edge& edge : frontier.edges) {
        if (edge.arena_bytes > limits_.arena_bytes) continue;
        const Rest& next = rests_[time + 1][edge.to];
        const double bytes = real(edge.constant_bytes) +
                             real(edge.code_bytes()) / real(std::ssize(times_by_plan_.at(edge.step.plan)));
        rest.price = std::min(rest.price, next.price + real(edge.cycles(limits_.assumes_prefetches)) +
                                              limits_.cycles_per_byte * bytes);
        rest.lasting_bytes = std::min(rest.lasting_bytes, next.lasting_bytes + bytes);
      }
    }
  }
}

PathSearch::Contender PathSearch::after(const Contender& from, size_t parent, const Edge& edge,
                                        int64_t time) const {
  const bool is_paid = std::any_of(from.paid.begin(), from.paid.end(),
                                   [&](const auto& each) { return each.plan == edge.step.plan; });
  const Summary sums{from.label.cycles + edge.cycles(limits_.assumes_prefetches),
                     std::max(from.label.arena_bytes, edge.arena_bytes),
                     from.label.lasting_bytes + edge.constant_bytes + (is_paid ? 0 : edge.code_bytes())};
  // No operator comes after the last frontiers, so they count as one.
  Contender next{{sums, &edge, parent}, time + 1 < lattice_.end_time() ? edge.to : 0, sums.lasting_bytes};
  for (const auto& each : from.paid) {
    if (each.last_time > time && each.plan != edge.step.plan) next.paid.push_back(each);
  }
  const std::vector<int64_t>& times = times_by_plan_.at(edge.step.plan);
  if (const int64_t later = times.end() - std::upper_bound(times.begin(), times.end(), time); later > 0) {
    next.paid.push_back({edge.step.plan, times.back(), edge.code_bytes() * later / std::ssize(times)});
  }
  for (const auto& each : next.paid) next.net_bytes -= each.credit_bytes;
  next.price =
      real(sums.cycles) + limits_.cycles_per_byte * real(next.net_bytes) + rests_[time + 1][edge.to].price;
  return next;
}

std::vector<PathSearch::Contender> PathSearch::extended(int64_t time,
                                                        const std::vector<Contender>& before) const {
  std::vector<Contender> all;
  for (size_t parent = 0; parent < before.size(); ++parent) {
    for (const Edge& edge : lattice_.at(time)[before[parent].frontier].edges) {
      const Rest& rest = rests_[time + 1][edge.to];
      if (edge.arena_bytes > limits_.arena_bytes || std::isinf(rest.price)) continue;
      Contender next = after(before[parent], parent, edge, time);
      if (real(next.net_bytes) + rest.lasting_bytes > real(limits_.lasting_bytes)) continue;
      all.push_back(std::move(next));
    }
  }
  return all;
}

/// Keeps at each frontier the paths that no other beats in both cycles and bytes. If those are too many, it
/// keeps the cheapest in each range of bytes.
std::vector<PathSearch::Contender> PathSearch::thinned(std::vector<Contender> contenders,
                                                       int64_t time) const {
  const size_t most_paths = std::clamp<size_t>(40000 / lattice_.end_time(), 48, 2000);
  const auto key = [&](const Contender& each) {
    const int64_t bytes = time == lattice_.end_time() ? each.label.bytes() : each.net_bytes;
    return std::tuple(each.frontier, bytes, each.label.cycles, each.label.arena_bytes);
  };
  std::stable_sort(contenders.begin(), contenders.end(),
                   [&](const Contender& a, const Contender& b) { return key(a) < key(b); });
  std::vector<Contender> front;
  for (Contender& each : contenders) {
    if (front.empty() || front.back().frontier != each.frontier ||
        each.label.cycles < front.back().label.cycles) {
      front.push_back(std::move(each));
    }
  }
  if (front.size() <= most_paths || time == lattice_.end_time()) return front;
  constexpr int64_t ranges = 24;
  const auto [least, most] =
      std::minmax_element(front.begin(), front.end(),
                          [](const Contender& a, const Contender& b) { return a.net_bytes < b.net_bytes; });
  const int64_t least_bytes = least->net_bytes;
  const int64_t range_bytes = (most->net_bytes - least_bytes) / ranges + 1;
  std::stable_sort(front.begin(), front.end(),
                   [](const Contender& a, const Contender& b) { return a.price < b.price; });
  std::array<size_t, ranges> counts{};
  std::vector<Contender> kept;
  for (Contender& each : front) {
    const size_t rank = counts.at((each.net_bytes - least_bytes) / range_bytes)++;
    if (kept.size() < most_paths / 2 || rank < most_paths / 2 / ranges) kept.push_back(std::move(each));
  }
  return kept;
}

std::vector<PathSearch::Summary> PathSearch::summaries() const {
  return {labels_.back().begin(), labels_.back().end()};
}

double PathSearch::worth_of_a_byte(int64_t bytes) const {
  const std::vector<Label>& front = labels_.back();
  if (front.empty()) return 0;
  const auto last_within = [&](int64_t most) {
    return *std::prev(std::partition_point(front.begin() + 1, front.end(),
                                           [&](const Label& each) { return each.bytes() <= most; }));
  };
  const int64_t window = bytes / 32 + 1;
  const Label smaller = last_within(bytes - window);
  return real(smaller.cycles - last_within(bytes + window).cycles) /
         real(std::max(bytes + window - smaller.bytes(), window));
}

Path PathSearch::path(size_t index) const {
  std::vector<Edge> edges(labels_.size());
  for (size_t time = edges.size(); time-- > 0; index = labels_[time][index].parent) {
    edges[time] = *labels_[time][index].edge;
  }
  return path_along(edges);
}

}  // namespace tilesim
