// Sums four products of OCP E4M3 operands exactly in fixed point, and rounds once to float32, in two cycles.
module kulisch4 (
    input  logic        clock,
    input  logic        enable,
    input  logic [31:0] activations,
    input  logic [31:0] weights,
    output logic [31:0] total
);
  // Converts an E4M3 code to fixed point, in units of 2^-9, the smallest subnormal.
  function automatic logic signed [38:0] fixed(input logic [7:0] code);
    fixed = code[6:3] == 4'd0 ? 39'(code[2:0]) : 39'({1'b1, code[2:0]}) << (code[6:3] - 4'd1);
    if (code[7]) fixed = -fixed;
  endfunction

  // Rounds a fixed-point value, in units of 2^-18, to float32.
  function automatic logic [31:0] to_float32(input logic signed [38:0] value);
    logic [37:0] magnitude;
    logic [ 7:0] exponent;
    logic guard, sticky;

    magnitude = 38'(value < 0 ? -value : value);
    exponent  = 8'(127 + 37 - 18);
    for (int step = 0; step < 37; step++) begin
      // The two assignments are separate, because Verilator 5.020 gets a concatenated one wrong here.
      if (!magnitude[37]) begin
        magnitude = magnitude << 1;
        exponent  = exponent - 8'd1;
      end
    end
    guard = magnitude[13];
    sticky = magnitude[12:0] != '0;
    to_float32 = value == '0 ? '0 : {value[38], exponent, magnitude[36:14]} + 32'(guard && (sticky || magnitude[14]));
  endfunction

  logic signed [38:0] sum, sum_q;
  logic is_nan, is_nan_q;

  always @* begin
    sum = '0;
    is_nan = 1'b0;
    for (int lane = 0; lane < 4; lane++) begin
      sum = sum + fixed(activations[8*lane+:8]) * fixed(weights[8*lane+:8]);
      is_nan = is_nan || activations[8*lane+:7] == '1 || weights[8*lane+:7] == '1;
    end
  end

  always_ff @(posedge clock) begin
    if (enable) begin
      {sum_q, is_nan_q} <= {sum, is_nan};
      total <= is_nan_q ? 32'h7fc00000 : to_float32(sum_q);
    end
  end
endmodule
