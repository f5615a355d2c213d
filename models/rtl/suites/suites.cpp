#include "models/rtl/suites/suites.hpp"

#include <algorithm>

#include "isa/numerics/random.hpp"
#include "models/rtl/suites/case_maker.hpp"
#include "support/progress.hpp"

namespace tilesim {
namespace {

constexpr int64_t batch_size = 4096;

class Suites {
 public:
  Suites(const RtlUnit& unit, const SuitePlan& plan, const std::function<void(const Batch&)>& visit)
      : unit_(unit), plan_(plan), visit_(visit), maker_(unit, random_key(plan.seed, "cases")) {}

  void run() {
    generate("corners", plan_.cases, false, [&](int64_t) { return maker_.corner(); });
    generate("random", plan_.cases, true, [&](int64_t) { return maker_.random(); });
    for (const Format* format : unit_.format.options) {
      if (plan_.is_exhaustive && unit_.is_cast && format->bits <= 16) every_input(*format);
      if (plan_.is_exhaustive && !unit_.is_cast && format->bits <= 8) every_pair(*format);
    }
  }

 private:
  void generate(std::string_view suite, int64_t count, bool stalls,
                const std::function<UnitCase(int64_t)>& make) {
    for (int64_t first = 0; first < count; first += batch_size) {
      report_progress(suite, first, count);
      std::vector<UnitCase> cases;
      for (int64_t index = first; index < std::min(first + batch_size, count); ++index) {
        cases.push_back(make(index));
      }
      visit_({suite, cases, stalls ? std::optional(random_bits(plan_.seed, first)) : std::nullopt});
    }
  }

  void every_input(const Format& from) {
    for (const Format* to : unit_.result_format.options) {
      for (const Rounding rounding : unit_.rounding.options) {
        for (const Overflow overflow : unit_.overflow.options) {
          generate("every input", int64_t{1} << from.bits, false, [&](int64_t code) {
            UnitCase task = maker_.blank(&from, nullptr, to);
            task.rounding = rounding;
            task.overflow = overflow;
            task.a[code % unit_.depth] = code;
            return task;
          });
        }
      }
    }
  }

  /// Tests each operand pair alone among zeros, in one lane after another. The result is float32 if the unit
  /// supports that, because the widest format loses the least of the product.
  void every_pair(const Format& format) {
    const Format* result = unit_.result_format.has(&formats::float32) ? &formats::float32 : nullptr;
    for (const Format* weights : unit_.weight_format.or_else(&format).options) {
      if (weights->bits > 8) continue;
      generate("every pair", int64_t{1} << (format.bits + weights->bits), false, [&](int64_t pair) {
        UnitCase task = maker_.blank(&format, weights, result);
        const int64_t lane = (pair + (pair >> weights->bits)) % unit_.depth;
        task.a[lane] = pair >> weights->bits;
        task.b[lane] = pair % (int64_t{1} << weights->bits);
        return task;
      });
    }
  }

  const RtlUnit& unit_;
  const SuitePlan& plan_;
  const std::function<void(const Batch&)>& visit_;
  CaseMaker maker_;
};

}  // namespace

void for_each_batch(const RtlUnit& unit, const SuitePlan& plan,
                    const std::function<void(const Batch&)>& visit) {
  Suites(unit, plan, visit).run();
}

}  // namespace tilesim
