version: 1
description: IEEE 754's fused multiply-add, once for each product, in the format of the partials.
mac:
  - {terms: 1, alignment_bits: exact, sum_format: partials, rounding: nearest_even, promotion_interval: never,
     signed_zeros: true, block_scales: products}
