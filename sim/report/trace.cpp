#include <fmt/format.h>

#include <set>

#include "sim/report/json.hpp"
#include "sim/report/report.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr int32_t operator_track = -6;

std::string track_name(int32_t track) {
  constexpr std::array names{"barrier and exchange", "host", "array",
                             "waiting for DRAM",     "DRAM", "operators"};
  return track < 0 ? names.at(-1 - track) : fmt::format("tile {}", track);
}

std::string event_text(Json event, int32_t track) {
  event.update({{"pid", 1}, {"tid", track - operator_track + 1}});
  return dumped_on_one_line(event);
}

std::string naming_event(std::string_view kind, const std::string& name, int32_t track) {
  return event_text({{"ph", "M"}, {"name", kind}, {"args", {{"name", name}}}}, track);
}

std::string span_event(const Timeline::Span& span, double clock_mhz) {
  // Perfetto keeps whole nanoseconds, and drops a span that rounding makes overlap the one before.
  const auto nanoseconds = [&](int64_t cycle) { return std::round(1000 * real(cycle) / clock_mhz); };
  const double start = nanoseconds(span.start_cycle);
  Json figures{{"cycles", span.cycles}};
  if (span.bytes > 0) figures["bytes"] = span.bytes;
  return event_text({{"ph", "X"},
                     {"name", span.name},
                     {"ts", start / 1000},
                     {"dur", (nanoseconds(span.start_cycle + span.cycles) - start) / 1000},
                     {"args", figures}},
                    span.track);
}

}  // namespace

std::string to_trace(const Report& report) {
  Names events{naming_event("process_name", report.workload + " on " + report.arch.name, operator_track)};
  std::set<int32_t> named_tracks;
  const auto add = [&](const Timeline::Span& span) {
    if (named_tracks.insert(span.track).second) {
      events.push_back(naming_event("thread_name", track_name(span.track), span.track));
    }
    events.push_back(span_event(span, report.arch.clock_mhz));
  };
  for (int64_t cycle = 0; const auto& [name, cycles] : report.profile.value().sections) {
    if (cycles > 0) add({operator_track, name, std::exchange(cycle, cycle + cycles), cycles});
  }
  for (const Timeline::Span& span : report.profile->timeline.spans()) add(span);
  return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n" + joined(events, ",\n") + "\n]}\n";
}

}  // namespace tilesim
