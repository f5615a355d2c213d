#include "models/machine/kernel.hpp"

#include <cstdlib>
#include <systemc>
#include <utility>

#include "support/error.hpp"

// The SystemC library refers to this, for the main() that it offers and that tilesim does not use.
int sc_main(int /*argc*/, char* /*argv*/[]) { std::abort(); }  // NOLINT(modernize-avoid-c-arrays)

namespace tilesim {
namespace {

void throw_unless_informative(const sc_core::sc_report& report, const sc_core::sc_actions& /*actions*/) {
  if (report.get_severity() != sc_core::SC_INFO) throw sc_core::sc_report(report);
}

}  // namespace

void claim_systemc_kernel() {
  static bool claimed = false;
  ensure(!std::exchange(claimed, true), "a process builds one machine");
  sc_core::sc_report_handler::set_handler(throw_unless_informative);
}

}  // namespace tilesim
