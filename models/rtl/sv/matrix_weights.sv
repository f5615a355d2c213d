// Loads and holds the weight block, with a log2 scale for each of its rows. There is one bank, so a load begins when
// the pass before it is done. matrix_unit describes the ports that have its names.
module matrix_weights #(
    parameter int RowBytes = 32,
    parameter int Rows = 16,
    parameter int Words = 1,
    parameter int WordBytes = 8,
    parameter int SramLatency = 6
) (
    input  logic                         clk_i,
    input  logic                         rst_ni,
    input  logic                         hold_i,
    input  logic                         arrives_i,          // The ports have the data of some earlier cycle.
    input  logic                         pass_done_i,
    input  logic [                 31:0] weight_stride_i,
    input  logic                         scale_in_memory_i,
    input  logic [                 31:0] scale_stride_i,
    input  logic [                 31:0] log2_scale_i,
    input  logic                         check_i,
    input  logic                         block_valid_i,
    output logic                         block_ready_o,
    input  logic [                 31:0] block_weights_i,
    input  logic [                 31:0] block_scales_i,
    input  logic                         block_accumulates_i,
    output logic [            Words-1:0] weight_read_o,
    output logic [         Words*32-1:0] weight_address_o,
    input  logic [Words*WordBytes*8-1:0] weight_data_i,
    output logic [            Words-1:0] scale_read_o,
    output logic [         Words*32-1:0] scale_address_o,
    input  logic [         Words*32-1:0] scale_data_i,
    output logic                         loads_o,
    // The whole block has been asked for, so it arrives before the data of any later slot.
    output logic                         has_block_o,
    output logic                         accumulates_o,
    output logic [  Rows*RowBytes*8-1:0] weights_o,
    output logic [           Rows*6-1:0] log2_scales_o,
    output logic                         fault_o
);
  localparam int WordWidth = WordBytes * 8;
  localparam int RowWords = RowBytes / WordBytes;
  localparam int BlockWords = Rows * RowWords;
  localparam int Beats = (BlockWords + Words - 1) / Words;
  localparam int BeatWidth = $clog2(Beats + 1);

  logic [BeatWidth-1:0] beat_q, arrived_beat;
  logic was_loading;
  logic [Rows-1:0] faults;

  assign loads_o = block_valid_i && !has_block_o && !hold_i;
  assign block_ready_o = loads_o && beat_q == BeatWidth'(Beats - 1);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {beat_q, has_block_o, accumulates_o, fault_o} <= '0;
    end else begin
      beat_q <= block_ready_o ? '0 : beat_q + BeatWidth'(loads_o);
      has_block_o <= block_ready_o || (has_block_o && !pass_done_i);
      if (block_ready_o) accumulates_o <= block_accumulates_i;
      fault_o <= fault_o || (check_i && faults != '0);
    end
  end

  for (genvar i = 0; i < Words; i++) begin : g_port
    logic [31:0] word;

    assign word = 32'(beat_q) * Words + i;
    assign weight_read_o[i] = loads_o && word < BlockWords;
    assign weight_address_o[i*32+:32] = block_weights_i + word / RowWords * weight_stride_i +
                                        word % RowWords * WordBytes;
    assign scale_read_o[i] = weight_read_o[i] && scale_in_memory_i && word % RowWords == '0;
    assign scale_address_o[i*32+:32] = block_scales_i + word / RowWords * scale_stride_i;
  end

  delay_line #(.Width(1 + BeatWidth), .Stages(SramLatency)) u_beats_in_flight (
      .clk_i, .enable_i(!hold_i), .data_i({loads_o, beat_q}), .data_o({was_loading, arrived_beat}));

  for (genvar word = 0; word < BlockWords; word++) begin : g_word
    logic is_here;

    assign is_here = arrives_i && was_loading && arrived_beat == BeatWidth'(word / Words);
    always_ff @(posedge clk_i) begin
      if (is_here) weights_o[word*WordWidth+:WordWidth] <= weight_data_i[word%Words*WordWidth+:WordWidth];
    end

    if (word % RowWords == 0) begin : g_scale
      logic [31:0] scale;

      assign scale = scale_in_memory_i ? scale_data_i[word%Words*32+:32] : log2_scale_i;
      assign faults[word/RowWords] = is_here && scale[31:5] != '0 && scale[31:5] != '1;
      always_ff @(posedge clk_i) if (is_here) log2_scales_o[word/RowWords*6+:6] <= scale[5:0];
    end
  end
endmodule
