#include "sim/session/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "isa/text/text.hpp"
#include "sim/session/algorithm_choice.hpp"
#include "sim/session/rehearsal.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"
#include "workloads/graph/storage.hpp"
#include "workloads/kernels/view.hpp"
#include "workloads/ops/initial_values.hpp"

namespace tilesim {
namespace {

using TensorsByName = std::map<std::string_view, const DramTensor*>;

TensorsByName by_name(const std::vector<DramTensor>& tensors) {
  TensorsByName index;
  for (const DramTensor& tensor : tensors) index.emplace(tensor.name, &tensor);
  return index;
}

/// Returns the loops of a copy between a row-major array and the tensor in DRAM, which is on this side.
LoopNest copy_loops(const DramTensor& tensor, Side side) {
  const auto& [format, shape] = tensor.type;
  const Shape plain = dense_view(0, *format, shape).at.strides;
  const Shape in_dram =
      tensor.order.empty()
          ? plain
          : dense_view(0, *format, shape, {tensor.order.begin(), tensor.order.end()}).at.strides;
  return {shape, side == Side::source ? in_dram : plain, side == Side::source ? plain : in_dram,
          format->bytes()};
}

/// Returns nothing if the program declares the graph's tensors, and has a section for each of its operators.
std::optional<std::string> why_not_for(const Program& program, const Graph& graph) {
  Names sections;
  Names operators;
  for (const Section& section : program.sections) {
    if (section.is_operator()) sections.push_back(section.name);
  }
  for (const Operator& op : graph.operators) operators.push_back(op.name);
  if (sections != operators) {
    return fmt::format("the program has sections for [{}], and the workload's operators are [{}]",
                       joined(sections), joined(operators));
  }
  const TensorsByName tensors = by_name(program.tensors);
  for (const ValueId id : graph.boundary_values()) {
    const Value& value = graph.values[id];
    if (!tensors.contains(value.name)) {
      return fmt::format("the program does not declare the workload's tensor '{}'", value.name);
    }
    if (const TensorType& type = tensors.at(value.name)->type; type != stored_type(value)) {
      return fmt::format("'{}' is {} in the program, and {} in the workload", value.name, to_string(type),
                         to_string(stored_type(value)));
    }
  }
  return std::nullopt;
}

/// Guesses what the later programs need of a tile: room for a few of their largest results.
int64_t bytes_for_later_programs(const Graph& largest, const TileConfig& tiles) {
  int64_t bytes = 0;
  for (const Operator& op : largest.operators) {
    if (!op.is<UpdateAttributes>()) bytes = std::max(bytes, largest.stored_type_of(op.result()).bytes());
  }
  return std::clamp(4 * bytes / tiles.count, tiles.sram_bytes() / 8, tiles.sram_bytes() / 2);
}

/// The system would otherwise end the process without a word, and only after a long time.
void check_host_memory(const Graph& graph) {
  int64_t bytes = 0;
  for (const ValueId id : graph.boundary_values()) {
    bytes += graph.is_constant(id) ? graph.stored_type_of(id).bytes() : 0;
  }
  const int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes <= installed) return;
  throw InputError(fmt::format(
      "the constants take {} bytes, and this computer has {} of memory; --timing-only needs no values",
      with_separators(bytes), with_separators(installed)));
}

}  // namespace

Session::Session(std::vector<Graph> graphs, const Architecture& arch, const SessionOptions& options)
    : seed_(options.seed), cache_(arch) {
  for (Graph& each : graphs) {
    run_passes(each, {seed_, &arch, options.needs_scales, {}, {}, options.after_each_pass}, options.passes);
    entries_.push_back({std::move(each)});
  }
  current_ = &entries_.front();
  const bool has_company = entries_.size() > 1;
  try {
    compile_all({has_company, has_company && arch.has_tiles
                                  ? bytes_for_later_programs(entries_.back().graph, arch.tiles)
                                  : 0});
  } catch (const DoesNotFit&) {
    compile_all({.has_company = has_company, .streams_constants = true});
  }
}

void Session::compile_all(const Sharing& of_first) {
  for (Entry& entry : entries_) {
    entry.sharing = &entry == &entries_.front()
                        ? of_first
                        : entries_.front().compiler.value().sharing_with(entry.graph, cache_);
    entry.compiler.emplace(entry.graph, cache_, entry.sharing);
  }
}

Session::Session(Graph written, const Architecture& arch, const SessionOptions& options)
    : seed_(options.seed), cache_(arch), current_(&entries_.emplace_back(Entry{std::move(written)})) {
  const std::optional<std::string>& file = options.program_file;
  if (file) stored_ = parse_program(read_text_file(*file, most_file_bytes), *file);
  const PassContext for_timing{.seed = seed_, .arch = &arch, .needs_scales = false};
  const auto settle_algorithms = [&](Graph& open) {
    if (!has_auto_algorithms(open)) return;
    if (!file) return choose_algorithms(open, for_timing, cache_);
    // A stored program may match the graph with `auto` unresolved, where those convolutions fuse nothing.
    Graph as_it_is = open;
    run_passes(as_it_is, for_timing);
    if (why_not_for(stored_, as_it_is)) adopt_algorithms(open, stored_);
  };
  const auto suits_the_program = [&](bool is_as_in_version_1) {
    Graph trial = graph();
    trial.is_as_in_version_1 = is_as_in_version_1;
    run_passes(trial, {seed_, &arch, false, {}, settle_algorithms}, options.passes);
    return !why_not_for(stored_, trial);
  };
  graph().is_as_in_version_1 = file && !suits_the_program(false) && suits_the_program(true);
  const PassContext context{
      seed_, &arch, options.needs_scales, {}, settle_algorithms, options.after_each_pass};
  if (!file) {
    run_passes_and_rehearse(graph(), context, options.passes, cache_);
    current_->compiler.emplace(graph(), cache_);
  } else {
    run_passes(graph(), context, options.passes);
    if (const auto cause = why_not_for(stored_, graph())) throw InputError({*file}, *cause);
  }
  // This comes last, so that no values are drawn for a workload that is far too large.
  for (const Operator& op : graph().operators) check_values(graph(), op, seed_);
}

std::optional<Decision> Session::decision(OperatorId index) const {
  return current_->compiler ? std::optional(current_->compiler->decision(index)) : std::nullopt;
}

void Session::write_program(const std::filesystem::path& path) const {
  OutputFile file(path);
  file.write(header_text(tensors_of(*current_)));
  for (size_t index = 0; index < section_count(); ++index) file.write(to_text(section(index)));
  file.commit();
}

std::string Session::kernels_text() const {
  std::string text;
  std::map<const Kernel*, std::string> first_users;
  for (OperatorId index = 0; index < graph().operators.size(); ++index) {
    const std::string name = in_quotes(graph().operators[index].name);
    const Kernel& kernel = *current_->compiler.value().plan_of(index).kernel;
    const auto [first, is_new] = first_users.emplace(&kernel, name);
    text += is_new ? fmt::format("kernel {}\n{}", name, to_text(kernel))
                   : fmt::format("kernel {} is that of {}\n", name, first->second);
  }
  return text;
}

void Session::load(Machine& machine, const std::function<void(ValueId, std::optional<Tensor>)>& on_tensor) {
  machine_ = &machine;
  int64_t dram_bytes = 0;
  int64_t sram_bytes = 0;
  for (Entry& entry : entries_) {
    sram_bytes = std::max(sram_bytes, entry.compiler ? entry.compiler->sram_data_bytes() : INT64_MAX);
    dram_bytes = std::max(dram_bytes, dram_bytes_of(tensors_of(entry)));
    entry.needs.clear();
    entry.dram_tensors.resize(entry.graph.values.size());
    const TensorsByName declared = by_name(tensors_of(entry));
    for (const ValueId id : entry.graph.boundary_values()) {
      entry.dram_tensors[id] = declared.at(entry.graph.values[id].name);
    }
  }
  const bool has_rtl = machine.cosim_counts().has_value();
  for (size_t index = 0; has_rtl && index < section_count(); ++index) machine.check_array_rtl(section(index));
  machine.resize_dram(dram_bytes);
  machine.resize_sram(sram_bytes);
  if (!machine.is_timing_only()) check_host_memory(graph());
  write_own_tensors(on_tensor);
}

void Session::write_own_tensors(const std::function<void(ValueId, std::optional<Tensor>)>& on_tensor) {
  std::vector<ValueId> ids = graph().boundary_values();
  std::erase_if(ids, [&](ValueId id) {
    // State starts as zeros, and so does DRAM.
    const Value& value = graph().values[id];
    return value.role == Role::result || value.is_table || value.is_state ||
           current_->sharing.places.contains(id);
  });
  std::vector<std::optional<Tensor>> tensors(ids.size());
  const auto make = [&](size_t index) {
    // A scalar may be a log2 scale, whose range is checked even where there are no other values.
    if (machine_->is_timing_only() && !graph().type_of(ids[index]).shape.empty()) return;
    write(ids[index], tensors[index].emplace(initial_values(graph(), ids[index], seed_)));
  };
  constexpr size_t most_in_flight = 4;
  run_in_pipeline(ids.size(), most_in_flight, make, [&](size_t index) {
    std::optional<Tensor> tensor = std::exchange(tensors[index], std::nullopt);
    if (!on_tensor) return;
    report_progress("loading", static_cast<int64_t>(index), std::ssize(ids));
    on_tensor(ids[index], std::move(tensor));
  });
}

void Session::select(size_t index) {
  current_ = &entries_.at(index);
  if (index > 0) write_own_tensors({});
}

void Session::preload(const SectionObserver& after_it) {
  machine_->restart(0);
  const Section loads = entries_.front().compiler.value().section(0);
  after_it(loads, machine_->run(loads));
  is_preloaded_ = true;
}

Tensor Session::reload(ValueId id) {
  Tensor tensor = initial_values(graph(), id, seed_);
  write(id, tensor);
  return tensor;
}

void Session::write(ValueId id, const Tensor& tensor) {
  write_parts(graph(), id, tensor, [&](ValueId part, const Tensor& stored) {
    if (!stored.bytes.empty()) {
      copy_loops(*current_->dram_tensors[part], Side::destination).copy(stored.bytes.data(), dram_of(part));
    }
  });
}

void Session::run(uint64_t random_key, const SectionObserver& after_each, int64_t position) {
  machine_->restart(random_key);
  const RunArguments arguments{position, !is_preloaded_ || current_ != &entries_.front()};
  if (section_count() == 0) return;
  std::vector<SectionCounters> counters;
  CheckedSection next = prepared(0, arguments);
  for (size_t index = 0; index < section_count(); ++index) {
    const CheckedSection current = std::exchange(next, {});
    const auto run_current = [&] {
      const size_t twin = twin_of(index);
      counters.push_back(twin < index ? SectionCounters(counters[twin]) : machine_->run(current));
    };
    // A fault in the next section waits until this one has been observed.
    std::exception_ptr fault;
    run_both(run_current, [&] {
      if (index + 1 < section_count()) fault = exception_from([&] { next = prepared(index + 1, arguments); });
    });
    after_each(current.looped, counters.back());
    if (fault) std::rethrow_exception(fault);
  }
  current_->has_run = true;
}

/// A compiled program has its operators between a load section and a store section.
bool Session::is_compiled_operator(size_t index) const {
  return current_->compiler && index > 0 && index + 1 < section_count();
}

size_t Session::twin_of(size_t index) const {
  const bool may_skip = is_compiled_operator(index) && !machine_->needs_every_section();
  return may_skip ? current_->compiler.value().twin_of(index - 1) + 1 : index;
}

CheckedSection Session::prepared(size_t index, const RunArguments& arguments) {
  if (twin_of(index) < index) return {section(index, arguments)};
  const auto known = current_->needs.find(index);
  CheckedSection checked =
      machine_->check(section(index, arguments), known != current_->needs.end() ? &known->second : nullptr);
  // The arguments of a run decide only what is loaded, and where an update writes.
  if (current_->has_run && is_compiled_operator(index) &&
      !graph().operators[index - 1].is<UpdateAttributes>()) {
    current_->needs.try_emplace(index, checked.needs);
  }
  return checked;
}

std::optional<Tensor> Session::read_result(const Section& section, const Operator& op, size_t index) {
  const TensorType& type = graph().type_of(op.results[index]);
  if (type.elements() == 0) return zero_tensor(type);
  if (section.results.size() < op.results.size()) return std::nullopt;
  return read_parts(graph(), op.results[index], [&](ValueId part) {
    Tensor stored = zero_tensor(graph().stored_type_of(part));
    machine_->read_result(section, std::find(op.results.begin(), op.results.end(), part) - op.results.begin(),
                          stored.bytes);
    return stored;
  });
}

Tensor Session::read_output(ValueId id) {
  if (graph().type_of(id).elements() == 0) return zero_tensor(graph().type_of(id));
  return read_parts(graph(), id, [&](ValueId part) {
    Tensor stored = zero_tensor(graph().stored_type_of(part));
    copy_loops(*current_->dram_tensors[part], Side::source).copy(dram_of(part), stored.bytes.data());
    return stored;
  });
}

std::byte* Session::dram_of(ValueId id) {
  return machine_->dram().data() + current_->dram_tensors[id]->address;
}

}  // namespace tilesim
