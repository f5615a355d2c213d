#include "isa/numerics/seeded.hpp"

#include <algorithm>
#include <cmath>

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

std::vector<double> draws(const Distribution& distribution, int64_t count, uint64_t seed = 0,
                          const char* name = "x") {
  return values_of(seeded_tensor({&formats::float32, {count}}, distribution, seed, name));
}

void expect_moments(const std::vector<double>& values, double mean, double deviation) {
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value;
    squares += (value - mean) * (value - mean);
  }
  const auto count = static_cast<double>(values.size());
  const double four_standard_errors = 4 * deviation / std::sqrt(count);
  EXPECT_NEAR(sum / count, mean, four_standard_errors);
  EXPECT_NEAR(std::sqrt(squares / count), deviation, four_standard_errors);
}

TEST(Seeded, DistributionsHaveTheirMoments) {
  const std::vector<double> uniform = draws({Distribution::Kind::uniform, -1, 4}, 50000);
  expect_moments(uniform, 1, 4 / std::sqrt(12.0));
  EXPECT_GE(*std::min_element(uniform.begin(), uniform.end()), -1);
  EXPECT_LE(*std::max_element(uniform.begin(), uniform.end()), 3);
  expect_moments(draws({Distribution::Kind::normal, 5, 2}, 50000), 5, 2);
}

TEST(Seeded, AnElementDependsOnlyOnSeedNameAndIndex) {
  std::vector<double> longer = draws({}, 10000);
  longer.resize(5000);
  EXPECT_EQ(draws({}, 5000), longer);
  EXPECT_NE(draws({}, 5000, 1), longer);
  EXPECT_NE(draws({}, 5000, 0, "w"), longer);
}

}  // namespace
}  // namespace tilesim::test
