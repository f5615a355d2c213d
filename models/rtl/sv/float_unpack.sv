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

  logic [31:0] magnitude;
  logic [ 7:0] field;
  logic [22:0] fraction;

  assign sign_o = code_i[float_pkg::sign_position(format_i)];
  assign magnitude = code_i & ~(32'hffffffff << float_pkg::sign_position(format_i));
  assign field = 8'(magnitude >> float_pkg::fraction_bits(format_i));
  assign fraction = 23'(magnitude << (5'd23 - float_pkg::fraction_bits(format_i)));

  assign infinite_o = float_pkg::has_infinity(format_i) && magnitude == float_pkg::largest_code(format_i) + 32'd1;
  assign nan_o = (magnitude > float_pkg::largest_code(format_i) && !infinite_o) ||
                 (sign_o && magnitude == '0 && !float_pkg::has_negative_zero(format_i));
  assign exponent_o = ExponentWidth'({field[7:1], field[0] || field == '0}) - ExponentWidth'(float_pkg::bias(format_i));
  assign significand_o = {field != '0, fraction};
endmodule
