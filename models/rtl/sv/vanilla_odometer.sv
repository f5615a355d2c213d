// Counts through columns, rows and planes, to step through the pixels of an image or the terms of a kernel. It outputs
// the current element's coordinates in the input, and its offset in the bank.
module vanilla_odometer (
    input  logic        clk_i,
    input  logic        load_i,
    input  logic        next_i,
    input  logic [31:0] first_i,
    input  logic [31:0] rows_i,
    input  logic [31:0] columns_i,
    input  logic [31:0] row_step_i,
    input  logic [31:0] column_step_i,
    input  logic [31:0] input_columns_i,
    input  logic [31:0] plane_stride_i,
    output logic [31:0] y_o,
    output logic [31:0] x_o,
    output logic [31:0] offset_o
);
  logic [31:0] plane_q, row_q, column_q;
  logic ends_row, ends_plane;

  assign ends_row = column_q + 32'd1 == columns_i;
  assign ends_plane = ends_row && row_q + 32'd1 == rows_i;
  assign y_o = row_q * row_step_i;
  assign x_o = column_q * column_step_i;
  assign offset_o = plane_q * plane_stride_i + y_o * input_columns_i + x_o;

  always_ff @(posedge clk_i) begin
    if (load_i) begin
      {plane_q, row_q, column_q} <= {first_i / columns_i / rows_i, first_i / columns_i % rows_i, first_i % columns_i};
    end else if (next_i) begin
      column_q <= ends_row ? '0 : column_q + 32'd1;
      row_q <= ends_plane ? '0 : row_q + 32'(ends_row);
      plane_q <= plane_q + 32'(ends_plane);
    end
  end
endmodule
