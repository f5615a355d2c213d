#include "models/tile/datapath.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "isa/execute/execute.hpp"
#include "isa/numerics/random.hpp"
#include "support/parallel.hpp"

namespace tilesim {

Datapath::Datapath(const TileConfig& tiles, bool timing_only, TileRtl rtl)
    : tiles_(tiles),
      timing_only_(timing_only),
      rtl_(std::move(rtl)),
      memory_(tiles.count * tiles.sram_bytes()),
      lanes_(tiles.count) {}

void Datapath::begin(const Section& section, uint64_t random_key) {
  random_key_ = random_key;
  section_ = &section;
  wrapped_scale_.reset();
  needs_running_.clear();
  for (const Instruction& instruction : section.instructions) {
    needs_running_.push_back(!timing_only_ || needs_scale_check(instruction.operation));
  }
}

const Matrix* Datapath::for_timed_rtl(TileId tile, uint32_t instruction) const {
  return tile < tiles_.rtl_count ? std::get_if<Matrix>(&section_->instructions[instruction].operation)
                                 : nullptr;
}

void Datapath::issue(TileId tile, uint32_t instruction, int64_t cycle) {
  if (!needs_running_[instruction] && for_timed_rtl(tile, instruction) == nullptr) return;
  std::vector<Issued>& issued = lanes_[tile].issued;
  if (issued.empty()) busy_tiles_.push_back(tile);
  issued.push_back({instruction, cycle});
}

void Datapath::run(TileId tile, uint32_t instruction) {
  const Operation& operation = section_->instructions[instruction].operation;
  std::byte* memory = sram().at({tile, 0});
  // The RTL goes first, so that its range fault is held to the model's.
  const Matrix* matrix = for_timed_rtl(tile, instruction);
  const bool is_done = matrix != nullptr && rtl_.run_matrix(*matrix, memory);
  if (const auto scale = scale_out_of_range(operation, memory)) {
    if (scale->checked) raise_fault(*section_, instruction, tile, to_string(*scale));
    if (!lanes_[tile].wrapped_scale) lanes_[tile].wrapped_scale = scale->value;
  }
  if (timing_only_ || is_done) return;
  try {
    execute(operation, memory,
            {&tiles_.mac, random_bits(random_bits(random_key_, tile), instruction),
             tile < tiles_.rtl_count ? rtl_.units : nullptr});
  } catch (const IndexOutOfRange& fault) {
    raise_fault(*section_, instruction, tile, fault.what());
  }
}

void Datapath::run_issued(TileId tile) {
  for (const Issued& issued : lanes_[tile].issued) {
    try {
      run(tile, issued.instruction);
    } catch (const Mismatch& mismatch) {
      const std::string place =
          fmt::format("{}, tile {}, from cycle {} of the operator",
                      describe_instruction(*section_, issued.instruction), tile, issued.cycle);
      lanes_[tile].fault = std::make_exception_ptr(Mismatch(fmt::format("{}: {}", place, mismatch.what())));
    } catch (...) {
      lanes_[tile].fault = std::current_exception();
    }
    if (lanes_[tile].fault) return;
  }
}

bool Datapath::drain() {
  // Sorting the tiles makes the reported fault independent of thread scheduling.
  std::sort(busy_tiles_.begin(), busy_tiles_.end());
  // There is one RTL model, so the tiles that use it take turns until one fails.
  const auto first_without_rtl = std::lower_bound(busy_tiles_.begin(), busy_tiles_.end(), tiles_.rtl_count);
  for (const TileId tile : std::span(busy_tiles_.begin(), first_without_rtl)) {
    run_issued(tile);
    if (lanes_[tile].fault) break;
  }
  const std::span<const TileId> others(first_without_rtl, busy_tiles_.end());
  parallel_for(std::ssize(others), [&](int64_t begin, int64_t end) {
    for (const TileId tile : others.subspan(begin, end - begin)) run_issued(tile);
  });
  for (const TileId tile : std::exchange(busy_tiles_, {})) {
    Lane& lane = lanes_[tile];
    if (!fault_) fault_ = lane.fault;
    if (!wrapped_scale_) wrapped_scale_ = lane.wrapped_scale;
    lane.issued.clear();
    lane.wrapped_scale.reset();
  }
  return !fault_;
}

void Datapath::rethrow_fault() const {
  if (fault_) std::rethrow_exception(fault_);
}

}  // namespace tilesim
