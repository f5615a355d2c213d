// Watches a pipelined dot-product unit, and compares each of its results with tilesim's.
module dot_scoreboard #(
    parameter string Description = "",
    parameter int Terms = 4,
    parameter int OperandBits = 8,
    parameter int ResultBits = 32
) (
    input  logic                         clock_i,
    input  logic                         operands_valid_i,
    input  logic [Terms*OperandBits-1:0] a_i,
    input  logic [Terms*OperandBits-1:0] b_i,
    input  logic                         result_valid_i,
    input  logic [       ResultBits-1:0] result_i,
    output int                           compared_o,
    output int                           mismatches_o
);
  import tilesim_pkg::*;

  typedef struct packed {
    logic [Terms*OperandBits-1:0] a;
    logic [Terms*OperandBits-1:0] b;
  } operands_t;

  chandle golden = open_dot(Description);
  operands_t in_flight[$];

  function automatic row_t lanes_of(input logic [Terms*OperandBits-1:0] bus);
    row_t row = new[Terms];
    foreach (row[lane]) row[lane] = code_t'(bus[lane*OperandBits+:OperandBits]);
    return row;
  endfunction

  function automatic bit is_right(input operands_t operands, input code_t result);
    result_t expected = dot(golden, lanes_of(operands.a), lanes_of(operands.b));
    if (result !== expected.code && mismatches_o < 5) begin
      $display("mismatch: %h . %h is %0h, expected %0h with flags %b", operands.a, operands.b, result, expected.code,
               expected.flags);
    end
    return result === expected.code;
  endfunction

  initial {compared_o, mismatches_o} = '0;

  always @(posedge clock_i) begin
    if (operands_valid_i) in_flight.push_back({a_i, b_i});
    if (result_valid_i) begin
      operands_t operands;
      if (in_flight.size() == 0) $fatal(1, "a result came without operands");
      operands = in_flight.pop_front();
      compared_o <= compared_o + 1;
      if (!is_right(operands, code_t'(result_i))) mismatches_o <= mismatches_o + 1;
    end
  end

  final tilesim_dot_close(golden);
endmodule
