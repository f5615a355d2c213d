# This is the layer of platform.cpp, with the block that its driver chooses. The array takes the same cycles in
#
#   tilesim run layer.yaml --arch vanilla --set dram.gb_per_s=4
version: 1
tensors:
  x: {shape: [1, 16, 32, 32], dtype: int8}
  w: {shape: [32, 16, 3, 3], dtype: int8}
ops:
  - {op: conv, name: y, inputs: [x, w], padding: 1, plan: {block: {pixels: 32, filters: 32, terms: 144}}}
