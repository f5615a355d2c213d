# No such chip exists: everything that differs from c600 is assumed.
version: 1
extends: c600
description: Sixteen C600-like tiles that take every narrow format and also offer float32 partials, for quick runs.

tiles:
  count: 16
  modes:
    fp8:
      operands: &narrow [float8_143, float8_152, float8_e4m3b11fnuz, float8_e4m3fn, float8_e5m2, float8_e3m4,
                         binary8p3, binary8p4, float6_e2m3fn, float6_e3m2fn, float4_e2m1fn]
    fp8_fp32: &wide_partials
      operands: *narrow
      partials: float32
      block_inputs: 32
      units_per_output: 2        # as for float16 operands with float32 partials
      slots_per_position: 4
      pointwise:
        {launch_cycles: 67, in_block_cycles: 0, out_block_cycles: 39, kernel_row_cycles: 0, pass_cycles: 108,
         worker_slots: 32, row_slots: 0, row_of_one_slots: 0, row_of_two_slots: 0, clears_partials: false}
      windowed:
        {launch_cycles: 120, in_block_cycles: 0, out_block_cycles: 88, kernel_row_cycles: 70, pass_cycles: 86,
         worker_slots: 18, row_slots: 31, row_of_one_slots: 0, row_of_two_slots: 0, clears_partials: true}
      scale_block: 16            # so it also takes the scaled formats with these elements
    int8: {<<: *wide_partials, operands: [int8, int4], partials: int32}
    mx:
      <<: *wide_partials
      scale_block: 0
      operands: &mx [mxfp8_e4m3, mxfp8_e5m2, mxfp6_e2m3, mxfp6_e3m2, mxfp4_e2m1]
      partials: float16
      units_per_output: 1
    mx_fp32: {<<: *wide_partials, operands: *mx, scale_block: 0}
