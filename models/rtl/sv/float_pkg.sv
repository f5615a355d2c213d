// Defines the formats and rounding modes of the cast unit and the dot-product unit, as docs/numerics.md specifies them.
package float_pkg;

  localparam logic [2:0] Float8_143 = 3'd0;
  localparam logic [2:0] Float8_152 = 3'd1;
  localparam logic [2:0] Float8_e4m3fn = 3'd2;
  localparam logic [2:0] Float8_e5m2 = 3'd3;
  localparam logic [2:0] Float16 = 3'd4;
  localparam logic [2:0] Float32 = 3'd5;

  localparam logic [2:0] NearestEven = 3'd0;
  localparam logic [2:0] NearestAway = 3'd1;
  localparam logic [2:0] TowardZero = 3'd2;
  localparam logic [2:0] Up = 3'd3;
  localparam logic [2:0] Down = 3'd4;

  // Exponents are signed, and wide enough for the lowest bit of any scaled product.
  localparam int ExponentWidth = 11;

  function automatic logic [4:0] sign_position(input logic [2:0] format);
    sign_position = format == Float32 ? 5'd31 : format == Float16 ? 5'd15 : 5'd7;
  endfunction

  function automatic logic [4:0] fraction_bits(input logic [2:0] format);
    case (format)
      Float8_143, Float8_e4m3fn: fraction_bits = 5'd3;
      Float8_152, Float8_e5m2:   fraction_bits = 5'd2;
      Float16:                   fraction_bits = 5'd10;
      default:                   fraction_bits = 5'd23;
    endcase
  endfunction

  function automatic logic [6:0] bias(input logic [2:0] format);
    case (format)
      Float8_143:           bias = 7'd8;
      Float8_152:           bias = 7'd16;
      Float8_e4m3fn:        bias = 7'd7;
      Float8_e5m2, Float16: bias = 7'd15;
      default:              bias = 7'd127;
    endcase
  endfunction

  // Returns the largest finite code. If the format has an infinity, that is the next code.
  function automatic logic [31:0] largest_code(input logic [2:0] format);
    case (format)
      Float8_143, Float8_152: largest_code = 32'h7f;
      Float8_e4m3fn:          largest_code = 32'h7e;
      Float8_e5m2:            largest_code = 32'h7b;
      Float16:                largest_code = 32'h7bff;
      default:                largest_code = 32'h7f7fffff;
    endcase
  endfunction

  function automatic logic [31:0] nan_code(input logic [2:0] format);
    case (format)
      Float8_143, Float8_152: nan_code = 32'h80;
      Float8_e4m3fn:          nan_code = 32'h7f;
      Float8_e5m2:            nan_code = 32'h7e;
      Float16:                nan_code = 32'h7e00;
      default:                nan_code = 32'h7fc00000;
    endcase
  endfunction

  function automatic logic has_infinity(input logic [2:0] format);
    has_infinity = format >= Float8_e5m2;
  endfunction

  // A format without a negative zero uses that code as its only NaN.
  function automatic logic has_negative_zero(input logic [2:0] format);
    has_negative_zero = format >= Float8_e4m3fn;
  endfunction

  function automatic logic always_shrinks(input logic [2:0] rounding, input logic negative);
    always_shrinks = rounding == TowardZero || rounding == (negative ? Up : Down);
  endfunction

endpackage
