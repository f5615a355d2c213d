version: 1
extends: gc200
description: Graphcore GC2 (Mk1). It has no FP8 units, so FP8 operands are cast to float16.

clock_mhz: 1600                  # Jia et al.
tiles:
  count: 1216                    # graphcore-ipu-research
  sram_kib: 256                  # graphcore-ipu-research
  matrix_units: 8                # graphcore-ipu-research
  modes:                         # PopLibs, folded as in gc200
    fp16:
      pointwise: {launch_cycles: 57, in_block_cycles: 16, out_block_cycles: 13, worker_slots: 29, row_of_one_slots: 6,
                  row_of_two_slots: 3, clears_partials: true}
    fp16_fp32:
      units_per_output: 1
exchange:
  pairs_share_a_bus: false       # assumed
  latency_cycles: 110            # assumed: within the 59 to 157 that Jia et al. measured
  sync_cycles: 103               # their 213 cycles from tile to tile with a sync, less the latency
dram:
  gb_per_s: 100                  # assumed: the card has none, so this is a server's main memory
host_link:
  gb_per_s: 16                   # assumed
  latency_ns: 8810               # Jia et al.
