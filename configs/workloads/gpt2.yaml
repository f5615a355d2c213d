# The sizes are those of the config.json of openai-community/gpt2. The weights are seeded.
version: 1
description: GPT-2, a language model of 12 layers with 768 features, for up to 1,024 tokens.
config: {model_type: gpt2, vocab_size: 50257, n_embd: 768, n_layer: 12, n_head: 12, n_positions: 1024}
