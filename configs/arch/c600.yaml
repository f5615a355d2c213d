version: 1
extends: gc200
description: Graphcore C600, a Mk2 chip with FP8 matrix units.

clock_mhz: 1500                  # derived by ipu-stack
tiles:
  modes:
    fp8:                         # PopLibs, folded as in gc200. FP8 with float32 partials does not exist.
      operands: [float8_143, float8_152]
      partials: float16
      block_inputs: 32
      units_per_output: 1
      slots_per_position: 4
      pointwise:
        {launch_cycles: 67, in_block_cycles: 0, out_block_cycles: 39, kernel_row_cycles: 0, pass_cycles: 108,
         worker_slots: 32, row_slots: 0, row_of_one_slots: 0, row_of_two_slots: 0, clears_partials: false}
      windowed:
        {launch_cycles: 120, in_block_cycles: 0, out_block_cycles: 88, kernel_row_cycles: 70, pass_cycles: 86,
         worker_slots: 18, row_slots: 31, row_of_one_slots: 0, row_of_two_slots: 0, clears_partials: true}
  vector:
    casts_8_16_per_cycle: 4      # PopLibs
    casts_8_32_per_cycle: 0.5    # PopLibs, which calls it a rough guess
dram:
  gb_per_s: 100                  # assumed: the card has none, so this is a server's main memory
host_link:
  gb_per_s: 32                   # 2 x PCIe 4 x8, each way (ByteMLPerf)
