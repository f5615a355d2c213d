# The sizes and scalars are those of FBGEMM's benchmark. Its tables are empty; these are filled, so that bins matter.
version: 1
description: Histogram binning calibration of 5,000 logits in FBGEMM's three variants, with 5,000 bins and 42 segments.

tensors:
  logits: {shape: [5000], init: uniform}
  values: {shape: [5000], dtype: int64, init: uniform, range: [0, 42]}
  lengths: {shape: [5000], dtype: int64, init: uniform, range: [0, 2]}  # 0 or 1
  boundaries: {shape: [4999], dtype: float64, init: linspace, range: [0.0002, 0.9998]}
  examples: {shape: [5000], dtype: float64, init: uniform, range: [1, 2]}
  positives: {shape: [5000], dtype: float64, init: uniform}
  segment_examples: {shape: [215000], dtype: float64, init: uniform, range: [1, 2]}
  segment_positives: {shape: [215000], dtype: float64, init: uniform}
ops:
  - name: plain
    op: hbc
    inputs: [logits, examples, positives]
    <<: &scalars {positive_weight: 0.4, bin_ctr_in_use_after: 0, bin_ctr_weight_value: 0.9995}
  - name: by_feature
    op: hbc
    inputs: [logits, segment_examples, segment_positives]
    num_bins: 5000
    <<: &segmented {<<: *scalars, segment_values: values, segment_lengths: lengths, num_segments: 42}
  - name: generic
    op: hbc
    inputs: [logits, segment_examples, segment_positives]
    bin_boundaries: boundaries
    <<: *segmented
outputs: [plain, plain.bin_ids, by_feature, by_feature.bin_ids, generic, generic.bin_ids]
