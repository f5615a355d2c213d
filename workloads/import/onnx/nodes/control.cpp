// Reads branches, loops and sequences. Their conditions must be known before the run, and loops are unrolled.
#include <fmt/format.h>

#include <algorithm>

#include "workloads/import/onnx/nodes/bags.hpp"

namespace tilesim {
namespace {

void define_outputs(NodeReader& reader, const std::vector<ValueId>& values) {
  if (values.size() < reader.node().outputs.size()) reader.fail("it has more outputs than its graph");
  for (size_t output = 0; output < values.size(); ++output) {
    if (reader.has_output(output)) reader.finish(values[output], output);
    reader.model().droppable.push_back(values[output]);
  }
}

void read_branch(NodeReader& reader) {
  const bool holds = reader.scalar(0) != 0;
  define_outputs(reader,
                 reader.run_subgraph(holds ? "then_branch" : "else_branch", holds ? "then" : "else", {}));
}

/// Joins tensors along an axis of theirs, or along a new one.
ValueId joined_parts(NodeReader& reader, std::string_view name, std::vector<ValueId> parts,
                     int64_t given_axis, bool is_new) {
  if (parts.empty()) reader.fail("it has nothing to join");
  Shape shape = reader.graph().type_of(parts.front()).shape;
  const size_t axis = reader.axis(given_axis, shape.size() + (is_new ? 1 : 0));
  const bool could_be_bags = axis == 0 && (is_new ? shape.size() == 1 : shape.size() == 2 && shape[0] == 1);
  if (const std::optional<ValueId> bags = could_be_bags ? all_bags_at_once(reader, parts) : std::nullopt) {
    return *bags;
  }
  if (is_new) shape.insert(shape.begin() + axis, 1);
  for (size_t index = 0; index < parts.size() && is_new; ++index) {
    parts[index] = reader.reshaped(fmt::format("{}.{}", name, index), parts[index], shape);
  }
  return reader.add_part(name, ConcatAttributes{axis}, parts);
}

bool goes_on(const NodeReader& reader, ValueId condition) {
  const Tensor* data = reader.known(condition);
  if (data == nullptr || data->type.elements() != 1) {
    reader.fail("its condition must be one value that is known before the run");
  }
  return values_of(*data).front() != 0;
}

void read_loop(NodeReader& reader) {
  if (reader.has_input(0) && reader.type_of(0).elements() != 1) reader.fail("its count must be one number");
  const double most_iterations =
      reader.has_input(0) ? values_of(reader.values(0)).front() : std::numeric_limits<double>::infinity();
  // The first of these is the condition.
  std::vector<ValueId> carried{reader.has_input(1) ? reader.input(1)
                                                   : reader.add_scalar("true", formats::int8, 1)};
  while (carried.size() + 1 < reader.node().inputs.size()) {
    carried.push_back(reader.input(carried.size() + 1));
  }
  std::vector<std::vector<ValueId>> scans(reader.node().outputs.size() -
                                          std::min(carried.size() - 1, reader.node().outputs.size()));
  for (int iteration = 0;
       iteration < most_iterations && (!reader.has_input(1) || goes_on(reader, carried.front()));
       ++iteration) {
    std::vector<ValueId> arguments{
        reader.add_scalar(fmt::format("iteration{}", iteration), formats::int64, iteration)};
    arguments.insert(arguments.end(), carried.begin(), carried.end());
    const std::vector<ValueId> results = reader.run_subgraph("body", std::to_string(iteration), arguments);
    if (results.size() < carried.size() + scans.size()) reader.fail("its body has too few outputs");
    std::copy_n(results.begin(), carried.size(), carried.begin());
    for (size_t scan = 0; scan < scans.size(); ++scan) scans[scan].push_back(results[carried.size() + scan]);
  }
  carried.erase(carried.begin());
  for (const std::vector<ValueId>& parts : scans) {
    carried.push_back(joined_parts(reader, fmt::format("scan{}", carried.size()), parts, 0, true));
  }
  define_outputs(reader, carried);
}

void add_sequence(NodeReader& reader, std::optional<std::pair<ValueId, ValueId>> content) {
  const ValueId id = reader.add_constant("sequence", {&formats::int8, {0}}, {});
  reader.model().sequences[id] = content;
  reader.finish(id);
}

ValueId sequence_input(const NodeReader& reader) {
  if (!reader.model().sequences.contains(reader.input(0))) reader.fail("its first input must be a sequence");
  return reader.input(0);
}

void read_sequence_insertion(NodeReader& reader) {
  if (reader.has_input(2)) reader.fail("a tensor can be inserted only at the end");
  add_sequence(reader, std::pair(sequence_input(reader), reader.input(1)));
}

void read_sequence_join(NodeReader& reader) {
  const auto& sequences = reader.model().sequences;
  std::vector<ValueId> parts;
  for (auto link = sequences.at(sequence_input(reader)); link; link = sequences.at(link->first)) {
    parts.push_back(link->second);
  }
  std::reverse(parts.begin(), parts.end());
  reader.finish(
      joined_parts(reader, "", parts, reader.integer("axis", 0), reader.integer("new_axis", 0) != 0));
}

}  // namespace

NodeReaders control_readers() {
  return {{"If", read_branch},
          {"Loop", read_loop},
          {"SequenceEmpty", [](NodeReader& reader) { add_sequence(reader, std::nullopt); }},
          {"SequenceInsert", read_sequence_insertion},
          {"ConcatFromSequence", read_sequence_join}};
}

}  // namespace tilesim
