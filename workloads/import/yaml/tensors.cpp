#include "workloads/import/yaml/tensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "isa/io/npy.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/passes/scales.hpp"

namespace tilesim {
namespace {

bool holds_bools(const Yaml& entry) {
  return entry.find("dtype") != nullptr && entry.at("dtype").word() == "bool";
}

Shape read_shape(const Yaml& list) {
  Shape shape;
  for (const Yaml& size : list.as_list()) shape.push_back(size.as_integer(1, most_tensor_elements));
  return shape;
}

Tensor read_tensor_file(const Yaml& file, const std::filesystem::path& folder, const Format* dtype) {
  const std::filesystem::path path = folder / file.as_text();
  try {
    return read_npy(path, dtype);
  } catch (const InputError& error) {
    file.fail(error.what());
  }
}

/// A literal holds the numbers that a workload file writes as nested lists.
struct Literal {
  bool is_bool = false;
  Shape shape;
  std::vector<double> numbers;
  bool all_whole = true;
  const Yaml* too_long = nullptr;  ///< If set, this item is an integer that float64 cannot hold.

  void add(const Yaml& item, size_t depth) {
    if (depth < shape.size()) {
      if (item.kind != Yaml::Kind::list || std::ssize(item.children) != shape[depth]) {
        item.fail_expecting(fmt::format("a list of {}, like the first", shape[depth]));
      }
      for (const Yaml& child : item.children) add(child, depth + 1);
      return;
    }
    if (is_bool && !parse_integer(item.scalar)) return numbers.push_back(item.as_bool() ? 1 : 0);
    const double number = numbers.emplace_back(item.as_any_number());
    const bool is_hexadecimal = item.word().find('x') != std::string::npos;
    all_whole = all_whole && (is_hexadecimal || item.scalar.find_first_of(".eE") == std::string::npos);
    const std::optional<int64_t> whole = parse_integer(item.scalar);
    if (whole && (number >= 0x1p63 || static_cast<int64_t>(number) != *whole)) too_long = &item;
  }
};

Literal read_literal(const Yaml& value, bool is_bool) {
  Literal literal{is_bool};
  for (const Yaml* item = &value; item->kind == Yaml::Kind::list; item = &item->children.front()) {
    if (item->children.empty()) item->fail_expecting("at least one number");
    literal.shape.push_back(std::ssize(item->children));
  }
  literal.add(value, 0);
  return literal;
}

double read_parameter(const Yaml& number) {
  constexpr double largest = 1e30;
  if (std::abs(number.as_real()) > largest) number.fail_expecting("a number from -1e30 to 1e30");
  return number.as_real();
}

Distribution read_uniform(const Yaml* range, const Format& format) {
  if (range == nullptr) {
    if (format.is_float()) return {};
    const double count = 1 << std::min(format.bits, 8);
    return {Distribution::Kind::uniform, -count / 2, count};
  }
  const std::vector<Yaml>& ends = range->as_list();
  if (ends.size() != 2 || ends[0].as_real() >= ends[1].as_real()) {
    range->fail_expecting("[low, high], with low below high");
  }
  if (!format.is_float() && std::max(-ends[0].as_real(), ends[1].as_real()) > 0x1p24) {
    range->fail_expecting("ends within 2^24 of zero, because the values are drawn in float32");
  }
  return {Distribution::Kind::uniform, read_parameter(ends[0]),
          read_parameter(ends[1]) - read_parameter(ends[0])};
}

Distribution read_distribution(const Yaml& entry, const Format& format) {
  const Yaml* init = entry.find("init");
  const Names kinds{"uniform", "normal", "linspace", "zeros"};
  const std::string& kind = kinds[init != nullptr ? init->as_choice(kinds) : 0];
  const bool is_linspace = kind == "linspace";
  for (const auto& [key, owner] : {std::pair{"range", "uniform"}, {"mean", "normal"}, {"std", "normal"}}) {
    if ((is_linspace ? "uniform" : kind) != owner && entry.find(key) != nullptr) {
      entry.at(key).fail(fmt::format("{} goes with 'init: {}'", key, owner));
    }
  }
  if (kind == "uniform") return read_uniform(entry.find("range"), format);
  if (is_linspace) {
    const Distribution range = read_uniform(&entry.at("range"), format);
    return {Distribution::Kind::linspace, range.offset, range.spread};
  }
  if (kind == "zeros") return {Distribution::Kind::constant, 0, 0};
  Distribution normal{Distribution::Kind::normal, 0, 1};
  if (const Yaml* mean = entry.find("mean")) normal.offset = read_parameter(*mean);
  if (const Yaml* deviation = entry.find("std")) normal.spread = read_parameter(*deviation);
  if (normal.spread < 0) entry.at("std").fail_expecting("zero or more");
  return normal;
}

/// Returns the tensor that `file` or `value` gives, or nothing if the entry has neither key. If `format` is
/// null, it is inferred from the values.
std::optional<Tensor> read_given(const Yaml& entry, const std::filesystem::path& folder,
                                 const Format*& format) {
  const Yaml* source = entry.find("file") != nullptr ? entry.find("file") : entry.find("value");
  if (source == nullptr) return std::nullopt;
  for (const char* key : {"value", "init", "range", "mean", "std"}) {
    const Yaml* rival = entry.find(key);
    if (rival != nullptr && rival != source) {
      rival->fail(fmt::format("'{}' has both {} and {}; give one", entry.key, source->key, key));
    }
  }
  if (source->key_word() == "file") {
    Tensor tensor = read_tensor_file(*source, folder, format);
    if (format == nullptr) format = tensor.type.format;
    return tensor;
  }
  const Literal literal = read_literal(*source, holds_bools(entry));
  if (format == nullptr) format = literal.all_whole ? &formats::int32 : &formats::float32;
  if (literal.too_long != nullptr && format == &formats::int64) {
    literal.too_long->fail_expecting("an integer that float64 holds; give larger ones in a .npy file");
  }
  return tensor_of({&formats::float64, literal.shape}, literal.numbers);
}

/// Fills the tensor with one number. It is converted here as a check, and repeated when the run starts.
void repeat_number(Value& value, Tensor number, Names& warnings) {
  const Shape shape = std::exchange(value.type.shape, {});
  value.distribution = {Distribution::Kind::constant, values_of(number).front(), 0};
  set_data(value, std::move(number), value.location, warnings);
  value.data = {};
  value.type.shape = shape;
}

Role read_role(const Yaml* role) {
  if (role == nullptr || role->word() == "input") return Role::input;
  if (role->word() != "constant") role->fail_expecting("input or constant");
  return Role::constant;
}

}  // namespace

Memory read_memory(const Yaml& name) {
  return static_cast<Memory>(name.as_choice({memory_names.begin(), memory_names.end()}));
}

Value read_tensor(const Yaml& entry, const std::filesystem::path& folder, Names& warnings) {
  entry.allow_only(
      {"shape", "dtype", "file", "value", "init", "range", "mean", "std", "log2_scale", "role", "memory"});
  Value value{.name = entry.key, .role = read_role(entry.find("role")), .location = entry.location};
  if (const Yaml* memory = entry.find("memory")) value.memory = read_memory(*memory);
  const Yaml* dtype = entry.find("dtype");
  const bool is_bool = holds_bools(entry);
  if (dtype != nullptr) {
    value.type.format = is_bool ? &formats::int8 : &format_named(dtype->as_text(), dtype->location);
  }
  std::optional<Tensor> given = read_given(entry, folder, value.type.format);
  if (value.type.format == nullptr) value.type.format = &formats::float32;
  value.type.shape =
      given && entry.find("shape") == nullptr ? given->type.shape : read_shape(entry.at("shape"));
  check_shape_limits(value.type.shape, fmt::format("'{}'", value.name), entry.location);
  if (value.type.elements() == 0) {
    entry.fail(fmt::format("'{}' has shape {}, and so no elements", value.name, to_string(value.type.shape)));
  }
  if (const Yaml* scale = entry.find("log2_scale")) {
    if (!needs_scale(*value.type.format)) {
      scale->fail(fmt::format(
          "log2_scale is only for FP8 and other narrow formats without block scales, and '{}' is {}",
          value.name, value.type.format->name));
    }
    value.log2_scale = static_cast<int>(scale->as_integer(lowest_log2_scale, highest_log2_scale));
  }
  value.has_init = entry.find("init") != nullptr || entry.find("range") != nullptr;
  if (!given) {
    value.distribution = read_distribution(entry, *value.type.format);
    if (is_bool && !std::exchange(value.has_init, true)) {
      value.distribution = {Distribution::Kind::uniform, 0, 2};
    }
  } else if (entry.find("value") != nullptr && given->type.shape.empty() && !value.type.shape.empty()) {
    repeat_number(value, std::move(*given), warnings);
  } else {
    set_data(value, std::move(*given), entry.location, warnings);
  }
  return value;
}

}  // namespace tilesim
