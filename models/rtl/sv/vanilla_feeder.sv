// Runs the folds of one block, with M (pixels) innermost. Row r and column c get element k of the K axis in cycles k +
// r and k + c of a fold, and zeros at other times. The array works one cycle behind.
module vanilla_feeder #(
    parameter int Rows = 16,
    parameter int Cols = 16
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
    output logic                [Rows*32-1:0] input_addresses_o,
    input  logic                [ Rows*8-1:0] input_data_i,
    output logic                [Cols*32-1:0] filter_addresses_o,
    input  logic                [ Cols*8-1:0] filter_data_i,
    output logic                [ Rows*9-1:0] inputs_o,
    output logic                [ Cols*8-1:0] weights_o,
    output logic                              fold_ends_o,
    output vanilla_pkg::fold_t                fold_o
);
  // These registers hold the cycle within the fold, and the fold's first pixel and filter within the block.
  logic [31:0] cycle_q, pixel_q, filter_q;
  logic ends_fold, ends_pixels;

  assign streaming_o = folding_o && cycle_q < block_i.terms;
  assign ends_fold = folding_o && cycle_q + 32'd1 == block_i.terms + 32'(Rows + Cols - 2);
  assign ends_pixels = ends_fold && pixel_q + Rows >= block_i.pixels;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {folding_o, fold_ends_o} <= '0;
    end else begin
      folding_o   <= launch_i ? block_i.valid : folding_o && !(ends_pixels && filter_q + Cols >= block_i.filters);
      fold_ends_o <= ends_fold;
    end
  end

  always_ff @(posedge clk_i) begin
    cycle_q  <= launch_i || ends_fold ? '0 : cycle_q + 32'd1;
    pixel_q  <= launch_i || ends_pixels ? '0 : pixel_q + (ends_fold ? Rows : 0);
    filter_q <= launch_i ? '0 : filter_q + (ends_pixels ? Cols : 0);
    fold_o <= {
      result_side_i,
      block_i.term == '0,
      pixel_q * block_i.filters + filter_q,
      block_i.filters,
      vanilla_pkg::lesser(block_i.pixels - pixel_q, Rows),
      vanilla_pkg::lesser(block_i.filters - filter_q, Cols)
    };
  end

  logic [31:0] pixel_y, pixel_x, pixel_offset, term_y, term_x, term_offset, bank_start;

  // One pixel a cycle is enough, because the rows start a cycle apart.
  vanilla_odometer u_pixels (
      .clk_i, .load_i(launch_i || ends_pixels), .next_i(cycle_q < Rows), .first_i(block_i.pixel),
      .rows_i(job_i.row_outputs), .columns_i(job_i.column_outputs), .row_step_i(job_i.row_stride),
      .column_step_i(job_i.column_stride), .input_columns_i(job_i.column_inputs),
      .plane_stride_i(job_i.row_inputs * job_i.column_inputs), .y_o(pixel_y), .x_o(pixel_x), .offset_o(pixel_offset));

  vanilla_odometer u_terms (
      .clk_i, .load_i(launch_i || ends_fold), .next_i(streaming_o), .first_i(block_i.term), .rows_i(job_i.row_taps),
      .columns_i(job_i.column_taps), .row_step_i(job_i.row_dilation), .column_step_i(job_i.column_dilation),
      .input_columns_i(job_i.column_inputs), .plane_stride_i(block_i.input_pixels), .y_o(term_y), .x_o(term_x),
      .offset_o(term_offset));

  assign bank_start = block_i.channel * block_i.input_pixels + block_i.input_pixel +
                      job_i.row_padding * job_i.column_inputs + job_i.column_padding;

  vanilla_input_skew #(.Rows(Rows)) u_inputs (
      .clk_i, .rst_ni, .rows_i(job_i.row_inputs), .columns_i(job_i.column_inputs), .zero_point_i(job_i.zero_point[7:0]),
      .cycle_i(cycle_q), .pixel_valid_i(pixel_q + cycle_q < block_i.pixels), .pixel_y_i(pixel_y - job_i.row_padding),
      .pixel_x_i(pixel_x - job_i.column_padding), .pixel_offset_i(pixel_offset - bank_start),
      .term_valid_i(streaming_o), .term_y_i(term_y), .term_x_i(term_x), .term_offset_i(term_offset),
      .addresses_o(input_addresses_o), .data_i(input_data_i), .inputs_o);

  vanilla_weight_skew #(.Cols(Cols)) u_weights (
      .clk_i, .rst_ni, .terms_i(block_i.terms), .filters_i(block_i.filters - filter_q), .valid_i(streaming_o),
      .address_i(filter_q * block_i.terms + cycle_q), .addresses_o(filter_addresses_o), .data_i(filter_data_i),
      .weights_o);
endmodule
