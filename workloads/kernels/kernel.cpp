#include "workloads/kernels/kernel.hpp"

#include <fmt/format.h>

#include "isa/text/text.hpp"

namespace tilesim {
namespace {

using Addresses = std::vector<Address*>;

Addresses addresses_in(Operation& operation) {
  const auto of_convolve = [](Convolve& work) {
    return Addresses{&work.input.at.address, &work.filter.at.address, &work.result.at.address};
  };
  return dispatch(
      operation, [](Sync&) { return Addresses(); },
      [](Transfer& transfer) {
        return Addresses{&transfer.descriptor.source_address, &transfer.descriptor.destination_address};
      },
      [](Fill& fill) { return Addresses{&fill.destination.address}; },
      [](Copy& copy) {
        return Addresses{&copy.source.address, &copy.destination.address};
      },
      [](Cast& cast) {
        return Addresses{&cast.source, &cast.destination};
      },
      [](MatrixEpilogue& sums) {
        return Addresses{&sums.source.address, &sums.destination.address, &sums.bias.address};
      },
      [](Map& map) {
        Addresses addresses{&map.destination.at.address};
        for (Typed& source : map.sources) addresses.push_back(&source.at.address);
        return addresses;
      },
      [](Reduce& reduce) {
        return Addresses{&reduce.source.at.address, &reduce.destination.at.address};
      },
      [](Lookup& lookup) {
        return Addresses{&lookup.keys.at.address, &lookup.table.at.address, &lookup.destination.address};
      },
      [](Transform& patches) {
        return Addresses{&patches.source.at.address, &patches.destination.at.address,
                         &patches.bias.at.address};
      },
      [](Matrix& matrix) {
        return Addresses{&matrix.input.address, &matrix.weights.address, &matrix.partials.address};
      },
      of_convolve, [&](ArrayJob& job) { return of_convolve(job.work); });
}

Address bound(const Address& address, const Kernel& kernel, const KernelArguments& arguments) {
  const auto [kind, index] = address.base;
  switch (kind) {
    case Symbol::Kind::none:
      return address;
    case Symbol::Kind::operand:
      return arguments.operands[index] + address.offset;
    case Symbol::Kind::result:
      return arguments.results[index] + address.offset;
    case Symbol::Kind::scratch:
      return arguments.scratch + kernel.scratch_offsets[index] + address.offset;
  }
  unreachable("a symbol has a kind");
}

}  // namespace

void bind_kernel(const Kernel& kernel, const KernelArguments& arguments, std::vector<Instruction>& code) {
  for (const Instruction& instruction : kernel.code) {
    Operation& operation = code.emplace_back(instruction).operation;
    for (Address* address : addresses_in(operation)) *address = bound(*address, kernel, arguments);
    auto* scale = const_cast<Log2Scale*>(scale_of(operation));
    if (scale == nullptr) continue;
    if (scale->in_memory) scale->in_memory->address = bound(scale->in_memory->address, kernel, arguments);
    if (!arguments.log2_scales || scale->argument == Log2Scale::Argument::none) continue;
    const bool is_of_cast =
        std::exchange(scale->argument, Log2Scale::Argument::none) == Log2Scale::Argument::of_cast;
    scale->immediate = is_of_cast ? arguments.log2_scales->second : arguments.log2_scales->first;
  }
}

std::string to_text(const Kernel& kernel) {
  std::string text;
  for (size_t index = 0; index < kernel.scratch.size(); ++index) {
    text += fmt::format("scratch{}: {}, {} bytes at {}\n", index, kernel.scratch[index].name,
                        kernel.scratch[index].bytes, kernel.scratch_offsets[index]);
  }
  return text + code_text(kernel.code);
}

}  // namespace tilesim
