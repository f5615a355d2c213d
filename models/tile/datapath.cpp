#include "models/tile/datapath.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "isa/execute/execute.hpp"
#include "isa/execute/together.hpp"
#include "isa/numerics/random.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

namespace tilesim {

Datapath::Datapath(const TileConfig& tiles, bool timing_only, TileRtl rtl)
    : tiles_(tiles), timing_only_(timing_only), rtl_(std::move(rtl)) {
  resize_sram(tiles.sram_bytes());
}

void Datapath::resize_sram(int64_t bytes_per_tile) {
  // With an odd number of cache lines from tile to tile, one address on all tiles falls into different sets.
  constexpr int64_t line_bytes = 64;
  const int64_t stride_bytes = (ceil_div(bytes_per_tile, line_bytes) | 1) * line_bytes;
  const bool is_dense = !timing_only_ && bytes_per_tile < tiles_.sram_bytes();
  memory_.emplace(tiles_.count * stride_bytes, is_dense ? LazyMemory::Use::dense : LazyMemory::Use::sparse);
  sram_ = {memory_->data(), stride_bytes};
}

void Datapath::begin(const Section& section, uint64_t random_key) {
  random_key_ = random_key;
  section_ = &section;
  wrapped_scale_.reset();
  needs_scale_check_.clear();
  for (const Instruction& instruction : section.instructions) {
    needs_scale_check_.push_back(needs_scale_check(instruction.operation));
  }
}

void Datapath::issue(const TileSet& tiles, uint32_t instruction, int64_t cycle) {
  if (!timing_only_ || needs_scale_check_[instruction] || tiles.front() < tiles_.rtl_count) {
    queues_[&tiles].push_back({instruction, cycle});
  }
}

/// The batches do not depend on the number of threads, and so neither does the fault that is reported.
std::vector<Datapath::Batch> Datapath::batches() const {
  const int64_t most_tiles = std::clamp<int64_t>(tiles_.count / 32, 1, 32);
  std::vector<Batch> all;
  for (const auto& [tiles, issued] : queues_) {
    for (const TileId tile : *tiles) {
      Batch* last = tile == tiles->front() ? nullptr : &all.back();
      if (last != nullptr && last->first_tile >= tiles_.rtl_count && last->tile_count < most_tiles &&
          last->first_tile + last->tile_count == tile) {
        ++last->tile_count;
      } else {
        all.push_back({tile, 1, &issued});
      }
    }
  }
  std::sort(all.begin(), all.end(),
            [](const Batch& a, const Batch& b) { return a.first_tile < b.first_tile; });
  return all;
}

void Datapath::check_scales(Batch& batch, TileId tile, uint32_t instruction) const {
  if (!needs_scale_check_[instruction]) return;
  if (const auto scale =
          scale_out_of_range(section_->instructions[instruction].operation, sram_.at({tile}))) {
    if (scale->checked) raise_fault(*section_, instruction, tile, to_string(*scale));
    if (!batch.wrapped_scale) batch.wrapped_scale = scale->value;
  }
}

void Datapath::run_alone(Batch& batch, TileId tile, uint32_t instruction) const {
  const Operation& operation = section_->instructions[instruction].operation;
  const bool has_rtl = tile < tiles_.rtl_count;
  // The RTL goes first, so that its range fault is held to the model's.
  const auto* matrix = std::get_if<Matrix>(&operation);
  const bool is_done = has_rtl && matrix != nullptr && rtl_.run_matrix(*matrix, sram_.at({tile}));
  check_scales(batch, tile, instruction);
  if (timing_only_ || is_done) return;
  try {
    execute(operation, sram_.at({tile}),
            {&tiles_.mac, random_bits(random_bits(random_key_, tile), instruction),
             has_rtl ? rtl_.units : nullptr});
  } catch (const IndexOutOfRange& fault) {
    raise_fault(*section_, instruction, tile, fault.what());
  }
}

void Datapath::run_together(Batch& batch, uint32_t instruction) const {
  const Operation& operation = section_->instructions[instruction].operation;
  const TileId end_tile = batch.first_tile + static_cast<TileId>(batch.tile_count);
  if (batch.tile_count == 1 || timing_only_ || !can_execute_together(operation)) {
    for (TileId tile = batch.first_tile; tile < end_tile; ++tile) run_alone(batch, tile, instruction);
    return;
  }
  for (TileId tile = batch.first_tile; tile < end_tile; ++tile) check_scales(batch, tile, instruction);
  execute_together(operation, {sram_.at({batch.first_tile}), sram_.tile_bytes}, batch.tile_count, tiles_.mac);
}

void Datapath::run(Batch& batch) const {
  for (const Issued& issued : *batch.issued) {
    try {
      run_together(batch, issued.instruction);
    } catch (const Mismatch& mismatch) {
      const std::string place =
          fmt::format("{}, tile {}, from cycle {} of the operator",
                      describe_instruction(*section_, issued.instruction), batch.first_tile, issued.cycle);
      batch.fault = std::make_exception_ptr(Mismatch(fmt::format("{}: {}", place, mismatch.what())));
    } catch (...) {
      batch.fault = std::current_exception();
    }
    if (batch.fault) return;
  }
}

bool Datapath::drain() {
  std::vector<Batch> all = batches();
  // There is one RTL model, so the tiles that use it take turns until one fails.
  const auto first_without_rtl = std::partition_point(
      all.begin(), all.end(), [&](const Batch& batch) { return batch.first_tile < tiles_.rtl_count; });
  for (Batch& batch : std::span(all.begin(), first_without_rtl)) {
    run(batch);
    if (batch.fault) break;
  }
  const std::span<Batch> others(first_without_rtl, all.end());
  parallel_for(std::ssize(others), [&](int64_t begin, int64_t end) {
    for (Batch& batch : others.subspan(begin, end - begin)) run(batch);
  });
  for (const Batch& batch : all) {
    if (!fault_) fault_ = batch.fault;
    if (!wrapped_scale_) wrapped_scale_ = batch.wrapped_scale;
  }
  queues_.clear();
  return !fault_;
}

void Datapath::rethrow_fault() const {
  if (fault_) std::rethrow_exception(fault_);
}

}  // namespace tilesim
