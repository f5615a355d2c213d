#include "sim/session/session.hpp"

#include <fmt/format.h>

#include <map>

#include "isa/text/text.hpp"
#include "sim/session/algorithm_choice.hpp"
#include "support/files.hpp"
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

}  // namespace

Session::Session(Graph graph, const Architecture& arch, const SessionOptions& options)
    : graph_(std::move(graph)), seed_(options.seed), cache_(arch) {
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
    Graph trial = graph_;
    trial.is_as_in_version_1 = is_as_in_version_1;
    run_passes(trial, {seed_, &arch, false, {}, settle_algorithms}, options.passes);
    return !why_not_for(stored_, trial);
  };
  graph_.is_as_in_version_1 = file && !suits_the_program(false) && suits_the_program(true);
  run_passes(graph_, {seed_, &arch, options.needs_scales, {}, settle_algorithms, options.after_each_pass},
             options.passes);
  if (!file) {
    compiler_.emplace(graph_, cache_);
  } else if (const auto cause = why_not_for(stored_, graph_)) {
    throw InputError({*file}, *cause);
  }
  // This comes last, so that no values are drawn for a workload that is far too large.
  for (const Operator& op : graph_.operators) check_values(graph_, op, seed_);
}

std::optional<Decision> Session::decision(OperatorId index) const {
  return compiler_ ? std::optional(compiler_->decision(index)) : std::nullopt;
}

void Session::write_program(const std::filesystem::path& path) const {
  OutputFile file(path);
  file.write(header_text(tensors()));
  for (size_t index = 0; index < section_count(); ++index) file.write(to_text(section(index)));
  file.commit();
}

std::string Session::kernels_text() const {
  std::string text;
  std::map<const Kernel*, std::string> first_users;
  for (OperatorId index = 0; index < graph_.operators.size(); ++index) {
    const std::string name = in_quotes(graph_.operators[index].name);
    const Kernel& kernel = *compiler_.value().plan_of(index).kernel;
    const auto [first, is_new] = first_users.emplace(&kernel, name);
    text += is_new ? fmt::format("kernel {}\n{}", name, to_text(kernel))
                   : fmt::format("kernel {} is that of {}\n", name, first->second);
  }
  return text;
}

void Session::load(Machine& machine, const std::function<void(ValueId, std::optional<Tensor>)>& on_tensor) {
  machine_ = &machine;
  machine.resize_dram(dram_bytes_of(tensors()));
  dram_tensors_.resize(graph_.values.size());
  const TensorsByName declared = by_name(tensors());
  const std::vector<ValueId> ids = graph_.boundary_values();
  for (const ValueId id : ids) dram_tensors_[id] = declared.at(graph_.values[id].name);
  for (int64_t done = 0; const ValueId id : ids) {
    report_progress("loading", done++, std::ssize(ids));
    const Value& value = graph_.values[id];
    if (value.role == Role::result || value.is_table) continue;
    // A scalar may be a log2 scale, whose range is checked even where there are no other values.
    std::optional<Tensor> tensor;
    if (!machine.is_timing_only() || value.type.shape.empty()) tensor = reload(id);
    if (on_tensor) on_tensor(id, std::move(tensor));
  }
}

Tensor Session::reload(ValueId id) {
  Tensor tensor = initial_values(graph_, id, seed_);
  write_parts(graph_, id, tensor, [&](ValueId part, const Tensor& stored) {
    if (!stored.bytes.empty()) {
      copy_loops(*dram_tensors_[part], Side::destination).copy(stored.bytes.data(), dram_of(part));
    }
  });
  return tensor;
}

void Session::run(uint64_t random_key, const SectionObserver& after_each) {
  machine_->restart(random_key);
  for (size_t index = 0; index < section_count(); ++index) {
    const Section next = section(index);
    after_each(next, machine_->run(next));
  }
}

std::optional<Tensor> Session::read_result(const Section& section, const Operator& op, size_t index) {
  const TensorType& type = graph_.type_of(op.results[index]);
  if (type.elements() == 0) return zero_tensor(type);
  if (section.results.size() < op.results.size()) return std::nullopt;
  return read_parts(graph_, op.results[index], [&](ValueId part) {
    Tensor stored = zero_tensor(graph_.stored_type_of(part));
    machine_->read_result(section, std::find(op.results.begin(), op.results.end(), part) - op.results.begin(),
                          stored.bytes);
    return stored;
  });
}

Tensor Session::read_output(ValueId id) {
  if (graph_.type_of(id).elements() == 0) return zero_tensor(graph_.type_of(id));
  return read_parts(graph_, id, [&](ValueId part) {
    Tensor stored = zero_tensor(graph_.stored_type_of(part));
    copy_loops(*dram_tensors_[part], Side::source).copy(dram_of(part), stored.bytes.data());
    return stored;
  });
}

std::byte* Session::dram_of(ValueId id) { return machine_->dram().data() + dram_tensors_[id]->address; }

}  // namespace tilesim
