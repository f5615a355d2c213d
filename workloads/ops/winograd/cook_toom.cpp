#include "workloads/ops/winograd/cook_toom.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include <cmath>

namespace tilesim {
namespace {

using Rational =
    boost::multiprecision::number<boost::multiprecision::cpp_rational_backend, boost::multiprecision::et_off>;
using Row = std::vector<Rational>;

constexpr size_t filter_taps = 3;

/// Returns the coefficients of the polynomial with these roots, lowest power first.
Row polynomial_with(const Row& roots, size_t length) {
  Row polynomial(length);
  polynomial.front() = 1;
  for (const Rational& root : roots) {
    for (size_t power = length; power-- > 0;) {
      polynomial[power] = (power > 0 ? polynomial[power - 1] : 0) - root * polynomial[power];
    }
  }
  return polynomial;
}

Row powers_of(const Rational& point, size_t length, const Rational& factor) {
  Row powers{factor};
  while (powers.size() < length) powers.push_back(powers.back() * point);
  return powers;
}

/// At infinity only the highest power counts.
Row powers_of_infinity(size_t length) {
  Row powers(length);
  powers.back() = 1;
  return powers;
}

Coefficients rounded(const std::vector<Row>& rows) {
  Coefficients matrix{std::ssize(rows), std::ssize(rows.front())};
  for (const Row& row : rows) {
    for (const Rational& entry : row) matrix.entries.push_back(entry.convert_to<double>());
  }
  return matrix;
}

Coefficients transposed(const Coefficients& matrix) {
  Coefficients result{matrix.columns, matrix.rows};
  for (int64_t column = 0; column < matrix.columns; ++column) {
    for (int64_t row = 0; row < matrix.rows; ++row) result.entries.push_back(matrix.at(row, column));
  }
  return result;
}

}  // namespace

double Coefficients::gain(int64_t row) const {
  double sum = 0;
  for (int64_t column = 0; column < columns; ++column) sum += std::abs(at(row, column));
  return sum;
}

WinogradMatrices cook_toom_matrices(std::span<const Fraction> points) {
  const size_t side = points.size() + 1;
  const size_t outputs = side - filter_taps + 1;
  Row all;
  for (const Fraction& point : points) all.push_back(Rational(point.numerator) / point.denominator);
  std::vector<Row> input;
  std::vector<Row> filter;
  std::vector<Row> inverse;
  std::vector<Row> numerators;
  std::vector<double> denominators;
  for (const Rational& point : all) {
    Row others = all;
    std::erase(others, point);
    // Lagrange's denominator goes to the filter, which can be transformed ahead of time.
    Rational denominator = 1;
    for (const Rational& other : others) denominator *= point - other;
    input.push_back(polynomial_with(others, side));
    filter.push_back(powers_of(point, filter_taps, 1 / denominator));
    numerators.push_back(powers_of(point, filter_taps, 1));
    denominators.push_back(denominator.convert_to<double>());
    inverse.push_back(powers_of(point, outputs, 1));
  }
  input.push_back(polynomial_with(all, side));
  filter.push_back(powers_of_infinity(filter_taps));
  numerators.push_back(filter.back());
  denominators.push_back(1);
  inverse.push_back(powers_of_infinity(outputs));
  return {rounded(input), rounded(filter), transposed(rounded(inverse)), rounded(numerators), denominators};
}

}  // namespace tilesim
