#include "sim/figures.hpp"

#include <fmt/format.h>
#include "support/text.hpp"
#include "workloads/reference/error_measures.hpp"

namespace tilesim {

std::string short_name(std::string_view name) {
  constexpr size_t longest = 40;
  if (name.size() <= longest) return printable(name);
  const auto character_start = [&](size_t at) {
    while (at > 0 && (name[at] & 0xC0) == 0x80) --at;
    return at;
  };
  return printable(name.substr(0, character_start(10))) + "..." +
         printable(name.substr(character_start(name.size() - 27)));
}

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string share_of(int64_t part, int64_t whole) {
  return percent(whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0);
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.4g} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.4g} ms", seconds * 1e3) : fmt::format("{:.4g} us", seconds * 1e6);
}

std::string cosim_text(const CosimCounts& counts) {
  return fmt::format("{} results of the RTL compared with the model's, {}", with_separators(counts.compared),
                     counts.mismatches > 0 ? "up to a MISMATCH" : "all equal");
}

std::string sqnr_text(const std::optional<double>& sqnr_db) {
  if (!sqnr_db) return "exact";
  return *sqnr_db <= worst_sqnr_db ? "-inf dB" : fmt::format("{:.2f} dB", *sqnr_db);
}

}  // namespace tilesim
