// Converts a code to another format. It multiplies the value by 2^log2_scale_i, and rounds once.
module float_convert (
    input  logic [ 2:0] from_i,
    input  logic [ 2:0] to_i,
    input  logic [ 2:0] rounding_i,
    input  logic        saturate_i,
    input  logic [ 5:0] log2_scale_i,
    input  logic [31:0] code_i,
    output logic [31:0] code_o
);
  localparam int ExponentWidth = float_pkg::ExponentWidth;

  logic sign, nan, infinite;
  logic [ExponentWidth-1:0] exponent;
  logic [23:0] significand;

  float_unpack u_unpack (
      .format_i(from_i), .code_i, .sign_o(sign), .nan_o(nan), .infinite_o(infinite), .exponent_o(exponent),
      .significand_o(significand));

  float_pack u_pack (
      .format_i(to_i), .rounding_i, .saturate_i, .sign_i(sign), .nan_i(nan), .infinite_i(infinite),
      .exponent_i(exponent + ExponentWidth'($signed(log2_scale_i)) - ExponentWidth'(23)), .magnitude_i(significand),
      .code_o);
endmodule
