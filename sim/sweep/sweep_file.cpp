#include "sim/sweep/sweep_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/presets.hpp"

namespace tilesim {
namespace {

using Values = std::vector<Yaml>;

constexpr size_t most_values = 100'000;

/// Gives each number one spelling, so that 1_000 and 1e3 are the same value.
Yaml normalised(Yaml value, const std::string& key) {
  value.key = key;
  if (const auto whole = parse_integer(value.scalar)) {
    value.scalar = std::to_string(*whole);
  } else if (const auto number = parse_real(value.scalar)) {
    value.scalar = fmt::format("{}", *number);
  }
  return value;
}

Values range_of(const Yaml& range) {
  range.allow_only({"from", "to", "step", "times"});
  const Yaml* times = range.find("times");
  if ((times != nullptr) == (range.find("step") != nullptr)) {
    range.fail("a range needs either 'step' or 'times'");
  }
  const double first = range.at("from").as_real();
  const double last = range.at("to").as_real();
  const double change = (times != nullptr ? *times : range.at("step")).as_real();
  if (last < first || change <= (times != nullptr ? 1 : 0) || (times != nullptr && first <= 0)) {
    range.fail("the range does not rise from 'from' to 'to'");
  }
  Values values;
  while (true) {
    const auto count = static_cast<double>(values.size());
    // Round to twelve digits, so that three steps of 0.1 reach 0.3.
    const std::string text =
        fmt::format("{:.12g}", times != nullptr ? first * std::pow(change, count) : first + count * change);
    if (parse_real(text).value_or(INFINITY) > last) return values;
    if (values.size() == most_values) {
      range.fail(fmt::format("the range has more than {} values", with_separators(most_values)));
    }
    values.push_back({Yaml::Kind::scalar, range.key, range.location, text});
  }
}

/// Keys may be dotted or nested.
void read_varied(const Yaml& value, const std::string& key, std::vector<Values>& varied) {
  const bool is_map = value.kind == Yaml::Kind::map;
  if (is_map && (key.empty() || (value.find("from") == nullptr && value.find("to") == nullptr))) {
    for (const Yaml& entry : value.children) {
      read_varied(entry, lower_case(key.empty() ? entry.key : key + "." + entry.key), varied);
    }
    return;
  }
  if (std::any_of(varied.begin(), varied.end(),
                  [&](const Values& other) { return other.front().key == key; })) {
    value.fail(fmt::format("duplicate key '{}'", key));
  }
  Values values = is_map ? range_of(value) : value.children;
  if (value.kind == Yaml::Kind::scalar) values = {value};
  if (values.empty()) value.fail_expecting("a list of values, or a range");
  for (Yaml& item : values) item = normalised(item, key);
  varied.push_back(std::move(values));
}

void read_fixed(const Yaml& map, const std::string& prefix, Values& fixed) {
  for (const Yaml& entry : map.as_map()) {
    if (entry.kind == Yaml::Kind::map) {
      read_fixed(entry, prefix + entry.key + ".", fixed);
    } else {
      fixed.push_back(normalised(entry, lower_case(prefix + entry.key)));
    }
  }
}

void refuse_repeats(const Dimension& dimension) {
  std::set<Names> seen;
  for (const Values& step : dimension) {
    Names texts(step.size());
    std::transform(step.begin(), step.end(), texts.begin(), flow_text);
    if (!seen.insert(texts).second) {
      step.front().fail(fmt::format("{} has {} twice", step.front().key, flow_text(step.front())));
    }
  }
}

void join(const Yaml& group, const Names& keys, std::vector<Dimension>& dimensions,
          std::set<size_t>& grouped) {
  if (group.as_list().empty()) return;
  Dimension& joint = dimensions[group.children.front().as_choice(keys)];
  for (const Yaml& name : group.children) {
    const size_t index = name.as_choice(keys);
    if (!grouped.insert(index).second) name.fail(fmt::format("'{}' is under 'together' twice", name.scalar));
    Dimension& other = dimensions[index];
    if (&other == &joint) continue;
    if (other.size() != joint.size()) {
      name.fail(fmt::format("'{}' has {} values and '{}' has {}, so they cannot vary together", name.scalar,
                            other.size(), joint.front().front().key, joint.size()));
    }
    for (size_t step = 0; step < joint.size(); ++step) joint[step].push_back(other[step].front());
    other.clear();
  }
}

void read_dimensions(const Yaml& root, Sweep& sweep) {
  std::vector<Values> varied;
  if (const Yaml* vary = root.find("vary")) {
    sweep.location = vary->location;
    vary->as_map();
    read_varied(*vary, "", varied);
  }
  for (const Values& values : varied) {
    if (sweep.has(values.front().key)) {
      values.front().fail(fmt::format("'{}' is both fixed and varied", values.front().key));
    }
    sweep.varied_keys.push_back(values.front().key);
    Dimension& dimension = sweep.dimensions.emplace_back();
    for (const Yaml& value : values) dimension.push_back({value});
  }
  if (const Yaml* together = root.find("together"); together != nullptr && !together->as_list().empty()) {
    std::set<size_t> grouped;
    for (const Yaml& group :
         together->children.front().kind == Yaml::Kind::list ? together->children : Values{*together}) {
      join(group, sweep.varied_keys, sweep.dimensions, grouped);
    }
  }
  std::erase_if(sweep.dimensions, [](const Dimension& dimension) { return dimension.empty(); });
  std::for_each(sweep.dimensions.begin(), sweep.dimensions.end(), refuse_repeats);
}

Metric metric_named(const Sweep& sweep, const std::string& name, const Location& where) {
  Names names;
  for (const Metric& metric : metrics) names.emplace_back(metric.name);
  const Metric metric = metrics.at(Yaml{Yaml::Kind::scalar, "figure", where, name}.as_choice(names));
  if (!metric.needs.empty() && !sweep.has(metric.needs)) {
    throw InputError(where,
                     fmt::format("{} needs '{}'{}", name, metric.needs,
                                 metric.needs == "data" ? ", a file of tokens" : ", under 'vary' or 'set'"));
  }
  return metric;
}

void read_goals(const Yaml& root, Sweep& sweep) {
  const Yaml* objectives = root.find("objectives");
  for (const Yaml& name :
       (objectives != nullptr ? *objectives : parse_yaml("[seconds, energy_joules, area_mm2]", ""))
           .as_one_or_more()) {
    sweep.objectives.push_back(metric_named(sweep, name.as_text(), name.location));
  }
  if (sweep.objectives.empty()) root.at("objectives").fail_expecting("at least one figure");
  if (root.find("constraints") == nullptr) return;
  for (const Yaml& bounds : root.at("constraints").as_map()) {
    Constraint& constraint =
        sweep.constraints.emplace_back(Constraint{metric_named(sweep, bounds.key, bounds.location)});
    if (bounds.kind != Yaml::Kind::map) bounds.fail_expecting("a bound, such as {max: 100} or {min: 20}");
    bounds.allow_only({"min", "max"});
    if (const Yaml* lowest = bounds.find("min")) constraint.lowest = lowest->as_bound();
    if (const Yaml* highest = bounds.find("max")) constraint.highest = highest->as_bound();
  }
}

void read_options(const Yaml& root, Sweep& sweep) {
  if (const Yaml* name = root.find("name")) sweep.name = name->as_text();
  if (const Yaml* data = root.find("data")) sweep.data = data->as_text();
  if (const Yaml* size = root.find("sample")) sweep.sample_size = size->as_integer(1, most_values);
  if (const Yaml* seed = root.find("seed")) {
    sweep.seed = seed->as_integer(0, std::numeric_limits<int64_t>::max());
  }
  if (const Yaml* limit = root.find("timeout_seconds")) {
    sweep.timeout_seconds = limit->as_integer(1, 10'000'000);
  }
  if (const Yaml* inputs = root.find("inputs")) {
    for (const Yaml& input : inputs->as_one_or_more()) sweep.inputs.push_back(input.as_text());
  }
}

}  // namespace

bool Sweep::has(std::string_view key) const {
  return (key == "data" && data) || std::count(varied_keys.begin(), varied_keys.end(), key) > 0 ||
         std::any_of(fixed.begin(), fixed.end(), [&](const Yaml& value) { return value.key == key; });
}

bool Sweep::needs_values() const {
  const auto is_error = [](const Metric& metric) { return metric.name == "sqnr_db"; };
  return std::any_of(objectives.begin(), objectives.end(), is_error) ||
         std::any_of(constraints.begin(), constraints.end(),
                     [&](const Constraint& bound) { return is_error(bound.metric); });
}

bool Sweep::reports(const Metric& metric) const {
  if (metric.name == "sqnr_db") return needs_values();
  return metric.needs.empty() || has(metric.needs);
}

Sweep read_sweep(const std::string& name_or_path) {
  const Document document = load_document(PresetKind::sweep, name_or_path);
  const Yaml& root = document.root;
  check_file_version(root);
  root.allow_only({"version", "name", "description", "arch", "workloads", "set", "vary", "together", "sample",
                   "seed", "inputs", "data", "timeout_seconds", "constraints", "objectives"});
  Sweep sweep{document.name, std::filesystem::current_path() / document.folder,
              root.at("workloads").as_one_or_more()};
  sweep.location = root.location;
  if (sweep.workloads.empty()) root.at("workloads").fail_expecting("at least one workload");
  Dimension workloads;
  for (const Yaml& workload : sweep.workloads) workloads.push_back({workload});
  refuse_repeats(workloads);
  if (const Yaml* arch = root.find("arch")) sweep.fixed.emplace_back(*arch).key = "arch";
  if (const Yaml* fixed = root.find("set")) read_fixed(*fixed, "", sweep.fixed);
  read_dimensions(root, sweep);
  if (!sweep.has("arch")) root.at("arch");
  read_options(root, sweep);
  read_goals(root, sweep);
  return sweep;
}

}  // namespace tilesim
