#include "isa/loops.hpp"

#include <algorithm>

namespace tilesim {
namespace {

using Addresses = std::vector<Address*>;

Addresses with_optional(Addresses addresses, const Format* format, Strided& operand) {
  if (format != nullptr) addresses.push_back(&operand.address);
  return addresses;
}

Addresses with_tables(Addresses addresses, Encoding& input, Encoding& weights) {
  for (Encoding* encoding : {&input, &weights}) {
    for (Typed& table : encoding->tables.items) {
      addresses = with_optional(std::move(addresses), table.format, table.at);
    }
  }
  return addresses;
}

Addresses block_cast_addresses(BlockCast& cast) {
  Addresses addresses{&cast.values.at.address};
  if (cast.step != BlockCast::Step::find_scales) addresses.push_back(&cast.codes.address);
  if (cast.format->is_scaled()) addresses.push_back(&cast.scales.address);
  if (cast.format->scaling.has_tensor_scale) addresses.push_back(&cast.tensor_scale);
  return addresses;
}

Addresses convolve_addresses(Convolve& work) {
  return with_tables({&work.input.at.address, &work.filter.at.address, &work.result.at.address},
                     work.input_encoding, work.filter_encoding);
}

Addresses job_addresses(ArrayJob& job) {
  Addresses addresses =
      job.multiplies() ? convolve_addresses(job.work) : Addresses{&job.work.result.at.address};
  for (size_t index = 0; index < job.stage_operand_count(); ++index) {
    addresses.push_back(&job.tensor(stage_operand(index)).at.address);
  }
  return addresses;
}

Addresses operand_addresses(Operation& operation) {
  return dispatch(
      operation, [](Sync&) { return Addresses(); }, [](Wait& wait) { return Addresses{&wait.tag}; },
      [](Transfer& transfer) {
        Addresses addresses{&transfer.descriptor.source_address, &transfer.descriptor.destination_address};
        Indexing& indexing = transfer.descriptor.indexing;
        if (indexing.is_used()) addresses.push_back(&indexing.indices);
        if (transfer.tag) addresses.insert(addresses.begin(), &*transfer.tag);
        return addresses;
      },
      [](Fill& fill) { return Addresses{&fill.destination.address}; },
      [](Copy& copy) {
        return Addresses{&copy.source.address, &copy.destination.address};
      },
      [](Cast& cast) {
        return Addresses{&cast.source, &cast.destination};
      },
      [](BlockCast& cast) { return block_cast_addresses(cast); },
      [](MatrixEpilogue& sums) {
        return with_optional({&sums.source.address, &sums.destination.address}, sums.bias_format, sums.bias);
      },
      [](Map& map) {
        Addresses addresses;
        for (Typed& source : map.sources) addresses.push_back(&source.at.address);
        return with_optional(addresses, map.destination.format, map.destination.at);
      },
      [](Reduce& reduce) {
        return Addresses{&reduce.source.at.address, &reduce.destination.at.address};
      },
      [](Lookup& lookup) {
        return Addresses{&lookup.keys.at.address, &lookup.table.at.address, &lookup.destination.address};
      },
      [](Transform& patches) {
        return with_optional({&patches.source.at.address, &patches.destination.at.address},
                             patches.bias.format, patches.bias.at);
      },
      [](Matrix& matrix) {
        return with_tables({&matrix.input.address, &matrix.weights.address, &matrix.partials.address},
                           matrix.input_encoding, matrix.weight_encoding);
      },
      [](Convolve& work) { return convolve_addresses(work); },
      [](ArrayJob& job) { return job_addresses(job); });
}

void add_executions(const std::vector<LoopRange>& loops, Execution& next, std::vector<Execution>& all) {
  if (next.iteration.size() == loops.size()) return all.push_back(next);
  const LoopRange& range = loops[next.iteration.size()];
  for (int64_t run = 0; run < range.count; ++run) {
    next.iteration.push_back(range.first + run * range.step);
    add_executions(loops, next, all);
    next.iteration.pop_back();
  }
}

bool is_earlier(const Execution& a, const Execution& b) {
  const auto index_in = [](const Shape& iteration, size_t loop) {
    return loop < iteration.size() ? iteration[loop] : 0;
  };
  for (size_t loop = 0; loop < std::max(a.iteration.size(), b.iteration.size()); ++loop) {
    const int64_t difference = index_in(a.iteration, loop) - index_in(b.iteration, loop);
    if (difference != 0) return difference < 0;
  }
  return a.index < b.index;
}

}  // namespace

std::vector<Address*> addresses_in(Operation& operation) {
  Addresses addresses = operand_addresses(operation);
  for (Log2Scale* scale : scales_of(operation)) {
    if (scale != nullptr && scale->in_memory) addresses.push_back(&scale->in_memory->address);
  }
  return addresses;
}

std::vector<const Address*> addresses_in(const Operation& operation) {
  const Addresses addresses = addresses_in(const_cast<Operation&>(operation));
  return {addresses.begin(), addresses.end()};
}

bool has_loops(const std::vector<Instruction>& code) {
  return std::any_of(code.begin(), code.end(), [](const Instruction& each) { return !each.loops.empty(); });
}

int64_t run_count(const std::vector<Instruction>& code) {
  int64_t all = 0;
  for (const Instruction& instruction : code) {
    int64_t runs = 1;
    for (const LoopRange& range : instruction.loops) runs *= range.count;
    all += runs;
  }
  return all;
}

std::vector<Execution> execution_order(const std::vector<Instruction>& code) {
  std::vector<Execution> all;
  all.reserve(code.size());
  for (Execution next{0, {}}; next.index < code.size(); ++next.index) {
    add_executions(code[next.index].loops, next, all);
  }
  std::sort(all.begin(), all.end(), is_earlier);
  return all;
}

std::vector<LoopRange> only_in(const Shape& iteration) {
  std::vector<LoopRange> ranges;
  ranges.reserve(iteration.size());
  for (const int64_t index : iteration) ranges.push_back({index});
  return ranges;
}

std::vector<Instruction> unrolled(const std::vector<Instruction>& code) {
  std::vector<Instruction> runs;
  for (const auto& [index, iteration] : execution_order(code)) {
    const Instruction& instruction = code[index];
    Instruction& run = runs.emplace_back(
        Instruction{instruction.operation, instruction.tiles, instruction.line, only_in(iteration)});
    const Addresses addresses = addresses_in(run.operation);
    for (size_t loop = 0; loop < iteration.size(); ++loop) {
      const LoopRange& range = instruction.loops[loop];
      for (size_t address = 0; address < range.advances.size(); ++address) {
        addresses[address]->offset += (iteration[loop] - range.first) / range.step * range.advances[address];
      }
    }
  }
  return runs;
}

}  // namespace tilesim
