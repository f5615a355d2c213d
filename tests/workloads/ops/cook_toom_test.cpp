#include "workloads/ops/winograd/cook_toom.hpp"

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

TEST(CookToom, EntriesAreRoundedOnce) {
  const std::vector<Fraction> points{{0}, {1}, {-1}, {2}, {-2}};
  EXPECT_THAT(cook_toom_matrices(points).filter.entries,
              testing::ElementsAre(1.0 / 4, 0, 0, -1.0 / 6, -1.0 / 6, -1.0 / 6, -1.0 / 6, 1.0 / 6, -1.0 / 6,
                                   1.0 / 24, 1.0 / 12, 1.0 / 6, 1.0 / 24, -1.0 / 12, 1.0 / 6, 0, 0, 1));
}

TEST(CookToom, AnyPointsMakeOutputITakeTapKFromInputIPlusK) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const int64_t denominator = random.between(1, 4);
    std::vector<Fraction> points{{random.between(-6, 0), denominator}};
    while (points.size() < (trial % 2 == 0 ? 3 : 5)) {
      points.push_back({points.back().numerator + random.between(1, 3), denominator});
    }
    const WinogradMatrices matrices = cook_toom_matrices(points);
    const Coefficients& input = matrices.input;
    const Coefficients& inverse = matrices.inverse;
    for (int64_t output = 0; output < inverse.rows; ++output) {
      for (int64_t pair = 0; pair < 3 * input.columns; ++pair) {
        double weight = 0;
        for (int64_t position = 0; position < input.rows; ++position) {
          weight += inverse.at(output, position) * matrices.filter.at(position, pair % 3) *
                    input.at(position, pair / 3);
        }
        EXPECT_NEAR(weight, pair / 3 == output + pair % 3 ? 1 : 0, 1e-8);
      }
    }
  }
}

}  // namespace
}  // namespace tilesim::test
