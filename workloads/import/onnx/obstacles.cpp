#include "workloads/import/onnx/obstacles.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilesim {
namespace {

constexpr size_t all_inputs = std::numeric_limits<size_t>::max();

/// Integers that are wide enough to form a shape count as known once their values are given.
bool may_be_shape(const Format* format) {
  return format != nullptr && !format->is_float() && format->bits >= 32;
}

/// Returns whether all of the node's inputs but the first are shapes, axes, indices or the like.
bool has_parameters_as_inputs(const Node& node) {
  static const std::set<std::string> types{"Expand",  "Gather", "Pad",   "ReduceMax", "ReduceMean",
                                           "Reshape", "Slice",  "Split", "Squeeze",   "Unsqueeze"};
  return types.contains(node.type);
}

std::vector<double> numbers_of(const Node& node, std::string_view key) {
  const auto found = node.attributes.find(key);
  return found != node.attributes.end() ? found->second.numbers : std::vector<double>();
}

std::string and_more(int64_t count) { return count > 1 ? fmt::format(" and {} more", count - 1) : ""; }

}  // namespace

bool Obstacles::attempt(const std::string& kind, const std::function<void()>& read) try {
  read();
  return true;
} catch (const InputError& error) {
  const auto like =
      std::find_if(failures_.begin(), failures_.end(), [&](const Failure& one) { return one.kind == kind; });
  if (like == failures_.end()) {
    failures_.push_back({kind, error.what()});
  } else {
    ++like->count;
  }
  return false;
}

void Obstacles::try_tensors(const std::function<void()>& read) {
  if (attempt("", read)) return;
  for (const auto& initializer : file_.initializers) undefined_[initializer.first] = true;
  for (const OnnxPort& input : file_.inputs) {
    undefined_[input.name] =
        may_be_shape(onnx_type(input.type).format) && (!input.shape || input.shape->size() <= 1);
  }
}

bool Obstacles::is_ready(const std::string& name) const {
  if (const auto found = undefined_.find(name); found != undefined_.end()) return found->second;
  const auto found = scope_.find(name);
  if (found == scope_.end()) return true;
  const Value& value = graph_.values[found->second];
  return value.role == Role::constant || (value.data && may_be_shape(value.type.format));
}

bool Obstacles::are_ready(const Names& names, size_t first, size_t end) const {
  return std::all_of(names.begin() + std::min(first, names.size()),
                     names.begin() + std::min(end, names.size()),
                     [&](const std::string& name) { return is_ready(name); });
}

/// Returns the node's label in the list of unsupported operators, or an empty string if it is supported.
std::string Obstacles::unsupported_as(const Node& node) const {
  if (node.type.empty()) return "a node without a type";
  if (reader_for(node.type) == nullptr) {
    if (!constant_readers().contains(node.type)) return node.type;
    const bool reads_values = node.type != "Shape" && node.type != "Size";
    return reads_values && !are_ready(node.inputs, 0, all_inputs) ? node.type + " of other than constants"
                                                                  : "";
  }
  if (const size_t axes = numbers_of(node, "kernel_shape").size(); axes > 2) {
    return fmt::format("{} in {} dimensions", node.type, axes);
  }
  const bool has_more = std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                                    [&](const std::string& name) { return file_.needed.contains(name); });
  return has_more && node.type != "Split" ? node.type + " with a second output" : "";
}

void Obstacles::try_node(const Node& node, const std::function<void()>& read) {
  const bool has_inputs = std::none_of(node.inputs.begin(), node.inputs.end(),
                                       [&](const std::string& name) { return undefined_.contains(name); });
  std::string label = unsupported_as(node);
  if (label.empty() && has_inputs && attempt(node.type, read)) return;
  if (label.empty() && !has_inputs && has_parameters_as_inputs(node) &&
      !are_ready(node.inputs, 1, all_inputs)) {
    label = node.type + " by a tensor that only the run gives";
  }
  if (!label.empty()) unsupported_[label].push_back(node.name);
  size_t inputs_read = node.type == "CastLike" ? 1 : all_inputs;
  if (node.type == "Shape" || node.type == "Size") inputs_read = 0;
  const bool would_be_known = are_ready(node.inputs, 0, inputs_read);
  for (const std::string& name : node.outputs) {
    if (!name.empty()) undefined_[name] = would_be_known;
  }
}

void Obstacles::raise(const Location& where) const {
  Names entries;
  for (const auto& [label, names] : unsupported_) {
    entries.push_back(fmt::format("{} ('{}'{})", label, names.front(), and_more(std::ssize(names))));
  }
  Names parts;
  if (!entries.empty()) {
    parts.push_back(fmt::format("{}: these operators are not supported: {}", where.file, joined(entries)));
  }
  for (const Failure& failure : failures_) {
    const std::string message =
        parts.empty() ? failure.message : replaced(failure.message, where.file + ": ", "");
    parts.push_back(failure.count > 1
                        ? fmt::format("{} ({} more of its kind fail)", message, failure.count - 1)
                        : message);
  }
  if (!parts.empty()) throw InputError(joined(parts, ". Also, "));
}

}  // namespace tilesim
