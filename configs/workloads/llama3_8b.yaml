# The sizes are those of the config.json of meta-llama/Llama-3.1-8B. The weights are seeded.
version: 1
description: Llama 3.1 8B, a language model of 32 layers with 4,096 features.
config:
  model_type: llama
  dtype: bfloat16
  vocab_size: 128256
  hidden_size: 4096
  intermediate_size: 14336
  num_hidden_layers: 32
  num_attention_heads: 32
  num_key_value_heads: 8
  head_dim: 128
  rms_norm_eps: 1.0e-5
  tie_word_embeddings: false
  max_position_embeddings: 131072
  rope_parameters: {rope_type: llama3, rope_theta: 500000, factor: 8, low_freq_factor: 1, high_freq_factor: 4,
                    original_max_position_embeddings: 8192}
