#include "isa/block_loops.hpp"

#include <map>

namespace tilesim {
namespace {

/// Blocks with equal traits along an axis are of one kind.
using Traits = std::array<int64_t, 5>;

/// Returns where the range begins in its image, if that matters because it reaches into the next.
int64_t split_of(const Range& pixels, int64_t image_pixels) {
  const int64_t within = pixels.begin % image_pixels;
  return within + pixels.count > image_pixels ? within : -1;
}

int64_t phase_of(int64_t index, int64_t period) { return period > 0 ? index % period : 0; }

Traits of_pixels(const Convolve& work, const Range& m) {
  const Range inputs = input_pixels(work, m);
  return {inputs.count, split_of(inputs, work.image_inputs()), split_of(m, work.image_outputs()),
          phase_of(inputs.begin, work.input_encoding.block.rows)};
}

Traits of_terms(const Convolve& work, const Range& k) {
  const int64_t channel = k.begin / work.taps();
  return {k.begin % work.taps(), phase_of(channel, work.input_encoding.block.length),
          phase_of(channel, work.filter_encoding.block.length), work.is_encoded() ? channel % 8 : 0};
}

template <class TraitsOf>
BlockLoop loop_over(int64_t extent, int64_t size, const TraitsOf& traits_of) {
  BlockLoop loop;
  std::map<Traits, int64_t> kinds;
  for (int64_t begin = 0; begin < extent; begin += std::min(size, extent)) {
    const Range range{begin, std::min(size, extent - begin)};
    Traits traits = traits_of(range);
    // The first iteration may load what the others keep, and the last may be short or finish the sums.
    traits.back() = (begin == 0 ? 1 : 0) + (range.end() == extent ? 2 : 0);
    const int64_t kind = kinds.try_emplace(traits, std::ssize(kinds)).first->second;
    if (loop.runs.empty() || loop.runs.back().kind != kind) loop.runs.push_back({kind, 0});
    ++loop.runs.back().count;
  }
  return loop;
}

}  // namespace

std::array<BlockLoop, 4> block_loops(const ArrayJob& job) {
  const Convolve& work = job.work;
  const Blocking& size = job.blocking;
  std::array loops{
      loop_over(work.groups, size.groups, [](const Range& /*groups*/) { return Traits(); }),
      loop_over(work.m(), size.m, [&](const Range& m) { return of_pixels(work, m); }),
      loop_over(work.n, size.n,
                [&](const Range& n) { return Traits{phase_of(n.begin, work.filter_encoding.block.rows)}; }),
      loop_over(work.k(), size.k, [&](const Range& k) { return of_terms(work, k); })};
  if (size.n_outermost) std::swap(loops[1], loops[2]);
  for (size_t level = loops.size() - 1; level-- > 0;) {
    loops.at(level).steps_each = 0;
    const BlockLoop& inner = loops.at(level + 1);
    for (const BlockLoop::Run& run : inner.runs) loops.at(level).steps_each += run.count * inner.steps_each;
  }
  return loops;
}

}  // namespace tilesim
