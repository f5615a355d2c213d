#include "workloads/kernels/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/loops.hpp"
#include "isa/text/text.hpp"

namespace tilesim {
namespace {

Address bound(const Address& address, const KernelArguments& arguments) {
  const auto [kind, index] = address.base;
  switch (kind) {
    case Symbol::Kind::none:
      return address;
    case Symbol::Kind::operand:
      return arguments.operands[index] + address.offset;
    case Symbol::Kind::result:
      return arguments.results[index] + address.offset;
    case Symbol::Kind::scratch:
      return arguments.scratch[index] + address.offset;
  }
  unreachable("a symbol has a kind");
}

}  // namespace

std::vector<Address> scratch_at(const Kernel& kernel, const Address& address) {
  std::vector<Address> addresses;
  addresses.reserve(kernel.scratch_offsets.size());
  for (const int64_t offset : kernel.scratch_offsets) addresses.push_back(address + offset);
  return addresses;
}

bool is_only_sent(const Kernel& kernel, size_t operand) {
  return std::none_of(kernel.code.begin(), kernel.code.end(), [&](const Instruction& instruction) {
    return is_local(instruction.operation) && uses(instruction, operand_address(operand).base);
  });
}

bool uses(const Instruction& instruction, const Symbol& buffer) {
  const std::vector<const Address*> addresses = addresses_in(instruction.operation);
  return std::any_of(addresses.begin(), addresses.end(),
                     [&](const Address* address) { return address->base == buffer; });
}

std::vector<Instruction> with_first_tiles(std::vector<Instruction> code,
                                          const std::vector<int64_t>& first_tiles) {
  for (Instruction& instruction : code) {
    auto* transfer = std::get_if<Transfer>(&instruction.operation);
    if (transfer == nullptr) continue;
    const auto [kind, index] = transfer->descriptor.source_address.base;
    if (kind == Symbol::Kind::operand && index < first_tiles.size()) {
      shift_tiles(transfer->descriptor, Side::source, first_tiles[index]);
    }
  }
  return code;
}

void bind_kernel(const Kernel& kernel, const KernelArguments& arguments, std::vector<Instruction>& code) {
  for (Instruction& instruction : with_first_tiles(kernel.code, arguments.first_tiles)) {
    Operation& operation = code.emplace_back(std::move(instruction)).operation;
    for (Address* address : addresses_in(operation)) *address = bound(*address, arguments);
    for (Log2Scale* scale : scales_of(operation)) {
      if (scale == nullptr || !arguments.log2_scales || scale->argument == Log2Scale::Argument::none) {
        continue;
      }
      const bool is_of_cast =
          std::exchange(scale->argument, Log2Scale::Argument::none) == Log2Scale::Argument::of_cast;
      scale->immediate = is_of_cast ? arguments.log2_scales->second : arguments.log2_scales->first;
    }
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
