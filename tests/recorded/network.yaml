# A small network with an operator of each kind.
tensors:
  x: {shape: [1, 8, 18, 18], dtype: float32, init: normal}
ops:
  - {name: stem, op: conv, inputs: [x], filters: 32, kernel_shape: 3, padding: 1}
  - {name: norm, op: batch_norm, inputs: [stem]}
  - {name: relu, op: relu, inputs: [norm]}
  - {name: pool, op: max_pool, inputs: [relu], kernel_shape: 3, stride: 2, padding: 1}
  - {name: winograd, op: conv, inputs: [pool], filters: 32, kernel_shape: 3, padding: 1, algorithm: winograd, bias: true}
  - {name: depthwise, op: conv, inputs: [pool], filters: 32, kernel_shape: 3, padding: 1, groups: 32}
  - {name: swish, op: hard_swish, inputs: [depthwise]}
  - {name: sum, op: add, inputs: [winograd, swish]}
  - {name: both, op: concat, inputs: [sum, pool], axis: 1}
  - {name: wide, op: conv, inputs: [both], filters: 96, kernel_shape: 3, stride: 2, algorithm: auto}
  - {name: mean, op: global_average_pool, inputs: [wide]}
  - {name: flat, op: flatten, inputs: [mean]}
  - {name: scores, op: dense, inputs: [flat], features: 10, bias: true}
  - {name: shares, op: softmax, inputs: [scores]}
