#include "workloads/drivers/tile/hbc/driver.hpp"

#include <functional>
#include <memory>

#include "workloads/drivers/tile/hbc/expressions.hpp"
#include "workloads/drivers/tile/hbc/prefix_sum.hpp"
#include "workloads/drivers/tile/hbc/table_lookup.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

using formats::int32;
using Segments = HbcAttributes::Segments;

struct HbcProblem {
  int64_t tile_count = 0;  ///< Zero on the host.
  HbcAttributes hbc;
  std::vector<TensorType> inputs;
  std::vector<Layout> operands;
  const Format* result_format = nullptr;
  Owners owners;
};

/// Is asked for each look-up in turn, with the scratch that is taken at that point.
using GridChoice = std::function<LookupGrid(const TableLookup& lookup, int64_t taken_bytes)>;

/// Each owner works out the bin ids of its logits, has them looked up, and blends.
class HbcEmitter {
 public:
  HbcEmitter(const HbcProblem& problem, const Bindings& bindings, GridChoice choose)
      : problem_(problem),
        hbc_(problem.hbc),
        owners_(problem.owners),
        bindings_(bindings),
        choose_(std::move(choose)),
        code_(problem.tile_count, bindings.scratch) {}

  const CodeBuilder& emit() {
    const Typed probabilities = row("probabilities", *hbc_.precision);
    const Typed ids = row("bin ids", int32);
    const int64_t mark = code_.mark();
    run(probability(hbc_, logits(), *problem_.result_format), probabilities);
    code_.release(mark);
    if (hbc_.segments == Segments::none) {
      find_bins(probabilities, ids);
    } else {
      const Typed bins = row("bins", int32);
      find_bins(probabilities, bins);
      run(bin_id(hbc_, segments(), bins), ids);
      code_.release(mark);
    }
    const Table examples = table(HbcAttributes::examples);
    const Table positives = table(HbcAttributes::positives);
    look_up(
        {owners_, false, ids, problem_.inputs[HbcAttributes::examples].elements(), {examples, positives}});
    run(prediction(hbc_, probabilities, examples.answers, positives.answers),
        row_at(bindings_.result, *problem_.result_format));
    ExpressionBuilder widened;
    widened.apply(Function::convert, formats::int64, {widened.read(ids)});
    run(widened, row_at(bindings_.second_result, formats::int64));
    return code_;
  }

 private:
  Typed row(const std::string& name, const Format& format) {
    return code_.take("buffer of " + name, owners_.shard, format);
  }

  void run(const ExpressionBuilder& expression, const Typed& result) {
    code_.run(expression.into(result, {owners_.shard}), owners_.tiles());
  }

  void look_up(const TableLookup& lookup) {
    emit_lookup(code_, lookup, choose_(lookup, code_.mark() - bindings_.scratch),
                std::max<int64_t>(problem_.tile_count, 1));
  }

  Table table(size_t input) {
    const Format* format = problem_.inputs[input].format;
    return {problem_.operands[input], bindings_.operands[input], format, row("table entries", *format)};
  }

  Typed fetch(const std::string& name, size_t input, int64_t overlap = 0) {
    return code_.fetch("buffer of " + name, *problem_.inputs[input].format, problem_.operands[input],
                       bindings_.operands[input], owners_.layout(overlap));
  }

  Typed logits() {
    Typed given = fetch("logits", HbcAttributes::logits);
    if (!given.format->is_narrow()) return given;
    Typed wide = row("widened logits", *problem_.result_format);
    Cast cast{given.format, wide.format, owners_.shard, given.at.address, wide.at.address};
    cast.scale = {.immediate = bindings_.literal_scale, .checked = bindings_.check_scale};
    if (problem_.operands.size() > problem_.inputs.size()) {
      const int64_t scale = code_.take("scale buffer", 1, int32).at.address;
      code_.send(
          broadcast_scale(problem_.operands.back(), bindings_.operands.back(), owners_.tiles(), scale));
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
               {{problem_.operands[input], bindings_.operands[input], type.format, bins}}});
      return;
    }
    // What is clamped is counted, so the last owner must stop at its last element.
    const ExpressionBuilder expression = uniform_bin(hbc_, probabilities);
    const int64_t full_owners = owners_.elements / owners_.shard;
    code_.run(expression.into(bins, {owners_.shard}), all_tiles(full_owners));
    if (full_owners < owners_.count()) {
      code_.run(expression.into(bins, {owners_.last_shard()}), {static_cast<TileId>(full_owners)});
    }
  }

  /// Where each element's values start, and how many it has.
  std::pair<Typed, Typed> segment_extents() {
    const size_t input = HbcAttributes::segment_extents;
    if (hbc_.segments == Segments::offsets) {
      const Typed offsets = fetch("segment offsets", input, 1);
      ExpressionBuilder length;
      length.apply(Function::subtract, int32,
                   {length.read(row_at(offsets.at.address + offsets.format->bytes(), *offsets.format)),
                    length.read(offsets)});
      const Typed lengths = row("segment lengths", int32);
      run(length, lengths);
      return {offsets, lengths};
    }
    const Format& format = *problem_.inputs[input].format;
    const Typed lengths = row("segment lengths", format);
    code_.run(Fill{format.bytes(), {owners_.shard}, lengths.at}, {owners_.tiles().back()});
    code_.send(redistribute(problem_.operands[input], bindings_.operands[input], owners_.layout(),
                            lengths.at.address, format.bytes()));
    const Typed starts = row("segment offsets", int32);
    emit_prefix_sum(code_, owners_, lengths, starts);
    return {starts, lengths};
  }

  Typed segments() {
    const auto [starts, lengths] = segment_extents();
    const Table values = table(HbcAttributes::segment_values);
    look_up({owners_, false, starts, problem_.inputs[HbcAttributes::segment_values].elements(), {values}});
    Typed numbers = row("segments", int32);
    run(segment_number(hbc_, values.answers, lengths), numbers);
    return numbers;
  }

  const HbcProblem& problem_;
  const HbcAttributes& hbc_;
  const Owners& owners_;
  const Bindings& bindings_;
  GridChoice choose_;
  CodeBuilder code_;
};

HbcProblem problem_of(const Graph& graph, const Operator& op, int64_t tile_count) {
  const TensorType& result = graph.type_of(op.result);
  HbcProblem problem{
      .tile_count = tile_count,
      .hbc = std::get<HbcAttributes>(op.attributes),
      .result_format = result.format,
      .owners = {result.elements(), ceil_div(result.elements(), std::max<int64_t>(tile_count, 1))}};
  for (const ValueId id : op.inputs) problem.inputs.push_back(graph.type_of(id));
  return problem;
}

OperatorPlan plan_within(const Architecture& arch, const std::shared_ptr<const HbcProblem>& problem,
                         int64_t budget_bytes) {
  std::vector<LookupGrid> grids;
  const Bindings anywhere{.operands = std::vector<int64_t>(problem->operands.size())};
  HbcEmitter trial(*problem, anywhere, [&](const TableLookup& lookup, int64_t taken_bytes) {
    return grids.emplace_back(choose_grid(arch, lookup, budget_bytes - taken_bytes));
  });
  const CodeBuilder& code = trial.emit();
  OperatorPlan plan{problem->operands, problem->owners.layout(), code.scratch_bytes(), code.largest_buffer()};
  plan.emit = [problem, grids](const Bindings& bindings) {
    auto next = grids.begin();
    return HbcEmitter(*problem, bindings, [&](const TableLookup&, int64_t) { return *next++; }).emit().code();
  };
  measure(arch, plan);
  return plan;
}

}  // namespace

Outcome plan_hbc(const PlanRequest& request) {
  if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
  const auto problem =
      std::make_shared<HbcProblem>(problem_of(request.graph, request.op, request.arch.tiles.count));
  problem->operands = placed_operands(request);
  // Each look-up takes its room as if it had the only code and there were no results, so it may take a few
  // rounds.
  constexpr int most_rounds = 6;
  int64_t budget_bytes = request.budget_bytes;
  for (int round = 1;; ++round) {
    OperatorPlan plan = plan_within(request.arch, problem, budget_bytes);
    const int64_t bytes = budget_taken(request, plan);
    if (bytes <= request.budget_bytes) return plan;
    if (round == most_rounds) return OutOfMemory{bytes, plan.largest_scratch};
    budget_bytes =
        std::min(budget_bytes, plan.scratch_bytes + plan.code_bytes) - (bytes - request.budget_bytes) * round;
  }
}

CodeBuilder emit_hbc_for_host(const Graph& graph, const Operator& op, const Bindings& bindings) {
  HbcProblem problem = problem_of(graph, op, 0);
  for (const ValueId id : op.operands()) {
    problem.operands.push_back(distribute_row_major({graph.type_of(id).elements()}, 1));
  }
  return HbcEmitter(problem, bindings, [](const TableLookup&, int64_t) { return LookupGrid(); }).emit();
}

}  // namespace tilesim
