# No such chip exists: every value is assumed.
version: 1
extends: systolic
description: systolic with what an NPU adds, such as an output stage, a second weight register and a rate for each format.

vanilla:
  operands: [int8, int4, float32, float16, bfloat16, float8_143, float8_152, float8_e4m3b11fnuz, float8_e4m3fn,
             float8_e5m2, float8_e3m4, binary8p3, binary8p4, float6_e2m3fn, float6_e3m2fn, float4_e2m1fn, mxfp8_e4m3,
             mxfp8_e5m2, mxfp6_e2m3, mxfp6_e3m2, mxfp4_e2m1]
  rates:                         # The 16-bit formats have one product a unit and cycle.
    {float32: 0.25, int8: 2, float8_143: 2, float8_152: 2, float8_e4m3b11fnuz: 2, float8_e4m3fn: 2, float8_e5m2: 2,
     float8_e3m4: 2, binary8p3: 2, binary8p4: 2, float6_e2m3fn: 2, float6_e3m2fn: 2, int4: 4, float4_e2m1fn: 4}
  stationary_registers: 2
  shifted_rows_per_cycle: 8
  groups_per_fold: 32
  output_stage: {lanes: 32, depth: 8}
  activation_buffer_kib: 512
