// Casts between any two formats of float_pkg, one value per cycle with a latency of two. Codes occupy the low bits.
module cast_unit (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        in_valid_i,
    output logic        in_ready_o,
    input  logic [ 2:0] from_i,
    input  logic [ 2:0] to_i,
    input  logic [ 2:0] rounding_i,
    input  logic        saturate_i,
    // Only the scale's low six bits are used. If check_i is high, a scale that needs more bits raises fault_o.
    input  logic [31:0] log2_scale_i,
    input  logic        check_i,
    input  logic [31:0] code_i,
    output logic        out_valid_o,
    input  logic        out_ready_i,
    output logic [31:0] code_o,
    output logic        fault_o
);
  logic [2:0] from_q, to_q, rounding_q;
  logic saturate_q, fault_q;
  logic [5:0] log2_scale_q;
  logic [31:0] code_q, converted;

  pipeline_control #(.Stages(2)) u_control (.*);

  float_convert u_convert (
      .from_i(from_q), .to_i(to_q), .rounding_i(rounding_q), .saturate_i(saturate_q), .log2_scale_i(log2_scale_q),
      .code_i(code_q), .code_o(converted));

  always_ff @(posedge clk_i) begin
    if (in_ready_o) begin
      {from_q, to_q, rounding_q, saturate_q, code_q} <= {from_i, to_i, rounding_i, saturate_i, code_i};
      log2_scale_q <= log2_scale_i[5:0];
      fault_q <= check_i && log2_scale_i[31:5] != '0 && log2_scale_i[31:5] != '1;
      {code_o, fault_o} <= {converted, fault_q};
    end
  end

  handshake_checker #(.Width(75)) u_input_checker (
      .clk_i, .rst_ni, .valid_i(in_valid_i), .ready_i(in_ready_o),
      .data_i({from_i, to_i, rounding_i, saturate_i, log2_scale_i, check_i, code_i}));
  handshake_checker #(.Width(33)) u_output_checker (
      .clk_i, .rst_ni, .valid_i(out_valid_o), .ready_i(out_ready_i), .data_i({code_o, fault_o}));
endmodule
