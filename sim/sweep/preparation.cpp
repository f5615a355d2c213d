#include "sim/sweep/preparation.hpp"

#include <fmt/format.h>

#include "models/arch/loader.hpp"
#include "sim/report/json.hpp"
#include "support/child_process.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "support/presets.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

void apply(const Yaml& value, RunOptions& run) {
  if (value.key == "arch") {
    run.arch = value.as_text();
  } else if (value.key == "batch") {
    run.batch = value.as_integer(1, most_tensor_elements);
  } else if (value.key == "format") {
    run.conversion.format = value.as_text();
  } else if (value.key == "weight_format") {
    run.conversion.weight_format = value.as_text();
  } else if (value.key == "partials") {
    run.conversion.partials = value.as_text();
  } else {
    run.settings.push_back(value.key + "=" + flow_text(value));
  }
}

/// Else a row would carry a value that never ran.
void claim_keys(const Yaml& value, const std::string& key, std::set<std::string>& keys) {
  if (value.kind != Yaml::Kind::map) {
    if (!keys.insert(key).second) value.fail(fmt::format("'{}' is given twice", key));
    return;
  }
  for (const Yaml& entry : value.children) claim_keys(entry, key + "." + entry.key_word(), keys);
}

Task task_of(const Sweep& sweep, const Point& point) {
  Task task{{.workload = point.workload->as_text(),
             .timing_only = !sweep.needs_values(),
             .seed = sweep.seed,
             .inputs = sweep.inputs},
            sweep.timeout_seconds};
  std::vector<const Yaml*> values = point.values;
  for (const Yaml& value : sweep.fixed) values.push_back(&value);
  // A key comes before those below it, which it would reset.
  std::sort(values.begin(), values.end(), [](const Yaml* a, const Yaml* b) { return a->key < b->key; });
  std::set<std::string> keys;
  for (const Yaml* value : values) {
    claim_keys(*value, value->key, keys);
    apply(*value, task.run);
  }
  return task;
}

void check_exists(const Sweep& sweep, PresetKind kind, const Yaml& name) {
  if (std::error_code error; !fs::exists(sweep.folder / name.as_text(), error)) {
    load_document(kind, name.scalar, sweep.folder, name.location);
  }
}

/// Reads in a child process, because files define formats for the life of theirs. Returns what `read` does,
/// and the hashes of the files.
std::pair<Json, Json> probe(const Sweep& sweep, const std::function<Json()>& read) {
  const Json found = Json::parse(in_child_process([&] {
    fs::current_path(sweep.folder);
    forget_located_inputs();
    Json both{read(), Json::object()};
    for (const std::string& name : located_inputs()) {
      if (std::error_code error; fs::is_regular_file(name, error)) {
        both[1][name] = content_hash(read_file(name));
      }
    }
    return dumped(both);
  }));
  return {found[0], found[1]};
}

/// The hash of each, or a list with why it is none.
Json resolve_architectures(const std::vector<KeyedTask*>& tasks) {
  Json hashes = Json::array();
  std::map<Names, Json> known;
  for (const KeyedTask* keyed : tasks) {
    const RunOptions& run = keyed->task.run;
    Json& hash = known[run.settings];
    try {
      if (hash.is_null()) hash = content_hash(to_json(load_architecture(run.arch, run.settings)));
    } catch (const InputError& error) {
      hash = Json::array({error.what(), run.settings});
    }
    hashes.push_back(hash);
  }
  return hashes;
}

bool succeeds(const std::function<void()>& read) try {
  read();
  return true;
} catch (const Error&) {
  return false;
}

/// Until one point can: its files are the same for all. A point that cannot will say so itself.
Json read_workload(const std::vector<KeyedTask*>& tasks) {
  std::set<std::string> tried;
  for (const KeyedTask* keyed : tasks) {
    Task task{keyed->task.run};
    task.run.settings.clear();
    if (!tried.insert(to_json(task)).second) continue;
    // For the formats that it may define.
    succeeds([&] { load_architecture(task.run.arch); });
    forget_located_inputs();
    if (succeeds([&] { read_graph(task.run); })) break;
  }
  return {};
}

std::map<std::string, std::vector<KeyedTask*>> grouped_by(std::vector<KeyedTask>& tasks,
                                                          std::string RunOptions::*name) {
  std::map<std::string, std::vector<KeyedTask*>> groups;
  for (KeyedTask& keyed : tasks) groups[keyed.task.run.*name].push_back(&keyed);
  return groups;
}

void add_files(const Json& files, Task& task) {
  for (const auto& file : files.items()) task.files[file.key()] = file.value();
}

void add_architectures(const Sweep& sweep, std::vector<KeyedTask>& tasks) {
  Json first;
  bool any_is_valid = false;
  for (const auto& entry : grouped_by(tasks, &RunOptions::arch)) {
    const std::vector<KeyedTask*>& group = entry.second;
    const auto [hashes, files] = probe(sweep, [&] { return resolve_architectures(group); });
    if (first.is_null()) first = hashes[0];
    for (size_t index = 0; index < group.size(); ++index) {
      any_is_valid = any_is_valid || hashes[index].is_string();
      group[index]->key += hashes[index].dump();
      add_files(files, group[index]->task);
    }
  }
  if (!any_is_valid) {
    throw InputError(sweep.location, "no point has a valid architecture; the first fails with " +
                                         first[0].get<std::string>());
  }
}

void add_workloads(const Sweep& sweep, std::vector<KeyedTask>& tasks) {
  for (const auto& entry : grouped_by(tasks, &RunOptions::workload)) {
    const Json files = probe(sweep, [&] { return read_workload(entry.second); }).second;
    for (KeyedTask* keyed : entry.second) {
      add_files(files, keyed->task);
      // The architecture counts as it is resolved, and the time limit not at all.
      Task rest{keyed->task.run};
      rest.run.settings.clear();
      keyed->key += to_json(rest) + files.dump();
    }
  }
}

}  // namespace

std::vector<KeyedTask> prepare_tasks(const Sweep& sweep, const std::vector<Point>& points) {
  for (const Yaml& workload : sweep.workloads) check_exists(sweep, PresetKind::workload, workload);
  for (const Yaml& value : sweep.fixed) {
    if (value.key == "arch") check_exists(sweep, PresetKind::architecture, value);
  }
  const std::string program = content_hash(read_file("/proc/self/exe"));
  std::vector<KeyedTask> tasks;
  tasks.reserve(points.size());
  for (const Point& point : points) tasks.push_back({program, task_of(sweep, point)});
  add_architectures(sweep, tasks);
  add_workloads(sweep, tasks);
  for (KeyedTask& keyed : tasks) keyed.key = content_hash(keyed.key);
  return tasks;
}

}  // namespace tilesim
