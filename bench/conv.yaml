description: The layer that beside_pytorch.py times beside PyTorch.
tensors:
  x: {shape: [8, 128, 56, 56], dtype: float8_143, range: [-1, 1]}
  w: {shape: [128, 128, 3, 3], dtype: float8_143, range: [-1, 1]}
ops:
  - {name: y, op: conv, inputs: [x, w], padding: 1, log2_scale: -4}
