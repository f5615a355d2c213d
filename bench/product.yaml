# This is the product that beside_pytorch.py converts to each format. It is large, and its values are cheap to draw,
# so that the product itself takes most of the time.
version: 1
tensors:
  x: {shape: [4096, 4096], dtype: float16, init: uniform}
  w: {shape: [4096, 4096], dtype: float16, init: uniform}
ops:
  - {name: y, op: dense, inputs: [x, w]}
