// In this systolic array, the weights are shifted in from the top as a fold begins, and are then stationary. Inputs
// move to the right and sums move down, so each sum meets its terms in their order.
module vanilla_ws_array #(
    parameter int Rows = 16,
    parameter int Cols = 16,
    parameter bit Floats = 1'b0
) (
    input  logic                           clk_i,
    input  logic                           rst_ni,
    input  logic               [      3:0] formats_i,
    input  logic                           folding_i,
    input  logic               [     31:0] cycle_i,
    input  logic               [Rows*9-1:0] inputs_i,
    input  logic               [Cols*8-1:0] weights_i,
    input  vanilla_pkg::sums_t             pixel_i,
    output vanilla_pkg::sums_t             reads_o     [Cols],
    input  logic               [     31:0] first_sums_i[Cols],
    output vanilla_pkg::sums_t             writes_o    [Cols],
    output logic               [     31:0] sums_o      [Cols]
);
  // Each array has one more entry than there are cells along its direction of flow.
  logic [ 8:0] inputs [Rows*(Cols+1)];
  logic [ 7:0] weights[(Rows+1)*Cols];
  logic [31:0] sums   [(Rows+1)*Cols];
  // Entry i is the pixel that the feeder began i cycles ago.
  vanilla_pkg::sums_t pixels[Rows+Cols+1];

  assign pixels[0] = pixel_i;

  for (genvar i = 0; i < Rows + Cols; i++) begin : g_delay
    vanilla_pkg::sums_t pixel_q;

    assign pixels[i+1] = pixel_q;
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) pixel_q <= '0;
      else pixel_q <= pixels[i];
    end
  end

  for (genvar r = 0; r < Rows; r++) begin : g_edge
    assign inputs[r*(Cols+1)] = inputs_i[r*9+:9];
  end

  for (genvar c = 0; c < Cols; c++) begin : g_column
    logic shifts;

    assign shifts = folding_i && cycle_i - (c + 1) < Rows;
    assign weights[c] = weights_i[c*8+:8];
    assign reads_o[c] = pixels[c+1];
    assign sums[c] = first_sums_i[c];
    assign writes_o[c] = pixels[c+1+Rows];
    assign sums_o[c] = sums[Rows*Cols+c];

    for (genvar r = 0; r < Rows; r++) begin : g_cell
      logic [8:0] input_q;
      logic [7:0] weight_q;
      logic [31:0] sum_q, sum_d;

      vanilla_mac #(.Floats(Floats)) u_mac (
          .formats_i, .input_i(inputs[r*(Cols+1)+c]), .weight_i(weight_q), .sum_i(sums[r*Cols+c]), .sum_o(sum_d));

      assign inputs[r*(Cols+1)+c+1] = input_q;
      assign weights[(r+1)*Cols+c] = weight_q;
      assign sums[(r+1)*Cols+c] = sum_q;
      always_ff @(posedge clk_i) begin
        input_q <= inputs[r*(Cols+1)+c];
        sum_q   <= sum_d;
        if (shifts) weight_q <= weights[r*Cols+c];
      end
    end
  end
endmodule
