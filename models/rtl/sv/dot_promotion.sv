// Computes partial_i + sum_i * 2^log2_scale_i in float32, rounded once to nearest even.
module dot_promotion (
    input  logic [31:0] sum_i,
    input  logic [ 5:0] log2_scale_i,
    input  logic [31:0] partial_i,
    output logic [31:0] partial_o
);
  localparam int ExponentWidth = float_pkg::ExponentWidth;

  logic sign, nan, infinite;
  logic [ExponentWidth-1:0] exponent;
  logic [23:0] significand;

  float_unpack u_sum (
      .format_i(float_pkg::Float32), .code_i(sum_i), .sign_o(sign), .nan_o(nan), .infinite_o(infinite),
      .exponent_o(exponent), .significand_o(significand));

  // A subnormal sum that is scaled up has up to 23 leading zeros.
  aligned_adder #(.AlignmentBits(23 + 23 + 4), .Sticky(1'b1), .SignedZero(1'b1)) u_adder (
      .signs_i(sign), .nans_i(nan), .infinities_i(infinite),
      .exponents_i(exponent + ExponentWidth'($signed(log2_scale_i))), .significands_i({1'b0, significand}),
      .addend_i(partial_i), .sum_format_i(float_pkg::Float32), .sum_o(partial_o));
endmodule
