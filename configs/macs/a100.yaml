# Fitted to measured dot products by Khattak and Mikaitis, arXiv:2512.07004.
version: 1
description: The tensor cores of NVIDIA A100, for float16.
mac:
  - {operand_bits: 16, terms: 8, alignment_bits: 24, fraction_bits: 23, rounding: toward_zero, promotion_interval: never}
