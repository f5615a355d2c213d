#include "isa/array_registers.hpp"

#include <algorithm>

#include "support/dispatch.hpp"

namespace tilesim {
namespace {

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
}

}  // namespace

JobRegisters to_registers(ArrayJob job) {
  const std::span<const Format* const> formats = all_formats();
  JobRegisters registers{};
  size_t next = 0;
  visit_registers(job, Overloaded{[&](int64_t number) { registers.at(next++) = number; },
                                  [&](const Format* format) {
                                    registers.at(next++) =
                                        std::find(formats.begin(), formats.end(), format) - formats.begin();
                                  }});
  ensure(next == registers.size(), "a job fills its registers");
  return registers;
}

ArrayJob from_registers(const JobRegisters& registers) {
  ArrayJob job;
  size_t next = 0;
  visit_registers(job,
                  Overloaded{[&](int64_t& number) { number = registers.at(next++); },
                             [&](bool& flag) { flag = registers.at(next++) != 0; },
                             [&](const Format*& format) { format = all_formats()[registers.at(next++)]; }});
  return job;
}

}  // namespace tilesim
