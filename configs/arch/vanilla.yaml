# TVM's tutorial gives its mock accelerator no size, clock or bandwidth: everything here is assumed.
version: 1
description: A small MAC array beside an embedded CPU, after the Vanilla of TVM's UMA tutorial.

clock_mhz: 500
vanilla:
  rows: 16
  cols: 16
  dataflow: os
  impl: model
  operands: [int8, int4, float32, float16, float8_143, float8_152, float8_e4m3b11fnuz, float8_e4m3fn, float8_e5m2,
             float8_e3m4, binary8p3, binary8p4, float6_e2m3fn, float6_e3m2fn, float4_e2m1fn, mxfp8_e4m3, mxfp8_e5m2,
             mxfp6_e2m3, mxfp6_e3m2, mxfp4_e2m1]
  patterns: [conv, conv_transpose, matmul, stride, dilation, groups]
  input_buffer_kib: 32
  filter_buffer_kib: 32
  result_buffer_kib: 16
  bus_bytes: 16
  step_cycles: 4
dram:
  gb_per_s: 6.4
  latency_ns: 60
host:
  clock_mhz: 1000
  launch_cycles: 50
  operations_per_cycle: 4
  division_cycles: 8
  transcendental_cycles: 16
  macs_per_cycle: 2
  register_cycles: 4
energy:
  host_pj_per_cycle: 100
