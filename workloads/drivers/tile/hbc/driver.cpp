#include "workloads/drivers/tile/hbc/driver.hpp"

#include <functional>

#include "workloads/drivers/tile/cast.hpp"
#include "workloads/drivers/tile/hbc/prefix_sum.hpp"
#include "workloads/drivers/tile/hbc/table_lookup.hpp"
#include "workloads/kernels/redistribute.hpp"
#include "workloads/ops/hbc/hbc.hpp"

namespace tilesim {
namespace {

using formats::int32;
using Segments = HbcSettings::Segments;

/// This callback chooses the grid for each look-up in turn.
using GridChoice = std::function<LookupGrid(const TableLookup& lookup)>;

/// Each owner tile computes its logits' bin ids, looks them up in the tables, and blends the predictions.
class HbcEmitter {
 public:
  /// `layouts` has an entry for each operand. The host counts as one tile.
  HbcEmitter(const Graph& graph, const Operator& op, const std::vector<Layout>& layouts, int64_t tile_count,
             GridChoice choose, KernelBuilder& kernel)
      : graph_(graph),
        op_(op),
        layouts_(layouts),
        tile_count_(tile_count),
        hbc_(hbc_settings(op)),
        result_(graph.type_of(op.result())),
        owners_{result_.elements(), ceil_div(result_.elements(), tile_count)},
        choose_(std::move(choose)),
        code_(kernel) {}

  Layout result_layout() const { return owners_.layout(); }

  /// The results are the predictions and the bin ids.
  void emit(const std::array<Address, 2>& results) {
    const Typed probabilities = row("probabilities", *hbc_.precision);
    const Typed ids = row("bin ids", int32);
    const size_t mark = code_.mark();
    run(probability(hbc_, *result_.format), {logits()}, probabilities);
    code_.release(mark);
    if (hbc_.segments == Segments::none) {
      find_bins(probabilities, ids);
    } else {
      const Typed bins = row("bins", int32);
      find_bins(probabilities, bins);
      run(bin_id(hbc_), {segments(), bins}, ids);
      code_.release(mark);
    }
    const ShardedTable examples = table(HbcSettings::examples);
    const ShardedTable positives = table(HbcSettings::positives);
    look_up({owners_, false, ids, type_of(HbcSettings::examples).elements(), {examples, positives}});
    run(prediction(hbc_), {probabilities, examples.answers, positives.answers},
        row_at(results[0], *result_.format));
    Expression widened;
    widened.apply(Function::convert, formats::int64, {widened.read(0)});
    run(widened, {ids}, row_at(results[1], formats::int64));
  }

 private:
  const TensorType& type_of(size_t input) const { return graph_.type_of(op_.operands[input]); }

  Typed row(const std::string& name, const Format& format) {
    return code_.take("buffer of " + name, owners_.shard, format);
  }

  void run(const Expression& expression, const std::vector<Typed>& tensors, const Typed& result) {
    code_.run(map_of(expression, tensors, result, {owners_.shard}), owners_.tiles());
  }

  void look_up(const TableLookup& lookup) { emit_lookup(code_, lookup, choose_(lookup), tile_count_); }

  ShardedTable table(size_t input) {
    const Format* format = type_of(input).format;
    return {layouts_[input], operand_address(input), format, row("table entries", *format)};
  }

  Typed fetch(const std::string& name, size_t input, int64_t overlap = 0) {
    return code_.fetch("buffer of " + name, *type_of(input).format, layouts_[input], operand_address(input),
                       owners_.layout(overlap));
  }

  Typed logits() {
    Typed given = fetch("logits", HbcSettings::logits);
    if (!given.format->is_narrow()) return given;
    Typed wide = row("widened logits", *result_.format);
    Cast cast{given.format, wide.format, owners_.shard, given.at.address, wide.at.address};
    cast.scale = broadcast_log2_scale(graph_, op_, layouts_, owners_.tiles(), code_);
    code_.run(cast, owners_.tiles());
    return wide;
  }

  void find_bins(const Typed& probabilities, const Typed& bins) {
    if (hbc_.has_boundaries) {
      const size_t input = op_.inputs().size() - 1;
      const TensorType& type = type_of(input);
      look_up({owners_,
               true,
               probabilities,
               type.elements(),
               {{layouts_[input], operand_address(input), type.format, bins}}});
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
    const Format& format = *type_of(input).format;
    const Typed lengths = row("segment lengths", format);
    code_.run(Fill{format.bytes(), {owners_.shard}, lengths.at}, {owners_.tiles().back()});
    code_.send(transfer_of(layouts_[input], operand_address(input), owners_.layout(), lengths.at.address,
                           format.bytes()));
    const Typed starts = row("segment offsets", int32);
    emit_prefix_sum(code_, owners_, lengths, starts);
    return {starts, lengths};
  }

  Typed segments() {
    const auto [starts, lengths] = segment_extents();
    const ShardedTable values = table(HbcSettings::segment_values);
    look_up({owners_, false, starts, type_of(HbcSettings::segment_values).elements(), {values}});
    Typed numbers = row("segments", int32);
    run(segment_number(hbc_), {values.answers, lengths}, numbers);
    return numbers;
  }

  const Graph& graph_;
  const Operator& op_;
  const std::vector<Layout>& layouts_;
  int64_t tile_count_;
  HbcSettings hbc_;
  const TensorType& result_;
  Owners owners_;
  GridChoice choose_;
  KernelBuilder& code_;
};

Plan plan_within(const PlanRequest& request, int64_t scratch_bytes) {
  const std::vector<Layout> layouts = placed_operands(request);
  KernelBuilder kernel(request.arch.tiles.count);
  const auto choose = [&](const TableLookup& lookup) {
    return choose_grid(request.arch, lookup, scratch_bytes - kernel.taken_bytes(), request.prices);
  };
  HbcEmitter emitter(request.graph, request.op, layouts, request.arch.tiles.count, choose, kernel);
  const Layout computed = emitter.result_layout();
  const bool is_stored = request.destination != Destination::sram;
  const auto format_of = [&](size_t result) {
    return request.graph.type_of(request.op.results[result]).format;
  };
  std::array results{result_address(0), result_address(1)};
  for (size_t result = 0; is_stored && result < results.size(); ++result) {
    results.at(result) =
        kernel.take("result buffer", computed.elements_per_tile, *format_of(result)).at.address;
  }
  emitter.emit(results);
  const Layout layout = is_stored ? stored_layout(request, computed) : computed;
  for (size_t result = 0; is_stored && result < results.size(); ++result) {
    kernel.store(computed, results.at(result), *format_of(result), layout, result_address(result));
  }
  // No operand is fetched in steps, so a second buffer would gain nothing.
  return tile_plan(request.arch, std::move(kernel).finish(std::min(request.overlap, Overlap::single_buffers)),
                   layouts, layout);
}

}  // namespace

Outcome plan_hbc(const PlanRequest& request) {
  if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
  // Each look-up budgets as if there were no results, so fitting may take a few rounds.
  constexpr int most_rounds = 6;
  int64_t scratch_bytes = request.budget_bytes;
  for (int round = 1;; ++round) {
    Plan plan = plan_within(request, scratch_bytes);
    const int64_t excess = budget_taken(request, plan) - request.budget_bytes;
    if (excess <= 0 || round == most_rounds) return if_it_fits(request, std::move(plan));
    scratch_bytes = std::min(scratch_bytes, plan.kernel->scratch_bytes) - excess * round;
  }
}

void emit_hbc_on_host(const Graph& graph, const Operator& op, KernelBuilder& kernel) {
  std::vector<Layout> layouts;
  layouts.reserve(op.operands.size());
  for (const ValueId id : op.operands) {
    layouts.push_back(distribute_row_major({graph.type_of(id).elements()}, 1));
  }
  const auto one_part = [](const TableLookup&) { return LookupGrid(); };
  HbcEmitter(graph, op, layouts, 1, one_part, kernel).emit({result_address(0), result_address(1)});
}

}  // namespace tilesim
