#include "isa/execute/opened.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "isa/numerics/convert.hpp"
#include "isa/numerics/scaled/blocks.hpp"
#include "isa/numerics/simd/panel.hpp"

namespace tilesim {
namespace {

/// Returns the inputs as [runs, rows, terms of a run]. A short run of every row is then dense in the cache.
std::vector<float> inputs_by_run(const OpenedProduct& product, int64_t run) {
  const int64_t rows = product.inputs.rows;
  std::vector<float> inputs(round_up(product.depth, run) * rows);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t begin = 0; begin < product.depth; begin += run) {
      std::copy_n(&product.inputs.values[row * product.depth + begin], std::min(run, product.depth - begin),
                  &inputs[begin * rows + row * run]);
    }
  }
  return inputs;
}

/// Multiplies all rows by one panel of channels at a time.
class PanelRun {
 public:
  PanelRun(const MacRecord& mac, const OpenedProduct& product)
      : mac_(mac),
        product_(product),
        rows_(product.inputs.rows),
        is_scaled_(!product.inputs.scales.empty() || !product.weights.scales.empty()),
        run_(is_scaled_ ? std::min(product.run, product.depth) : product.depth),
        inputs_(inputs_by_run(product, run_)),
        row_offsets_(offsets_of({rows_}, {run_})),
        weights_(product.depth * panel_width),
        sums_(rows_ * panel_width),
        ones_(std::max(rows_, panel_width), 1) {}

  /// `codes` has the partials of the panel's first channel.
  void multiply(int64_t channel, std::byte* codes) {
    const Format& format = *product_.formats.partials;
    channel_ = channel;
    count_ = std::min(panel_width, product_.weights.rows - channel);
    pack_panel(&product_.weights.values[channel * product_.depth], product_.depth, count_, product_.depth,
               weights_.data());
    if (!format.is_float()) return add_integers(codes);
    std::vector<std::byte> panel(rows_ * panel_width * format.bytes());
    const Shape shape{rows_, count_};
    const Shape in_all{product_.weights.rows * format.bytes(), format.bytes()};
    const Shape in_panel{panel_width * format.bytes(), format.bytes()};
    LoopNest(shape, in_all, in_panel, format.bytes()).copy(codes, panel.data());
    std::vector<float> partials(rows_ * panel_width);
    to_float32(format, panel.data(), partials.data(), std::ssize(partials));
    add_floats(partials.data());
    from_float32(partials.data(), format, panel.data(), std::ssize(partials));
    LoopNest(shape, in_panel, in_all, format.bytes()).copy(panel.data(), codes);
  }

 private:
  using Scales = std::array<float, panel_width>;

  void add_floats(float* partials) {
    Scales powers;
    powers.fill(1);
    for (int64_t lane = 0; lane < count_; ++lane) {
      powers[lane] = std::ldexp(1.0F, product_.log2_scales[channel_ + lane]);
    }
    if (!is_scaled_) return add_unscaled(powers, partials);
    for (int64_t run = 0; run * run_ < product_.depth; ++run) {
      Scales scales = powers;
      for (int64_t lane = 0; lane < count_ && !product_.weights.scales.empty(); ++lane) {
        scales[lane] *= product_.weights.scales[run * product_.weights.rows + channel_ + lane];
      }
      const float* of_inputs =
          product_.inputs.scales.empty() ? ones_.data() : &product_.inputs.scales[run * rows_];
      add_run(run * run_, {rows_, sums_.data(), of_inputs, scales.data(), partials, panel_width,
                           product_.formats.partials == &formats::float16});
    }
  }

  void add_unscaled(const Scales& powers, float* partials) const {
    const int64_t depth = product_.formats.block_depth;
    const std::vector<int64_t> blocks = offsets_of({product_.depth / depth}, {depth});
    multiply_panel(mac_, {product_.formats, inputs_.data(), row_offsets_, blocks, weights_.data(),
                          powers.data(), partials, panel_width});
  }

  void add_run(int64_t begin, const PanelPromotion& promotion) {
    const int64_t end = std::min(begin + run_, product_.depth);
    if (!mac_.is_basic()) return add_run_by_definition(begin, end - begin, promotion);
    if (product_.formats.are_integers()) {
      sum_integers(begin, end);
      return promote_panel(promotion);
    }
    for (int64_t count = 0; begin < end; begin += count) {
      count = std::min(mac_.run_length(product_.formats.block_depth), end - begin);
      sum(mac_, begin, count);
      promote_panel(promotion);
    }
  }

  void add_run_by_definition(int64_t begin, int64_t count, const PanelPromotion& promotion) const {
    for (int64_t lane = 0; lane < count_; ++lane) {
      const std::span weights =
          std::span(product_.weights.values).subspan((channel_ + lane) * product_.depth);
      for (int64_t row = 0; row < rows_; ++row) {
        float& partial = promotion.partials[row * panel_width + lane];
        partial = accumulate_scaled(
            mac_, product_.formats, partial, std::span(inputs_).subspan(begin * rows_ + row * run_, count),
            weights.subspan(begin, count), {promotion.input_scales[row], promotion.weight_scales[lane]});
      }
    }
  }

  /// Leaves the unit's running sums of these terms in `sums_`, which must be zero.
  void sum(MacRecord mac, int64_t begin, int64_t count) {
    mac.promotion_interval = MacRecord::each_block;
    const int64_t offset = begin / run_ * run_ * rows_ + begin % run_;
    multiply_panel(mac, {{product_.formats.inputs, product_.formats.weights, &formats::float32, count},
                         inputs_.data(),
                         row_offsets_,
                         {&offset, 1},
                         &weights_[begin * panel_width],
                         ones_.data(),
                         sums_.data(),
                         panel_width});
  }

  /// Float32 sums this many products of 9-bit integers exactly.
  static constexpr int64_t exact_terms = 256;

  /// The totals are unsigned, so that they wrap as the hardware's do.
  std::vector<uint32_t> totals(int64_t begin, int64_t end) {
    std::vector<uint32_t> all(sums_.size());
    for (; begin < end; begin += exact_terms) {
      sum({}, begin, std::min(exact_terms, end - begin));
      for (size_t i = 0; i < all.size(); ++i) all[i] += static_cast<int32_t>(std::exchange(sums_[i], 0));
    }
    return all;
  }

  void sum_integers(int64_t begin, int64_t end) {
    if (end - begin <= exact_terms) return sum({}, begin, end - begin);
    const std::vector<uint32_t> all = totals(begin, end);
    std::transform(all.begin(), all.end(), sums_.begin(),
                   [](uint32_t total) { return static_cast<float>(static_cast<int32_t>(total)); });
  }

  void add_integers(std::byte* codes) {
    const std::vector<uint32_t> all = totals(0, product_.depth);
    for (int64_t row = 0; row < rows_; ++row, codes += product_.weights.rows * sizeof(uint32_t)) {
      std::array<uint32_t, panel_width> partials{};
      std::memcpy(partials.data(), codes, count_ * sizeof(uint32_t));
      for (int64_t lane = 0; lane < panel_width; ++lane) partials[lane] += all[row * panel_width + lane];
      std::memcpy(codes, partials.data(), count_ * sizeof(uint32_t));
    }
  }

  const MacRecord& mac_;
  const OpenedProduct& product_;
  int64_t rows_;
  bool is_scaled_;
  int64_t run_;
  std::vector<float> inputs_;
  std::vector<int64_t> row_offsets_;
  std::vector<float> weights_;
  std::vector<float> sums_;
  std::vector<float> ones_;
  int64_t channel_ = 0;
  int64_t count_ = 0;
};

void multiply_in_units(const MacRecord& mac, const OpenedProduct& product, std::byte* partials,
                       ArithmeticUnits& units) {
  if (!product.inputs.scales.empty() || !product.weights.scales.empty() || product.formats.are_integers()) {
    throw InputError("the RTL dot_unit takes neither integers nor formats with block scales");
  }
  const auto codes_of = [&](const Format& format, const OpenedOperand& operand, int64_t row) {
    std::vector<uint32_t> codes(product.depth);
    for (int64_t term = 0; term < product.depth; ++term) {
      codes[term] = encode(format, operand.values[row * product.depth + term]);
    }
    return codes;
  };
  const Format& format = *product.formats.partials;
  for (int64_t row = 0; row < product.inputs.rows; ++row) {
    std::vector<DotCodes> dots;
    for (int64_t channel = 0; channel < product.weights.rows; ++channel) {
      dots.push_back({codes_of(*product.formats.inputs, product.inputs, row),
                      codes_of(*product.formats.weights, product.weights, channel),
                      static_cast<uint32_t>(load_code(format, partials + channel * format.bytes())),
                      product.log2_scales[channel]});
    }
    units.multiply(mac, product.formats, dots);
    for (const DotCodes& dot : dots) {
      store_code(format, dot.partial, std::exchange(partials, partials + format.bytes()));
    }
  }
}

}  // namespace

RowOpener::RowOpener(const Format& unit_format, const Encoding& encoding, int64_t zero_point)
    : unit_format_(unit_format),
      encoding_(encoding),
      element_(encoding.is_used() ? *encoding.element : unit_format),
      zero_point_(static_cast<float>(zero_point)),
      rounds_(unit_format.bits >= 16 && (encoding.has_scales() || !holds_exactly(unit_format, element_))) {}

void RowOpener::read_table(Table table, const std::byte* entries, int64_t stride, int64_t count) {
  const Format& format = *encoding_.tables[table].format;
  if (stride != format.bytes()) {
    codes_.resize(count * format.bytes());
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(&codes_[i * format.bytes()], entries + i * stride, format.bytes());
    }
    entries = codes_.data();
  }
  entries_[table].resize(count);
  if (table == Table::zero_points) return to_float32(format, entries, entries_[table].data(), count);
  decode_scales(element_, format, entries, entries_[table].data(), count);
}

void RowOpener::open(const std::byte* codes, const PerTable<const std::byte*>& tables,
                     const PerTable<int64_t>& strides, int64_t first, std::span<float> values) {
  const int64_t count = std::ssize(values);
  if (encoding_.is_packed) {
    codes_.resize(count * element_.bytes());
    unpack_row(codes, element_, count, codes_.data());
  }
  to_float32(element_, encoding_.is_packed ? codes_.data() : codes, values.data(), count);
  if (zero_point_ != 0) {
    std::for_each(values.begin(), values.end(), [&](float& value) { value -= zero_point_; });
  }
  first_block_ = encoding_.block_at(first);
  const int64_t blocks = encoding_.blocks_in(first + count) - first_block_;
  for (const Table table : all_tables) {
    if (encoding_.has(table)) {
      read_table(table, tables[table], strides[table], table == Table::tensor_scale ? 1 : blocks);
    }
  }
  if (encoding_.has(Table::tensor_scale)) {
    for (float& scale : entries_[Table::scales]) scale *= entries_[Table::tensor_scale].front();
  }
  const bool scales_now = encoding_.has_scales() && !keeps_scales();
  for (int64_t block = 0, begin = 0; (scales_now || encoding_.has(Table::zero_points)) && block < blocks;
       ++block) {
    const int64_t end =
        block + 1 < blocks ? (first_block_ + block + 1) * encoding_.block.length - first : count;
    const float zero_point = encoding_.has(Table::zero_points) ? entries_[Table::zero_points][block] : 0;
    const float scale = scales_now ? entries_[Table::scales][block] : 1;
    for (; begin < end; ++begin) values[begin] = (values[begin] - zero_point) * scale;
  }
  if (rounds_) round_floats(unit_format_, values);
}

void multiply_opened(const MacRecord& mac, const OpenedProduct& product, std::byte* partials,
                     ArithmeticUnits* units) {
  if (units != nullptr) return multiply_in_units(mac, product, partials, *units);
  PanelRun run(mac, product);
  for (int64_t channel = 0; channel < product.weights.rows; channel += panel_width) {
    run.multiply(channel, partials + channel * product.formats.partials->bytes());
  }
}

}  // namespace tilesim
