#include "isa/numerics/units.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "isa/numerics/convert.hpp"
#include "support/parallel.hpp"

namespace tilesim {
namespace {

uint32_t accumulate_integers(const MacRecord& mac, const DotFormats& formats, const DotCodes& dot,
                             const Format& addend, ExceptionFlags* flags) {
  int64_t sum = decode_integer(addend, dot.partial);
  for (size_t i = 0; i < dot.inputs.size(); ++i) {
    sum += decode_integer(*formats.inputs, dot.inputs[i]) * decode_integer(*formats.weights, dot.weights[i]);
  }
  const Format& format = *formats.partials;
  const uint64_t wrapped = static_cast<uint64_t>(sum) & (2 * format.sign_bit() - 1);
  if (flags != nullptr && decode_integer(format, wrapped) != sum) flags->raised |= ExceptionFlags::overflow;
  return mac.overflow == Overflow::saturate ? encode(format, static_cast<double>(sum)) : wrapped;
}

/// Float32 must hold the values of the format.
std::vector<float> decode_floats(const Format& format, std::span<const uint32_t> codes) {
  std::vector<float> values(codes.size());
  std::transform(codes.begin(), codes.end(), values.begin(),
                 [&](uint32_t code) { return code == 0 ? 0 : static_cast<float>(decode(format, code)); });
  return values;
}

}  // namespace

int64_t run_at_one_scale(const Format& inputs, const Format& weights, int64_t block_depth) {
  const int64_t run = std::gcd(inputs.scaling.block.length, weights.scaling.block.length);
  return run % block_depth != 0 ? std::gcd(run, block_depth) : run;
}

uint32_t accumulate(const MacRecord& mac, const DotFormats& formats, const DotCodes& dot,
                    ExceptionFlags* flags, const Format* addend) {
  if (addend == nullptr) addend = formats.partials;
  if (!formats.partials->is_float()) return accumulate_integers(mac, formats, dot, *addend, flags);
  if (flags != nullptr) {
    for (const uint32_t code : dot.inputs) flags->note_operand(*formats.inputs, code);
    for (const uint32_t code : dot.weights) flags->note_operand(*formats.weights, code);
    flags->note_operand(*addend, dot.partial);
  }
  const std::vector<float> inputs = decode_floats(*formats.inputs, dot.inputs);
  const std::vector<float> weights = decode_floats(*formats.weights, dot.weights);
  auto partial = static_cast<float>(decode(*addend, dot.partial));
  if (dot.scales.empty()) partial = accumulate(mac, formats, partial, inputs, weights, dot.log2_scale, flags);
  for (size_t begin = 0; BlockScales scales : dot.scales) {
    const size_t count = std::min<size_t>(dot.run, inputs.size() - begin);
    scales.weights = std::ldexp(scales.weights, dot.log2_scale);
    partial = accumulate_scaled(mac, formats, partial, std::span(inputs).subspan(begin, count),
                                std::span(weights).subspan(begin, count), scales, flags);
    begin += count;
  }
  return encode(*formats.partials, partial);
}

void ArithmeticUnits::cast(const Format& from, const std::byte* source, const Format& to,
                           std::byte* destination, int64_t count, const CastMode& mode) {
  convert(from, source, to, destination, count, mode);
}

void ArithmeticUnits::multiply(const MacRecord& mac, const DotFormats& formats, std::span<DotCodes> dots) {
  parallel_for(std::ssize(dots), [&](int64_t begin, int64_t end) {
    for (DotCodes& dot : dots.subspan(begin, end - begin)) dot.partial = accumulate(mac, formats, dot);
  });
}

}  // namespace tilesim
