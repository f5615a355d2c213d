#include "workloads/drivers/tile/winograd/lowering.hpp"

#include <algorithm>
#include <memory>

#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/driver.hpp"
#include "workloads/drivers/tile/winograd/transforms.hpp"
#include "workloads/graph/winograd.hpp"

namespace tilesim {
namespace {

/// The scratch holds the filter, if it is transformed here, and above it what one step needs. The patches lie
/// at the bottom of that and the products at the top; each stage's buffers lie over whichever is not in use
/// then.
struct Pipeline {
  PatchSteps steps{};
  std::optional<PatchStage> filter;
  std::optional<PatchStage> input;
  OperatorPlan multiply;
  std::optional<PatchStage> inverse;
  int64_t products_bytes = 0;

  int64_t filter_bytes() const { return filter ? filter->result_bytes() : 0; }
  int64_t patches_bytes() const { return input.value().result_bytes(); }

  int64_t scratch_bytes() const {
    return filter_bytes() +
           std::max({filter ? filter->scratch_bytes() : 0, patches_bytes() + input.value().scratch_bytes(),
                     patches_bytes() + multiply.scratch_bytes + products_bytes,
                     inverse.value().scratch_bytes() + products_bytes});
  }

  std::vector<Instruction> emit(const Bindings& bindings) const {
    std::vector<Instruction> code;
    if (filter) {
      filter->emit({}, {bindings.operands[1], bindings.scratch, bindings.scratch + filter_bytes()},
                   bindings.check_scale, code);
    }
    for (int64_t index = 0; index < steps[0] * steps[1] * steps[2]; ++index) {
      emit_step({{0, index / (steps[1] * steps[2]), index / steps[2] % steps[1], index % steps[2], 0, 0}},
                bindings, code);
    }
    return code;
  }

  void emit_step(const AxisCounts& step, const Bindings& bindings, std::vector<Instruction>& code) const {
    const std::vector<int64_t>& operands = bindings.operands;
    const int64_t patches = bindings.scratch + filter_bytes();
    Bindings product = bindings;
    product.operands = {patches, filter ? bindings.scratch : operands[1], operands.back()};
    product.result = bindings.scratch + scratch_bytes() - products_bytes;
    product.scratch = patches + patches_bytes();
    input.value().emit(step, {operands[0], patches, product.scratch}, bindings.check_scale, code);
    for (Instruction& instruction : multiply.emit(product)) code.push_back(std::move(instruction));
    inverse.value().emit(step,
                         {product.result, bindings.result, patches, operands.size() > 2 ? operands[2] : 0},
                         bindings.check_scale, code);
  }
};

/// The products of one step, as a batched matmul whose result stays in the format of the partials.
Graph product_graph(const PlanRequest& request, const PatchSteps& chunk) {
  const Operator& conv = request.op;
  const TensorType filter = transformed_filter_type(request.graph, conv);
  const Shape& sizes = filter.shape;
  const int64_t patches = checked_product(chunk);
  const std::array types{
      TensorType{request.graph.type_of(conv.inputs[0]).format, {sizes[0], sizes[1], patches, sizes[2]}},
      filter, TensorType{conv.partials, {sizes[0], sizes[1], patches, sizes[3]}},
      TensorType{&formats::int32}};
  Graph graph;
  for (const TensorType& type : types) graph.values.push_back({.type = type});
  Operator& matmul =
      graph.operators.emplace_back(Operator{conv.name, conv.location, MatmulAttributes(), {0, 1}, 2});
  matmul.partials = conv.partials;
  matmul.part_of = conv.kind();
  matmul.pinned_plan = conv.pinned_plan;
  if (conv.scale_tensor) matmul.scale_tensor = 3;
  return graph;
}

class Lowering {
 public:
  Lowering(const PlanRequest& request, const PatchSteps& chunk)
      : request_(request), transforms_(request, chunk), graph_(product_graph(request, chunk)) {
    const PatchSteps patches = patch_counts(request.graph, request.op);
    for (size_t axis = 0; axis < chunk.size(); ++axis) {
      pipeline_.steps.at(axis) = ceil_div(patches.at(axis), chunk.at(axis));
    }
    pipeline_.input.emplace(transforms_.input());
    if (!request.op.transformed_filter) pipeline_.filter.emplace(transforms_.filter());
  }

  /// The code and the inverse's buffers are known only afterwards. Where they overflow, the products are
  /// planned again with less.
  Outcome run() {
    constexpr int most_rounds = 4;
    const int64_t result_shard =
        ceil_div(request_.graph.type_of(request_.op.result).bytes(), request_.arch.tiles.count);
    int64_t reserved_bytes = pipeline_.filter_bytes() + pipeline_.patches_bytes() + result_shard;
    for (int round = 1;; ++round) {
      const PlanRequest product = product_request(request_.budget_bytes - reserved_bytes);
      Outcome outcome = plan_matrix(product);
      if (auto* out_of_memory = std::get_if<OutOfMemory>(&outcome)) {
        out_of_memory->needed_bytes += reserved_bytes;
        return outcome;
      }
      OperatorPlan plan = assemble(std::get<OperatorPlan>(std::move(outcome)));
      const int64_t bytes = budget_taken(request_, plan);
      if (bytes <= request_.budget_bytes) return plan;
      if (round == most_rounds || request_.op.pinned_plan) return OutOfMemory{bytes, plan.largest_scratch};
      reserved_bytes = std::max(reserved_bytes + 1, bytes - budget_taken(product, pipeline_.multiply));
    }
  }

 private:
  PlanRequest product_request(int64_t budget_bytes) const {
    PlanRequest product{request_.arch,
                        graph_,
                        graph_.operators.front(),
                        {pipeline_.input.value().result(),
                         pipeline_.filter ? pipeline_.filter->result() : request_.layouts[1]},
                        {{}, request_.chains[1]},
                        budget_bytes};
    if (request_.op.scale_tensor) {
      product.layouts.push_back(request_.layouts.back());
      product.chains.emplace_back();
    }
    return product;
  }

  OperatorPlan assemble(OperatorPlan multiply) {
    pipeline_.products_bytes = buffer_bytes(multiply.result.elements_per_tile, *request_.op.partials);
    const PatchStage& inverse = pipeline_.inverse.emplace(transforms_.inverse(multiply.result));
    OperatorPlan plan{.result = inverse.result(), .choice = multiply.choice.value()};
    plan.choice->patch_steps = pipeline_.steps;
    for (const std::optional<Layout>& layout : request_.layouts) {
      plan.operands.push_back(layout.value_or(multiply.operands[1]));
    }
    const std::array parts{multiply.largest_scratch,
                           NamedBytes{"buffer of transformed patches", pipeline_.patches_bytes()},
                           NamedBytes{"buffer of the transformed filter", pipeline_.filter_bytes()},
                           NamedBytes{"buffer of products", pipeline_.products_bytes}};
    plan.largest_scratch = *std::max_element(parts.begin(), parts.end());
    pipeline_.multiply = std::move(multiply);
    plan.scratch_bytes = pipeline_.scratch_bytes();
    plan.emit = [pipeline = std::make_shared<const Pipeline>(pipeline_)](const Bindings& bindings) {
      return pipeline->emit(bindings);
    };
    measure(request_.arch, plan);
    return plan;
  }

  const PlanRequest& request_;
  WinogradTransforms transforms_;
  Graph graph_;
  Pipeline pipeline_;
};

}  // namespace

Outcome lower_winograd(const PlanRequest& request, const PatchSteps& chunk) {
  return Lowering(request, chunk).run();
}

}  // namespace tilesim
