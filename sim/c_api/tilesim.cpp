#include "sim/c_api/tilesim.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "sim/c_api/golden_units.hpp"
#include "support/float_environment.hpp"

struct TilesimCast : tilesim::GoldenCast {
  using GoldenCast::GoldenCast;
};

struct TilesimDot : tilesim::GoldenDot {
  using GoldenDot::GoldenDot;
};

namespace tilesim {
namespace {

static_assert(TILESIM_INEXACT == ExceptionFlags::inexact && TILESIM_UNDERFLOW == ExceptionFlags::underflow &&
              TILESIM_OVERFLOW == ExceptionFlags::overflow && TILESIM_INVALID == ExceptionFlags::invalid);

thread_local std::string last_error;
std::mutex formats_mutex;

template <class Work>
int status_of(const char* function, const Work& work) noexcept {
  const DefaultFloatEnvironment environment;
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = fmt::format("{}: {}", function, error.what());
    return -1;
  }
}

template <class T>
T& pointee(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(fmt::format("{} is null", name));
  return *pointer;
}

template <class Code>
std::span<Code> row_of(Code* codes, int64_t count, const char* name) {
  if (count < 0) throw InputError(fmt::format("count is {}", count));
  return {count > 0 ? &pointee(codes, name) : nullptr, static_cast<size_t>(count)};
}

template <class Unit>
Unit* open_unit(const char* function, const char* description) {
  Unit* unit = nullptr;
  status_of(function, [&] {
    const std::lock_guard lock(formats_mutex);
    unit = new Unit(parse_yaml(&pointee(description, "description"), "description"));
  });
  return unit;
}

void hand_over(const FlaggedCode& outcome, uint64_t* result, uint32_t* flags) {
  pointee(result, "result") = outcome.code;
  if (flags != nullptr) *flags = outcome.flags;
}

}  // namespace

extern "C" {

const char* tilesim_error() { return last_error.c_str(); }

TilesimCast* tilesim_cast_open(const char* description) {
  return open_unit<TilesimCast>(__func__, description);
}

void tilesim_cast_close(TilesimCast* cast) { delete cast; }

int tilesim_cast(const TilesimCast* cast, uint64_t code, int log2_scale, int64_t index, uint64_t* result,
                 uint32_t* flags) {
  return status_of(__func__, [&] {
    hand_over(pointee(cast, "cast").cast(code, log2_scale, index, flags != nullptr), result, flags);
  });
}

int tilesim_cast_row(const TilesimCast* cast, const uint64_t* codes, int64_t count, int log2_scale,
                     int64_t index, uint64_t* results) {
  return status_of(__func__, [&] {
    const std::span destination = row_of(results, count, "results");
    std::ranges::copy(pointee(cast, "cast").cast_row(row_of(codes, count, "codes"), log2_scale, index),
                      destination.begin());
  });
}

TilesimDot* tilesim_dot_open(const char* description) { return open_unit<TilesimDot>(__func__, description); }

void tilesim_dot_close(TilesimDot* dot) { delete dot; }

int tilesim_dot(const TilesimDot* dot, const uint64_t* a, const uint64_t* b, int64_t count, uint64_t c,
                int log2_scale, uint64_t* result, uint32_t* flags) {
  return status_of(__func__, [&] {
    hand_over(pointee(dot, "dot")
                  .dot(row_of(a, count, "a"), row_of(b, count, "b"), c, log2_scale, flags != nullptr),
              result, flags);
  });
}
}

}  // namespace tilesim
