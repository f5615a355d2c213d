// Checks kulisch4 in any simulator, on the vectors.hex that `tilesim cosim kulisch4.yaml --vectors` writes.
module kulisch4_bench;
  parameter int Count = 1000;

  // The header of vectors.hex gives the position of each field.
  logic [95:0] vectors[Count];
  logic clock = 1'b0;
  logic [31:0] activations, weights, expected, total;

  kulisch4 unit (.clock, .enable(1'b1), .activations, .weights, .total);

  function automatic logic is_nan(input logic [31:0] code);
    is_nan = code[30:0] > 31'h7f800000;
  endfunction

  initial begin
    $readmemh("vectors.hex", vectors, 0, Count - 1);
    for (int i = 0; i < Count; i++) begin
      {activations, weights, expected} = vectors[i];
      repeat (4) #1 clock = !clock;
      if ((total == expected || (is_nan(total) && is_nan(expected))) !== 1'b1) begin
        $fatal(1, "vector %0d gives %h, and not %h", i, total, expected);
      end
    end
    $display("%0d vectors agree", Count);
  end
endmodule
