#include "sim/sweep/preparation.hpp"

#include <fmt/format.h>

#include "models/arch/loader.hpp"
#include "sim/report/json.hpp"
#include "support/child_process.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "support/presets.hpp"
#include "workloads/import/yaml/overrides.hpp"
#include "workloads/import/yaml/tensors.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

void apply(const Yaml& value, RunOptions& run) {
  if (value.key == "arch") {
    run.arch = value.as_text();
  } else if (value.key == "batch") {
    run.batch = value.as_integer(1, most_tensor_elements);
  } else if (value.key == "tokens") {
    run.tokens = value.as_integer(1, most_tensor_elements);
  } else if (value.key == "new_tokens") {
    // The rates are of the steps after the first token.
    run.generation.new_tokens = value.as_integer(2, most_tensor_elements);
  } else if (value.key == "chunk_tokens") {
    run.generation.chunk_tokens = value.as_integer(1, most_tensor_elements);
  } else if (value.key == "kv_in") {
    run.generation.kv_memory = read_memory(value);
  } else if (value.key == "kv_format") {
    run.conversion.kv_format = value.as_text();
  } else if (value.key == "format") {
    run.conversion.format = value.as_text();
  } else if (value.key == "weight_format") {
    run.conversion.weight_format = value.as_text();
  } else if (value.key == "activation_format") {
    run.conversion.activation_format = value.as_text();
  } else if (value.key == "attention_format") {
    run.conversion.attention_format = value.as_text();
  } else if (value.key == "smooth") {
    run.conversion.smoothing = smoothing_strength(value.as_real(), value.location);
  } else if (value.key == "weights_in") {
    run.weights_memory = read_memory(value);
  } else if (value.key == "partials") {
    run.conversion.partials = value.as_text();
  } else {
    run.settings.push_back(value.key + "=" + flow_text(value));
  }
}

/// Refuses a key that is set twice, because a row of the results would then show a value that never ran.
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
  task.data = sweep.data;
  std::vector<const Yaml*> values = point.values;
  for (const Yaml& value : sweep.fixed) values.push_back(&value);
  // Apply each key before the keys nested under it, which it would otherwise reset.
  std::sort(values.begin(), values.end(), [](const Yaml* a, const Yaml* b) { return a->key < b->key; });
  std::set<std::string> keys;
  for (const Yaml* value : values) {
    claim_keys(*value, value->key, keys);
    apply(*value, task.run);
    if ((value->key == "chunk_tokens" || value->key == "kv_in") && !sweep.has("new_tokens")) {
      value->fail(value->key + " needs 'new_tokens'");
    }
  }
  return task;
}

void check_exists(const Sweep& sweep, PresetKind kind, const Yaml& name) {
  if (std::error_code error; !fs::exists(sweep.folder / name.as_text(), error)) {
    load_document(kind, name.scalar, sweep.folder, name.location);
  }
}

/// Calls `read` in a child process, because the formats that a file defines last as long as the process.
/// Returns the result of `read`, and the hashes of the files that it read.
std::pair<Json, Json> probe(const Sweep& sweep, const std::function<Json()>& read) {
  const Json found = Json::parse(in_child_process([&] {
    fs::current_path(sweep.folder);
    forget_located_inputs();
    Json both{read(), Json::object()};
    for (const std::string& name : located_inputs()) {
      if (std::error_code error; fs::is_regular_file(name, error)) {
        both[1][name] = hash_of_file(name);
      }
    }
    return dumped(both);
  }));
  return {found[0], found[1]};
}

/// Returns the hash of each task's architecture. An invalid one gets a list of the error and the settings.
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

/// Tries the tasks until one can read the workload, since all read the same files. A task that cannot read it
/// reports that when it runs.
Json read_workload(const std::vector<KeyedTask*>& tasks) {
  std::set<std::string> tried;
  for (const KeyedTask* keyed : tasks) {
    Task task{keyed->task.run};
    task.run.settings.clear();
    if (!tried.insert(to_json(task)).second) continue;
    // Load the architecture for the number formats that it may define.
    succeeds([&] { load_architecture(task.run.arch); });
    forget_located_inputs();
    if (keyed->task.data) locate_input(*keyed->task.data);
    if (succeeds([&] { read_graph(task.run); })) return true;
  }
  return false;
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

}  // namespace

TaskMaker::TaskMaker(const Sweep& sweep, std::span<const Point> points)
    : sweep_(sweep), points_(points), program_hash_(content_hash(read_file("/proc/self/exe"))) {
  for (const Yaml& workload : sweep.workloads) check_exists(sweep, PresetKind::workload, workload);
  for (const Yaml& value : sweep.fixed) {
    if (value.key == "arch") check_exists(sweep, PresetKind::architecture, value);
  }
  for (const Dimension& dimension : sweep.dimensions) {
    for (const std::vector<Yaml>& values : dimension) {
      RunOptions trial;
      for (const Yaml& value : values) apply(value, trial);
    }
  }
  while (!has_valid_architecture_) {
    if (!extend()) {
      throw InputError(sweep.location,
                       "no point has a valid architecture; the first fails with " + first_failure_);
    }
  }
}

bool TaskMaker::extend() {
  constexpr size_t first_batch = 64;
  const std::span<const Point> rest = points_.subspan(tasks_.size());
  std::vector<KeyedTask> batch;
  for (const Point& point : rest.first(std::min(rest.size(), std::max(first_batch, tasks_.size())))) {
    batch.push_back({program_hash_, task_of(sweep_, point)});
  }
  add_architectures(batch);
  add_workloads(batch);
  for (KeyedTask& keyed : batch) tasks_.push_back({content_hash(keyed.key), std::move(keyed.task)});
  return !batch.empty();
}

void TaskMaker::add_architectures(std::vector<KeyedTask>& tasks) {
  for (const auto& entry : grouped_by(tasks, &RunOptions::arch)) {
    const std::vector<KeyedTask*>& group = entry.second;
    const auto [hashes, files] = probe(sweep_, [&] { return resolve_architectures(group); });
    if (first_failure_.empty() && hashes[0].is_array()) first_failure_ = hashes[0][0];
    for (size_t index = 0; index < group.size(); ++index) {
      has_valid_architecture_ = has_valid_architecture_ || hashes[index].is_string();
      group[index]->key += hashes[index].dump();
      add_files(files, group[index]->task);
    }
  }
}

void TaskMaker::add_workloads(std::vector<KeyedTask>& tasks) {
  for (const auto& entry : grouped_by(tasks, &RunOptions::workload)) {
    const auto known = workload_files_.find(entry.first);
    const auto [was_read, files] = known != workload_files_.end()
                                       ? std::pair(Json(true), Json::parse(known->second))
                                       : probe(sweep_, [&] { return read_workload(entry.second); });
    if (was_read == true) workload_files_[entry.first] = files.dump();
    for (KeyedTask* keyed : entry.second) {
      add_files(files, keyed->task);
      // The key has the resolved architecture's hash in place of the settings, and omits the time limit.
      Task rest{.run = keyed->task.run, .data = keyed->task.data};
      rest.run.settings.clear();
      keyed->key += to_json(rest) + files.dump();
    }
  }
}

}  // namespace tilesim
