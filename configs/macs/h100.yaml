# Fitted to measured dot products by Khattak and Mikaitis, arXiv:2512.07004.
version: 1
description: The tensor cores of NVIDIA H100, for FP8 and float16.
mac:
  - {operand_bits: 8, terms: 32, alignment_bits: 13, fraction_bits: 13, rounding: toward_zero, promotion_interval: never}
  - {operand_bits: 16, terms: 16, alignment_bits: 25, fraction_bits: 23, rounding: toward_zero, promotion_interval: never}
