// Runs the folds of one block. Each row of the array holds one pixel while the terms stream past it, or with stationary
// weights one term while the pixels do. The held axis is the inner loop of the folds, and the filters are the outer.
// Row r and column c get their operands r and c cycles late, and zeros at other times. The array is one cycle behind.
module vanilla_feeder #(
    parameter int Rows = 16,
    parameter int Cols = 16,
    parameter bit WeightStationary = 1'b0
) (
    input  logic                              clk_i,
    input  logic                              rst_ni,
    input  logic                              launch_i,
    /* verilator lint_off UNUSEDSIGNAL */  // Each module reads only its own fields.
    input  vanilla_pkg::job_t                 job_i,
    input  vanilla_pkg::block_t               block_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic                              result_side_i,
    output logic                              folding_o,
    output logic                              streaming_o,
    output logic                [       31:0] cycle_o,             // It counts within the fold.
    output logic                              ends_fold_o,
    output logic                [Rows*32-1:0] input_addresses_o,
    input  logic                [ Rows*8-1:0] input_data_i,
    output logic                [Cols*32-1:0] filter_addresses_o,
    input  logic                [ Cols*8-1:0] filter_data_i,
    output logic                [ Rows*9-1:0] inputs_o,
    output logic                [ Cols*8-1:0] weights_o,
    output vanilla_pkg::sums_t                pixel_o              // These are the sums of the pixel that begins now.
);
  // Stationary weights are shifted in first, one row per cycle.
  localparam int ShiftCycles = WeightStationary ? Rows : 0;

  // These registers hold the fold's first index within the block, along the held axis and along the filters.
  logic [31:0] held_q, filter_q, held_count, streamed_count, streamed_index;
  logic fills_rows, is_held_valid, ends_held;

  assign held_count = WeightStationary ? block_i.terms : block_i.pixels;
  assign streamed_count = WeightStationary ? block_i.pixels : block_i.terms;
  assign streamed_index = cycle_o - ShiftCycles;
  assign streaming_o = folding_o && streamed_index < streamed_count;
  assign fills_rows = folding_o && cycle_o < Rows;
  assign is_held_valid = fills_rows && held_q + cycle_o < held_count;
  assign ends_fold_o = folding_o && streamed_index + 32'd1 == streamed_count + 32'(Rows + Cols - 2);
  assign ends_held = ends_fold_o && held_q + Rows >= held_count;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) folding_o <= 1'b0;
    else folding_o <= launch_i ? block_i.valid : folding_o && !(ends_held && filter_q + Cols >= block_i.filters);
  end

  always_ff @(posedge clk_i) begin
    cycle_o  <= launch_i || ends_fold_o ? '0 : cycle_o + 32'd1;
    held_q   <= launch_i || ends_held ? '0 : held_q + (ends_fold_o ? Rows : 0);
    filter_q <= launch_i ? '0 : filter_q + (ends_held ? Cols : 0);
  end

  vanilla_pkg::place_t pixel, term;
  logic [31:0] pixel_y, pixel_x, pixel_offset, bank_start;

  // One index of the held axis a cycle is enough, because the rows start a cycle apart.
  vanilla_odometer u_pixels (
      .clk_i, .load_i(launch_i || (WeightStationary ? ends_fold_o : ends_held)),
      .next_i(WeightStationary ? streaming_o : fills_rows), .first_i(block_i.pixel), .rows_i(job_i.row_outputs),
      .columns_i(job_i.column_outputs), .row_step_i(job_i.row_stride), .column_step_i(job_i.column_stride),
      .input_columns_i(job_i.column_inputs), .plane_stride_i(job_i.row_inputs * job_i.column_inputs), .y_o(pixel_y),
      .x_o(pixel_x), .offset_o(pixel_offset));

  vanilla_odometer u_terms (
      .clk_i, .load_i(launch_i || (WeightStationary ? ends_held : ends_fold_o)),
      .next_i(WeightStationary ? fills_rows : streaming_o), .first_i(block_i.term), .rows_i(job_i.row_taps),
      .columns_i(job_i.column_taps), .row_step_i(job_i.row_dilation), .column_step_i(job_i.column_dilation),
      .input_columns_i(job_i.column_inputs), .plane_stride_i(block_i.input_pixels), .y_o(term.y), .x_o(term.x),
      .offset_o(term.offset));

  assign bank_start = block_i.channel * block_i.input_pixels + block_i.input_pixel +
                      job_i.row_padding * job_i.column_inputs + job_i.column_padding;
  assign term.valid = WeightStationary ? is_held_valid : streaming_o;
  assign pixel.valid = WeightStationary ? streaming_o : is_held_valid;
  assign pixel.y = pixel_y - job_i.row_padding;
  assign pixel.x = pixel_x - job_i.column_padding;
  assign pixel.offset = pixel_offset - bank_start;

  assign pixel_o.side = result_side_i;
  assign pixel_o.starts_sums = block_i.term == '0 && (!WeightStationary || held_q == '0);
  assign pixel_o.address = (WeightStationary ? streamed_index : held_q + cycle_o) * block_i.filters + filter_q;
  assign pixel_o.columns = pixel.valid ? block_i.filters - filter_q : '0;

  vanilla_input_skew #(.Rows(Rows)) u_inputs (
      .clk_i, .rst_ni, .rows_i(job_i.row_inputs), .columns_i(job_i.column_inputs), .zero_point_i(job_i.zero_point[7:0]),
      .cycle_i(cycle_o), .held_i(WeightStationary ? term : pixel), .streamed_i(WeightStationary ? pixel : term),
      .addresses_o(input_addresses_o), .data_i(input_data_i), .inputs_o);

  // The bottom row's stationary weights go in first.
  logic [31:0] weight_term;

  assign weight_term = WeightStationary ? held_q + 32'(Rows - 1) - cycle_o : cycle_o;

  vanilla_weight_skew #(.Cols(Cols)) u_weights (
      .clk_i, .rst_ni, .terms_i(block_i.terms), .filters_i(block_i.filters - filter_q),
      .valid_i(folding_o && weight_term < block_i.terms), .address_i(filter_q * block_i.terms + weight_term),
      .addresses_o(filter_addresses_o), .data_i(filter_data_i), .weights_o);
endmodule
