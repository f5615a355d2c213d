#pragma once

#include "workloads/drivers/common/winograd_transforms.hpp"
#include "workloads/drivers/tile/winograd/patch_stage.hpp"

namespace tilesim {

/// Describes the three transforms of one convolution. Transformed tensors are [group, position, patch,
/// channel], with the filter's output channels as the last axis after its input channels.
class WinogradTransforms {
 public:
  /// `chunk` has the patches of one step along the batch, the rows and the columns.
  WinogradTransforms(const PlanRequest& request, const PatchSteps& chunk);

  PatchProblem input() const;
  /// The filter's transform is needed only if it was not done ahead of time.
  PatchProblem filter() const;
  PatchProblem inverse(const Layout& products) const;

 private:
  PatchProblem problem_with(const Transform& pattern, const Layout& source, int64_t channels) const;
  const TensorType& type_of_input(size_t input) const {
    return request_.graph.type_of(request_.op.operands[input]);
  }

  const PlanRequest& request_;
  const ConvAttributes& conv_;
  PatchSteps chunk_;
  WinogradPatterns patterns_;
};

}  // namespace tilesim
