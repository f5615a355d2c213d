#include "workloads/drivers/tile/winograd/lowering.hpp"

#include <algorithm>
#include <memory>

#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/driver.hpp"
#include "workloads/drivers/tile/winograd/transforms.hpp"
#include "workloads/ops/table.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

/// Returns one step's products as a batched matmul whose result stays in the format of the partials.
Graph product_graph(const PlanRequest& request, const PatchSteps& chunk) {
  const Operator& conv = request.op;
  const TensorType filter = transformed_filter_type(request.graph, conv);
  const Shape& sizes = filter.shape;
  const int64_t patches = checked_product(chunk);
  const std::array types{
      TensorType{request.graph.type_of(conv.operands[0]).format, {sizes[0], sizes[1], patches, sizes[2]}},
      filter, TensorType{conv.mapping.partials, {sizes[0], sizes[1], patches, sizes[3]}},
      TensorType{&formats::int32}};
  Graph graph{.check_log2_scale = request.graph.check_log2_scale};
  for (const TensorType& type : types) graph.add(Value{.type = type});
  Operator matmul(conv.name, conv.location, meaning_of("matmul"), {0, 1});
  matmul.results = {2};
  matmul.hints.plan = conv.hints.plan;
  matmul.mapping = {.partials = conv.mapping.partials, .part_of = conv.type()};
  if (conv.has(operand_name::log2_scale)) matmul.set_operand(operand_name::log2_scale, 3);
  graph.add(std::move(matmul));
  return graph;
}

class Lowering {
 public:
  Lowering(const PlanRequest& request, const PatchSteps& chunk)
      : request_(request),
        transforms_(request, chunk),
        graph_(product_graph(request, chunk)),
        input_(transforms_.input()) {
    const PatchSteps patches = patch_counts(request.graph, request.op);
    for (size_t axis = 0; axis < chunk.size(); ++axis) {
      steps_.at(axis) = ceil_div(patches.at(axis), chunk.at(axis));
    }

    if (!request.op.mapping.transformed_filter) filter_.emplace(transforms_.filter());
  }

  /// The sizes of the code and of the inverse transform's buffers are known only after the products are
  /// planned. If the total is over budget, the products are planned again with a smaller budget.
  Outcome run() {
    constexpr int most_rounds = 4;
    const int64_t result_shard =
        ceil_div(request_.graph.type_of(request_.op.result()).bytes(), request_.arch.tiles.count);
    int64_t reserved_bytes = filter_bytes() + input_.result_bytes() + result_shard;
    for (int round = 1;; ++round) {
      const PlanRequest product = product_request(request_.budget_bytes - reserved_bytes);
      Outcome outcome = plan_matrix(product);
      if (auto* out_of_memory = std::get_if<OutOfMemory>(&outcome)) {
        out_of_memory->needed_bytes += reserved_bytes;
        return outcome;
      }
      Plan plan = assemble(std::get<Plan>(outcome));
      const int64_t bytes = budget_taken(request_, plan);
      if (bytes <= request_.budget_bytes) return plan;
      if (round == most_rounds || request_.op.hints.plan) {
        return OutOfMemory{bytes, plan.kernel->largest_buffer};
      }
      reserved_bytes = std::max(reserved_bytes + 1, bytes - budget_taken(product, std::get<Plan>(outcome)));
    }
  }

 private:
  PlanRequest product_request(int64_t budget_bytes) const {
    PlanRequest product{request_.arch,
                        graph_,
                        graph_.operators.front(),
                        {input_.result(), filter_ ? filter_->result() : request_.layouts[1]},
                        {{}, request_.chains[1]},
                        budget_bytes};
    if (request_.op.has(operand_name::log2_scale)) {
      product.layouts.push_back(request_.layouts.back());
      product.chains.emplace_back();
    }
    return product;
  }

  int64_t filter_bytes() const { return filter_ ? filter_->result_bytes() : 0; }

  Kernel emit(const Plan& multiply, const PatchStage& inverse) const {
    enum Stage : int64_t { transforming_filter, transforming_input, multiplying, transforming_back };
    KernelBuilder kernel(request_.arch.tiles.count);
    Address filter = operand_address(1);
    if (filter_) {
      filter = kernel.allocate("buffer of the transformed filter",
                               {filter_bytes(), transforming_filter, transforming_back});
      filter_->emit({}, filter_->with_buffers({operand_address(1), filter}, transforming_filter, kernel),
                    kernel);
    }
    const Address patches = kernel.allocate("buffer of transformed patches",
                                            {input_.result_bytes(), transforming_input, multiplying});
    const auto input_at = input_.with_buffers({operand_address(0), patches}, transforming_input, kernel);
    const Address scratch = kernel.allocate_for(*multiply.kernel, multiplying);
    auto inverse_at = inverse.with_buffers({.destination = result_address(), .bias = operand_address(2)},
                                           transforming_back, kernel);
    // The products are allocated last, so that they are above the buffers of both stages that use them.
    const int64_t product_bytes =
        buffer_bytes(multiply.result.elements_per_tile, *request_.op.mapping.partials);
    inverse_at.source =
        kernel.allocate("buffer of products", {product_bytes, multiplying, transforming_back});
    const KernelArguments arguments{
        {patches, filter, operand_address(request_.layouts.size() - 1)}, {inverse_at.source}, scratch};
    for (int64_t index = 0; index < checked_product(steps_); ++index) {
      const AxisCounts step{
          {0, index / (steps_[1] * steps_[2]), index / steps_[2] % steps_[1], index % steps_[2], 0, 0}};
      input_.emit(step, input_at, kernel);
      bind_kernel(*multiply.kernel, arguments, kernel.code());
      inverse.emit(step, inverse_at, kernel);
    }
    return std::move(kernel).finish();
  }

  Plan assemble(const Plan& multiply) const {
    const PatchStage inverse(transforms_.inverse(multiply.result));
    std::vector<Layout> operands;
    for (const std::optional<Layout>& layout : request_.layouts) {
      operands.push_back(layout.value_or(multiply.operands[1]));
    }
    Plan plan = tile_plan(request_.arch, emit(multiply, inverse), std::move(operands), inverse.result());
    plan.choice = multiply.choice;
    plan.choice.value().patch_steps = steps_;
    return plan;
  }

  const PlanRequest& request_;
  WinogradTransforms transforms_;
  Graph graph_;
  PatchSteps steps_{};
  PatchStage input_;
  std::optional<PatchStage> filter_;  ///< This is empty if the filter is transformed ahead of time.
};

}  // namespace

Outcome lower_winograd(const PlanRequest& request, const PatchSteps& chunk) {
  return Lowering(request, chunk).run();
}

}  // namespace tilesim
