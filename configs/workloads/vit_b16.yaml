# The sizes and the layers' names are those of Hugging Face's ViTForImageClassification (Dosovitskiy et al., 2020).
# The weights are seeded.
version: 1
description: ViT-B/16, an encoder of 12 layers on the 196 patches of a 224 x 224 image, with 1,000 classes.
tensors:
  pixel_values: {shape: [1, 3, 224, 224]}
  embeddings.position_embeddings: {shape: [1, 197, 768], role: constant}  # The first has the class token added.
blocks:
  linear:
    - {name: $name, op: dense, features: $features, bias: true, gain: 0.7}
  layer:
    - {name: $name.layernorm_before, op: layer_norm, epsilon: 1.0e-12}
    - {block: linear, name: $name.attention.attention.query, features: 768}
    - {block: linear, name: $name.attention.attention.key, inputs: [$name.layernorm_before], features: 768}
    - {block: linear, name: $name.attention.attention.value, inputs: [$name.layernorm_before], features: 768}
    - name: $name.attention.attention
      op: attention
      inputs: [$name.attention.attention.query, $name.attention.attention.key, $name.attention.attention.value]
      q_num_heads: 12
      kv_num_heads: 12
    - {block: linear, name: $name.attention.output.dense, features: 768}
    - {name: $name.attention.add, op: add, inputs: [$name.attention.output.dense, $input]}
    - {name: $name.layernorm_after, op: layer_norm, epsilon: 1.0e-12}
    - {block: linear, name: $name.intermediate.dense, features: 3072}
    - {name: $name.intermediate.intermediate_act_fn, op: gelu}
    - {block: linear, name: $name.output.dense, features: 768}
    - {name: $name.output.add, op: add, inputs: [$name.output.dense, $name.attention.add]}
ops:
  - {name: embeddings.patch_embeddings.projection, op: conv, filters: 768, kernel_shape: 16, stride: 16, bias: true}
  - {name: embeddings.flatten, op: reshape, shape: [1, 768, 196]}
  - {name: embeddings.patches, op: transpose, perm: [0, 2, 1]}
  - {name: embeddings.tokens, op: pad, axes: 1, pads: [1, 0]}
  - {name: embeddings.add, op: add, inputs: [embeddings.tokens, embeddings.position_embeddings]}
  - block: layer
    name: [encoder.layer.0, encoder.layer.1, encoder.layer.2, encoder.layer.3, encoder.layer.4, encoder.layer.5,
           encoder.layer.6, encoder.layer.7, encoder.layer.8, encoder.layer.9, encoder.layer.10, encoder.layer.11]
  - {name: layernorm, op: layer_norm, epsilon: 1.0e-12}
  - {name: class_token, op: slice, axes: 1, starts: 0, ends: 1}
  - {name: flatten, op: flatten}
  - {block: linear, name: classifier, features: 1000}
