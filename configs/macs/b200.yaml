# It fits the float8_e4m3fn cases of Khattak and Mikaitis, arXiv:2512.07004, and misses one of their 5,000 in float8_e5m2.
version: 1
description: The tensor cores of NVIDIA B200, for float8_e4m3fn.
mac:
  - {operand_bits: 8, terms: 32, alignment_bits: exact, fraction_bits: 23, rounding: nearest_even, promotion_interval: never}
