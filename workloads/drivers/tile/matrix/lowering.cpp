#include "workloads/drivers/tile/matrix/lowering.hpp"

#include <algorithm>

#include "workloads/drivers/tile/matrix/operand_feed.hpp"
#include "workloads/drivers/tile/matrix/tiling.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

using enum Axis;

constexpr std::array position_axes{group, batch, row, column};
constexpr std::array output_axes{batch, row, column, group, out};

OperandFeed input_feed(const MatrixProblem& problem, const Geometry& geometry) {
  return {problem.input, geometry.input, problem.loops.input, problem.input_order()};
}

OperandFeed weights_feed(const MatrixProblem& problem, const Geometry& geometry) {
  return {problem.weights, geometry.weights, problem.loops.weights, weights_order};
}

/// A pass covers the taps of one row phase and one column phase.
struct Pass {
  const Phase& rows;
  const Phase& columns;
  int64_t index;
};

/// Each step has an exchange, local preparation, and the matrix passes. After a chunk's last step over the
/// input channels, its epilogue reduces the partial sums, adds the bias, and rounds.
class MatrixEmitter {
 public:
  MatrixEmitter(const MatrixProblem& problem, const Geometry& geometry)
      : problem_(problem),
        loops_(problem.loops),
        geometry_(geometry),
        tiling_(problem, geometry),
        kernel_(problem.arch->tiles.count) {
    const Scratch scratch = scratch_of(problem, geometry);
    for (size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
      if (scratch.bytes.at(buffer) > 0) {
        buffers_.at(buffer) = kernel_.take(buffer_names.at(buffer), scratch.bytes.at(buffer));
      }
    }
    input_at_ = {operand_address(loops_.input.input), at(Buffer::staged_input), at(Buffer::input),
                 at(Buffer::wide_input)};
    weights_at_ = {operand_address(loops_.weights.input), at(Buffer::staged_weights), at(Buffer::weights),
                   at(Buffer::wide_weights)};
  }

  Kernel emit() && {
    do {
      for (kernel_step_ = 0; kernel_step_ < loops_.kernel_step_count(); ++kernel_step_) {
        kernel_.begin_iteration(concatenated(ordered(step_, step_order), {kernel_step_}));
        StepCode code;
        fetch(code);
        multiply(code.local);
        std::move(code).append_to(kernel_);
        previous_step_ = step_;
      }
      if (step_[in] + 1 == geometry_.steps(in)) finish_chunk();
    } while (advance());
    return std::move(kernel_).finish(problem_.overlap);
  }

 private:
  Address at(Buffer buffer) const { return buffers_.at(static_cast<size_t>(buffer)); }
  int64_t operand_bytes() const { return problem_.mode->operand_bytes(); }
  int64_t partial_bytes() const { return problem_.mode->partials->bytes(); }

  const Field& field(Axis axis) const { return loops_.kernel_part(axis, kernel_step_); }
  bool starts_partials() const { return step_[in] == 0 && kernel_step_ == 0; }

  std::vector<Pass> passes() const {
    std::vector<Pass> all;
    for (const Phase& rows : field(row).phases) {
      for (const Phase& columns : field(column).phases) all.push_back({rows, columns, std::ssize(all)});
    }
    return all;
  }

  bool advance() {
    for (auto axis = step_order.rbegin(); axis != step_order.rend(); ++axis) {
      if (++step_[*axis] < geometry_.steps(*axis)) return true;
      step_[*axis] = 0;
    }
    return false;
  }

  /// A buffer stays valid while none of its axes moves to another step. It is on enough tiles, too: an axis's
  /// first step has work for every tile that a later step uses.
  bool has_moved(std::initializer_list<Axis> axes) const {
    return !previous_step_ || std::any_of(axes.begin(), axes.end(),
                                          [&](Axis axis) { return step_[axis] != (*previous_step_)[axis]; });
  }

  void finish_chunk() {
    if (!geometry_.writes_result_directly) epilogue_code().append_to(kernel_);
    if (!problem_.stores_result()) return;
    kernel_.store(layout_of(tiling_.slices(step_), loops_.result_view, geometry_.result), at(Buffer::result),
                  *problem_.result_format, tiling_.result(), result_address());
  }

  void fetch(StepCode& code) const {
    if (problem_.scale && !previous_step_) {
      code.transfers.push_back(broadcast_scale(*problem_.scale, problem_.scales_address(),
                                               tiles_of(tiling_.work(step_)), at(Buffer::scale)));
    }
    if (problem_.channel_scales && has_moved({group, out})) fetch_channel_scales(code);
    const bool new_taps = loops_.kernel_step_count() > 1;
    if (new_taps || has_moved({group, batch, row, column, in})) {
      input_feed(problem_, geometry_).fetch(tiling_.input(step_, kernel_step_), input_at_, code);
    }
    if (new_taps || has_moved({group, out, in})) {
      const Windows windows = tiling_.weights(step_, kernel_step_);
      weights_feed(problem_, geometry_).fetch(windows, weights_at_, code);
      if (geometry_.repacks_weights) repack_weights(tiles_of(windows), code.local);
    }
    if (problem_.bias && has_moved({group, loops_.bias_axis})) {
      const Layout wanted = layout_of(tiling_.bias(step_), all_axes, bias_box(problem_, geometry_));
      code.transfers.push_back(transfer_of(*problem_.bias, operand_address(2), wanted, at(Buffer::bias),
                                           problem_.epilogue.bias_format->bytes()));
    }
  }

  void fetch_channel_scales(StepCode& code) const {
    const Windows windows = tiling_.channel_scales(step_);
    const Box box = channel_scales_box(geometry_);
    const int64_t bytes = formats::int32.bytes();
    code.transfers.push_back(transfer_of(problem_.channel_scales.value(), problem_.scales_address(),
                                         layout_of(windows, all_axes, box), at(Buffer::scale), bytes));
    // The matrix unit also checks the scales of a block's padding channels, so they are zeroed.
    for (Instruction& fill : padding_fills(windows, box, all_axes, at(Buffer::scale), bytes)) {
      code.local.push_back(std::move(fill));
    }
  }

  /// Gathers a pass's taps and channels into one zero-padded row for each point of `outer`. `taps` has the
  /// strides of `outer`, then of kernel rows and columns. Returns the rows, strided over `outer`.
  Strided im2col(const Shape& outer, Strided taps, const Pass& pass, const Address& address,
                 const TileSet& tiles, std::vector<Instruction>& code) const {
    const int64_t bytes = operand_bytes();
    const int64_t channels = geometry_.chunk[in];
    const int64_t used = pass.rows.taps * pass.columns.taps * channels;
    const int64_t depth = im2col_k(problem_, geometry_, pass.rows.taps * pass.columns.taps);
    Strided rows = dense(address, outer, depth * bytes);
    Copy copy{bytes, outer, std::move(taps), rows};
    copy.shape.insert(copy.shape.end(), {pass.rows.taps, pass.columns.taps, channels});
    copy.source.strides.push_back(bytes);
    copy.destination.strides.insert(copy.destination.strides.end(),
                                    {pass.columns.taps * channels * bytes, channels * bytes, bytes});
    code.push_back({std::move(copy), tiles});
    if (depth > used) {
      code.push_back(
          {Fill{
               bytes, {element_count(outer), depth - used}, {address + used * bytes, {depth * bytes, bytes}}},
           tiles});
    }
    return rows;
  }

  Address packed_weights_address(const Pass& pass) const {
    const int64_t depth = im2col_k(problem_, geometry_, loops_.rows.most_taps() * loops_.columns.most_taps());
    return at(Buffer::packed_weights) +
           pass.index * geometry_.chunk[group] * geometry_.chunk[out] * depth * operand_bytes();
  }

  void repack_weights(const TileSet& tiles, std::vector<Instruction>& code) const {
    for (const Pass& pass : passes()) {
      im2col({geometry_.chunk[group], geometry_.chunk[out]}, fetched_weights(pass), pass,
             packed_weights_address(pass), tiles, code);
    }
  }

  Strided fetched_weights(const Pass& pass) const {
    const Shape strides =
        ordered(geometry_.weights.box.strides, std::array{group, out, row, column}, operand_bytes());
    const Address address = weights_feed(problem_, geometry_).address_in_use(weights_at_);
    return {address + pass.rows.first_tap * strides[2] + pass.columns.first_tap * strides[3],
            {strides[0], strides[1], pass.rows.tap_step * strides[2], pass.columns.tap_step * strides[3]}};
  }

  Strided weights_operand(const Pass& pass) const {
    if (!geometry_.repacks_weights) return fetched_weights(pass);
    const int64_t row_bytes =
        im2col_k(problem_, geometry_, pass.rows.taps * pass.columns.taps) * operand_bytes();
    return {packed_weights_address(pass), {geometry_.chunk[out] * row_bytes, row_bytes, 0, 0}};
  }

  Strided fetched_input(const Pass& pass) const {
    const Shape strides = ordered(geometry_.input.box.strides, position_axes, operand_bytes());
    const Address address = input_feed(problem_, geometry_).address_in_use(input_at_);
    return {
        address + pass.rows.first_input * strides[2] + pass.columns.first_input * strides[3],
        {strides[0], strides[1], field(row).input_step * strides[2], field(column).input_step * strides[3],
         pass.rows.input_step * strides[2], pass.columns.input_step * strides[3]}};
  }

  /// Returns the address of this step's slice in the result.
  Address slice_address() const {
    if (problem_.stores_result()) return at(Buffer::result);
    int64_t offset = 0;
    for (const Axis axis : output_axes) {
      offset += step_[axis] * geometry_.slice[axis] * geometry_.result.strides[axis];
    }
    return result_address() + offset * problem_.result_format->bytes();
  }

  Address partials_address() const {
    return geometry_.writes_result_directly ? slice_address() : at(Buffer::partials);
  }

  Strided partials_operand(const Pass& pass) const {
    const Shape strides = ordered(geometry_.partials.strides, position_axes, partial_bytes());
    return {
        partials_address() + pass.rows.output_offset * strides[2] + pass.columns.output_offset * strides[3],
        {strides[0], strides[1], loops_.rows.output_step * strides[2],
         loops_.columns.output_step * strides[3]}};
  }

  void multiply(std::vector<Instruction>& code) const {
    const Windows work = tiling_.work(step_);
    if (starts_partials() && !(loops_.rows.feeds_every_output() && loops_.columns.feeds_every_output())) {
      const Box& box = geometry_.partials;
      const Strided all{partials_address(), ordered(box.strides, output_axes, partial_bytes())};
      code.push_back({Fill{partial_bytes(), ordered(box.sizes, output_axes), all}, tiles_of(work)});
    }
    for_each_class(work, [&](const AxisCounts& counts, const TileSet& tiles) {
      for (const Pass& pass : passes()) multiply(pass, counts, tiles, code);
    });
  }

  void multiply(const Pass& pass, const AxisCounts& counts, const TileSet& tiles,
                std::vector<Instruction>& code) const {
    const MatrixShape shape = pass_shape(problem_, geometry_, counts, pass.rows, pass.columns);
    if (shape.m() == 0) return;
    Matrix matrix{problem_.input.unit_format, problem_.weights.unit_format, problem_.mode->partials,
                  problem_.block_inputs(),    problem_.block_outputs(),     shape,
                  fetched_input(pass),        weights_operand(pass),        partials_operand(pass),
                  problem_.log2_scale,        !starts_partials(),           problem_.lanes};
    if (problem_.scale) matrix.scale.in_memory = Strided{at(Buffer::scale), {0, 0, 0}};
    if (problem_.channel_scales) {
      const int64_t bytes = formats::int32.bytes();
      matrix.scale.in_memory = Strided{at(Buffer::scale), {geometry_.chunk[out] * bytes, bytes, 0}};
    }
    if (geometry_.choice.im2col) {
      matrix.input = im2col({shape.groups, shape.batch, shape.rows, shape.columns}, matrix.input, pass,
                            at(Buffer::packed_input), tiles, code);
      matrix.input.strides.insert(matrix.input.strides.end(), {0, 0});
    }
    code.push_back({std::move(matrix), tiles});
  }

  StepCode epilogue_code() const {
    StepCode code;
    const Windows slices = tiling_.slices(step_);
    const int64_t depth = geometry_.parts(in);
    const Box sums = depth > 1 ? reduction_box(geometry_) : geometry_.partials;
    const Strided source{at(depth > 1 ? Buffer::reduction : Buffer::partials),
                         ordered(sums.strides, result_order, partial_bytes())};
    if (depth > 1) {
      Windows wanted = slices;
      wanted[in] = {depth, {{.count = depth}}};
      code.transfers.push_back(transfer_of(layout_of(tiling_.partials(step_), all_axes, geometry_.partials),
                                           at(Buffer::partials), layout_of(wanted, all_axes, sums),
                                           source.address, partial_bytes()));
    }
    for_each_class(slices, [&](const AxisCounts& counts, const TileSet& tiles) {
      code.local.push_back({epilogue_operation(ordered(counts, output_axes), source), tiles});
    });
    return code;
  }

  Operation epilogue_operation(const Shape& shape, const Strided& sums) const {
    const int64_t bytes = problem_.result_format->bytes();
    MatrixEpilogue epilogue = problem_.epilogue;
    epilogue.depth = geometry_.parts(in);
    epilogue.shape = shape;
    epilogue.source = sums;
    epilogue.destination = {slice_address(), ordered(geometry_.result.strides, output_axes, bytes)};
    if (problem_.bias) {
      const Box bias = bias_box(problem_, geometry_);
      AxisCounts strides{};
      for (const Axis axis : {group, loops_.bias_axis}) strides[axis] = bias.strides[axis];
      epilogue.bias = {at(Buffer::bias), ordered(strides, output_axes, epilogue.bias_format->bytes())};
    }
    if (epilogue.depth > 1 || !problem_.sums_are_results()) return epilogue;
    // The sums are already the results, so a copy that drops the padding channels is enough.
    return Copy{
        bytes, shape, {sums.address, {sums.strides.begin() + 1, sums.strides.end()}}, epilogue.destination};
  }

  const MatrixProblem& problem_;
  const MatrixLoops& loops_;
  const Geometry& geometry_;

  Tiling tiling_;
  KernelBuilder kernel_;
  std::array<Address, buffer_names.size()> buffers_;
  OperandFeed::Addresses input_at_;
  OperandFeed::Addresses weights_at_;
  AxisCounts step_{};
  int64_t kernel_step_ = 0;
  std::optional<AxisCounts> previous_step_;
};

/// Returns the operand's layout for this plan. An operand that already has the needed layout is not fetched.
Layout choose_layout(const OperandFeed& operand, const Source& source, const Windows& windows, Route& route) {
  if (route == Route::in_place) return operand.layout_in_use(windows);
  if (operand.is_in_place(windows)) route = Route::in_place;
  return source.layout;
}

}  // namespace

Plan lower(const MatrixProblem& problem, Geometry geometry) {
  const Tiling tiling(problem, geometry);
  const int64_t constant_bytes = free_constant_bytes(problem, geometry);
  std::vector<Layout> operands(2);
  operands[problem.loops.input.input] =
      choose_layout(input_feed(problem, geometry), problem.input, tiling.input({}, 0), geometry.input.route);
  operands[problem.loops.weights.input] = choose_layout(weights_feed(problem, geometry), problem.weights,
                                                        tiling.weights({}, 0), geometry.weights.route);
  for (const std::optional<Layout>* other : {&problem.bias, &problem.scale, &problem.channel_scales}) {
    if (*other) operands.push_back(**other);
  }
  Plan plan =
      tile_plan(*problem.arch, MatrixEmitter(problem, geometry).emit(), std::move(operands), tiling.result());
  plan.choice = geometry.choice;
  plan.constant_bytes = constant_bytes;
  return plan;
}

}  // namespace tilesim
