// Aligns the terms and a float32 to the largest exponent among them, adds them, and rounds to a code. A term
// stands for significand * 2^(exponent - PointBits), and is below 4 * 2^exponent.
module aligned_adder #(
    parameter int Terms = 1,
    parameter int PointBits = 23,
    parameter int AlignmentBits = 13,
    // With one term and enough alignment bits, a sticky bit for the shifted-out bits makes the sum round as if exact.
    parameter bit Sticky = 1'b0,
    // If set, a sum of zero has the sign that IEEE 754 gives it. Otherwise it is +0.
    parameter bit SignedZero = 1'b0,
    parameter int FractionBits = 23,
    parameter logic [2:0] Rounding = float_pkg::NearestEven
) (
    input  logic [                         Terms-1:0] signs_i,
    input  logic [                         Terms-1:0] nans_i,
    input  logic [                         Terms-1:0] infinities_i,
    input  logic [Terms*float_pkg::ExponentWidth-1:0] exponents_i,
    input  logic [           Terms*(PointBits+2)-1:0] significands_i,
    input  logic [                              31:0] addend_i,
    input  logic [                               2:0] sum_format_i,
    output logic [                              31:0] sum_o
);
  localparam int ExponentWidth = float_pkg::ExponentWidth;
  localparam int TermWidth = PointBits + 2;
  // The spare bits below the alignment bits make room for the whole of a term's significand.
  localparam int SpareBits = PointBits > AlignmentBits ? PointBits - AlignmentBits : 0;
  localparam int ShiftWidth = AlignmentBits + SpareBits + 2;
  localparam int SumWidth = AlignmentBits + 3 + $clog2(Terms + 1);

  logic addend_sign, addend_nan, addend_infinite;
  logic [ExponentWidth-1:0] addend_exponent;
  logic [23:0] addend_significand;

  float_unpack u_addend (
      .format_i(float_pkg::Float32), .code_i(addend_i), .sign_o(addend_sign), .nan_o(addend_nan),
      .infinite_o(addend_infinite), .exponent_o(addend_exponent), .significand_o(addend_significand));

  logic [Terms:0] signs, infinities;
  logic [(Terms+1)*ExponentWidth-1:0] exponents;
  logic [(Terms+1)*TermWidth-1:0] significands;

  assign signs = {addend_sign, signs_i};
  assign infinities = {addend_infinite, infinities_i};
  assign exponents = {addend_exponent, exponents_i};
  assign significands = {TermWidth'(addend_significand) << (PointBits - 23), significands_i};

  logic [ExponentWidth-1:0] top;

  always_comb begin
    // The start value is below the exponent of any product, yet far enough from the end of the range not to wrap.
    top = ExponentWidth'(-400);
    for (int i = 0; i <= Terms; i++) begin
      if (significands[i*TermWidth+:TermWidth] != '0 &&
          $signed(exponents[i*ExponentWidth+:ExponentWidth]) > $signed(top)) begin
        top = exponents[i*ExponentWidth+:ExponentWidth];
      end
    end
  end

  logic [ExponentWidth-1:0] distance;
  logic [ShiftWidth-1:0] whole, aligned;
  logic [SumWidth-1:0] term, sum;

  always_comb begin
    sum = '0;
    for (int i = 0; i <= Terms; i++) begin
      distance = top - exponents[i*ExponentWidth+:ExponentWidth];
      whole = ShiftWidth'(significands[i*TermWidth+:TermWidth]) << (ShiftWidth - TermWidth);
      aligned = whole >> distance;
      term = SumWidth'(aligned[ShiftWidth-1:SpareBits]) | SumWidth'(Sticky && aligned << distance != whole);
      sum = sum + (signs[i] ? -term : term);
    end
  end

  logic positive_infinity, negative_infinity, zero_sign, sign;

  assign positive_infinity = (infinities & ~signs) != '0;
  assign negative_infinity = (infinities & signs) != '0;
  assign zero_sign = Rounding == float_pkg::Down ? sum == '0 && signs != '0 : signs == '1;
  assign sign = infinities != '0 ? negative_infinity : sum[SumWidth-1] || (SignedZero && zero_sign);

  float_pack #(.Width(SumWidth), .DroppedBits(23 - FractionBits)) u_pack (
      .format_i(sum_format_i), .rounding_i(Rounding), .saturate_i(1'b0), .sign_i(sign),
      .nan_i(addend_nan || nans_i != '0 || (positive_infinity && negative_infinity)), .infinite_i(infinities != '0),
      .exponent_i(top - ExponentWidth'(AlignmentBits)), .magnitude_i(sum[SumWidth-1] ? -sum : sum), .code_o(sum_o));
endmodule
