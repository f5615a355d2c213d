#include "isa/numerics/units.hpp"

#include <algorithm>

#include "isa/numerics/convert.hpp"
#include "support/parallel.hpp"

namespace tilesim {

std::vector<float> decode_floats(const Format& format, std::span<const uint32_t> codes) {
  std::vector<float> values(codes.size());
  std::transform(codes.begin(), codes.end(), values.begin(),
                 [&](uint32_t code) { return code == 0 ? 0 : static_cast<float>(decode(format, code)); });
  return values;
}

uint32_t accumulate(const MacRecord& mac, const DotFormats& formats, const DotCodes& dot) {
  return encode(*formats.partials,
                accumulate(mac, formats, static_cast<float>(decode(*formats.partials, dot.partial)),
                           decode_floats(*formats.inputs, dot.inputs),
                           decode_floats(*formats.weights, dot.weights), dot.log2_scale));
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
