# The array and its buffers are those of SCALE-Sim's example. The rest is assumed.
version: 1
extends: vanilla
description: A 32 x 32 weight-stationary array with three 64 KiB buffers, as in SCALE-Sim's example.

clock_mhz: 1000
vanilla:
  rows: 32
  cols: 32
  dataflow: ws
  input_buffer_kib: 64
  filter_buffer_kib: 64
  result_buffer_kib: 64
  bus_bytes: 32
dram:
  gb_per_s: 25.6
