#include "workloads/drivers/host/driver.hpp"

#include <map>

#include "isa/array_registers.hpp"
#include "models/cost/host_cost.hpp"
#include "workloads/drivers/array/blocking.hpp"
#include "workloads/drivers/array/output_stage.hpp"
#include "workloads/drivers/common/product_operand.hpp"
#include "workloads/drivers/plan.hpp"
#include "workloads/ops/contraction.hpp"

namespace tilesim {
namespace {

/// Returns the host's time for the im2col copy alone.
int64_t least_im2col_cycles(const PlanRequest& request) {
  const Operator& op = request.op;
  const int64_t n = request.graph.image_shape(op, op.result())[1] / op.as<ConvAttributes>().groups;
  return from_host_cycles(
      request.arch, 2 * real(mac_count(request.graph, op) / n) / request.arch.host.operations_per_cycle);
}

/// Hands each `convolve` of the host's kernel to the array, and to its output stage what that does faster.
class JobPlanner {
 public:
  explicit JobPlanner(const PlanRequest& request) : request_(request), arch_(request.arch) {}

  /// Returns nothing if a job has no blocks that fit, or the host would need a tensor that is buffered.
  std::optional<Plan> plan(Kernel kernel) {
    const std::optional<Code> best = fastest_code(std::exchange(kernel.code, {}));
    if (!best) return std::nullopt;
    Plan plan{.estimated_cycles = best->cycles};
    for (const Operation& operation : best->operations) {
      kernel.code.push_back({operation});
      const auto* job = std::get_if<ArrayJob>(&operation);
      if (job == nullptr || !job->multiplies() || plan.blocks) continue;
      plan.blocks = {{job->blocking.m, job->blocking.n, job->blocking.k}, job->blocking.n_outermost};
    }
    plan.kernel = std::make_shared<const Kernel>(std::move(kernel));
    return plan;
  }

 private:
  struct Code {
    int64_t cycles = 0;
    std::vector<Operation> operations;
  };

  /// One operation does the work of so many of the host's instructions.
  struct Option {
    Operation operation;
    int64_t cycles;
    size_t length;
  };

  std::optional<Code> fastest_code(const std::vector<Instruction>& code) {
    // Going backwards, each position learns the best way to start the rest of the code, with its total
    // cycles.
    std::vector<std::optional<Option>> best(code.size() + 1);
    best.back() = Option{};  // The end of the code takes no cycles.
    for (size_t position = code.size(); position-- > 0;) {
      for (Option& option : options_for(std::span(code).subspan(position))) {
        const size_t next = position + option.length;
        if (!best[next]) continue;
        option.cycles = add_cycles(option.cycles, best[next]->cycles);
        if (!best[position] || option.cycles < best[position]->cycles) best[position] = std::move(option);
      }
    }
    if (!best.front()) return std::nullopt;
    Code chosen{best.front()->cycles};
    for (size_t position = 0; position < code.size(); position += best[position].value().length) {
      chosen.operations.push_back(best[position].value().operation);
    }
    return chosen;
  }

  std::vector<Option> options_for(std::span<const Instruction> code) {
    const Instruction& first = code.front();
    const auto* work = std::get_if<Convolve>(&first.operation);
    const bool has_stage = arch_.array.has_output_stage();
    std::vector<Option> options;
    const auto is_used = [&](const Symbol& buffer) { return uses(first, buffer); };
    if (work == nullptr && std::none_of(request_.buffered.begin(), request_.buffered.end(), is_used)) {
      options.push_back({first.operation, host_cycles(arch_, first.operation), 1});
    }
    std::optional<ArrayJob> job = work != nullptr ? ArrayJob{*work} : std::optional<ArrayJob>();
    if (!job && has_stage) job = stage_job(first.operation);
    for (size_t length = 1; job; job = has_stage ? with_next(*job, code.subspan(length++)) : std::nullopt) {
      if (std::optional<Option> option = completed(*job, length)) options.push_back(std::move(*option));
    }
    return options;
  }

  /// Gives the job its blocks, and tells it what is buffered.
  std::optional<Option> completed(ArrayJob job, size_t length) {
    ArrayJob anywhere = job;
    for (const ArrayOperand operand : job.tensors()) {
      const Symbol buffer = std::exchange(anywhere.tensor(operand).at.address, {}).base;
      if (std::count(request_.buffered.begin(), request_.buffered.end(), buffer) == 0) continue;
      anywhere.buffered = job.buffered |= int64_t{1} << static_cast<size_t>(operand);
    }
    // A matmul that broadcasts has many jobs that differ only in their addresses.
    const auto [entry, is_new] = blockings_.try_emplace(to_registers(anywhere));
    if (is_new) entry->second = choose_blocking(arch_, job, request_.op.hints.blocks);
    if (!entry->second) return std::nullopt;
    job.blocking = entry->second->blocking;
    const int64_t cycles = job_handling_cycles(arch_, job) + entry->second->job_cycles;
    return Option{std::move(job), cycles, length};
  }

  const PlanRequest& request_;
  const Architecture& arch_;
  std::map<JobRegisters, std::optional<TimedBlocking>> blockings_;
};

}  // namespace

Outcome plan_on_array(const PlanRequest& request) {
  JobPlanner planner(request);
  std::optional<Plan> best;
  const auto consider = [&](Staging staging) {
    std::optional<Plan> plan = planner.plan(host_kernel(request.graph, request.op, staging));
    if (plan && (!best || plan->estimated_cycles < best->estimated_cycles)) best = std::move(plan);
  };
  consider(Staging::none);
  if (request.op.is<ConvAttributes>() && request.op.algorithm() == Algorithm::direct) {
    if (request.op.has_channels_last() && !ProductOperand(request.graph, request.op, 0).encoding.is_packed) {
      consider(Staging::channels_first);
    }
    if (allows_im2col(request.graph, request.op) &&
        (!best || least_im2col_cycles(request) < best->estimated_cycles / 2)) {
      consider(Staging::im2col);
    }
  }
  return best ? Outcome(std::move(*best)) : Outcome(OutOfMemory());
}

}  // namespace tilesim
