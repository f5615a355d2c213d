#include "workloads/drivers/tile/hbc/prefix_sum.hpp"

#include <algorithm>

#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

using formats::int32;

/// With this radix, three rounds cover a chip of up to 1,728 tiles. Fewer rounds would save syncs, but
/// lengthen each round's serial sum.
constexpr int64_t radix = 12;

/// Each owner adds its own sum to the sums of the owners 1, 2, ... times `distance` before it.
void add_earlier_sums(KernelBuilder& code, int64_t owners, int64_t distance, const Address& sum,
                      const Typed& terms, const Typed& result) {
  const int64_t count = std::min(radix, ceil_div(owners, distance));
  LayoutAxis wanted{owners, 1, distance};
  for (int64_t owner = 0; owner < owners; ++owner) {
    const int64_t earlier = std::min(count - 1, owner / distance);
    wanted.spans.push_back({owner - earlier * distance, earlier + 1, owner});
  }
  const TileSet tiles = all_tiles(owners);
  code.run(Fill{int32.bytes(), {count}, terms.at}, tiles);
  code.send(
      redistribute(Owners{owners, 1}.layout(), sum, {{wanted}, count}, terms.at.address, int32.bytes()));
  code.run(Reduce{.terms = {count}, .source = terms, .destination = {&int32, {result.at.address}}}, tiles);
}

}  // namespace

void emit_prefix_sum(KernelBuilder& code, const Owners& owners, const Typed& lengths, const Typed& starts) {
  const size_t mark = code.mark();
  const Typed running = code.take("buffer of running sums", owners.shard, int32);
  const Typed terms = code.take("buffer of earlier sums", radix, int32);
  const Typed wider_sum = code.take("sum", 1, int32);
  code.run(Reduce{.running = true, .terms = {owners.shard}, .source = lengths, .destination = running},
           owners.tiles());
  const Address own_sum = running.at.address + (owners.shard - 1) * int32.bytes();
  Address sum = own_sum;
  for (int64_t distance = 1; distance < owners.count(); distance *= radix) {
    add_earlier_sums(code, owners.count(), distance, sum, terms, wider_sum);
    sum = wider_sum.at.address;
  }
  Expression start;
  const ScalarOperand before_owner = start.apply(Function::subtract, int32, {start.read(0), start.read(1)});
  const ScalarOperand within_owner = start.apply(Function::subtract, int32, {start.read(2), start.read(3)});
  start.apply(Function::add, int32, {before_owner, within_owner});
  code.run(map_of(start, {scalar_at(sum, int32), scalar_at(own_sum, int32), running, lengths}, starts,
                  {owners.shard}),
           owners.tiles());
  code.release(mark);
}

}  // namespace tilesim
