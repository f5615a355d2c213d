// Feeds kulisch4 random codes, some of them cast from random floats, and has the scoreboard check its results.
module bench;
  import tilesim_pkg::*;

  localparam int Cases = 20000;
  localparam int Latency = 2;

  logic clock = 1'b0;
  logic [31:0] a, b, result;
  logic [Latency:0] valid = '0;
  int sent = 0;
  int compared, mismatches;
  chandle to_fp8 = open_cast("{from: float16, to: float8_e4m3fn, overflow: saturate}");

  kulisch4 unit (.clock, .enable(1'b1), .activations(a), .weights(b), .total(result));

  dot_scoreboard #(
      .Description("{format: float8_e4m3fn, partials: float32, mac: exact}")
  ) scoreboard (
      .clock_i(clock),
      .operands_valid_i(valid[0]),
      .a_i(a),
      .b_i(b),
      .result_valid_i(valid[Latency]),
      .result_i(result),
      .compared_o(compared),
      .mismatches_o(mismatches)
  );

  // A cast often saturates or underflows, so it gives more extreme codes than random bits do.
  function automatic logic [31:0] cast_floats();
    for (int lane = 0; lane < 4; lane++) cast_floats[8*lane+:8] = 8'(cast_code(to_fp8, code_t'(16'($urandom))));
  endfunction

  // The package also has block scales and flags. In MXFP4, 12 and 1 are 6 and 0.5 times 2, and their squares sum to 145.
  initial begin
    row_t floats = new[2];
    row_t row;
    floats[0] = 64'h4a00;
    floats[1] = 64'h3c00;
    row = cast_row(open_cast("{from: float16, to: mxfp4_e2m1}"), floats);
    if (row[0] !== scaled_code(8'h7, 128) || row[1] !== scaled_code(8'h1, 128)) $fatal(1, "wrong codes");
    // 256 plus half of that rounds to 328 in bfloat16.
    if (dot(open_dot("{format: mxfp4_e2m1, partials: bfloat16, mac: ieee}"), row, row, 64'h4380, -1) !==
        {flags_t'{inexact: 1'b1, default: 1'b0}, 64'h43a4}) begin
      $fatal(1, "wrong sum");
    end
  end

  initial forever #1 clock = !clock;

  always @(posedge clock) begin
    a <= sent % 4 == 0 ? cast_floats() : $urandom;
    b <= $urandom;
    valid <= {valid[Latency-1:0], sent < Cases};
    sent <= sent + 1;
    if (sent == Cases + Latency + 2) begin
      $display("%0d results compared, %0d mismatches", compared, mismatches);
      if (compared != Cases || mismatches != 0) $fatal(1, "the unit differs from tilesim");
      $finish;
    end
  end
endmodule
