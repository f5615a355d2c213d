#include "models/machine/kernel.hpp"

#include <cstdlib>
#include <systemc>

#include "models/memory/clock.hpp"
#include "support/error.hpp"

// The SystemC library refers to this, for the main() that it offers and that tilesim does not use.
int sc_main(int /*argc*/, char* /*argv*/[]) { std::abort(); }  // NOLINT(modernize-avoid-c-arrays)

#ifdef __SANITIZE_ADDRESS__
// SystemC 2.3 tells AddressSanitizer that the main stack is empty when it switches back from a thread, and
// the next exception then gives a false report. These keep it from saying anything.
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

/// Keeps SystemC's reports off stdout, and turns its warnings into errors. A program that calls tilesim as a
/// library has its own handler back afterwards.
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
