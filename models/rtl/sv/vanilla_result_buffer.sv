// The result buffer has two banks of sums. Each column of the array continues the sums in one of them, while the DMA
// empties the other.
module vanilla_result_buffer #(
    parameter int BankSums = 2048,
    parameter int Cols = 16,
    parameter int Readers = 4
) (
    input  logic                                clk_i,
    /* verilator lint_off UNUSEDSIGNAL */  // Reads and writes each need only some of the fields.
    input  vanilla_pkg::sums_t                  reads_i         [Cols],
    input  vanilla_pkg::sums_t                  writes_i        [Cols],
    /* verilator lint_on UNUSEDSIGNAL */
    output logic               [          31:0] first_sums_o    [Cols],
    input  logic               [          31:0] sums_i          [Cols],
    input  logic                                side_i,
    input  logic               [Readers*32-1:0] read_addresses_i,
    output logic               [Readers*32-1:0] read_data_o
);
  localparam int IndexWidth = $clog2(2 * BankSums);

  logic [31:0] sums_q[2*BankSums];

  function automatic logic [IndexWidth-1:0] index(input logic side, input logic [31:0] address);
    index = IndexWidth'(address + (side ? BankSums : 0));
  endfunction

  for (genvar c = 0; c < Cols; c++) begin : g_column
    assign first_sums_o[c] = reads_i[c].starts_sums ? '0 : sums_q[index(reads_i[c].side, reads_i[c].address+c)];
    always_ff @(posedge clk_i) begin
      if (c < writes_i[c].columns) sums_q[index(writes_i[c].side, writes_i[c].address+c)] <= sums_i[c];
    end
  end

  for (genvar i = 0; i < Readers; i++) begin : g_reader
    assign read_data_o[i*32+:32] = sums_q[index(!side_i, read_addresses_i[i*32+:32])];
  end
endmodule
