#include "isa/numerics/npy.hpp"
#include "sim/cli/commands.hpp"

namespace tilesim {
namespace {

CastMode mode_of(const Arguments& arguments) {
  CastMode mode{
      static_cast<int>(arguments.integer("log2-scale", lowest_log2_scale, highest_log2_scale).value_or(0))};
  if (const auto name = arguments.text("rounding")) {
    mode.rounding = rounding_named(*name, Arguments::location("rounding"));
  }
  if (const auto name = arguments.text("overflow")) {
    mode.overflow = overflow_named(*name, Arguments::location("overflow"));
  }
  return mode;
}

ExitStatus cast(const Arguments& arguments) {
  const Format& to = format_named(arguments.required("to"), Arguments::location("to"));
  const CastMode mode = mode_of(arguments);
  const std::optional<std::string> from = arguments.text("from");
  const std::string& source = arguments.operand(0);
  const Tensor result = converted(
      from ? read_npy_codes(source, format_named(*from, Arguments::location("from"))) : read_npy(source), to,
      mode);
  if (arguments.has("codes")) {
    write_npy_codes(arguments.operand(1), result);
  } else {
    write_npy(arguments.operand(1),
              holds_exactly(formats::float32, to) ? converted(result, formats::float32) : result);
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
           {"rounding", "MODE", "nearest_even (default), nearest_away, toward_zero, up or down"},
           {"overflow", "MODE", "nonfinite (default) or saturate"},
           {"codes", "", "write the codes instead, as unsigned integers"}},
          cast};
}

}  // namespace tilesim
