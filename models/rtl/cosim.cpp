#include "models/rtl/cosim.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/rtl/rtl_model.hpp"
#include "support/arithmetic.hpp"
#include "support/files.hpp"

namespace tilesim {

double TimedCycles::percent_apart() const {
  return 100 * real(std::abs(rtl - model)) / real(std::max<int64_t>(model, 1));
}

void CycleWatch::add(const std::string& work, const TimedCycles& cycles) {
  if (cycles.percent_apart() <= tolerance_percent_) return;
  ++beyond_;
  if (cycles.percent_apart() <= worst_.percent_apart()) return;
  worst_work_ = work;
  worst_ = cycles;
}

std::optional<std::string> CycleWatch::warning() const {
  if (beyond_ == 0) return std::nullopt;
  return fmt::format(
      "{}: the RTL takes {} cycles and the model {}, which is {:.1f}% {} and past the tolerance of {}%{}",
      worst_work_, with_separators(worst_.rtl), with_separators(worst_.model), worst_.percent_apart(),
      worst_.rtl > worst_.model ? "more" : "fewer", tolerance_percent_,
      beyond_ > 1 ? fmt::format("; this is the worst of {}", beyond_) : "");
}

std::string save_failure(const std::filesystem::path& folder, const std::string& case_text,
                         const std::function<void(const std::filesystem::path& waveform)>& trace) {
  const std::filesystem::path replay = folder / "case.yaml";
  const std::filesystem::path waveform = folder / "waveform.vcd";
  try {
    make_folder(folder);
    write_file(replay, case_text);
    trace(waveform);
  } catch (const RtlFailure&) {
    // The RTL has failed again, as expected, and the waveform ends at the failure.
  } catch (const InputError& error) {
    return fmt::format("  there is no waveform: {}", error.what());
  }
  return fmt::format("  waveform: {}\n  replay: tilesim cosim {}", waveform.string(), replay.string());
}

}  // namespace tilesim
