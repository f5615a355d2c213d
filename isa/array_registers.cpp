#include "isa/array_registers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/dispatch.hpp"

namespace tilesim {
namespace {

/// The register holds zero for no format, and else one more than the format's number.
struct OptionalFormat {
  const Format*& format;
};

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
    visit(operand->format);
    visit(operand->at.address.offset);
    operand->at.strides.resize(operand == &work.filter ? 3 : 4);
    for (int64_t& stride : operand->at.strides) visit(stride);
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

}  // namespace

int64_t number_of(const Format* format) {
  return std::find(all_formats().begin(), all_formats().end(), format) - all_formats().begin();
}

JobRegisters to_registers(ArrayJob job) {
  JobRegisters registers;
  visit_registers(job,
                  Overloaded{[&](int64_t number) { registers.push_back(number); },
                             [&](const Format* format) { registers.push_back(number_of(format)); },
                             [&](OptionalFormat field) {
                               registers.push_back(field.format != nullptr ? number_of(field.format) + 1 : 0);
                             }});
  ensure(registers.size() == job_register_count + encoding_register_count, "a job fills its registers");
  registers.resize(register_count(job.work));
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
  visit_registers(job, Overloaded{[&](int64_t& number) { number = registers.at(next++); },
                                  [&](bool& flag) { flag = take("a flag", 1) == 1; },
                                  [&](const Format*& format) {
                                    format = formats[take("a format", std::ssize(formats) - 1)];
                                  },
                                  [&](OptionalFormat field) {
                                    const int64_t number = take("a format", std::ssize(formats));
                                    field.format = number > 0 ? formats[number - 1] : nullptr;
                                  }});
  return job;
}

}  // namespace tilesim
