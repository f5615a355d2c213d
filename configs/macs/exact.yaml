version: 1
description: No rounding but the last, to float32.
mac:
  - {terms: all, alignment_bits: exact, fraction_bits: 23, rounding: nearest_even, promotion_interval: never}
