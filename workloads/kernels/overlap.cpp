#include "workloads/kernels/overlap.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "isa/loops.hpp"

namespace tilesim {
namespace {

/// Here a fetch from other tiles counts as a load too.
bool is_load(const Transfer& transfer) { return transfer.route != Transfer::Route::to_dram; }

/// A bundle is an instruction, or a sync with its transfers. Nothing can be put inside it.
struct Bundle {
  std::vector<Instruction> instructions;
  std::optional<Symbol> dma_buffer;  ///< If this is set, the bundle starts a transfer that needs a wait.

  bool is_dma_load() const {
    return dma_buffer && is_load(std::get<Transfer>(instructions.front().operation));
  }
  bool reads_dram() const {
    return dma_buffer && std::get<Transfer>(instructions.front().operation).is_in_dram(Side::source);
  }
  bool uses(const Symbol& buffer) const {
    return std::any_of(instructions.begin(), instructions.end(),
                       [&](const Instruction& instruction) { return tilesim::uses(instruction, buffer); });
  }
  const std::vector<LoopRange>& iteration() const { return instructions.front().loops; }
};

/// Takes the loads and stores out of their exchanges, and drops the syncs that are left with no transfer.
std::vector<Bundle> bundles_of(std::vector<Instruction> code, bool fetches_from_tiles) {
  std::vector<Bundle> bundles;
  size_t exchange = 0;
  for (Instruction& instruction : code) {
    auto* transfer = std::get_if<Transfer>(&instruction.operation);
    const bool is_for_dma = suits_dma(instruction.operation, fetches_from_tiles);
    if (transfer != nullptr && !transfer->tag && !is_for_dma) {
      bundles[exchange].instructions.push_back(std::move(instruction));
      continue;
    }
    if (std::holds_alternative<Sync>(instruction.operation)) exchange = bundles.size();
    Bundle& bundle = bundles.emplace_back();
    if (is_for_dma) {
      bundle.dma_buffer = buffer_of(*transfer);
      transfer->tag = Address(0, *bundle.dma_buffer);
    }
    bundle.instructions.push_back(std::move(instruction));
  }
  std::erase_if(bundles, [](const Bundle& bundle) {
    return std::holds_alternative<Sync>(bundle.instructions.back().operation);
  });
  return bundles;
}

void hoist_loads(std::vector<Bundle>& bundles) {
  for (auto load = bundles.begin(); load != bundles.end(); ++load) {
    if (!load->is_dma_load()) continue;
    const auto blocker =
        std::find_if(std::make_reverse_iterator(load), bundles.rend(), [&](const Bundle& earlier) {
          // DRAM is slow to answer, so its loads may pass the fetches from other tiles.
          return (load->reads_dram() ? earlier.reads_dram() : earlier.is_dma_load()) ||
                 earlier.uses(load->dma_buffer.value());
        });
    load->instructions.front().loops =
        blocker != bundles.rend() ? blocker->iteration() : std::vector<LoopRange>();
    std::rotate(blocker.base(), load, load + 1);
  }
}

std::vector<Instruction> with_waits(std::vector<Bundle> bundles) {
  std::vector<Instruction> code;
  std::vector<Symbol> in_flight;
  for (Bundle& bundle : bundles) {
    std::erase_if(in_flight, [&](const Symbol& buffer) {
      if (!bundle.uses(buffer)) return false;
      code.push_back({.operation = Wait{{0, buffer}}, .loops = bundle.iteration()});
      return true;
    });
    if (bundle.dma_buffer) in_flight.push_back(*bundle.dma_buffer);
    std::move(bundle.instructions.begin(), bundle.instructions.end(), std::back_inserter(code));
  }
  for (const Symbol& buffer : in_flight) {
    code.push_back({.operation = Wait{{0, buffer}}, .loops = code.back().loops});
  }
  return code;
}

/// Returns the iteration of an unrolled instruction, which is the same with and without trailing zeros.
Shape iteration_of(const Instruction& instruction) {
  Shape iteration;
  for (const LoopRange& range : instruction.loops) iteration.push_back(range.first);
  while (!iteration.empty() && iteration.back() == 0) iteration.pop_back();
  return iteration;
}

/// Says which of a buffer and its twin the code uses at the moment. A buffer that is stored switches after
/// each store. Any other switches with each iteration that loads it, before that iteration's first use.
struct Alternation {
  bool is_stored = false;
  bool was_just_stored = false;
  std::deque<Shape> loading_iterations;  ///< These are yet to come, without the first of all.
  std::optional<Shape> last_loading_iteration;
  bool uses_twin = false;
  std::optional<Symbol> twin;

  void add_load(Shape iteration) {
    if (last_loading_iteration && last_loading_iteration != iteration) {
      loading_iterations.push_back(iteration);
    }
    last_loading_iteration = std::move(iteration);
  }
  bool is_switch_due(const Instruction& user) {
    if (is_stored) return std::exchange(was_just_stored, false);
    if (loading_iterations.empty() || loading_iterations.front() != iteration_of(user)) return false;
    loading_iterations.pop_front();
    return true;
  }
};

/// Returns null unless the instruction is for the DMA, and moves a scratch buffer.
const Transfer* scratch_transfer(const Instruction& instruction, bool fetches_from_tiles) {
  if (!suits_dma(instruction.operation, fetches_from_tiles)) return nullptr;
  const auto& transfer = std::get<Transfer>(instruction.operation);
  return buffer_of(transfer).kind == Symbol::Kind::scratch ? &transfer : nullptr;
}

/// The key is the index of a scratch buffer.
std::map<uint32_t, Alternation> alternations_in(const std::vector<Instruction>& code,
                                                bool fetches_from_tiles) {
  std::map<uint32_t, Alternation> by_scratch;
  for (const Instruction& instruction : code) {
    const Transfer* transfer = scratch_transfer(instruction, fetches_from_tiles);
    if (transfer == nullptr) continue;
    Alternation& alternation = by_scratch[buffer_of(*transfer).index];
    if (is_load(*transfer)) {
      alternation.add_load(iteration_of(instruction));
    } else {
      alternation.is_stored = true;
    }
  }
  return by_scratch;
}

}  // namespace

Symbol buffer_of(const Transfer& transfer) {
  return (is_load(transfer) ? transfer.descriptor.destination_address : transfer.descriptor.source_address)
      .base;
}

bool suits_dma(const Operation& operation, bool fetches_from_tiles) {
  const auto* transfer = std::get_if<Transfer>(&operation);
  if (transfer == nullptr || transfer->is_control || transfer->tag ||
      transfer->descriptor.indexing.is_used()) {
    return false;
  }
  // Nothing in a kernel writes an operand that it fetches, so such a transfer may start at any time.
  return transfer->route != Transfer::Route::between_tiles ||
         (fetches_from_tiles && transfer->descriptor.source_address.base.kind == Symbol::Kind::operand);
}

void alternate_buffers(std::vector<Instruction>& code, bool fetches_from_tiles,
                       const std::function<Symbol(Symbol)>& make_twin) {
  std::map<uint32_t, Alternation> by_scratch = alternations_in(code, fetches_from_tiles);
  for (Instruction& instruction : code) {
    const Transfer* transfer = scratch_transfer(instruction, fetches_from_tiles);
    Alternation* stored =
        transfer != nullptr && !is_load(*transfer) ? &by_scratch.at(buffer_of(*transfer).index) : nullptr;
    for (Address* address : addresses_in(instruction.operation)) {
      const auto found = by_scratch.find(address->base.index);
      if (address->base.kind != Symbol::Kind::scratch || found == by_scratch.end()) continue;
      Alternation& used = found->second;
      if (used.is_switch_due(instruction)) used.uses_twin = !used.uses_twin;
      if (!used.uses_twin) continue;
      if (!used.twin) used.twin = make_twin(address->base);
      address->base = *used.twin;
    }
    if (stored != nullptr) stored->was_just_stored = true;
  }
}

std::vector<Instruction> with_dma(std::vector<Instruction> code, bool fetches_from_tiles) {
  std::vector<Bundle> bundles = bundles_of(std::move(code), fetches_from_tiles);
  hoist_loads(bundles);
  return with_waits(std::move(bundles));
}

}  // namespace tilesim
