// The result buffer has two banks of sums. A fold drains into one, a row per cycle, while the DMA empties the other.
module vanilla_result_buffer #(
    parameter int BankSums = 2048,
    parameter int Cols = 16,
    parameter int Readers = 4
) (
    input  logic                                clk_i,
    input  logic                                rst_ni,
    input  logic                                fold_ends_i,
    input  vanilla_pkg::fold_t                  fold_i,
    input  logic               [   Cols*32-1:0] sums_i,
    input  logic                                side_i,
    input  logic               [Readers*32-1:0] read_addresses_i,
    output logic               [Readers*32-1:0] read_data_o
);
  localparam int IndexWidth = $clog2(2 * BankSums);

  logic [31:0] sums_q[2*BankSums];
  logic [31:0] rows_left_q, address_q, row_stride_q, columns_q;
  logic starts_sums_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) rows_left_q <= '0;
    else rows_left_q <= fold_ends_i ? fold_i.rows : rows_left_q - 32'(rows_left_q != '0);
  end

  always_ff @(posedge clk_i) begin
    address_q <= fold_ends_i ? fold_i.address + (fold_i.side ? BankSums : 0) : address_q + row_stride_q;
    if (fold_ends_i) {row_stride_q, columns_q, starts_sums_q} <= {fold_i.row_stride, fold_i.columns, fold_i.starts_sums};
  end

  for (genvar c = 0; c < Cols; c++) begin : g_column
    logic [IndexWidth-1:0] index;

    assign index = IndexWidth'(address_q + c);
    always_ff @(posedge clk_i) begin
      if (rows_left_q != '0 && c < columns_q) sums_q[index] <= sums_i[c*32+:32] + (starts_sums_q ? '0 : sums_q[index]);
    end
  end

  for (genvar i = 0; i < Readers; i++) begin : g_reader
    assign read_data_o[i*32+:32] = sums_q[IndexWidth'(read_addresses_i[i*32+:32]+(side_i ? 0 : BankSums))];
  end
endmodule
