// An operand buffer has two banks of bytes. The array reads one while the DMA fills the other.
module vanilla_operand_buffer #(
    parameter int BankBytes = 16384,
    parameter int Writers = 16,
    parameter int Readers = 16
) (
    input  logic                  clk_i,
    input  logic                  side_i,
    input  logic [   Writers-1:0] writes_i,
    input  logic [Writers*32-1:0] write_addresses_i,
    input  logic [ Writers*8-1:0] write_data_i,
    input  logic [Readers*32-1:0] read_addresses_i,
    output logic [ Readers*8-1:0] read_data_o
);
  localparam int IndexWidth = $clog2(2 * BankBytes);

  logic [7:0] bytes_q[2*BankBytes];

  for (genvar i = 0; i < Writers; i++) begin : g_writer
    always_ff @(posedge clk_i) begin
      if (writes_i[i]) begin
        bytes_q[IndexWidth'(write_addresses_i[i*32+:32]+(side_i ? 0 : BankBytes))] <= write_data_i[i*8+:8];
      end
    end
  end

  for (genvar i = 0; i < Readers; i++) begin : g_reader
    assign read_data_o[i*8+:8] = bytes_q[IndexWidth'(read_addresses_i[i*32+:32]+(side_i ? BankBytes : 0))];
  end
endmodule
