#pragma once

#include <vector>

#include "workloads/drivers/tile/matrix/operand_feed.hpp"

namespace tilesim {

/// The tensor on one side of a transform. Its channels are along `in`.
struct PatchSide {
  MatrixOperand tensor;
  /// From patch to patch along rows and columns. Zero for a transformed tensor: it has the patches of one
  /// step, with their positions along `out`.
  int64_t pitch = 0;
  AxisCounts origin{};  ///< Of the first patch.
};

struct PatchProblem {
  const Architecture* arch = nullptr;
  Transform pattern;  ///< Without its shape, and with only the formats of its operands.
  PatchSide from;
  PatchSide to;
  AxisCounts patches = all_ones;  ///< With the groups, and the channels of one.
  AxisCounts chunk = all_ones;    ///< Those of one step.
  Layout source;
  std::optional<Layout> bias;
};

/// One of Winograd's three transforms: each tile fetches its share of a step's patches, and transforms them.
class PatchStage {
 public:
  struct Addresses {
    Address source;
    Address destination;
    Address bias;
    Address staging_buffer;
    Address input_buffer;
    Address bias_buffer;
  };

  /// Chooses the shares that seem fastest, counting the time to send the result on.
  explicit PatchStage(PatchProblem problem);

  Layout result() const;
  int64_t result_bytes() const;
  /// Adds the stage's own buffers to the tensors' addresses. They are in use only in the kernel's stage
  /// `when`.
  Addresses with_buffers(Addresses at, int64_t when, KernelBuilder& kernel) const;
  void emit(const AxisCounts& step, const Addresses& at, KernelBuilder& kernel) const;

 private:
  struct Sharding {
    AxisCounts parts = all_ones;
    AxisCounts shard = all_ones;
    Feed feed;
    Box result;
    double cycles = 0;
  };

  void search(size_t level, int64_t tiles, Sharding& sharding);
  void complete(Sharding& sharding) const;
  Transform transform_of(const Sharding& sharding, const AxisCounts& counts) const;
  Windows patches_in(const AxisCounts& step) const;
  Windows entries_of(Windows patches, const PatchSide& side, int64_t length, const AxisCounts& step) const;
  int64_t steps(Axis axis) const;
  Box bias_box() const;

  PatchProblem problem_;
  std::shared_ptr<const Network> network_;
  Source source_;
  Sharding sharding_;
};

}  // namespace tilesim
