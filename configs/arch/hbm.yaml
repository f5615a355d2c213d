# No such chip exists: every value is assumed, unless it names a source. Copy this file to describe your own.
# `tilesim show hbm` explains each key, and lists those that are left out here: software overheads, which are zero.
version: 1
description: 128 large tiles with DMA engines beside 2 TB/s of HBM, as a start for a chip of your own.

clock_mhz: 1500
tiles:
  count: 128
  sram_kib: 1536
  runtime_bytes: 4096
  instruction_bytes: 32
  workers: 1
  sram_latency_cycles: 1
  dispatch_cycles: 16
  dma_engines: 4
  matrix_units: 64
  weight_load_bytes: 512
  mac: ipu                       # float32 fused multiply-adds
  modes:                         # A mode does block_inputs x 64 / slots_per_position MACs a cycle.
    fp32: &mode
      {operands: [float32], partials: float32, block_inputs: 16, units_per_output: 1, slots_per_position: 4}
    tf32: {<<: *mode, operands: [tf32], slots_per_position: 1}
    fp16: {<<: *mode, operands: [float16, bfloat16], block_inputs: 32, slots_per_position: 1}
    fp8: &narrow
      <<: *mode
      operands: [float8_143, float8_152, float8_e4m3b11fnuz, float8_e4m3fn, float8_e5m2, float8_e3m4, binary8p3,
                 binary8p4, float6_e2m3fn, float6_e3m2fn]
      scale_block: 16            # so it also takes the scaled formats with these elements
      block_inputs: 64
      slots_per_position: 1
    fp4: {<<: *narrow, operands: [float4_e2m1fn], block_inputs: 128}
    int8: {<<: *narrow, operands: [int8], partials: int32}
    int4: {<<: *narrow, operands: [int4], partials: int32, block_inputs: 128}
  lanes: {taps_16_bit: 1, taps_32_bit: 1}
  vector:
    bytes_per_cycle: 256
    transposition_cycles: 1
    casts_8_16_per_cycle: 128
    casts_16_32_per_cycle: 64
    casts_8_32_per_cycle: 64
    other_casts_per_cycle: 16
    reduce_vector_bytes: 256
    reduce_vector_slots: 1
    reduce_term_slots: 1
    division_slots: 1
    transcendental_slots: 1
    divisions_per_cycle: 16
    transcendentals_per_cycle: 32
    integers_per_cycle: 64
    dual_issue: true
    float64_slots: 2
    float64_division_slots: 16
    float64_transcendental_slots: 64
    lookup_slots: 1
    patch_store_slots: 1
exchange: {bytes_per_cycle: 64, latency_cycles: 40, sync_cycles: 50, word_bytes: 16, descriptor_bytes: 8}
dram:
  attached: tiles
  gb_per_s: 2000
  efficiency: 0.92
  latency_ns: 120
  channels: 128
  burst_bytes: 32                # HBM2's pseudo-channel
  gib: 192
host_link: {gb_per_s: 64, latency_ns: 1000}
host: {clock_mhz: 3000, launch_cycles: 200, operations_per_cycle: 8, division_cycles: 1, transcendental_cycles: 3,
       macs_per_cycle: 12, gather_ns: 0.25}
energy:
  dram_pj_per_byte: 31           # Jouppi et al., ISCA 2021: HBM2 takes 31 to 56
area:
  dram_mm2_per_gb_per_s: 0.03    # about 12 mm2 of interface for each stack of 400 GB/s
  exchange_mm2_per_byte: 0.004
