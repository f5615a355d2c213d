#include "isa/numerics/convert.hpp"

#include "isa/numerics/tensor.hpp"
#include "tests/helpers.hpp"
#include "tests/simd_test.hpp"

namespace tilesim::test {
namespace {

using Convert = OnEveryTarget;

Tensor tensor_of_codes(const Format& format, const std::vector<uint64_t>& codes) {
  Tensor tensor = zero_tensor({&format, {std::ssize(codes)}});
  for (size_t i = 0; i < codes.size(); ++i) store_code(format, codes[i], &tensor.bytes[i * format.bytes()]);
  return tensor;
}

void expect_equals_definition(const Format& from, const std::vector<uint64_t>& codes, const Format& to,
                              const CastMode& mode) {
  const Tensor result = converted(tensor_of_codes(from, codes), to, mode);
  for (size_t i = 0; i < codes.size(); ++i) {
    const uint64_t got = load_code(to, &result.bytes[i * to.bytes()]);
    if (got == encode(to, decode(from, codes[i]), mode)) continue;
    FAIL() << from.name << " code " << codes[i] << " to " << to.name << " with scale " << mode.log2_scale
           << " and " << name_of(mode.overflow) << " gave " << got;
  }
}

/// Float32 codes at every exponent, with the fractions on and beside each tie that a narrower format can
/// have.
std::vector<uint64_t> hard_float32_codes() {
  Random random(2);
  std::vector<uint64_t> codes{0x7f800000};  // One more than whole vectors, for the tail.
  for (uint64_t top = 0; top < 512; ++top) {
    for (const uint64_t fraction : {0, 1, 0x7fffff, 0x7ff000}) codes.push_back(top << 23 | fraction);
    for (int tie = 12; tie < 23; ++tie) {
      const uint64_t fraction = (random.bits() << tie | uint64_t{1} << tie) & 0x7fffff;
      for (const uint64_t near :
           {fraction - 1, fraction, fraction + 1, fraction ^ (uint64_t{2} << tie & 0x7fffff)}) {
        codes.push_back(top << 23 | near);
      }
    }
  }
  return codes;
}

TEST_P(Convert, DecodesEveryCodeAsTheDefinitionDoes) {
  for (const Format* format : all_formats()) {
    if (!format->is_float() || format->bits > 16) continue;
    std::vector<uint64_t> codes;
    for (uint64_t code = 0; code < 2 * format->sign_bit(); ++code) codes.push_back(code);
    expect_equals_definition(*format, codes, formats::float32, {});
    expect_equals_definition(*format, codes, formats::float64, {-3});
    expect_equals_definition(*format, codes, formats::float8_143, {2});
  }
}

TEST_P(Convert, EncodesFloat32AsTheDefinitionDoes) {
  const std::vector<uint64_t> codes = hard_float32_codes();
  for (const Format* format : all_formats()) {
    if (!format->is_float()) continue;
    for (const int log2_scale : {lowest_log2_scale, 0, highest_log2_scale}) {
      for (const Overflow overflow : {Overflow::nonfinite, Overflow::saturate}) {
        expect_equals_definition(formats::float32, codes, *format,
                                 {log2_scale, Rounding::nearest_even, overflow});
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, Convert, Convert::targets(), Convert::name);

}  // namespace
}  // namespace tilesim::test
