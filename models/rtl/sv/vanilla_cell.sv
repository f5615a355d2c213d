// A cell is one MAC unit. When a fold ends, its sum moves into a separate chain, to drain upward during the next.
module vanilla_cell (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        fold_ends_i,
    input  logic [ 8:0] input_i,
    input  logic [ 7:0] weight_i,
    input  logic [31:0] drain_i,
    output logic [ 8:0] input_o,
    output logic [ 7:0] weight_o,
    output logic [31:0] drain_o
);
  logic [31:0] sum_q, sum_d;

  assign sum_d = sum_q + 32'($signed(input_i)) * 32'($signed(weight_i));

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      input_o  <= '0;
      weight_o <= '0;
      sum_q    <= '0;
    end else begin
      input_o  <= input_i;
      weight_o <= weight_i;
      sum_q    <= fold_ends_i ? '0 : sum_d;
    end
  end

  always_ff @(posedge clk_i) drain_o <= fold_ends_i ? sum_d : drain_i;
endmodule
