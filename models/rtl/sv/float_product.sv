// Computes an exact product, as a term for aligned_adder. Its exponent is the operands' exponents plus the scale.
module float_product #(
    parameter int OperandWidth = 8,
    parameter int PointBits = 23
) (
    // These ports select among the FP8 formats. Wider operands are always float16 or float32.
    input  logic [                         1:0] a_format_i,
    input  logic [                         1:0] b_format_i,
    input  logic [            OperandWidth-1:0] a_i,
    input  logic [            OperandWidth-1:0] b_i,
    input  logic [                         5:0] log2_scale_i,
    output logic                                sign_o,
    output logic                                nan_o,
    output logic                                infinite_o,
    output logic [float_pkg::ExponentWidth-1:0] exponent_o,
    output logic [               PointBits+1:0] significand_o
);
  localparam int ExponentWidth = float_pkg::ExponentWidth;
  localparam int FactorWidth = OperandWidth == 8 ? 4 : OperandWidth == 16 ? 11 : 24;
  localparam int TermWidth = PointBits + 2;
  localparam logic [2:0] WideFormat = OperandWidth == 16 ? float_pkg::Float16 : float_pkg::Float32;

  logic a_sign, a_nan, a_infinite, b_sign, b_nan, b_infinite;
  logic [ExponentWidth-1:0] a_exponent, b_exponent;
  logic [23:0] a_significand, b_significand;

  float_unpack u_a (
      .format_i(OperandWidth == 8 ? {1'b0, a_format_i} : WideFormat), .code_i(32'(a_i)), .sign_o(a_sign),
      .nan_o(a_nan), .infinite_o(a_infinite), .exponent_o(a_exponent), .significand_o(a_significand));
  float_unpack u_b (
      .format_i(OperandWidth == 8 ? {1'b0, b_format_i} : WideFormat), .code_i(32'(b_i)), .sign_o(b_sign),
      .nan_o(b_nan), .infinite_o(b_infinite), .exponent_o(b_exponent), .significand_o(b_significand));

  assign sign_o = a_sign ^ b_sign;
  assign nan_o = a_nan || b_nan || (a_infinite && b_significand == '0) || (b_infinite && a_significand == '0);
  assign infinite_o = a_infinite || b_infinite;
  assign exponent_o = a_exponent + b_exponent + ExponentWidth'($signed(log2_scale_i));
  assign significand_o = (TermWidth'(a_significand[23-:FactorWidth]) * TermWidth'(b_significand[23-:FactorWidth]))
                         << (TermWidth - 2 * FactorWidth);
endmodule
