// Forms the convolution's windows. A pixel and a term together give an input's place. Row r latches one of the two in
// a fold's cycle r, and the other streams down one row per cycle.
module vanilla_input_skew #(
    parameter int Rows = 16
) (
    input  logic                              clk_i,
    input  logic                              rst_ni,
    input  logic                [       31:0] rows_i,
    input  logic                [       31:0] columns_i,
    input  logic                [        7:0] zero_point_i,
    input  logic                [       31:0] cycle_i,
    input  vanilla_pkg::place_t               held_i,
    input  vanilla_pkg::place_t               streamed_i,
    output logic                [Rows*32-1:0] addresses_o,
    input  logic                [ Rows*8-1:0] data_i,
    output logic                [ Rows*9-1:0] inputs_o
);
  for (genvar r = 0; r < Rows; r++) begin : g_row
    vanilla_pkg::place_t held, held_q, streamed;
    logic is_inside;
    logic [8:0] input_q;

    if (r == 0) begin : g_first
      assign streamed = streamed_i;
    end else begin : g_later
      always_ff @(posedge clk_i or negedge rst_ni) begin
        if (!rst_ni) streamed <= '0;
        else streamed <= g_row[r-1].streamed;
      end
    end

    assign held = cycle_i == r ? held_i : held_q;
    always_ff @(posedge clk_i) held_q <= held;

    assign is_inside = held.valid && streamed.valid && held.y + streamed.y < rows_i && held.x + streamed.x < columns_i;
    assign addresses_o[r*32+:32] = held.offset + streamed.offset;
    assign inputs_o[r*9+:9] = input_q;
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) input_q <= '0;
      else input_q <= is_inside ? 9'($signed(data_i[r*8+:8])) - 9'($signed(zero_point_i)) : '0;
    end
  end
endmodule
