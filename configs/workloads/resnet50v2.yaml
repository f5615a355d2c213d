version: 1
description: Keras's ResNet50V2, with channels first and seeded weights.

tensors:
  image: {shape: [1, 3, 224, 224], init: normal}
blocks:
  branch:
    - {name: $name_preact_bn, op: batch_norm, epsilon: &epsilon 1.001e-5}
    - {name: $name_preact_relu, op: relu}
    - {name: $name_1_conv, op: conv, filters: $width, kernel_shape: 1}
    - {name: $name_1_bn, op: batch_norm, epsilon: *epsilon}
    - {name: $name_1_relu, op: relu}
    - {name: $name_2_conv, op: conv, filters: $width, kernel_shape: 3, stride: $stride, padding: 1}
    - {name: $name_2_bn, op: batch_norm, epsilon: *epsilon}
    - {name: $name_2_relu, op: relu}
    - {name: $name_3_conv, op: conv, filters: $out, kernel_shape: 1, bias: true, gain: 0.25}  # keeps the sums in range
  first:
    - {name: $name, block: branch, width: $width, out: $out, stride: 1}
    - {name: $name_0_conv, op: conv, inputs: [$name_preact_relu], filters: $out, kernel_shape: 1, bias: true}
    - {name: $name_out, op: add, inputs: [$name_0_conv, $name_3_conv]}
  next:
    - {name: $name, block: branch, width: $width, out: $out, stride: 1}
    - {name: $name_out, op: add, inputs: [$input, $name_3_conv]}
  halving:
    - {name: $name, block: branch, width: $width, out: $out, stride: 2}
    - {name: $name_0_pool, op: max_pool, inputs: [$input], kernel_shape: 1, stride: 2}
    - {name: $name_out, op: add, inputs: [$name_0_pool, $name_3_conv]}
ops:
  - {name: conv1_conv, op: conv, filters: 64, kernel_shape: 7, stride: 2, padding: 3, bias: true, gain: 0.5}
  - {name: pool1_pad, op: pad, axes: [2, 3], pads: [1, 1, 1, 1]}
  - {name: pool1_pool, op: max_pool, kernel_shape: 3, stride: 2}
  - {name: conv2_block1, block: first, width: 64, out: 256}
  - {name: conv2_block2, block: next, width: 64, out: 256}
  - {name: conv2_block3, block: halving, width: 64, out: 256}
  - {name: conv3_block1, block: first, width: 128, out: 512}
  - {name: [conv3_block2, conv3_block3], block: next, width: 128, out: 512}
  - {name: conv3_block4, block: halving, width: 128, out: 512}
  - {name: conv4_block1, block: first, width: 256, out: 1024}
  - {name: [conv4_block2, conv4_block3, conv4_block4, conv4_block5], block: next, width: 256, out: 1024}
  - {name: conv4_block6, block: halving, width: 256, out: 1024}
  - {name: conv5_block1, block: first, width: 512, out: 2048}
  - {name: [conv5_block2, conv5_block3], block: next, width: 512, out: 2048}
  - {name: post_bn, op: batch_norm, epsilon: *epsilon}
  - {name: post_relu, op: relu}
  - {name: avg_pool, op: mean, axes: [2, 3], keepdims: false}
  - {name: logits, op: dense, features: 1000, bias: true}
  - {name: predictions, op: softmax}
