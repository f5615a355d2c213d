#include "workloads/drivers/tile/hbc/driver.hpp"

#include <functional>
#include <memory>

#include "workloads/drivers/tile/hbc/prefix_sum.hpp"
#include "workloads/drivers/tile/hbc/table_lookup.hpp"
#include "workloads/kernels/redistribute.hpp"
#include "workloads/ops/hbc/hbc.hpp"

namespace tilesim {
namespace {

using formats::int32;
using Segments = HbcSettings::Segments;

struct HbcProblem {
  int64_t tile_count = 0;  ///< The count is zero on the host.
  HbcSettings hbc;
  std::vector<TensorType> inputs;
  std::vector<Layout> operands;
  const Format* result_format = nullptr;
  Owners owners;
  Log2Scale log2_scale;
};

/// This callback chooses the grid for each look-up in turn, given the scratch bytes in use at that point.
using GridChoice = std::function<LookupGrid(const TableLookup& lookup, int64_t taken_bytes)>;

/// Each owner tile computes its logits' bin ids, looks them up in the tables, and blends the predictions.
class HbcEmitter {
 public:
  HbcEmitter(const HbcProblem& problem, GridChoice choose, KernelBuilder& kernel)
      : problem_(problem),
        hbc_(problem.hbc),
        owners_(problem.owners),

        choose_(std::move(choose)),
        code_(kernel) {}

  void emit() {
    const Typed probabilities = row("probabilities", *hbc_.precision);
    const Typed ids = row("bin ids", int32);
    const size_t mark = code_.mark();
    run(probability(hbc_, *problem_.result_format), {logits()}, probabilities);
    code_.release(mark);
    if (hbc_.segments == Segments::none) {
      find_bins(probabilities, ids);
    } else {
      const Typed bins = row("bins", int32);
      find_bins(probabilities, bins);
      run(bin_id(hbc_), {segments(), bins}, ids);
      code_.release(mark);
    }
    const Table examples = table(HbcSettings::examples);
    const Table positives = table(HbcSettings::positives);
    look_up({owners_, false, ids, problem_.inputs[HbcSettings::examples].elements(), {examples, positives}});
    run(prediction(hbc_), {probabilities, examples.answers, positives.answers},
        row_at(result_address(), *problem_.result_format));
    Expression widened;
    widened.apply(Function::convert, formats::int64, {widened.read(0)});
    run(widened, {ids}, row_at(result_address(1), formats::int64));
  }

 private:
  Typed row(const std::string& name, const Format& format) {
    return code_.take("buffer of " + name, owners_.shard, format);
  }

  void run(const Expression& expression, const std::vector<Typed>& tensors, const Typed& result) {
    code_.run(map_of(expression, tensors, result, {owners_.shard}), owners_.tiles());
  }

  void look_up(const TableLookup& lookup) {
    emit_lookup(code_, lookup, choose_(lookup, code_.taken_bytes()),
                std::max<int64_t>(problem_.tile_count, 1));
  }

  Table table(size_t input) {
    const Format* format = problem_.inputs[input].format;
    return {problem_.operands[input], operand_address(input), format, row("table entries", *format)};
  }

  Typed fetch(const std::string& name, size_t input, int64_t overlap = 0) {
    return code_.fetch("buffer of " + name, *problem_.inputs[input].format, problem_.operands[input],
                       operand_address(input), owners_.layout(overlap));
  }

  Typed logits() {
    Typed given = fetch("logits", HbcSettings::logits);
    if (!given.format->is_narrow()) return given;
    Typed wide = row("widened logits", *problem_.result_format);
    Cast cast{given.format, wide.format, owners_.shard, given.at.address, wide.at.address};
    cast.scale = problem_.log2_scale;
    if (problem_.operands.size() > problem_.inputs.size()) {
      const Address scale = code_.take("scale buffer", 1, int32).at.address;
      code_.send(broadcast_scale(problem_.operands.back(), operand_address(problem_.inputs.size()),
                                 owners_.tiles(), scale));
      cast.scale.in_memory = Strided{scale};
    }
    code_.run(cast, owners_.tiles());
    return wide;
  }

  void find_bins(const Typed& probabilities, const Typed& bins) {
    if (hbc_.has_boundaries) {
      const size_t input = problem_.inputs.size() - 1;
      const TensorType& type = problem_.inputs[input];
      look_up({owners_,
               true,
               probabilities,
               type.elements(),
               {{problem_.operands[input], operand_address(input), type.format, bins}}});
      return;
    }
    // Clamped values are counted, so the last owner must not compute on the unused end of its shard.
    const Expression expression = uniform_bin(hbc_);
    const int64_t full_owners = owners_.elements / owners_.shard;
    code_.run(map_of(expression, {probabilities}, bins, {owners_.shard}), all_tiles(full_owners));
    if (full_owners < owners_.count()) {
      code_.run(map_of(expression, {probabilities}, bins, {owners_.last_shard()}),
                {static_cast<TileId>(full_owners)});
    }
  }

  /// Returns the index of each element's first segment value, and the number of its values.
  std::pair<Typed, Typed> segment_extents() {
    const size_t input = HbcSettings::segment_extents;
    if (hbc_.segments == Segments::offsets) {
      const Typed offsets = fetch("segment offsets", input, 1);
      Expression length;
      length.apply(Function::subtract, int32, {length.read(0), length.read(1)});
      const Typed lengths = row("segment lengths", int32);
      run(length, {row_at(offsets.at.address + offsets.format->bytes(), *offsets.format), offsets}, lengths);
      return {offsets, lengths};
    }
    const Format& format = *problem_.inputs[input].format;
    const Typed lengths = row("segment lengths", format);
    code_.run(Fill{format.bytes(), {owners_.shard}, lengths.at}, {owners_.tiles().back()});
    code_.send(redistribute(problem_.operands[input], operand_address(input), owners_.layout(),
                            lengths.at.address, format.bytes()));
    const Typed starts = row("segment offsets", int32);
    emit_prefix_sum(code_, owners_, lengths, starts);
    return {starts, lengths};
  }

  Typed segments() {
    const auto [starts, lengths] = segment_extents();
    const Table values = table(HbcSettings::segment_values);
    look_up({owners_, false, starts, problem_.inputs[HbcSettings::segment_values].elements(), {values}});
    Typed numbers = row("segments", int32);
    run(segment_number(hbc_), {values.answers, lengths}, numbers);
    return numbers;
  }

  const HbcProblem& problem_;
  const HbcSettings& hbc_;
  const Owners& owners_;

  GridChoice choose_;
  KernelBuilder& code_;
};

HbcProblem problem_of(const Graph& graph, const Operator& op, int64_t tile_count) {
  const TensorType& result = graph.type_of(op.result());
  HbcProblem problem{
      .tile_count = tile_count,
      .hbc = hbc_settings(op),
      .result_format = result.format,
      .owners = {result.elements(), ceil_div(result.elements(), std::max<int64_t>(tile_count, 1))},
      .log2_scale = scale_argument(graph)};
  for (const ValueId id : op.inputs()) problem.inputs.push_back(graph.type_of(id));
  return problem;
}

Plan plan_within(const Architecture& arch, const HbcProblem& problem, int64_t budget_bytes) {
  KernelBuilder kernel(problem.tile_count);
  const auto choose = [&](const TableLookup& lookup, int64_t taken_bytes) {
    return choose_grid(arch, lookup, budget_bytes - taken_bytes);
  };
  HbcEmitter(problem, choose, kernel).emit();
  return tile_plan(arch, std::move(kernel).finish(), problem.operands, problem.owners.layout());
}

}  // namespace

Outcome plan_hbc(const PlanRequest& request) {
  if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
  HbcProblem problem = problem_of(request.graph, request.op, request.arch.tiles.count);
  problem.operands = placed_operands(request);
  // Each look-up budgets as if there were no other code and no results, so fitting may take a few rounds.
  constexpr int most_rounds = 6;
  int64_t budget_bytes = request.budget_bytes;
  for (int round = 1;; ++round) {
    Plan plan = plan_within(request.arch, problem, budget_bytes);
    const int64_t bytes = budget_taken(request, plan);
    if (bytes <= request.budget_bytes) return plan;
    if (round == most_rounds) return OutOfMemory{bytes, plan.kernel->largest_buffer};
    budget_bytes = std::min(budget_bytes, plan.kernel->scratch_bytes + plan.code_bytes) -
                   (bytes - request.budget_bytes) * round;
  }
}

void emit_hbc_on_host(const Graph& graph, const Operator& op, KernelBuilder& kernel) {
  HbcProblem problem = problem_of(graph, op, 0);
  for (const ValueId id : op.operands) {
    problem.operands.push_back(distribute_row_major({graph.type_of(id).elements()}, 1));
  }
  HbcEmitter(
      problem, [](const TableLookup&, int64_t) { return LookupGrid(); }, kernel)
      .emit();
}

}  // namespace tilesim
