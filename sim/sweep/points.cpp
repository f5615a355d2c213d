#include "sim/sweep/points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "isa/numerics/random.hpp"

namespace tilesim {
namespace {

constexpr int64_t most_points = 100'000;

std::set<int64_t> chosen_indices(const Sweep& sweep) {
  int64_t grid = 1;
  for (const Dimension& dimension : sweep.dimensions) {
    if (__builtin_mul_overflow(grid, std::ssize(dimension), &grid)) {
      throw InputError(sweep.location, "the combinations are too many for 64 bits");
    }
  }
  const int64_t count = std::min(grid, sweep.sample_size.value_or(grid));
  if (count > most_points / std::ssize(sweep.workloads)) {
    throw InputError(
        sweep.location,
        fmt::format("{} combinations for each workload make more than {} points; take a 'sample' of them",
                    with_separators(count), with_separators(most_points)));
  }
  std::set<int64_t> indices;
  const uint64_t key = random_key(sweep.seed, "sample");
  for (uint64_t draw = 0; std::ssize(indices) < count; ++draw) {
    indices.insert(static_cast<int64_t>(count == grid ? draw : random_bits(key, draw) % grid));
  }
  return indices;
}

std::vector<const Yaml*> values_at(const Sweep& sweep, int64_t index) {
  const Names& keys = sweep.varied_keys;
  std::vector<const Yaml*> values(keys.size());
  for (auto dimension = sweep.dimensions.rbegin(); dimension != sweep.dimensions.rend(); ++dimension) {
    for (const Yaml& value : (*dimension)[index % std::ssize(*dimension)]) {
      values[std::find(keys.begin(), keys.end(), value.key) - keys.begin()] = &value;
    }
    index /= std::ssize(*dimension);
  }
  return values;
}

}  // namespace

std::vector<Point> points_of(const Sweep& sweep) {
  const std::set<int64_t> indices = chosen_indices(sweep);
  std::vector<Point> points;
  for (const Yaml& workload : sweep.workloads) {
    for (const int64_t index : indices) points.push_back({&workload, values_at(sweep, index)});
  }
  return points;
}

std::string value_text(const Yaml& value) {
  return value.kind == Yaml::Kind::scalar ? value.scalar : flow_text(value);
}

}  // namespace tilesim
