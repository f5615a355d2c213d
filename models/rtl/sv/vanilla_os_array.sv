// In this systolic array, inputs move to the right, weights move down, and the sums are stationary. Row r takes its
// first sums in cycle r of a fold. When the fold ends they move into a separate chain, to drain upward during the next.
module vanilla_os_array #(
    parameter int Rows = 16,
    parameter int Cols = 16,
    parameter bit Floats = 1'b0
) (
    input  logic                           clk_i,
    input  logic                           rst_ni,
    input  logic               [      3:0] formats_i,
    input  logic                           folding_i,
    input  logic               [     31:0] cycle_i,
    input  logic                           ends_fold_i,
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
  logic [31:0] drains [(Rows+1)*Cols];
  vanilla_pkg::sums_t draining[Rows+1];
  logic has_ended_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) has_ended_q <= 1'b0;
    else has_ended_q <= ends_fold_i;
  end

  assign draining[Rows] = '0;

  for (genvar c = 0; c < Cols; c++) begin : g_edge
    assign weights[c] = weights_i[c*8+:8];
    assign drains[Rows*Cols+c] = '0;
    assign reads_o[c] = pixel_i;
    assign writes_o[c] = draining[0];
    assign sums_o[c] = drains[c];
  end

  for (genvar r = 0; r < Rows; r++) begin : g_row
    vanilla_pkg::sums_t pixel_q, draining_q;
    logic starts;

    assign starts = folding_i && cycle_i == r;
    assign inputs[r*(Cols+1)] = inputs_i[r*9+:9];
    assign draining[r] = draining_q;
    always_ff @(posedge clk_i) if (starts) pixel_q <= pixel_i;
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) draining_q <= '0;
      else draining_q <= has_ended_q ? pixel_q : draining[r+1];
    end

    for (genvar c = 0; c < Cols; c++) begin : g_cell
      logic [8:0] input_q;
      logic [7:0] weight_q;
      logic [31:0] sum_q, sum_d, drain_q;

      vanilla_mac #(.Floats(Floats)) u_mac (
          .formats_i, .input_i(inputs[r*(Cols+1)+c]), .weight_i(weights[r*Cols+c]), .sum_i(sum_q), .sum_o(sum_d));

      assign inputs[r*(Cols+1)+c+1] = input_q;
      assign weights[(r+1)*Cols+c] = weight_q;
      assign drains[r*Cols+c] = drain_q;
      always_ff @(posedge clk_i) begin
        sum_q   <= starts ? first_sums_i[c] : sum_d;
        drain_q <= has_ended_q ? sum_d : drains[(r+1)*Cols+c];
      end
      always_ff @(posedge clk_i or negedge rst_ni) begin
        if (!rst_ni) {input_q, weight_q} <= '0;
        else {input_q, weight_q} <= {inputs[r*(Cols+1)+c], weights[r*Cols+c]};
      end
    end
  end
endmodule
