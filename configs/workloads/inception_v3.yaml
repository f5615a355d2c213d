# Keras numbers most layers. Here they are named by block and branch, and the blocks keep Keras's names.
version: 1
description: Keras's InceptionV3, with channels first and seeded weights.

tensors:
  image: {shape: [1, 3, 299, 299], init: normal}
blocks:
  relu:
    - {name: $name_bn, op: batch_norm, epsilon: 0.001}
    - {name: $name, op: relu}
  same:
    - {name: $name_conv, op: conv, filters: $filters, kernel_shape: $kernel, padding: same}
    - {name: $name, block: relu}
  valid:
    - {name: $name_conv, op: conv, filters: $filters, kernel_shape: $kernel, stride: $stride}
    - {name: $name, block: relu}
  pooled:
    - {name: $name_average, op: average_pool, kernel_shape: 3, padding: same}
    - {name: $name_pool, block: same, filters: $filters, kernel: 1}
  at_35:
    - {name: $name_1x1, block: same, filters: 64, kernel: 1}
    - {name: $name_5x5_1, block: same, inputs: [$input], filters: 48, kernel: 1}
    - {name: $name_5x5, block: same, filters: 64, kernel: 5}
    - {name: $name_dbl_1, block: same, inputs: [$input], filters: 64, kernel: 1}
    - {name: [$name_dbl_2, $name_dbl], block: same, filters: 96, kernel: 3}
    - {name: $name, block: pooled, inputs: [$input], filters: $pool}
    - {name: $name, op: concat, axis: 1, inputs: [$name_1x1, $name_5x5, $name_dbl, $name_pool]}
  to_17:
    - {name: $name_3x3, block: valid, filters: 384, kernel: 3, stride: 2}
    - {name: $name_dbl_1, block: same, inputs: [$input], filters: 64, kernel: 1}
    - {name: $name_dbl_2, block: same, filters: 96, kernel: 3}
    - {name: $name_dbl, block: valid, filters: 96, kernel: 3, stride: 2}
    - {name: $name_pool, op: max_pool, inputs: [$input], kernel_shape: 3, stride: 2}
    - {name: $name, op: concat, axis: 1, inputs: [$name_3x3, $name_dbl, $name_pool]}
  at_17:
    - {name: $name_1x1, block: same, filters: 192, kernel: 1}
    - {name: $name_7x7_1, block: same, inputs: [$input], filters: $width, kernel: 1}
    - {name: $name_7x7_2, block: same, filters: $width, kernel: [1, 7]}
    - {name: $name_7x7, block: same, filters: 192, kernel: [7, 1]}
    - {name: $name_dbl_1, block: same, inputs: [$input], filters: $width, kernel: 1}
    - {name: $name_dbl_2, block: same, filters: $width, kernel: [7, 1]}
    - {name: $name_dbl_3, block: same, filters: $width, kernel: [1, 7]}
    - {name: $name_dbl_4, block: same, filters: $width, kernel: [7, 1]}
    - {name: $name_dbl, block: same, filters: 192, kernel: [1, 7]}
    - {name: $name, block: pooled, inputs: [$input], filters: 192}
    - {name: $name, op: concat, axis: 1, inputs: [$name_1x1, $name_7x7, $name_dbl, $name_pool]}
  to_8:
    - {name: $name_3x3_1, block: same, filters: 192, kernel: 1}
    - {name: $name_3x3, block: valid, filters: 320, kernel: 3, stride: 2}
    - {name: $name_7x7_1, block: same, inputs: [$input], filters: 192, kernel: 1}
    - {name: $name_7x7_2, block: same, filters: 192, kernel: [1, 7]}
    - {name: $name_7x7_3, block: same, filters: 192, kernel: [7, 1]}
    - {name: $name_7x7, block: valid, filters: 192, kernel: 3, stride: 2}
    - {name: $name_pool, op: max_pool, inputs: [$input], kernel_shape: 3, stride: 2}
    - {name: $name, op: concat, axis: 1, inputs: [$name_3x3, $name_7x7, $name_pool]}
  crossed:
    - {name: $name_across, block: same, filters: 384, kernel: [1, 3]}
    - {name: $name_down, block: same, inputs: [$input], filters: 384, kernel: [3, 1]}
  at_8:
    - {name: $name_1x1, block: same, filters: 320, kernel: 1}
    - {name: $name_3x3, block: same, inputs: [$input], filters: 384, kernel: 1}
    - {name: $name_3x3, block: crossed}
    - {name: $name_dbl_1, block: same, inputs: [$input], filters: 448, kernel: 1}
    - {name: $name_dbl, block: same, filters: 384, kernel: 3}
    - {name: $name_dbl, block: crossed}
    - {name: $name, block: pooled, inputs: [$input], filters: 192}
    - {name: $name, op: concat, axis: 1,
       inputs: [$name_1x1, $name_3x3_across, $name_3x3_down, $name_dbl_across, $name_dbl_down, $name_pool]}
ops:
  - {name: stem1, block: valid, filters: 32, kernel: 3, stride: 2}
  - {name: stem2, block: valid, filters: 32, kernel: 3, stride: 1}
  - {name: stem3, block: same, filters: 64, kernel: 3}
  - {name: stem3_pool, op: max_pool, kernel_shape: 3, stride: 2}
  - {name: stem4, block: valid, filters: 80, kernel: 1, stride: 1}
  - {name: stem5, block: valid, filters: 192, kernel: 3, stride: 1}
  - {name: stem5_pool, op: max_pool, kernel_shape: 3, stride: 2}
  - {name: mixed0, block: at_35, pool: 32}
  - {name: [mixed1, mixed2], block: at_35, pool: 64}
  - {name: mixed3, block: to_17}
  - {name: mixed4, block: at_17, width: 128}
  - {name: [mixed5, mixed6], block: at_17, width: 160}
  - {name: mixed7, block: at_17, width: 192}
  - {name: mixed8, block: to_8}
  - {name: [mixed9, mixed10], block: at_8}
  - {name: avg_pool, op: mean, axes: [2, 3], keepdims: false}
  - {name: logits, op: dense, features: 1000, bias: true}
  - {name: predictions, op: softmax}
