# As PopLibs' C++ kernel. The silicon's inner rounding is not published.
version: 1
description: Fused multiply-adds in float32, added to the partial after each weight block.
mac:
  - {terms: 1, alignment_bits: exact, fraction_bits: 23, rounding: nearest_even, promotion_interval: block}
