// Asserts that once valid is high, both valid and the data stay unchanged until ready accepts them.
module handshake_checker #(
    parameter int Width = 1
) (
    input logic             clk_i,
    input logic             rst_ni,
    input logic             valid_i,
    input logic             ready_i,
    input logic [Width-1:0] data_i
);
`ifndef SYNTHESIS
  // The reset is asynchronous; only the assertions sample it.
  /* verilator lint_off SYNCASYNCNET */
  ValidStays :
  assert property (@(posedge clk_i) disable iff (!rst_ni) valid_i && !ready_i |=> valid_i);
  DataStays :
  assert property (@(posedge clk_i) disable iff (!rst_ni) valid_i && !ready_i |=> $stable(data_i));
  /* verilator lint_on SYNCASYNCNET */
`endif
endmodule
