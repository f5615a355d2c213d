version: 1
tensors:
  x: {value: [[1, 2, 3]], dtype: float32}
  w: {value: [[1, -1], [0.5, 2], [2, -4]], dtype: float32}
  v: {value: [[0.5, -1], [3, 1]], dtype: float32}
ops:
  - {name: product, op: matmul, inputs: [x, w], unit: tiles}
  - {name: hidden, op: relu}
  - {name: y, op: matmul, inputs: [hidden, v], unit: vanilla}
