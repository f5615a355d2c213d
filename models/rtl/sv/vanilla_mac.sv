// Adds one product to a sum: of integers in int32, or of FP8 codes in float32, which holds the product exactly.
module vanilla_mac #(
    parameter bit Floats = 1'b0
) (
    /* verilator lint_off UNUSEDSIGNAL */  // Integers have no format, and FP8 inputs no ninth bit.
    input  logic [ 3:0] formats_i,  // The fields are the input's and the weight's format, as in float_pkg.
    input  logic [ 8:0] input_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [ 7:0] weight_i,
    input  logic [31:0] sum_i,
    output logic [31:0] sum_o
);
  if (Floats) begin : g_floats
    dot_group u_group (
        .a_format_i(formats_i[3:2]), .b_format_i(formats_i[1:0]), .a_i(input_i[7:0]), .b_i(weight_i),
        .log2_scale_i(6'd0), .is_half_i(1'b0), .sum_i, .sum_o);
  end else begin : g_integers
    assign sum_o = sum_i + 32'($signed(input_i)) * 32'($signed(weight_i));
  end
endmodule
