// Rounds magnitude_i * 2^exponent_i to a code.
module float_pack #(
    parameter int Width = 24,
    // This many of the format's lowest fraction bits stay zero.
    parameter int DroppedBits = 0
) (
    input  logic [                         2:0] format_i,
    input  logic [                         2:0] rounding_i,
    input  logic                                saturate_i,
    input  logic                                sign_i,
    input  logic                                nan_i,
    input  logic                                infinite_i,
    input  logic [float_pkg::ExponentWidth-1:0] exponent_i,
    input  logic [                   Width-1:0] magnitude_i,
    output logic [                        31:0] code_o
);
  localparam int ExponentWidth = float_pkg::ExponentWidth;
  // The kept bits are a float32 significand, a guard bit and a sticky bit.
  localparam int KeptWidth = 26;
  localparam int NormalWidth = Width > KeptWidth ? Width : KeptWidth;
  localparam int Halvings = $clog2(NormalWidth);

  logic [4:0] sign_position, format_fraction_bits;
  logic [6:0] bias;
  logic [31:0] largest, nan_code;
  logic has_infinity, has_negative_zero;

  float_format u_format (
      .format_i, .sign_position_o(sign_position), .fraction_bits_o(format_fraction_bits), .bias_o(bias), .largest_o(largest),
      .nan_o(nan_code), .has_infinity_o(has_infinity), .has_negative_zero_o(has_negative_zero));

  logic [NormalWidth-1:0] normal;
  logic [ExponentWidth-1:0] leading_exponent, binades, shift;
  logic [4:0] fraction_bits;
  logic [KeptWidth-1:0] kept;
  logic [2*KeptWidth-1:0] shifted;
  logic subnormal, guard, sticky, always_shrinks, grows;
  logic [32:0] truncated, rounded;

  always_comb begin
    normal = NormalWidth'(magnitude_i);
    leading_exponent = exponent_i + ExponentWidth'(NormalWidth - 1);
    for (int step = Halvings - 1; step >= 0; step--) begin
      if (normal >> (NormalWidth - (1 << step)) == '0) begin
        normal = normal << (1 << step);
        leading_exponent = leading_exponent - ExponentWidth'(1 << step);
      end
    end
  end

  assign fraction_bits = format_fraction_bits - 5'(DroppedBits);
  assign binades = leading_exponent + ExponentWidth'(bias) - ExponentWidth'(1);
  assign subnormal = binades[ExponentWidth-1];
  assign shift = ExponentWidth'(23) - ExponentWidth'(fraction_bits) - (subnormal ? binades : '0);
  assign kept = {normal[NormalWidth-1-:KeptWidth-1], normal[NormalWidth-KeptWidth:0] != '0};
  assign shifted = {kept, KeptWidth'(0)} >> (shift > ExponentWidth'(KeptWidth) ? ExponentWidth'(KeptWidth) : shift);
  assign guard = shifted[KeptWidth+1];
  assign sticky = shifted[KeptWidth:0] != '0;

  // The leading one adds itself to the exponent field, and so does a carry out of the fraction.
  assign truncated = (subnormal ? '0 : 33'(binades) << fraction_bits) + 33'(shifted[2*KeptWidth-1-:24]);
  assign always_shrinks = rounding_i == float_pkg::TowardZero ||
                          rounding_i == (sign_i ? float_pkg::Up : float_pkg::Down);
  always_comb begin
    case (rounding_i)
      float_pkg::NearestEven: grows = guard && (sticky || truncated[0]);
      float_pkg::NearestAway: grows = guard;
      default:                grows = (guard || sticky) && !always_shrinks;
    endcase
  end
  assign rounded = magnitude_i == '0 ? '0 : (truncated + 33'(grows)) << DroppedBits;

  logic [31:0] sign;
  logic overflows, stays_finite;

  assign sign = 32'(sign_i) << sign_position;
  assign overflows = infinite_i || rounded > 33'(largest);
  // In a format whose only special code is one NaN, infinity becomes that NaN even when saturating.
  assign stays_finite = infinite_i ? saturate_i && has_negative_zero : saturate_i || always_shrinks;

  always_comb begin
    if (nan_i) code_o = nan_code;
    else if (!overflows) code_o = rounded == '0 && !has_negative_zero ? '0 : sign | rounded[31:0];
    else if (stays_finite) code_o = sign | (largest >> DroppedBits << DroppedBits);
    else if (has_infinity) code_o = sign | (largest + 32'd1);
    else code_o = nan_code;
  end
endmodule
