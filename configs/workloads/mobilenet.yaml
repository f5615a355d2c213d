version: 1
description: Keras's MobileNet, with channels first and seeded weights.

tensors:
  image: {shape: [1, 3, 224, 224], init: normal}
blocks:
  relu:
    - {name: $name_bn, op: batch_norm, epsilon: 0.001}
    - {name: $name_relu, op: clip, min: 0, max: 6}
  separable:
    - {name: conv_dw_$name, op: conv, filters: $in, groups: $in, kernel_shape: 3, stride: $stride, padding: same}
    - {name: conv_dw_$name, block: relu}
    - {name: conv_pw_$name, op: conv, filters: $out, kernel_shape: 1}
    - {name: conv_pw_$name, block: relu}
ops:
  - {name: conv1, op: conv, filters: 32, kernel_shape: 3, stride: 2, padding: same}
  - {name: conv1, block: relu}
  - {name: 1, block: separable, in: 32, out: 64, stride: 1}
  - {name: 2, block: separable, in: 64, out: 128, stride: 2}
  - {name: 3, block: separable, in: 128, out: 128, stride: 1}
  - {name: 4, block: separable, in: 128, out: 256, stride: 2}
  - {name: 5, block: separable, in: 256, out: 256, stride: 1}
  - {name: 6, block: separable, in: 256, out: 512, stride: 2}
  - {name: [7, 8, 9, 10, 11], block: separable, in: 512, out: 512, stride: 1}
  - {name: 12, block: separable, in: 512, out: 1024, stride: 2}
  - {name: 13, block: separable, in: 1024, out: 1024, stride: 1}
  - {name: global_average_pooling2d, op: global_average_pool}
  - {name: conv_preds, op: conv, filters: 1000, kernel_shape: 1, bias: true}
  - {name: reshape_2, op: flatten}
  - {name: predictions, op: softmax}
