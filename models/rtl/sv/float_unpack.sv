// Decodes a float. A finite code equals significand_o * 2^(exponent_o - 23), and a subnormal is not normalised.
module float_unpack (
    input  logic [                         2:0] format_i,
    input  logic [                        31:0] code_i,
    output logic                                sign_o,
    output logic                                nan_o,
    output logic                                infinite_o,
    output logic [float_pkg::ExponentWidth-1:0] exponent_o,
    output logic [                        23:0] significand_o
);
  localparam int ExponentWidth = float_pkg::ExponentWidth;

  logic [4:0] sign_position, fraction_bits;
  logic [6:0] bias;
  logic [31:0] largest, unused_nan;
  logic has_infinity, has_negative_zero;

  float_format u_format (
      .format_i, .sign_position_o(sign_position), .fraction_bits_o(fraction_bits), .bias_o(bias), .largest_o(largest),
      .nan_o(unused_nan), .has_infinity_o(has_infinity), .has_negative_zero_o(has_negative_zero));

  logic [31:0] magnitude;
  logic [ 7:0] field;
  logic [22:0] fraction;

  assign sign_o = code_i[sign_position];
  assign magnitude = code_i & ~(32'hffffffff << sign_position);
  assign field = 8'(magnitude >> fraction_bits);
  assign fraction = 23'(magnitude << (5'd23 - fraction_bits));

  assign infinite_o = has_infinity && magnitude == largest + 32'd1;
  assign nan_o = (magnitude > largest && !infinite_o) || (sign_o && magnitude == '0 && !has_negative_zero);
  assign exponent_o = ExponentWidth'({field[7:1], field[0] || field == '0}) - ExponentWidth'(bias);
  assign significand_o = {field != '0, fraction};
endmodule
