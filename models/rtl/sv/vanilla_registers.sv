// Holds the job's registers. Register 0 starts the job and reads as 1 while it runs. All writes are ignored meanwhile.
module vanilla_registers (
    input  logic                     clk_i,
    input  logic                     write_i,
    input  logic              [ 5:0] index_i,
    input  logic              [31:0] data_i,
    output logic              [31:0] data_o,
    input  logic                     busy_i,
    output logic                     start_o,
    output vanilla_pkg::job_t        job_o
);
  localparam int Count = 39;

  logic [Count*32-1:0] registers;

  for (genvar i = 1; i <= Count; i++) begin : g_register
    logic [31:0] value_q;

    always_ff @(posedge clk_i) if (write_i && !busy_i && index_i == 6'(i)) value_q <= data_i;
    assign registers[(Count-i)*32+:32] = value_q;
  end

  assign job_o = registers;
  assign start_o = write_i && !busy_i && index_i == '0 && data_i == 32'd1;
  assign data_o = index_i == '0 ? 32'(busy_i) : index_i > 6'(Count) ? '0 : registers[(Count-32'(index_i))*32+:32];
endmodule
