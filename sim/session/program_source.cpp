#include "sim/session/program_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/text/text.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "workloads/compiler/compiler.hpp"

namespace tilesim {
namespace {

class CompiledProgram : public ProgramSource {
 public:
  CompiledProgram(const Graph& graph, const Architecture& arch) : compiler_(graph, arch) {}

  const std::vector<DramTensor>& tensors() const override { return compiler_.dram_tensors(); }
  size_t section_count() const override { return compiler_.section_count(); }
  Section section(size_t index) const override { return compiler_.section(index); }
  std::optional<Decision> decision(size_t operator_index) const override {
    return compiler_.decision(operator_index);
  }

 private:
  Compiler compiler_;
};

class StoredProgram : public ProgramSource {
 public:
  explicit StoredProgram(Program program) : program_(std::move(program)) {}

  const std::vector<DramTensor>& tensors() const override { return program_.tensors; }
  size_t section_count() const override { return program_.sections.size(); }
  Section section(size_t index) const override { return program_.sections[index]; }
  std::optional<Decision> decision(size_t /*operator_index*/) const override { return std::nullopt; }

 private:
  Program program_;
};

Names operators_of(const Program& program) {
  Names names;
  for (const Section& section : program.sections) {
    if (section.is_operator()) names.push_back(section.name);
  }
  return names;
}

Names operators_of(const Graph& graph) {
  Names names;
  for (const Operator& op : graph.operators) names.push_back(op.name);
  return names;
}

}  // namespace

std::unique_ptr<ProgramSource> compile_program(const Graph& graph, const Architecture& arch) {
  return std::make_unique<CompiledProgram>(graph, arch);
}

Program read_program(const std::filesystem::path& path) {
  return parse_program(read_text_file(path, most_file_bytes), path.string());
}

std::optional<std::string> why_not_for(const Program& program, const Graph& graph) {
  if (operators_of(program) != operators_of(graph)) {
    return fmt::format("the program has sections for [{}], and the workload's operators are [{}]",
                       joined(operators_of(program)), joined(operators_of(graph)));
  }
  for (const ValueId id : graph.boundary_values()) {
    const Value& value = graph.values[id];
    const DramTensor* tensor = find_tensor(program.tensors, value.name);
    if (tensor == nullptr) {
      return fmt::format("the program does not declare the workload's tensor '{}'", value.name);
    }
    if (tensor->type == value.type) continue;
    return fmt::format("'{}' is {} in the program, and {} in the workload", value.name,
                       to_string(tensor->type), to_string(value.type));
  }
  return std::nullopt;
}

std::unique_ptr<ProgramSource> stored_program(const Graph& graph, Program program, const Location& where) {
  if (const auto cause = why_not_for(program, graph)) throw InputError(where, *cause);
  return std::make_unique<StoredProgram>(std::move(program));
}

void write_program(const ProgramSource& program, const std::filesystem::path& path) {
  OutputFile file(path);
  file.write(header_text(program.tensors()));
  for (size_t index = 0; index < program.section_count(); ++index) {
    file.write(to_text(program.section(index)));
  }
  file.commit();
}

const DramTensor* find_tensor(const std::vector<DramTensor>& tensors, const std::string& name) {
  const auto found = std::find_if(tensors.begin(), tensors.end(),
                                  [&](const DramTensor& tensor) { return tensor.name == name; });
  return found == tensors.end() ? nullptr : &*found;
}

}  // namespace tilesim
