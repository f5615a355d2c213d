// Keeps the valid bits of a pipeline whose stages all advance together, whenever in_ready_o is high.
module pipeline_control #(
    parameter int Stages = 2
) (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic in_valid_i,
    output logic in_ready_o,
    output logic out_valid_o,
    input  logic out_ready_i
);
  logic [Stages-1:0] valid_q;

  assign out_valid_o = valid_q[Stages-1];
  assign in_ready_o  = !out_valid_o || out_ready_i;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) valid_q <= '0;
    else if (in_ready_o) valid_q <= {valid_q[Stages-2:0], in_valid_i};
  end
endmodule
