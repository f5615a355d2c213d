#include "models/rtl/cosim.hpp"

#include <fmt/format.h>

#include "isa/numerics/units.hpp"
#include "models/rtl/rtl_model.hpp"
#include "support/files.hpp"

namespace tilesim {

void report_mismatch(const std::filesystem::path& folder, const std::string& details,
                     const std::string& case_text,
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
    throw Mismatch(fmt::format("{}  there is no waveform: {}", details, error.what()));
  }
  throw Mismatch(fmt::format("{}  waveform: {}\n  replay: tilesim cosim {}", details, waveform.string(),
                             replay.string()));
}

}  // namespace tilesim
