#include "isa/numerics/elementary.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

namespace tilesim::test {
namespace {

/// The C library's long double functions are the independent answer. They have 11 bits to spare, or more.
struct ElementaryCase {
  const char* name;
  double (*ours)(double);
  long double (*exact)(long double);
  double largest_argument;
  double most_last_places = 4;
};

long double logistic(long double x) { return 1 / (1 + std::exp(-x)); }

const std::vector<ElementaryCase>& elementary_cases() {
  using Wide = long double;
  static const std::vector<ElementaryCase> cases{
      {"exp", portable::exp, [](Wide x) { return std::exp(x); }, 700, 1},
      {"expm1", portable::expm1, [](Wide x) { return std::expm1(x); }, 700},
      {"log", portable::log, [](Wide x) { return std::log(x); }, 1e300},
      {"log1p", portable::log1p, [](Wide x) { return std::log1p(x); }, 1e300},
      {"sin", portable::sin, [](Wide x) { return std::sin(x); }, 1e300},
      {"cos", portable::cos, [](Wide x) { return std::cos(x); }, 1e300},
      {"atan", portable::atan, [](Wide x) { return std::atan(x); }, 1e300},
      {"tanh", portable::tanh, [](Wide x) { return std::tanh(x); }, 1e3},
      {"erf", portable::erf, [](Wide x) { return std::erf(x); }, 1e3},
      {"sigmoid", portable::sigmoid, logistic, 700},
      {"silu", portable::silu, [](Wide x) { return x * logistic(x); }, 700},
      {"x^2.5", [](double x) { return portable::pow(x, 2.5); }, [](Wide x) { return std::pow(x, 2.5L); },
       1e100, 1},
      {"1.5^x", [](double x) { return portable::pow(1.5, x); }, [](Wide x) { return std::pow(1.5L, x); }, 1e3,
       1}};
  return cases;
}

TEST(ElementaryFunctions, AreWithinAFewLastPlacesOfFloat64) {
  std::mt19937_64 random(1);
  for (const ElementaryCase& function : elementary_cases()) {
    for (int trial = 0; trial < 20000; ++trial) {
      const double highest = trial % 2 == 0 ? function.largest_argument : 8;
      const double magnitude = std::exp(std::uniform_real_distribution(-12.0, std::log(highest))(random));
      const double x = random() % 2 == 0 ? magnitude : -magnitude;
      const long double exact = function.exact(x);
      if (std::isnan(exact)) {
        ASSERT_TRUE(std::isnan(function.ours(x))) << function.name << " of " << x;
        continue;
      }
      const long double last_place = std::ldexp(1.0L, std::ilogb(exact) - 52);
      ASSERT_LE(std::abs(function.ours(x) - exact) / last_place, function.most_last_places)
          << function.name << " of " << x;
    }
  }
}

TEST(ElementaryFunctions, GeluKeepsItsTinyNegativeTail) {
  for (int step = -300; step < 100; ++step) {
    const long double x = step / 10.0;
    const auto exact = static_cast<double>(x * std::erfc(-x / std::sqrt(2.0L)) / 2);
    EXPECT_NEAR(portable::gelu(static_cast<double>(x)), exact, 1e-12 * std::abs(exact));
    const long double gate = 2 * std::sqrt(2 / std::acos(-1.0L)) * (x + 0.044715L * x * x * x);
    const auto approximate = static_cast<double>(x * logistic(gate));
    EXPECT_NEAR(portable::gelu_tanh(static_cast<double>(x)), approximate,
                1e-12 * std::abs(approximate) + 1e-300);
  }
}

TEST(ElementaryFunctions, PowHasTheSpecialCasesOfC) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::array special{0.0, -0.0, 1.0, -1.0, 4.0, -4.0, 3.0, -3.0, infinity, -infinity, std::nan("")};
  for (const double x : special) {
    for (const double y : special) {
      const double exact = std::pow(x, y);
      if (std::isnan(exact)) {
        EXPECT_TRUE(std::isnan(portable::pow(x, y))) << x << " ^ " << y;
        continue;
      }
      EXPECT_DOUBLE_EQ(portable::pow(x, y), exact) << x << " ^ " << y;
      EXPECT_EQ(std::signbit(portable::pow(x, y)), std::signbit(exact)) << x << " ^ " << y;
    }
  }
}

}  // namespace
}  // namespace tilesim::test
