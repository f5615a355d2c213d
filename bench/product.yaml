# This is the product that beside_pytorch.py converts to each format.
version: 1
tensors:
  x: {shape: [1024, 2048], dtype: float16, init: normal}
  w: {shape: [2048, 2048], dtype: float16, init: normal}
ops:
  - {name: y, op: dense, inputs: [x, w]}
