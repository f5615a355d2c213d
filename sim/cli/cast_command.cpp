#include <fmt/format.h>

#include "isa/io/npy.hpp"
#include "isa/numerics/mx_parts.hpp"
#include "isa/numerics/random.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/flags.hpp"

namespace tilesim {
namespace {

size_t block_axis(const Arguments& arguments, const Shape& shape) {
  const int64_t rank = std::max<int64_t>(std::ssize(shape), 1);
  return (arguments.integer("axis", -rank, rank - 1).value_or(-1) + rank) % rank;
}

void check_block_flags(const Arguments& arguments, const Format* from, const Format& to, Overflow overflow) {
  const bool reads_blocks = from != nullptr && from->is_microscaled();
  const bool writes_blocks = to.is_microscaled() && arguments.has("codes");
  if (reads_blocks && writes_blocks) {
    throw InputError("--scales names one file, so cast to float32 first, and from there to the codes");
  }
  if ((reads_blocks || writes_blocks) != arguments.has("scales")) {
    throw InputError("the codes of an MX format, and only those, need --scales for their blocks' scales");
  }
  if (arguments.has("axis") && !reads_blocks && !to.is_microscaled()) {
    throw InputError("--axis is only for MX formats");
  }
  if (arguments.has("overflow") && overflow != Overflow::saturate && to.is_microscaled()) {
    throw InputError(fmt::format(
        "the elements of {} always saturate, so it does not go with --overflow nonfinite", to.name));
  }
}

Tensor read_source(const Arguments& arguments, const Format* from) {
  const std::string& file = arguments.operand(0);
  if (from == nullptr) return read_npy(file);
  if (!from->is_microscaled()) return read_npy_codes(file, *from);
  const MxParts parts{read_npy_codes(file, *from->element),
                      read_npy_codes(arguments.required("scales"), formats::int8)};
  return join_mx(*from, parts, block_axis(arguments, parts.elements.type.shape),
                 {arguments.required("scales")});
}

void write_codes(const Arguments& arguments, const Tensor& result) {
  if (!result.type.format->is_microscaled()) return write_npy_codes(arguments.operand(1), result);
  const MxParts parts = split_mx(result, block_axis(arguments, result.type.shape));
  write_npy_codes(arguments.required("scales"), parts.scales);
  write_npy_codes(arguments.operand(1), parts.elements);
}

ExitStatus cast(const Arguments& arguments) {
  const Format& to = required_format(arguments, "to");
  const Format* from = read_format(arguments, "from");
  CastMode mode{.log2_scale = read_log2_scale(arguments),
                .rounding = read_rounding(arguments),
                .overflow = overflow_named(arguments.text("overflow").value_or("nonfinite"),
                                           Arguments::location("overflow")),
                .random_key = random_bits(read_seed(arguments), 0)};
  check_block_flags(arguments, from, to, mode.overflow);
  const Tensor source = read_source(arguments, from);
  if (to.is_microscaled()) {
    mode.blocks = blocks_along(source.type.shape, block_axis(arguments, source.type.shape));
  }
  if (const int64_t nans = to.has_nan() || !to.is_float() ? 0 : count_nans(source); nans > 0) {
    print_message("warning",
                  fmt::format("{} has no NaN, so {} of them become its largest value", to.name, nans));
  }
  const Tensor result = converted(source, to, mode);
  if (arguments.has("codes")) {
    write_codes(arguments, result);
  } else {
    write_npy(arguments.operand(1),
              holds_exactly(formats::float32, to) ? widened_to_plain_floats(result) : result);
  }
  return ExitStatus::done;
}

}  // namespace

Command cast_command() {
  return {"cast",
          "Round an array to a number format, exactly as the tiles do, and write the values as float32.",
          {"IN.npy", "OUT.npy"},
          {{"to", "FORMAT", "the format to round to (required)"},
           {"from", "FORMAT", "read IN as codes of this format"},
           {"log2-scale", "N", "multiply by 2^N first, with N from -32 to 31"},
           rounding_flag(),
           {"seed", "N", "for stochastic rounding (default: 0)"},
           {"overflow", "MODE", "nonfinite (default) or saturate"},
           {"codes", "", "write the codes instead, as unsigned integers"},
           {"axis", "N", "along which an MX format's blocks lie (default: the last)"},
           {"scales", "FILE.npy", "the E8M0 scales that go with the codes of an MX format"},
           define_flag()},
          cast};
}

}  // namespace tilesim
