version: 1
description: A 3x3 convolution of float16 tensors that are scaled and cast to FP8 on the device.

tensors:
  x: {shape: [8, 64, 92, 92], dtype: float16, init: normal}
  w: {shape: [64, 64, 3, 3], dtype: float16, init: normal, std: 0.04}
  s: {value: -14, dtype: int32}  # undoes the scales of the two casts
ops:
  - {name: x8, op: cast, inputs: [x], to: float8_143, log2_scale: 4}
  - {name: w8, op: cast, inputs: [w], to: float8_143, log2_scale: 10}
  - {name: y, op: conv, inputs: [x8, w8], log2_scale: s, padding: 1}
outputs: [y]
