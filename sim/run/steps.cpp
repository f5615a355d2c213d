#include "sim/run/steps.hpp"

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Each doubling of the length has 16 buckets, none of them narrower than 64 tokens.
int64_t bucket_end(int64_t length) {
  return round_up(length, std::max<int64_t>(std::bit_floor(static_cast<uint64_t>(length)) / 16, 64));
}

/// A chunk has enough rows to keep a large chip busy, and few enough for its activations to suit SRAM.
int64_t usual_chunk_tokens(int64_t batch) {
  return std::max(2048 / batch, std::clamp<int64_t>(8192 / batch, 1, 256));
}

}  // namespace

std::vector<Bucket> buckets_of(int64_t batch, int64_t prompt_tokens, const GenerationOptions& options) {
  const int64_t capacity = prompt_tokens + options.new_tokens.value() - 1;
  const int64_t chunk_tokens = options.chunk_tokens.value_or(usual_chunk_tokens(batch));
  std::vector<Bucket> buckets;
  for (int64_t position = 0; position < capacity; position += buckets.back().pass.tokens) {
    const bool decodes = position >= prompt_tokens;
    const int64_t tokens = decodes ? 1 : std::min(chunk_tokens, prompt_tokens - position);
    ForwardPass pass{
        batch,
        tokens,
        position + tokens >= prompt_tokens ? 1 : 0,
        {{.capacity = capacity, .past = position, .decodes = decodes, .memory = options.kv_memory}}};
    const auto likeness = [](const ForwardPass& each) {
      return std::tuple(each.tokens, each.scored_tokens, each.cache.value().decodes,
                        bucket_end(each.cache.value().past + each.tokens));
    };
    if (buckets.empty() || likeness(buckets.back().pass) != likeness(pass)) buckets.emplace_back();
    buckets.back().positions.push_back(position);
    pass.cache.value().slack = position - buckets.back().positions.front();
    buckets.back().pass = pass;
  }
  return buckets;
}

}  // namespace tilesim
