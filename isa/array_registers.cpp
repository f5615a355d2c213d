#include "isa/array_registers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/dispatch.hpp"

namespace tilesim {
namespace {

/// The register holds zero for no format, and else one more than the format's number.
struct OptionalFormat {
  const Format*& format;
};

template <class Visit>
void visit_tensor(Typed& tensor, size_t rank, const Visit& visit) {
  visit(tensor.format);
  visit(tensor.at.address.offset);
  tensor.at.strides.resize(rank);
  for (int64_t& stride : tensor.at.strides) visit(stride);
}

/// Visits the job's fields in the order of their register addresses.
template <class Visit>
void visit_registers(ArrayJob& job, const Visit& visit) {
  Convolve& work = job.work;
  for (int64_t* count : {&work.groups, &work.batch, &work.channels, &work.n}) visit(*count);
  for (Slide* slide : {&work.rows, &work.columns}) {
    for (int64_t* field :
         {&slide->inputs, &slide->outputs, &slide->taps, &slide->stride, &slide->dilation, &slide->padding}) {
      visit(*field);
    }
  }
  for (Typed* operand : {&work.input, &work.filter, &work.result}) {
    visit_tensor(*operand, operand == &work.filter ? 3 : 4, visit);
  }
  for (int64_t* field :
       {&work.input_zero_point, &work.scale.immediate, &job.blocking.m, &job.blocking.n, &job.blocking.k}) {
    visit(*field);
  }
  visit(job.blocking.n_outermost);
  for (Encoding* encoding : {&work.input_encoding, &work.filter_encoding}) {
    visit(OptionalFormat{encoding->element});
    visit(encoding->is_packed);
    visit(encoding->block.rows);
    visit(encoding->block.length);
    for (Typed& table : encoding->tables.items) {
      visit(OptionalFormat{table.format});
      visit(table.at.address.offset);
      table.at.strides.resize(4);
      for (int64_t& stride : table.at.strides) visit(stride);
    }
  }
}

/// Visits the fields that follow the encodings. With all of them at zero, the job has none of what they are
/// for.
template <class Visit>
void visit_extension(ArrayJob& job, const Visit& visit) {
  const auto as_number = [&]<class Field>(Field& field) {
    auto number = static_cast<int64_t>(field);
    visit(number);
    field = static_cast<Field>(number);
  };
  const auto sized = [&](auto& list) -> auto& {
    size_t size = list.size();
    as_number(size);
    list.resize(size);
    return list;
  };
  visit(--job.blocking.groups);
  ++job.blocking.groups;
  visit(job.buffered);
  OutputStage stage = job.stage.value_or(OutputStage());
  visit(OptionalFormat{stage.format});
  if (stage.format == nullptr) return;
  visit(OptionalFormat{stage.sums});
  visit(OptionalFormat{stage.cast.to});
  as_number(stage.cast.rounding);
  as_number(stage.cast.overflow);
  visit(stage.cast.scale.immediate);
  for (Typed& operand : sized(stage.operands)) visit_tensor(operand, 4, visit);
  for (ScalarOp& op : sized(stage.ops)) {
    as_number(op.function);
    visit(op.format);
    op.arguments.resize(record_of(op.function).arity, 0);
    for (ScalarOperand& argument : op.arguments) {
      as_number(argument.kind);
      const bool is_number = argument.kind == ScalarOperand::Kind::number;
      auto bits = is_number ? std::bit_cast<int64_t>(argument.number) : static_cast<int64_t>(argument.index);
      visit(bits);
      argument = is_number ? ScalarOperand(std::bit_cast<double>(bits)) : ScalarOperand(argument.kind, bits);
    }
  }
  job.stage = std::move(stage);
}

}  // namespace

int64_t number_of(const Format* format) {
  return std::find(all_formats().begin(), all_formats().end(), format) - all_formats().begin();
}

JobRegisters to_registers(ArrayJob job) {
  JobRegisters registers;
  const Overloaded write{[&](int64_t number) { registers.push_back(number); },
                         [&](const Format* format) { registers.push_back(number_of(format)); },
                         [&](OptionalFormat field) {
                           registers.push_back(field.format != nullptr ? number_of(field.format) + 1 : 0);
                         }};
  visit_registers(job, write);
  ensure(registers.size() == first_extension_register, "a job fills its registers");
  if (job.stage || job.buffered != 0 || job.blocking.groups > 1) {
    visit_extension(job, write);
  } else if (!job.work.is_encoded()) {
    registers.resize(job_register_count);
  }
  return registers;
}

ArrayJob from_registers(const JobRegisters& registers) {
  ArrayJob job;
  size_t next = 0;
  const auto take = [&](std::string_view meaning, int64_t highest) {
    const int64_t value = registers.at(next++);
    if (value >= 0 && value <= highest) return value;
    throw InputError(
        fmt::format("register {} is {}; expected {} from 0 to {}", next, value, meaning, highest));
  };
  const std::span formats = all_formats();
  const Overloaded read{
      [&](int64_t& number) { number = registers.at(next++); },
      [&](bool& flag) { flag = take("a flag", 1) == 1; },
      [&](const Format*& format) { format = formats[take("a format", std::ssize(formats) - 1)]; },
      [&](OptionalFormat field) {
        const int64_t number = take("a format", std::ssize(formats));
        field.format = number > 0 ? formats[number - 1] : nullptr;
      }};
  visit_registers(job, read);
  if (registers.size() > first_extension_register) visit_extension(job, read);
  return job;
}

}  // namespace tilesim
