// This file defines the elementary functions. The C library's differ in their last bits from one host to the
// next. These use only operations that IEEE 754 rounds correctly, in a fixed order, so every host gives the
// same bits. Each is within a few units in the last place of float64, and exp and pow are within one.
#pragma once

namespace tilesim::portable {

double exp(double x);
double expm1(double x);
double log(double x);
double log1p(double x);
/// The special cases are those of C's pow.
double pow(double x, double y);
double sin(double x);
double cos(double x);
double atan(double x);
double tanh(double x);
double erf(double x);

double sigmoid(double x);
double silu(double x);
double gelu(double x);
double gelu_tanh(double x);

}  // namespace tilesim::portable
