# Fitted to measured dot products by Khattak and Mikaitis, arXiv:2512.07004.
version: 1
description: The tensor cores of NVIDIA Ada, for FP8.
mac:
  - {operand_bits: 8, terms: 16, alignment_bits: 13, fraction_bits: 13, rounding: toward_zero, promotion_interval: never}
