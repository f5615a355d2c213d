# The structure, the MLPs and the layers' names are those of the benchmark of DLRM (Naumov et al., 2019). Its tables
# have ten times as many entries, its bags five times as many ids, and its batch is 2,048. The weights are seeded.
version: 1
description: A recommender of 8 embedding bags, their interaction and two MLPs, whose clicks hbc then calibrates.
tensors:
  dense_x: {shape: [256, 512]}
  ids.0: &ids {shape: [256, 20], dtype: int32}
  ids.1: *ids
  ids.2: *ids
  ids.3: *ids
  ids.4: *ids
  ids.5: *ids
  ids.6: *ids
  ids.7: *ids
  pairs:  # These places of the 9 x 9 products lie below the diagonal.
    role: constant
    value: [9, 18, 19, 27, 28, 29, 36, 37, 38, 39, 45, 46, 47, 48, 49, 54, 55, 56, 57, 58, 59,
            63, 64, 65, 66, 67, 68, 69, 72, 73, 74, 75, 76, 77, 78, 79]
  bin_num_examples: {shape: [5000], dtype: float64, range: [1, 2]}
  bin_num_positives: {shape: [5000], dtype: float64}
blocks:
  bag:
    - {name: $name, op: embedding_bag, entries: 100000, features: 64, mode: mean}
  hidden:
    - {name: $name, op: dense, features: $features, bias: true}
    - {name: $name.relu, op: relu}
ops:
  - {block: hidden, name: bot_l.0, features: 512}
  - {block: hidden, name: bot_l.2, features: 64}
  - {block: bag, name: emb_l.0, inputs: [ids.0]}
  - {block: bag, name: emb_l.1, inputs: [ids.1]}
  - {block: bag, name: emb_l.2, inputs: [ids.2]}
  - {block: bag, name: emb_l.3, inputs: [ids.3]}
  - {block: bag, name: emb_l.4, inputs: [ids.4]}
  - {block: bag, name: emb_l.5, inputs: [ids.5]}
  - {block: bag, name: emb_l.6, inputs: [ids.6]}
  - {block: bag, name: emb_l.7, inputs: [ids.7]}
  - name: interaction.concat
    op: concat
    inputs: [bot_l.2.relu, emb_l.0, emb_l.1, emb_l.2, emb_l.3, emb_l.4, emb_l.5, emb_l.6, emb_l.7]
    axis: 1
  - {name: interaction.rows, op: reshape, shape: [256, 9, 64]}
  - {name: interaction.columns, op: transpose, perm: [0, 2, 1]}
  - {name: interaction.products, op: matmul, inputs: [interaction.rows, interaction.columns]}
  - {name: interaction.flatten, op: flatten}
  - {name: interaction.pairs, op: gather, inputs: [interaction.flatten, pairs], axis: 1}
  - {name: interaction, op: concat, inputs: [bot_l.2.relu, interaction.pairs], axis: 1}
  - {block: hidden, name: [top_l.0, top_l.2, top_l.4], features: 1024}
  - {name: top_l.6, op: dense, features: 1, bias: true, gain: 0.2}
  - name: calibrated
    op: hbc
    inputs: [top_l.6, bin_num_examples, bin_num_positives]
    positive_weight: 0.4
    bin_ctr_in_use_after: 0
    bin_ctr_weight_value: 0.9995
