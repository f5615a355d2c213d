#pragma once
// Cuts a generation into steps, and sorts those into buckets of like length.

#include <vector>

#include "sim/run/run.hpp"
#include "workloads/import/huggingface/decoder.hpp"

namespace tilesim {

/// The steps of a bucket follow each other, and run one program.
struct Bucket {
  ForwardPass pass;
  std::vector<int64_t> positions;
};

/// Returns the buckets in the order in which they run: the prompt's chunks, and then a step for each new
/// token but the first.
std::vector<Bucket> buckets_of(int64_t batch, int64_t prompt_tokens, const GenerationOptions& options);

}  // namespace tilesim
