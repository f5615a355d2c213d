#include "sim/report/html/layer_chart.hpp"

#include "sim/report/metrics.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

Chart layer_chart(const Report& report, ChartAxis y) {
  constexpr int64_t most_names = 80;
  constexpr int64_t fewest_columns = 12;
  const int64_t count = std::ssize(report.operators);
  Chart chart({"", 0, real(std::max(count, fewest_columns))}, std::move(y), 1120, 230);
  for (int64_t index = 0; index < count; index += ceil_div(count, most_names)) {
    chart.name_column(real(index) + 0.5, short_name(report.operators[index].name));
  }
  return chart;
}

}  // namespace tilesim
