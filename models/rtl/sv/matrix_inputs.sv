// Holds each worker's current inputs, and gathers its next ones a slice at a time.
module matrix_inputs #(
    parameter int Workers = 6,
    parameter int Slots = 4,
    parameter int InputWidth = 64,
    localparam int WorkerWidth = $clog2(Workers + 1),
    localparam int SliceWidth = $clog2(Slots + 1),
    localparam int RowWidth = Slots * InputWidth
) (
    input  logic                   clk_i,
    input  logic                   gathers_i,
    input  logic [WorkerWidth-1:0] worker_i,
    input  logic [ SliceWidth-1:0] slice_i,
    input  logic [ InputWidth-1:0] data_i,
    output logic [   RowWidth-1:0] inputs_o
);
  logic [Workers*RowWidth-1:0] current_q;

  assign inputs_o = current_q[32'(worker_i)*RowWidth+:RowWidth];

  for (genvar w = 0; w < Workers; w++) begin : g_worker
    logic [RowWidth-1:0] next_q, next_d;

    assign next_d = RowWidth'({data_i, next_q} >> InputWidth);
    always_ff @(posedge clk_i) begin
      if (gathers_i && worker_i == WorkerWidth'(w)) begin
        next_q <= next_d;
        if (slice_i == SliceWidth'(Slots - 1)) current_q[w*RowWidth+:RowWidth] <= next_d;
      end
    end
  end
endmodule
