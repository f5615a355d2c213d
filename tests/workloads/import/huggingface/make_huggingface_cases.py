"""Records what Hugging Face's transformers computes for small models. It needs torch and transformers."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

sys.path.append(str(Path(__file__).parents[3] / "helpers"))
from language_models import GPT2, LLAMA, token_ids, write_model

SHORT = {"max_position_embeddings": 64}
TRAINED = {"original_max_position_embeddings": 16}
LONGROPE = {"rope_type": "longrope", "short_factor": [1, 1.5, 2, 3], "long_factor": [2, 4, 8, 9]}
QWEN_WINDOW = {"use_sliding_window": True, "sliding_window": 5}
CONFIGS = {
    "llama": LLAMA,
    "llama_biases": LLAMA | {"attention_bias": True, "mlp_bias": True, "head_dim": 10, "rms_norm_eps": 0.01},
    "llama_tied": LLAMA | {"tie_word_embeddings": True, "num_key_value_heads": 6, "hidden_act": "gelu"},
    "theta_older": LLAMA | {"rope_theta": 30, "rope_scaling": None, "torch_dtype": "float32"},
    "theta_newer": LLAMA | {"rope_parameters": {"rope_type": "default", "rope_theta": 30}, "dtype": "float32"},
    "linear": LLAMA | {"rope_scaling": {"type": "linear", "factor": 3.0}},
    "dynamic_within": LLAMA | {"rope_scaling": {"type": "dynamic", "factor": 3.0}},
    "dynamic_beyond": LLAMA | {"rope_scaling": {"type": "dynamic", "factor": 3.0}, "max_position_embeddings": 8},
    "llama3": LLAMA
    | SHORT
    | {"rope_theta": 20}
    | {
        "rope_scaling": {
            "rope_type": "llama3",
            "factor": 8.0,
            "low_freq_factor": 1.0,
            "high_freq_factor": 2.0,
            **TRAINED,
        }
    },
    "yarn": LLAMA | SHORT | {"rope_parameters": {"rope_type": "yarn", "rope_theta": 20, "factor": 4.0, **TRAINED}},
    "yarn_tuned": LLAMA
    | SHORT
    | {"rope_theta": 20}
    | {
        "rope_scaling": {"type": "yarn", "factor": 4.0, "beta_fast": 2, "beta_slow": 0.5, "truncate": False}
        | {"mscale": 1.0, "mscale_all_dim": 0.5, **TRAINED}
    },
    "longrope_long": LLAMA | SHORT | {"rope_scaling": LONGROPE | {"original_max_position_embeddings": 8}},
    "longrope_short": LLAMA | SHORT | {"rope_scaling": LONGROPE | {"original_max_position_embeddings": 32}},
    "mistral": LLAMA | {"model_type": "mistral", "sliding_window": 4, "head_dim": 16},
    "mistral_whole": LLAMA | {"model_type": "mistral", "sliding_window": None, "hidden_act": "relu"},
    "qwen2": LLAMA | {"model_type": "qwen2", "sliding_window": 3, "max_window_layers": 0},
    "qwen2_window": LLAMA | QWEN_WINDOW | {"model_type": "qwen2", "max_window_layers": 1},
    "qwen3": LLAMA | {"model_type": "qwen3", "head_dim": 12, "tie_word_embeddings": True},
    "qwen3_types": LLAMA
    | QWEN_WINDOW
    | {"model_type": "qwen3", "head_dim": 8, "attention_bias": True}
    | {"layer_types": ["sliding_attention", "full_attention"]},
    "gpt2": GPT2,
    "gpt2_scaled": GPT2 | {"scale_attn_by_inverse_layer_idx": True, "n_inner": 20, "layer_norm_epsilon": 0.01},
    "gpt2_plain": GPT2 | {"scale_attn_weights": False, "activation_function": "relu", "tie_word_embeddings": False},
}


def record(name, config, folder):
    """Returns the logits of a prompt, and the tokens that follow if each is chosen from the whole sequence anew."""
    model, loading = transformers.AutoModelForCausalLM.from_pretrained(
        write_model(folder, config), output_loading_info=True
    )
    assert not any(loading.values()), loading
    ids = torch.from_numpy(token_ids(2, 11))
    logits = model(ids).logits.numpy()
    for _ in range(6):
        ids = torch.cat([ids, model(ids).logits[:, -1:].argmax(2)], 1)
    return {f"{name}.config": json.dumps(config), f"{name}.logits": logits, f"{name}.tokens": ids[:, 11:].numpy()}


if __name__ == "__main__":
    cases = {}
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        for name, config in CONFIGS.items():
            cases |= record(name, config, Path(scratch) / name)
    np.savez_compressed(Path(__file__).with_name("huggingface_cases.npz"), **cases)
