# The shapes are those that github.com/masahi/tvm-winograd measures.
# A layer is named by its batch, input channels, size and kernels.
version: 1
description: Thirteen independent 3x3 float32 layers, for tilesim compare.

tensors:
  x1: {shape: [1, 128, 122, 122], init: uniform}
  w1: {shape: [128, 128, 3, 3], init: uniform}
  x2: {shape: [1, 128, 128, 128], init: uniform}
  w2: {shape: [128, 128, 3, 3], init: uniform}
  x3: {shape: [1, 64, 56, 56], init: uniform}
  w3: {shape: [64, 64, 3, 3], init: uniform}
  x4: {shape: [1, 64, 64, 64], init: uniform}
  w4: {shape: [32, 64, 3, 3], init: uniform}
  x5: {shape: [1, 64, 224, 224], init: uniform}
  w5: {shape: [64, 64, 3, 3], init: uniform}
  x6: {shape: [1, 64, 112, 112], init: uniform}
  w6: {shape: [128, 64, 3, 3], init: uniform}
  x7: {shape: [1, 512, 28, 28], init: uniform}
  w7: {shape: [512, 512, 3, 3], init: uniform}
  x8: {shape: [1, 128, 28, 28], init: uniform}
  w8: {shape: [128, 128, 3, 3], init: uniform}
  x9: {shape: [1, 256, 14, 14], init: uniform}
  w9: {shape: [256, 256, 3, 3], init: uniform}
  x10: {shape: [8, 128, 122, 122], init: uniform}
  w10: {shape: [128, 128, 3, 3], init: uniform}
  x11: {shape: [16, 64, 56, 56], init: uniform}
  w11: {shape: [64, 64, 3, 3], init: uniform}
  x12: {shape: [32, 64, 64, 64], init: uniform}
  w12: {shape: [32, 64, 3, 3], init: uniform}
  x13: {shape: [64, 128, 32, 32], init: uniform}
  w13: {shape: [128, 128, 3, 3], init: uniform}
ops:
  - {name: n1_c128_s122_k128, op: conv, inputs: [x1, w1], padding: 1, algorithm: winograd}
  - {name: n1_c128_s128_k128, op: conv, inputs: [x2, w2], padding: 1, algorithm: winograd}
  - {name: n1_c64_s56_k64, op: conv, inputs: [x3, w3], padding: 1, algorithm: winograd}
  - {name: n1_c64_s64_k32, op: conv, inputs: [x4, w4], padding: 1, algorithm: winograd}
  - {name: n1_c64_s224_k64, op: conv, inputs: [x5, w5], padding: 1, algorithm: winograd}
  - {name: n1_c64_s112_k128, op: conv, inputs: [x6, w6], padding: 1, algorithm: winograd}
  - {name: n1_c512_s28_k512, op: conv, inputs: [x7, w7], padding: 1, algorithm: winograd}
  - {name: n1_c128_s28_k128, op: conv, inputs: [x8, w8], padding: 1, algorithm: winograd}
  - {name: n1_c256_s14_k256, op: conv, inputs: [x9, w9], padding: 1, algorithm: winograd}
  - {name: n8_c128_s122_k128, op: conv, inputs: [x10, w10], padding: 1, algorithm: winograd}
  - {name: n16_c64_s56_k64, op: conv, inputs: [x11, w11], padding: 1, algorithm: winograd}
  - {name: n32_c64_s64_k32, op: conv, inputs: [x12, w12], padding: 1, algorithm: winograd}
  - {name: n64_c128_s32_k128, op: conv, inputs: [x13, w13], padding: 1, algorithm: winograd}
