#include "models/machine/kernel.hpp"

#include <cstdlib>
#include <systemc>

#include "models/memory/clock.hpp"
#include "support/error.hpp"

// The SystemC library's own main() refers to sc_main, so it must exist although tilesim never calls it.
int sc_main(int /*argc*/, char* /*argv*/[]) { std::abort(); }  // NOLINT(modernize-avoid-c-arrays)

#ifdef __SANITIZE_ADDRESS__
// SystemC 2.3 tells AddressSanitizer that the main stack is empty when it switches back from a thread, and
// the next exception then gives a false report. These empty hooks hide the switches from the sanitizer.
extern "C" void __sanitizer_start_switch_fiber(void** /*fake_stack*/, const void* /*bottom*/,
                                               size_t /*size*/) {}
extern "C" void __sanitizer_finish_switch_fiber(void* /*fake_stack*/, const void** /*bottom*/,
                                                size_t* /*size*/) {}
#endif

namespace tilesim {
namespace {

void throw_unless_informative(const sc_core::sc_report& report, const sc_core::sc_actions& /*actions*/) {
  if (report.get_severity() != sc_core::SC_INFO) throw sc_core::sc_report(report);
}

/// Keeps SystemC's reports off stdout, and turns its warnings into errors. The destructor restores the
/// previous handler, for programs that use tilesim as a library.
class StrictReports {
 public:
  StrictReports() : previous_(sc_core::sc_report_handler::set_handler(throw_unless_informative)) {}
  StrictReports(const StrictReports&) = delete;
  StrictReports& operator=(const StrictReports&) = delete;
  ~StrictReports() { sc_core::sc_report_handler::set_handler(previous_); }

 private:
  sc_core::sc_report_handler_proc previous_;
};

}  // namespace

void elaborate(const std::function<void()>& build) {
  if (sc_core::sc_get_status() != sc_core::SC_ELABORATION || !sc_core::sc_get_top_level_objects().empty()) {
    throw InputError("this process's SystemC kernel has a model already, and tilesim needs it to itself");
  }
  const StrictReports reports;
  build();
}

void run_systemc_kernel() {
  const StrictReports reports;
  sc_core::sc_start(time_of(most_cycles) - sc_core::sc_time_stamp(), sc_core::SC_EXIT_ON_STARVATION);
  if (sc_core::sc_pending_activity()) throw CountOverflow();
}

}  // namespace tilesim
