version: 1
name: "hybrid"
description: "The tiles of mini and the array of systolic on one chip, with a host."
clock_mhz: 1500
tiles:
  count: 16
  sram_kib: 624
  runtime_bytes: 4096
  instruction_bytes: 32
  workers: 6
  sram_latency_cycles: 6
  matrix_units: 16
  weight_load_bytes: 8
  dispatch_cycles: 30
  stationary_constants: true
  mac: ipu
  rtl_count: 0
  modes:
    fp16:
      operands: [float16]
      partials: float16
      block_inputs: 16
      units_per_output: 1
      slots_per_position: 4
      pointwise:
        launch_cycles: 77
        in_block_cycles: 33
        out_block_cycles: 0
        kernel_row_cycles: 0
        pass_cycles: 25
        worker_slots: 19
        row_slots: 0
        row_of_one_slots: 3
        row_of_two_slots: 8
        clears_partials: false
      windowed:
        launch_cycles: 235
        in_block_cycles: 14
        out_block_cycles: 53
        kernel_row_cycles: 19
        pass_cycles: 30
        worker_slots: 18
        row_slots: 16
        row_of_one_slots: 3
        row_of_two_slots: 4
        clears_partials: true
    fp16_fp32:
      operands: [float16]
      partials: float32
      block_inputs: 16
      units_per_output: 2
      slots_per_position: 4
      pointwise:
        launch_cycles: 77
        in_block_cycles: 33
        out_block_cycles: 0
        kernel_row_cycles: 0
        pass_cycles: 25
        worker_slots: 19
        row_slots: 0
        row_of_one_slots: 3
        row_of_two_slots: 8
        clears_partials: false
      windowed:
        launch_cycles: 229
        in_block_cycles: 14
        out_block_cycles: 53
        kernel_row_cycles: 19
        pass_cycles: 30
        worker_slots: 17
        row_slots: 16
        row_of_one_slots: 3
        row_of_two_slots: 4
        clears_partials: true
    fp32:
      operands: [float32]
      partials: float32
      block_inputs: 8
      units_per_output: 1
      slots_per_position: 8
      pointwise:
        launch_cycles: 59
        in_block_cycles: 15
        out_block_cycles: 12
        kernel_row_cycles: 0
        pass_cycles: 25
        worker_slots: 22
        row_slots: 0
        row_of_one_slots: 17
        row_of_two_slots: 8
        clears_partials: true
      windowed:
        launch_cycles: 229
        in_block_cycles: 14
        out_block_cycles: 53
        kernel_row_cycles: 19
        pass_cycles: 30
        worker_slots: 17
        row_slots: 15
        row_of_one_slots: 4
        row_of_two_slots: 7
        clears_partials: true
    fp8:
      operands: [float8_143, float8_152, float8_e4m3b11fnuz, float8_e4m3fn, float8_e5m2, float8_e3m4, binary8p3, binary8p4, float6_e2m3fn, float6_e3m2fn, float4_e2m1fn]
      partials: float16
      block_inputs: 32
      units_per_output: 1
      slots_per_position: 4
      pointwise:
        launch_cycles: 67
        in_block_cycles: 0
        out_block_cycles: 39
        kernel_row_cycles: 0
        pass_cycles: 108
        worker_slots: 32
        row_slots: 0
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: false
      windowed:
        launch_cycles: 120
        in_block_cycles: 0
        out_block_cycles: 88
        kernel_row_cycles: 70
        pass_cycles: 86
        worker_slots: 18
        row_slots: 31
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: true
    fp8_fp32:
      operands: [float8_143, float8_152, float8_e4m3b11fnuz, float8_e4m3fn, float8_e5m2, float8_e3m4, binary8p3, binary8p4, float6_e2m3fn, float6_e3m2fn, float4_e2m1fn]
      partials: float32
      block_inputs: 32
      units_per_output: 2
      slots_per_position: 4
      pointwise:
        launch_cycles: 67
        in_block_cycles: 0
        out_block_cycles: 39
        kernel_row_cycles: 0
        pass_cycles: 108
        worker_slots: 32
        row_slots: 0
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: false
      windowed:
        launch_cycles: 120
        in_block_cycles: 0
        out_block_cycles: 88
        kernel_row_cycles: 70
        pass_cycles: 86
        worker_slots: 18
        row_slots: 31
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: true
    mx:
      operands: [mxfp8_e4m3, mxfp8_e5m2, mxfp6_e2m3, mxfp6_e3m2, mxfp4_e2m1]
      partials: float16
      block_inputs: 32
      units_per_output: 1
      slots_per_position: 4
      pointwise:
        launch_cycles: 67
        in_block_cycles: 0
        out_block_cycles: 39
        kernel_row_cycles: 0
        pass_cycles: 108
        worker_slots: 32
        row_slots: 0
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: false
      windowed:
        launch_cycles: 120
        in_block_cycles: 0
        out_block_cycles: 88
        kernel_row_cycles: 70
        pass_cycles: 86
        worker_slots: 18
        row_slots: 31
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: true
    mx_fp32:
      operands: [mxfp8_e4m3, mxfp8_e5m2, mxfp6_e2m3, mxfp6_e3m2, mxfp4_e2m1]
      partials: float32
      block_inputs: 32
      units_per_output: 2
      slots_per_position: 4
      pointwise:
        launch_cycles: 67
        in_block_cycles: 0
        out_block_cycles: 39
        kernel_row_cycles: 0
        pass_cycles: 108
        worker_slots: 32
        row_slots: 0
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: false
      windowed:
        launch_cycles: 120
        in_block_cycles: 0
        out_block_cycles: 88
        kernel_row_cycles: 70
        pass_cycles: 86
        worker_slots: 18
        row_slots: 31
        row_of_one_slots: 0
        row_of_two_slots: 0
        clears_partials: true
  lanes:
    taps_16_bit: 4
    taps_32_bit: 1
    launch_cycles: 100
    pass_cycles: 123
    worker_slots: 17
    row_slots: 10
    fill_positions: 10
  vector:
    bytes_per_cycle: 8
    fill_launch_cycles: 60
    copy_launch_cycles: 288
    transposition_cycles: 1.5
    cast_launch_cycles: 252
    casts_8_16_per_cycle: 4
    casts_16_32_per_cycle: 2
    casts_8_32_per_cycle: 0.5
    other_casts_per_cycle: 0.1
    reduce_launch_cycles: 192
    reduce_vector_bytes: 16
    reduce_vector_slots: 7
    reduce_term_slots: 2
    map_launch_cycles: 192
    division_slots: 3
    transcendental_slots: 3
    float64_slots: 30
    float64_division_slots: 150
    float64_transcendental_slots: 600
    lookup_slots: 6
    patch_slots: 14
    patch_store_slots: 1.5
exchange:
  bytes_per_cycle: 4
  pairs_share_a_bus: true
  latency_cycles: 110
  sync_cycles: 400
  word_bytes: 4
  run_gap_cycles: 1
  message_cycles: 0
  descriptor_bytes: 8
host_link:
  gb_per_s: 32
  latency_ns: 100
vanilla:
  rows: 32
  cols: 32
  dataflow: ws
  impl: model
  operands: [int8, float32, float16, float8_143, float8_152, float8_e4m3b11fnuz, float8_e4m3fn, float8_e5m2, float8_e3m4, binary8p3, binary8p4, float6_e2m3fn, float6_e3m2fn, float4_e2m1fn, mxfp8_e4m3, mxfp8_e5m2, mxfp6_e2m3, mxfp6_e3m2, mxfp4_e2m1]
  patterns: [conv, conv_transpose, matmul, stride, dilation, groups]
  input_buffer_kib: 64
  filter_buffer_kib: 64
  result_buffer_kib: 64
  bus_bytes: 32
  step_cycles: 4
dram:
  gb_per_s: 100
  latency_ns: 90
host:
  clock_mhz: 3000
  launch_cycles: 200
  operations_per_cycle: 8
  division_cycles: 1
  transcendental_cycles: 3
  macs_per_cycle: 12
  gather_ns: 0.25
  register_cycles: 4
energy:
  multiply_pj: 0.0725
  multiply_pj_per_bit_pair: 0.00215
  add_pj_per_bit: 0.0156
  int8_mac_pj: 0.1
  vector_pj_per_byte: 0.125
  busy_tile_pj_per_cycle: 25
  sram_pj_per_byte: 0.86
  sram_pj_per_byte_root_kib: 0.028
  wire_pj_per_byte_mm: 0.4
  dram_pj_per_byte: 162.5
  host_link_pj_per_byte: 80
  host_pj_per_cycle: 100
  idle_mw_per_mm2: 60
area:
  sram_mm2_per_mib: 0.44
  multiplier_um2_per_bit_pair: 1
  adder_um2_per_bit: 10
  worker_mm2: 0.01
  vector_mm2_per_byte: 0.004
  exchange_mm2_per_byte: 0.015
  io_mm2_per_gb_per_s: 0.25
