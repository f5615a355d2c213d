#include "sim/c_api/golden_units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "isa/execute/dot.hpp"
#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"
#include "isa/io/unit_keys.hpp"
#include "isa/numerics/convert.hpp"
#include "isa/numerics/random.hpp"
#include "isa/numerics/scaled/definition.hpp"
#include "isa/numerics/scaled/parts.hpp"
#include "support/files.hpp"

namespace tilesim {
namespace {

/// Checks the description's keys, and defines its formats.
void begin_description(const Yaml& description, Names keys) {
  keys.insert(keys.end(), {"rounding", "overflow", "tininess", "formats", "define"});
  description.allow_only(keys);
  if (const Yaml* file = description.find("define")) {
    const Yaml document = parse_yaml(read_yaml_text(file->as_text()), file->as_text());
    check_file_version(document);
    document.at("formats");
    define_formats(document);
  }
  define_formats(description);
}

const Format& golden_format(const Yaml& name) { return port_format(name.as_text(), name.location); }

const Format* format_or(const Yaml& description, std::string_view key, const Format* otherwise) {
  const Yaml* name = description.find(key);
  return name != nullptr ? &golden_format(*name) : otherwise;
}

/// Integer sums are exact, so they need no MAC unit.
MacUnit mac_in(const Yaml& description, const Format& partials) {
  const bool needs_none = !partials.is_float() && description.find("mac") == nullptr;
  MacUnit unit = needs_none ? MacUnit{"", {MacRecord()}} : read_mac_unit(description.at("mac"));
  for (const char* key : {"rounding", "overflow"}) {
    if (const Yaml* value = description.find(key)) {
      change_records({.kind = Yaml::Kind::map, .children = {*value}}, unit);
    }
  }
  return unit;
}

uint64_t low_bits(int count) { return ~uint64_t{0} >> (64 - count); }

uint64_t code_mask(const Format& format) {
  if (!format.is_scaled()) return low_bits(format.bits);
  const uint64_t of_tensor = format.scaling.has_tensor_scale ? ~low_bits(32) : 0;
  return of_tensor | low_bits(format.scaling.scale->bits) << 8 | low_bits(format.bits);
}

void check_code(std::string_view operand, const Format& format, uint64_t code) {
  if ((code & ~code_mask(format)) == 0) return;
  throw InputError(fmt::format("{} has the code {:#x}, but {} has only the bits {:#x}", operand, code,
                               format.name, code_mask(format)));
}

void check_log2_scale(int log2_scale) {
  if (log2_scale == low_six_bits(log2_scale)) return;
  throw InputError(
      fmt::format("log2_scale is {}; expected {} to {}", log2_scale, lowest_log2_scale, highest_log2_scale));
}

std::vector<uint32_t> checked_elements(std::string_view operand, const Format& format,
                                       std::span<const uint64_t> codes) {
  const size_t length = format.scaling.block.length > 0 ? format.scaling.block.length : codes.size();
  std::vector<uint32_t> elements(codes.size());
  for (size_t index = 0; index < codes.size(); ++index) {
    check_code(operand, format, codes[index]);
    elements[index] = codes[index] & low_bits(format.bits);
    if (format.is_scaled() && codes[index] >> 8 != codes[index - index % length] >> 8) {
      throw InputError(fmt::format("{0}[{1}] has another scale than {0}[{2}], which is in the same block",
                                   operand, index, index - index % length));
    }
  }
  return elements;
}

}  // namespace

GoldenCast::GoldenCast(const Yaml& description) : tininess_(read_tininess(description)) {
  begin_description(description, {"from", "to", "seed"});
  from_ = &golden_format(description.at("from"));
  to_ = &golden_format(description.at("to"));
  if (from_ == &formats::int64 && to_ == from_) {
    description.fail("a cast from int64 to int64 would go through float64");
  }
  const Yaml* seed = description.find("seed");
  mode_.random_key =
      random_bits(seed != nullptr ? seed->as_integer(0, std::numeric_limits<int64_t>::max()) : 0, 0);
  if (const Yaml* value = description.find("rounding")) {
    mode_.rounding = rounding_named(value->as_text(), value->location);
  }
  if (const Yaml* value = description.find("overflow")) {
    mode_.overflow = overflow_named(value->as_text(), value->location);
    if (to_->is_scaled() && mode_.overflow != Overflow::saturate) {
      value->fail(fmt::format("the elements of {} always saturate", to_->name));
    }
  }
}

CastMode GoldenCast::mode_for(int log2_scale, int64_t index) const {
  check_log2_scale(log2_scale);
  // The random bits repeat after 2^32 places, and a small index cannot overflow along a row.
  CastMode mode = mode_.at(static_cast<uint32_t>(index));
  mode.log2_scale = log2_scale;
  return mode;
}

FlaggedCode GoldenCast::cast(uint64_t code, int log2_scale, int64_t index, bool wants_flags) const {
  if (to_->is_scaled()) {
    throw InputError(fmt::format("{} has block scales, so cast a whole row to it", to_->name));
  }
  check_code("the operand", *from_, code);
  const CastMode mode = mode_for(log2_scale, index);
  const double value = decode(*from_, code);
  ExceptionFlags flags{tininess_};
  if (wants_flags) {
    flags.note_operand(*from_, code);
    flags.note_rounding(*to_, value, mode);
  }
  return {encode(*to_, value, mode), flags.raised};
}

std::vector<uint64_t> GoldenCast::cast_row(std::span<const uint64_t> codes, int log2_scale,
                                           int64_t index) const {
  const CastMode mode = mode_for(log2_scale, index);
  std::vector<double> values(codes.size());
  std::transform(codes.begin(), codes.end(), values.begin(), [&](uint64_t code) {
    check_code("the row", *from_, code);
    return decode(*from_, code);
  });
  std::vector<uint64_t> results(codes.size());
  if (!to_->is_scaled() || codes.empty()) {
    for (int64_t i = 0; i < std::ssize(results); ++i) results[i] = encode(*to_, values[i], mode.at(i));
    return results;
  }
  const Shape shape{std::ssize(codes)};
  const Tensor row = converted(tensor_of({&formats::float64, shape}, values), *to_, mode,
                               blocks_along(shape, 0, to_->scaling.block));
  for (size_t i = 0; i < results.size(); ++i) results[i] = load_code(*to_, &row.bytes[i * to_->bytes()]);
  return results;
}

GoldenDot::GoldenDot(const Yaml& description) : tininess_(read_tininess(description)) {
  begin_description(description, {"format", "weight_format", "partials", "addend", "mac"});
  inputs_ = &golden_format(description.at("format"));
  weights_ = format_or(description, "weight_format", inputs_);
  const bool are_integers = !inputs_->is_float() && !weights_->is_float();
  const Format* partials =
      format_or(description, "partials", are_integers ? &formats::int32 : &formats::float32);
  addend_ = format_or(description, "addend", partials);
  elements_ = {&inputs_->element(), &weights_->element(), partials,
               std::min(usual_block_depth(*inputs_), usual_block_depth(*weights_))};
  check_formats();
  const MacUnit unit = mac_in(description, *partials);
  const MacRecord* record = unit.find_record(*inputs_, *weights_);
  if (record == nullptr) {
    description.at("mac").fail(fmt::format("the MAC unit has no record for operands of {} bits",
                                           std::max(inputs_->bits, weights_->bits)));
  }
  mac_ = *record;
}

void GoldenDot::check_formats() const {
  for (const Format* format : {inputs_, weights_}) {
    if (format->is_float() ? holds_exactly(formats::float32, *format) : format->bits <= 16) continue;
    throw InputError(fmt::format(
        "operands are floats of at most 32 bits or integers of at most 16, and not {}", format->name));
  }
  const bool sums_integers = !inputs_->is_float() && !weights_->is_float() && !elements_.partials->is_float();
  for (const Format* format : {elements_.partials, addend_}) {
    if (sums_integers ? !format->is_float() && format->bits <= 32 : is_plain_float(*format)) continue;
    throw InputError(fmt::format("the partials and the addend must be {} of at most 32 bits here, and not {}",
                                 sums_integers ? "integers" : "floats without block scales,", format->name));
  }
}

FlaggedCode GoldenDot::dot(std::span<const uint64_t> a, std::span<const uint64_t> b, uint64_t c,
                           int log2_scale, bool wants_flags) const {
  check_log2_scale(log2_scale);
  if (log2_scale != 0 && !elements_.partials->is_float()) {
    throw InputError("integer partials take no log2_scale");
  }
  check_code("c", *addend_, c);
  DotCodes codes{checked_elements("a", *inputs_, a), checked_elements("b", *weights_, b),
                 static_cast<uint32_t>(c), log2_scale};
  if (inputs_->is_scaled() || weights_->is_scaled()) {
    const int64_t run = run_at_one_scale(*inputs_, *weights_, elements_.block_depth);
    codes.run = run > 0 ? run : std::ssize(a);
    for (size_t index = 0; index < a.size(); index += codes.run) {
      codes.scales.push_back({scale_in(*inputs_, a[index]), scale_in(*weights_, b[index])});
    }
  }
  ExceptionFlags flags{tininess_};
  const uint32_t result = accumulate(mac_, elements_, codes, wants_flags ? &flags : nullptr, addend_);
  return {result, flags.raised};
}

}  // namespace tilesim
