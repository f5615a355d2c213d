// Skews the weights. Each cycle, a weight's address moves on to the next column and advances to the next filter.
module vanilla_weight_skew #(
    parameter int Cols = 16
) (
    input  logic               clk_i,
    input  logic               rst_ni,
    input  logic [       31:0] terms_i,
    input  logic [       31:0] filters_i,
    input  logic               valid_i,
    input  logic [       31:0] address_i,
    output logic [Cols*32-1:0] addresses_o,
    input  logic [ Cols*8-1:0] data_i,
    output logic [ Cols*8-1:0] weights_o
);
  for (genvar c = 0; c < Cols; c++) begin : g_column
    logic valid;
    logic [31:0] address;
    logic [7:0] weight_q;

    if (c == 0) begin : g_first
      logic unused_terms;

      assign {valid, address, unused_terms} = {valid_i, address_i, ^terms_i};
    end else begin : g_later
      always_ff @(posedge clk_i or negedge rst_ni) begin
        if (!rst_ni) valid <= 1'b0;
        else valid <= g_column[c-1].valid;
      end
      always_ff @(posedge clk_i) address <= g_column[c-1].address + terms_i;
    end

    assign addresses_o[c*32+:32] = address;
    assign weights_o[c*8+:8] = weight_q;
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) weight_q <= '0;
      else weight_q <= valid && c < filters_i ? data_i[c*8+:8] : '0;
    end
  end
endmodule
