// In this systolic array, inputs move to the right, weights move down, and the sums are stationary.
module vanilla_array #(
    parameter int Rows = 16,
    parameter int Cols = 16
) (
    input  logic               clk_i,
    input  logic               rst_ni,
    input  logic               fold_ends_i,
    input  logic [ Rows*9-1:0] inputs_i,
    input  logic [ Cols*8-1:0] weights_i,
    // The sums of a fold's row r appear r + 1 cycles after the fold ends.
    output logic [Cols*32-1:0] sums_o
);
  // Each array has one more entry than there are cells along its direction of flow.
  logic [ 8:0] inputs [Rows*(Cols+1)];
  logic [ 7:0] weights[(Rows+1)*Cols];
  logic [31:0] drains [(Rows+1)*Cols];

  for (genvar c = 0; c < Cols; c++) begin : g_edge
    assign weights[c] = weights_i[c*8+:8];
    assign drains[Rows*Cols+c] = '0;
    assign sums_o[c*32+:32] = drains[c];
  end

  for (genvar r = 0; r < Rows; r++) begin : g_row
    assign inputs[r*(Cols+1)] = inputs_i[r*9+:9];
    for (genvar c = 0; c < Cols; c++) begin : g_column
      vanilla_cell u_cell (
          .clk_i, .rst_ni, .fold_ends_i, .input_i(inputs[r*(Cols+1)+c]), .weight_i(weights[r*Cols+c]),
          .drain_i(drains[(r+1)*Cols+c]), .input_o(inputs[r*(Cols+1)+c+1]), .weight_o(weights[(r+1)*Cols+c]),
          .drain_o(drains[r*Cols+c]));
    end
  end
endmodule
