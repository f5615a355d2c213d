#include "workloads/reference/error_measures.hpp"

#include <limits>

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

ErrorMeasures measured(const std::vector<double>& result, const std::vector<double>& reference) {
  return measure_error(result, reference, formats::float8_143);
}

TEST(ErrorMeasures, SignalOverNoiseIsInDecibels) {
  const ErrorMeasures error = measured({6, 9}, {6, 8});
  EXPECT_EQ(error.sqnr_db, 20);
  EXPECT_EQ(error.max_abs_error, 1);
  EXPECT_EQ(measured({6e200, 9e200}, {6e200, 8e200}).sqnr_db, 20);
}

TEST(ErrorMeasures, OnlyAnExactResultHasNoRatio) {
  EXPECT_EQ(measured({1, not_a_number}, {1, not_a_number}).sqnr_db, std::nullopt);
  EXPECT_EQ(measured({1, not_a_number}, {1, 2}).sqnr_db, worst_sqnr_db);
  EXPECT_EQ(measured({1}, {0}).sqnr_db, worst_sqnr_db);
}

TEST(ErrorMeasures, CountsWhatLeftTheRange) {
  const ErrorMeasures error = measured({240, not_a_number, 0, 0, 0, 240}, {300, -500, 1e-5, 0, 0.5, 240});
  EXPECT_EQ(error.saturated, 2);
  EXPECT_EQ(error.underflowed, 1);
  EXPECT_EQ(error.nonfinite, 1);
}

}  // namespace
}  // namespace tilesim::test
