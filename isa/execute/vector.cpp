#include "isa/execute/vector.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "isa/numerics/convert.hpp"

namespace tilesim {
namespace {

void load_values(const Format& format, const std::byte* codes, std::span<double> values) {
  convert(format, codes, formats::float64, std::as_writable_bytes(values).data(), std::ssize(values));
}

void store_values(std::span<const double> values, const Format& format, std::byte* codes) {
  if (!format.is_float() || format.bits > 32) {
    convert(formats::float64, std::as_bytes(values).data(), format, codes, std::ssize(values));
    return;
  }
  const std::vector<float> floats(values.begin(), values.end());
  from_float32(floats.data(), format, codes, std::ssize(floats));
}

std::vector<double> read_values(const Typed& operand, const Shape& shape, const std::byte* memory) {
  std::vector<double> values(element_count(shape));
  load_values(*operand.format, read_codes(operand, shape, memory).data(), values);
  return values;
}

/// Evaluates a map on a block of elements at a time, one scalar op after another.
class MapRun {
 public:
  static constexpr int64_t block_size = 512;

  MapRun(const Map& map, std::vector<double>& rows) : map_(map), rows_(rows) {
    rows.resize(
        std::max<size_t>(rows.size(), (map.sources.size() + map.ops.size() + most_arguments) * block_size));
  }

  /// The first rows hold the sources, which the caller fills.
  std::span<double> row(size_t index, int64_t count) {
    return std::span(rows_).subspan(index * block_size, count);
  }

  std::span<double> evaluate(int64_t count) {
    for (size_t index = 0; index < map_.ops.size(); ++index) {
      const ScalarOp& op = map_.ops[index];
      std::array<const double*, most_arguments> arguments{};
      for (size_t i = 0; i < op.arguments.size(); ++i) arguments.at(i) = argument(op, i, count);
      record_of(op.function).apply({*op.format, arguments, result(index, count)});
      round_values(*op.format, result(index, count));
    }
    return result(map_.ops.size() - 1, count);
  }

 private:
  std::span<double> result(size_t op, int64_t count) { return row(map_.sources.size() + op, count); }

  const double* argument(const ScalarOp& op, size_t index, int64_t count) {
    const ScalarOperand& operand = op.arguments[index];
    const std::span<double> converted = result(map_.ops.size() + index, count);
    if (operand.kind == ScalarOperand::Kind::number) {
      double number = operand.number;
      if (!is_condition(op.function, index)) round_values(*op.format, {&number, 1});
      std::fill(converted.begin(), converted.end(), number);
      return converted.data();
    }
    const std::span<double> values = operand.kind == ScalarOperand::Kind::source
                                         ? row(operand.index, count)
                                         : result(operand.index, count);
    if (map_.format_of(operand) == op.format || is_condition(op.function, index)) return values.data();
    std::copy(values.begin(), values.end(), converted.begin());
    round_values(*op.format, converted);
    return converted.data();
  }

  const Map& map_;
  std::vector<double>& rows_;  ///< The rows hold the sources, the ops' results, and the converted arguments.
};

int32_t entries_below(const Lookup& lookup, const std::byte* table, double key) {
  const Format& format = *lookup.table.format;
  int64_t low = 0;
  for (int64_t high = lookup.entries; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (decode(format, load_code(format, table + middle * lookup.table.at.strides.front())) < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return static_cast<int32_t>(low);
}

}  // namespace

std::vector<std::byte> read_codes(const Typed& operand, const Shape& shape, const std::byte* memory) {
  const int64_t bytes = operand.format->bytes();
  std::vector<std::byte> codes(element_count(shape) * bytes);
  LoopNest(shape, operand.at.strides, dense(0, shape, bytes).strides, bytes)
      .copy(memory + operand.at.address.offset, codes.data());
  return codes;
}

void write_codes(const std::vector<std::byte>& codes, const Typed& operand, const Shape& shape,
                 std::byte* memory) {
  const int64_t bytes = operand.format->bytes();
  LoopNest(shape, dense(0, shape, bytes).strides, operand.at.strides, bytes)
      .copy(codes.data(), memory + operand.at.address.offset);
}

void apply_ops(const std::vector<ScalarOp>& ops, const Format& format, std::span<std::byte> codes) {
  const int64_t bytes = format.bytes();
  const Typed values{&format, {0, {bytes}}};
  execute_map({{std::ssize(codes) / bytes}, {values}, ops, values}, codes.data());
}

void execute_map(const Map& map, std::byte* memory) {
  const int64_t elements = element_count(map.shape);
  std::vector<std::vector<std::byte>> sources;
  sources.reserve(map.sources.size());
  for (const Typed& source : map.sources) sources.push_back(read_codes(source, map.shape, memory));
  const Format& to = *map.destination.format;
  std::vector<std::byte> results(elements * to.bytes());
  thread_local std::vector<double> rows;
  MapRun run(map, rows);
  for (int64_t done = 0; done < elements; done += MapRun::block_size) {
    const int64_t count = std::min(MapRun::block_size, elements - done);
    for (size_t index = 0; index < sources.size(); ++index) {
      const Format& from = *map.sources[index].format;
      load_values(from, &sources[index][done * from.bytes()], run.row(index, count));
    }
    store_values(run.evaluate(count), to, &results[done * to.bytes()]);
  }
  write_codes(results, map.destination, map.shape, memory);
}

void execute_reduce(const Reduce& reduce, std::byte* memory) {
  const Format& format = *reduce.destination.format;
  const int64_t points = element_count(reduce.shape);
  // With the reduced axes outermost, each step of the reduction reads one contiguous run of values.
  const auto terms_first = [&](Typed operand) {
    Shape& strides = operand.at.strides;
    std::rotate(strides.begin(), strides.begin() + std::ssize(reduce.shape), strides.end());
    return operand;
  };
  const Shape all = concatenated(reduce.terms, reduce.shape);
  std::vector<double> values = read_values(terms_first(reduce.source), all, memory);
  round_values(format, values);
  const auto join = [&](size_t first, size_t second, size_t to, size_t count) {
    const std::array<const double*, 2> arguments{&values[first], &values[second]};
    const std::span<double> results = std::span(values).subspan(to, count);
    record_of(reduce.function).apply({format, arguments, results});
    round_values(format, results);
  };
  const size_t width = reduce.lanes * points;
  for (size_t at = width; at < values.size(); at += width) {
    join(reduce.running ? at - width : 0, at, reduce.running ? at : 0, std::min(width, values.size() - at));
  }
  for (size_t left = reduce.lanes; left > 1; left -= left / 2) {
    join(0, (left - left / 2) * points, 0, left / 2 * points);
  }
  const std::span<double> kept = std::span(values).first(reduce.running ? values.size() : points);
  std::vector<std::byte> codes(kept.size() * format.bytes());
  store_values(kept, format, codes.data());
  write_codes(codes, reduce.running ? terms_first(reduce.destination) : reduce.destination,
              reduce.running ? all : reduce.shape, memory);
}

void execute_lookup(const Lookup& lookup, std::byte* memory) {
  const std::vector<double> keys = read_values(lookup.keys, lookup.shape, memory);
  const Shape& strides = lookup.table.at.strides;
  const auto last = static_cast<double>(lookup.entries - 1);
  const double* next_key = keys.data();
  // An element size of zero keeps the loops from being merged into runs.
  const LoopNest points(lookup.shape, {strides.begin() + 1, strides.end()}, lookup.destination.strides, 0);
  points.all_runs(lookup.table.at.address.offset, lookup.destination.address.offset,
                  [&](int64_t table, int64_t result) {
                    const double key = *next_key++;
                    if (lookup.search) {
                      store_code(formats::int32, entries_below(lookup, memory + table, key), memory + result);
                    } else {
                      const auto index = static_cast<int64_t>(key > 0 ? std::min(key, last) : 0);
                      std::memcpy(memory + result, memory + table + index * strides.front(),
                                  lookup.table.format->bytes());
                    }
                    return true;
                  });
}

}  // namespace tilesim
