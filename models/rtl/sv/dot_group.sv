// Adds one group of products to the running sum. dot_unit describes the parameters. With NarrowSums, is_half_i
// rounds the sum to float16. The pragmas let Verilator compile one copy of this module for all its instances.
module dot_group #(
    parameter int OperandWidth = 8,
    parameter int Terms = 1,
    parameter int AlignmentBits = -1,
    parameter int FractionBits = 23,
    parameter logic [2:0] Rounding = float_pkg::NearestEven,
    parameter bit SignedZero = 1'b0,
    parameter bit NarrowSums = 1'b0
) (
    input  logic [                   1:0] a_format_i   /* verilator public_flat_rd */,
    input  logic [                   1:0] b_format_i   /* verilator public_flat_rd */,
    input  logic [Terms*OperandWidth-1:0] a_i          /* verilator public_flat_rd */,
    input  logic [Terms*OperandWidth-1:0] b_i          /* verilator public_flat_rd */,
    input  logic [                   5:0] log2_scale_i /* verilator public_flat_rd */,
    input  logic                          is_half_i    /* verilator public_flat_rd */,
    input  logic [                  31:0] sum_i        /* verilator public_flat_rd */,
    output logic [                  31:0] sum_o        /* verilator public_flat_rd */
);
  /* verilator no_inline_module */
  localparam int ExponentWidth = float_pkg::ExponentWidth;
  localparam int ProductFractionBits = OperandWidth == 8 ? 6 : OperandWidth == 16 ? 20 : 46;
  localparam int PointBits = ProductFractionBits > 23 ? ProductFractionBits : 23;
  localparam bit Exact = AlignmentBits < 0;
  // A product of subnormals has as many leading zeros as fraction bits, and a rounded sum needs four places more.
  localparam int ExactBits = PointBits + ProductFractionBits + 4;

  logic [Terms-1:0] signs, nans, infinities;
  logic [Terms*ExponentWidth-1:0] exponents;
  logic [Terms*(PointBits+2)-1:0] significands;
  logic [2:0] sum_format;
  logic [31:0] sum;

  assign sum_format = NarrowSums && is_half_i ? float_pkg::Float16 : float_pkg::Float32;

  for (genvar i = 0; i < Terms; i++) begin : g_product
    float_product #(.OperandWidth(OperandWidth), .PointBits(PointBits)) u_product (
        .a_format_i, .b_format_i, .a_i(a_i[i*OperandWidth+:OperandWidth]), .b_i(b_i[i*OperandWidth+:OperandWidth]),
        .log2_scale_i, .sign_o(signs[i]), .nan_o(nans[i]), .infinite_o(infinities[i]),
        .exponent_o(exponents[i*ExponentWidth+:ExponentWidth]),
        .significand_o(significands[i*(PointBits+2)+:PointBits+2]));
  end

  aligned_adder #(
      .Terms(Terms), .PointBits(PointBits), .AlignmentBits(Exact ? ExactBits : AlignmentBits), .Sticky(Exact),
      .SignedZero(SignedZero), .FractionBits(FractionBits), .Rounding(Rounding)
  ) u_adder (
      .signs_i(signs), .nans_i(nans), .infinities_i(infinities), .exponents_i(exponents),
      .significands_i(significands), .addend_i(sum_i), .sum_format_i(sum_format), .sum_o(sum));

  if (NarrowSums) begin : g_widened
    float_convert u_widen (
        .from_i(sum_format), .to_i(float_pkg::Float32), .rounding_i(float_pkg::NearestEven), .saturate_i(1'b0),
        .log2_scale_i(6'd0), .code_i(sum), .code_o(sum_o));
  end else begin : g_wide
    assign sum_o = sum;
  end
endmodule
