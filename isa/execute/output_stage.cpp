#include "isa/execute/output_stage.hpp"

#include "isa/execute/convolve.hpp"
#include "isa/execute/execute.hpp"
#include "isa/numerics/convert.hpp"

namespace tilesim {
namespace {

/// Runs the stage as the host would run a map, on a memory that has one block of each tensor.
class StageMemory {
 public:
  explicit StageMemory(const Block& block) : map_{{block.groups.count, block.m.count, block.n.count}} {}

  /// A source has `pixels` x `filters` entries for each group, and repeats them along an axis with only one.
  void add_source(const Format& format, const std::vector<std::byte>& codes, int64_t pixels,
                  int64_t filters) {
    map_.sources.push_back(append(format, pixels, filters));
    std::copy(codes.begin(), codes.end(), bytes_.begin() + map_.sources.back().at.address.offset);
  }

  std::vector<std::byte> evaluate(const OutputStage& stage) && {
    map_.ops = stage.ops;
    map_.destination = append(*stage.format, map_.shape[1], map_.shape[2]);
    execute(map_, bytes_.data(), {});
    return {bytes_.begin() + map_.destination.at.address.offset, bytes_.end()};
  }

 private:
  Typed append(const Format& format, int64_t pixels, int64_t filters) {
    const int64_t address = round_up(std::ssize(bytes_), sum_bytes);
    const int64_t each = format.bytes();
    bytes_.resize(address + map_.shape[0] * pixels * filters * each);
    return {&format,
            {address, {pixels * filters * each, pixels > 1 ? filters * each : 0, filters > 1 ? each : 0}}};
  }

  Map map_;
  std::vector<std::byte> bytes_;
};

std::vector<std::byte> before_the_cast(const ArrayJob& job, const Block& block, const std::byte* result_bank,
                                       const std::vector<std::vector<std::byte>>& operands) {
  std::vector<std::byte> sums;
  if (job.multiplies()) sums = rounded_sums(job.work, job.rounded_sums_format(), block, result_bank);
  if (!job.stage || job.stage->ops.empty()) return job.multiplies() ? sums : operands.front();
  StageMemory memory(block);
  if (job.multiplies()) memory.add_source(job.rounded_sums_format(), sums, block.m.count, block.n.count);
  for (size_t index = 0; index < operands.size(); ++index) {
    const BankPart part = bank_parts(job, block, stage_operand(index)).codes;
    memory.add_source(*job.stage->operands[index].format, operands[index], part.inner.count,
                      part.outer.count);
  }
  return std::move(memory).evaluate(*job.stage);
}

}  // namespace

std::vector<std::byte> block_results(const ArrayJob& job, const Block& block, const std::byte* result_bank,
                                     const std::vector<std::vector<std::byte>>& operands) {
  std::vector<std::byte> values = before_the_cast(job, block, result_bank, operands);
  if (!job.stage || job.stage->cast.to == nullptr) return values;
  const FinalCast& cast = job.stage->cast;
  std::vector<std::byte> codes(block.results() * cast.to->bytes());
  convert(*job.stage->format, values.data(), *cast.to, codes.data(), block.results(),
          {low_six_bits(cast.scale.immediate), cast.rounding, cast.overflow});
  return codes;
}

}  // namespace tilesim
