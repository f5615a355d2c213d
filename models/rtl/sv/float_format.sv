// Gives the facts of a format. This is a module rather than functions, because Verilator would expand those anew in
// each of a unit's hundreds of adders, which makes its build several times slower.
module float_format (
    input  logic [ 2:0] format_i,
    output logic [ 4:0] sign_position_o,
    output logic [ 4:0] fraction_bits_o,
    output logic [ 6:0] bias_o,
    output logic [31:0] largest_o,           // If the format has an infinity, that is the next code.
    output logic [31:0] nan_o,
    output logic        has_infinity_o,
    output logic        has_negative_zero_o  // A format without one uses that code as its only NaN.
);
  assign {sign_position_o, fraction_bits_o, bias_o, largest_o, nan_o} =
      format_i == float_pkg::Float8_143    ? {5'd7,  5'd3,  7'd8,   32'h7f,       32'h80} :
      format_i == float_pkg::Float8_152    ? {5'd7,  5'd2,  7'd16,  32'h7f,       32'h80} :
      format_i == float_pkg::Float8_e4m3fn ? {5'd7,  5'd3,  7'd7,   32'h7e,       32'h7f} :
      format_i == float_pkg::Float8_e5m2   ? {5'd7,  5'd2,  7'd15,  32'h7b,       32'h7e} :
      format_i == float_pkg::Float16       ? {5'd15, 5'd10, 7'd15,  32'h7bff,     32'h7e00} :
                                             {5'd31, 5'd23, 7'd127, 32'h7f7fffff, 32'h7fc00000};
  assign has_infinity_o = format_i >= float_pkg::Float8_e5m2;
  assign has_negative_zero_o = format_i >= float_pkg::Float8_e4m3fn;
endmodule
