// This is IEEE 754's fused multiply-add in float16, with the ports of a RISC-V floating-point unit: NaN-boxed operands
// in one vector, a rounding mode, exception flags and a handshake. It adds in fixed point, and shares nothing with
// tilesim's own RTL.
module fma16 (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic [2:0][31:0] operands_i,  // The result is operands_i[0] * operands_i[1] + operands_i[2].
    input  logic [      2:0] rounding_i,
    input  logic [      1:0] negates_i,   // These bits negate the addend and the product.
    input  logic             in_valid_i,
    output logic             in_ready_o,
    output logic [     31:0] result_o,
    output logic [      4:0] status_o,    // The flags are invalid, divide by zero, overflow, underflow and inexact.
    output logic             out_valid_o,
    input  logic             out_ready_i
);
  logic [2:0] is_negative, is_nan, is_signalling, is_infinite;
  logic [2:0][40:0] units;  // A magnitude counts units of 2^-24.

  for (genvar i = 0; i < 3; i++) begin : g_operand
    logic [15:0] code;

    assign code = operands_i[i][31:16] == '1 ? operands_i[i][15:0] : 16'h7e00;
    assign is_negative[i] = code[15];
    assign is_nan[i] = code[14:0] > 15'h7c00;
    assign is_signalling[i] = is_nan[i] && !code[9];
    assign is_infinite[i] = code[14:0] == 15'h7c00;
    assign units[i] = code[14:10] == '0 ? 41'(code[9:0]) : 41'({1'b1, code[9:0]}) << (code[14:10] - 5'd1);
  end

  logic product_sign, addend_sign, has_infinite_product, is_invalid, sign;
  logic [81:0] product, addend, sum, magnitude;  // These count units of 2^-48.

  assign product_sign = is_negative[0] ^ is_negative[1] ^ negates_i[0];
  assign addend_sign = is_negative[2] ^ negates_i[1];
  assign product = 82'(units[0]) * 82'(units[1]);
  assign addend = 82'(units[2]) << 24;
  assign sum = (product_sign ? -product : product) + (addend_sign ? -addend : addend);
  assign magnitude = sum[81] ? -sum : sum;
  assign sign = sum != '0 ? sum[81] : product_sign == addend_sign ? addend_sign : rounding_i == 3'd2;
  assign has_infinite_product = is_infinite[1:0] != '0 && is_nan[1:0] == '0;
  assign is_invalid = has_infinite_product &&
                      (units[0] == '0 || units[1] == '0 || (is_infinite[2] && product_sign != addend_sign));

  logic [17:0] rounded, finer;
  logic [6:0] shift;
  logic is_inexact, overflows, shrinks;

  // The modes are numbered as in RISC-V: nearest even, toward zero, down, up, and nearest away.
  assign shrinks = rounding_i == 3'd1 || rounding_i == (sign ? 3'd3 : 3'd2);

  function automatic logic [17:0] without_bits(input logic [81:0] value, input logic [6:0] count);
    logic [81:0] rest = value << (7'd82 - count);
    logic [17:0] kept = 18'(value >> count);
    if (rounding_i == 3'd0) return kept + 18'(rest[81] && (rest[80:0] != '0 || kept[0]));
    if (rounding_i == 3'd4) return kept + 18'(rest[81]);
    return kept + 18'(rest != '0 && !shrinks);
  endfunction

  always_comb begin
    shift = 7'd24;
    for (int top = 35; top < 82; top++) if (magnitude[top]) shift = 7'(top - 10);
    rounded = ((18'(shift) - 18'd24) << 10) + without_bits(magnitude, shift);
    // A result is tiny if it stays below 2^-14 when it is rounded to all eleven bits.
    finer = without_bits(magnitude, 7'd23);
  end
  assign is_inexact = magnitude << (7'd82 - shift) != '0;
  assign overflows = rounded >= 18'h7c00;

  logic [15:0] result;
  logic [4:0] status;

  always_comb begin
    status = {is_invalid || is_signalling != '0, 4'b0};
    if (is_invalid || is_nan != '0) result = 16'h7e00;
    else if (is_infinite != '0) result = {has_infinite_product ? product_sign : addend_sign, 15'h7c00};
    else if (overflows) {result, status} = {sign, shrinks ? 15'h7bff : 15'h7c00, 5'b00101};
    else {result, status[1:0]} = {sign, rounded[14:0], is_inexact && shift == 7'd24 && finer < 18'h800, is_inexact};
  end

  assign in_ready_o = !out_valid_o || out_ready_i;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) out_valid_o <= 1'b0;
    else if (in_ready_o) out_valid_o <= in_valid_i;
  end

  always_ff @(posedge clk_i) if (in_ready_o) {result_o, status_o} <= {16'hffff, result, status};
endmodule
