#pragma once

#include <memory>

#include "workloads/drivers/tile/matrix/operand_feed.hpp"

namespace tilesim {

/// Describes the source or the destination tensor of a transform. Its channels are along `in`.
struct PatchSide {
  MatrixOperand tensor;
  /// The pitch is the distance between patches along rows and columns. It is zero for a transformed tensor,
  /// which holds the patches of one step, with the positions within a patch along `out`.
  int64_t pitch = 0;
  AxisCounts origin{};  ///< The first patch starts at these indices.
};

struct PatchProblem {
  const Architecture* arch = nullptr;
  Transform pattern;  ///< The shape is unset, and the operands have only their formats.
  PatchSide from;
  PatchSide to;
  AxisCounts patches = all_ones;  ///< The counts include the groups and the channels per group.
  AxisCounts chunk = all_ones;    ///< One step covers this part of `patches`.
  Layout source;
  std::optional<Layout> bias;
  bool is_stored = false;  ///< Each step's part of the destination goes to DRAM, and the tiles keep none.
};

/// Runs one of Winograd's three transforms: each tile fetches and transforms its shard of a step's patches.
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

  /// Chooses the sharding with the fewest estimated cycles, including those to send the result onwards.
  explicit PatchStage(PatchProblem problem);

  /// If the destination is stored, this has only the first step.
  Layout result() const;
  Layout result_of(const AxisCounts& step) const;
  int64_t result_bytes() const;
  /// Allocates this stage's buffers, which are live only in the kernel's stage `when`, and adds them to `at`.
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
  bool keeps_all_steps() const { return problem_.to.pitch > 0 && !problem_.is_stored; }
  Box bias_box() const;

  PatchProblem problem_;
  std::shared_ptr<const Network> network_;
  Source source_;
  Sharding sharding_;
};

}  // namespace tilesim
