version: 1
unit: dot
sources: [fma16.sv]
top: fma16
ports:
  clock: clk_i
  reset_n: rst_ni
  in_valid: in_valid_i
  in_ready: in_ready_o
  out_valid: out_valid_o
  out_ready: out_ready_i
  a: operands_i[31:0]
  b: operands_i[63:32]
  c: operands_i[95:64]
  result: result_o
  flags: status_o
constants: {negates_i: 0x0}
nan_boxed: true
cycles_per_case: 1

# These keys say what the unit should compute.
depth: 1
format: float16
mac: ieee
rounding: {port: rounding_i, values: {nearest_even: 0, toward_zero: 1, down: 2, up: 3, nearest_away: 4}}
