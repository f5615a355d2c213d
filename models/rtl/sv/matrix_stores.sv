// Queues the addresses of the partials that are in the pipeline, so that no pass reads one before the pass ahead of it
// has written it.
module matrix_stores #(
    parameter int Depth = 42
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [31:0] address_i,
    output logic        must_wait_o,  // The queue is full, or has address_i.
    input  logic        push_i,
    input  logic        pop_i,
    output logic [31:0] address_o,
    output logic        has_stores_o
);
  localparam int IndexWidth = $clog2(Depth);

  logic [Depth*32-1:0] addresses_q;
  logic [Depth-1:0] valid_q, is_match;
  logic [IndexWidth-1:0] head_q, tail_q;

  assign must_wait_o = valid_q[tail_q] || is_match != '0;
  assign address_o = addresses_q[32'(head_q)*32+:32];
  assign has_stores_o = valid_q != '0;

  for (genvar i = 0; i < Depth; i++) begin : g_entry
    assign is_match[i] = valid_q[i] && addresses_q[i*32+:32] == address_i;
    always_ff @(posedge clk_i) if (push_i && tail_q == IndexWidth'(i)) addresses_q[i*32+:32] <= address_i;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {valid_q, head_q, tail_q} <= '0;
    end else begin
      valid_q <= valid_q & ~(Depth'(pop_i) << head_q) | Depth'(push_i) << tail_q;
      if (pop_i) head_q <= head_q == IndexWidth'(Depth - 1) ? '0 : head_q + IndexWidth'(1);
      if (push_i) tail_q <= tail_q == IndexWidth'(Depth - 1) ? '0 : tail_q + IndexWidth'(1);
    end
  end
endmodule
