module delay_line #(
    parameter int Width = 1,
    parameter int Stages = 1
) (
    input  logic             clk_i,
    input  logic             enable_i,
    input  logic [Width-1:0] data_i,
    output logic [Width-1:0] data_o
);
  logic [Stages*Width-1:0] stages_q;

  always_ff @(posedge clk_i) if (enable_i) stages_q <= (Stages * Width)'({stages_q, data_i});
  assign data_o = stages_q[Stages*Width-1-:Width];
endmodule
