#include <fmt/format.h>

#include <set>

#include "sim/report/json.hpp"
#include "sim/report/report.hpp"

namespace tilesim {
namespace {

constexpr int32_t operator_track = -4;

std::string track_name(int32_t track) {
  constexpr std::array names{"barrier and exchange", "host", "array", "operators"};
  return track < 0 ? names.at(-1 - track) : fmt::format("tile {}", track);
}

class Trace {
 public:
  explicit Trace(const Report& report) : clock_mhz_(report.arch.clock_mhz) {
    add({{"ph", "M"},
         {"name", "process_name"},
         {"args", {{"name", report.workload + " on " + report.arch.name}}}},
        operator_track);
  }

  void add_span(const Timeline::Span& span) {
    if (tracks_.insert(span.track).second) {
      add({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", track_name(span.track)}}}}, span.track);
    }
    // Perfetto keeps whole nanoseconds, and drops a span that rounding makes overlap the one before.
    const auto nanoseconds = [&](int64_t cycle) {
      return std::round(1000 * static_cast<double>(cycle) / clock_mhz_);
    };
    const double start = nanoseconds(span.start_cycle);
    add({{"ph", "X"},
         {"name", span.name},
         {"ts", start / 1000},
         {"dur", (nanoseconds(span.start_cycle + span.cycles) - start) / 1000},
         {"args", {{"cycles", span.cycles}}}},
        span.track);
  }

  std::string text() const {
    return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n" + joined(events_, ",\n") + "\n]}\n";
  }

 private:
  void add(Json event, int32_t track) {
    event.update({{"pid", 1}, {"tid", track - operator_track + 1}});
    events_.push_back(event.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  double clock_mhz_;
  std::set<int32_t> tracks_;
  Names events_;
};

}  // namespace

std::string to_trace(const Report& report) {
  Trace trace(report);
  for (int64_t cycle = 0; const auto& [name, cycles] : report.profile.value().sections) {
    if (cycles > 0) trace.add_span({operator_track, name, std::exchange(cycle, cycle + cycles), cycles});
  }
  for (const Timeline::Span& span : report.profile->timeline.spans()) trace.add_span(span);
  return trace.text();
}

}  // namespace tilesim
