"""Writes small Hugging Face folders, with weights that depend only on the config."""

import json
import zlib

import numpy as np

VOCABULARY = 40
SIZES = {"vocab_size": VOCABULARY, "hidden_size": 48, "intermediate_size": 56, "num_hidden_layers": 2}
LLAMA = {"model_type": "llama", **SIZES, "num_attention_heads": 6, "num_key_value_heads": 2}
GPT2 = {"model_type": "gpt2", "vocab_size": VOCABULARY, "n_embd": 48, "n_layer": 2, "n_head": 3, "n_positions": 200}


def token_ids(batch, tokens, seed=0):
    return np.random.RandomState(seed).randint(0, VOCABULARY, (batch, tokens)).astype(np.int64)


def gpt2_shapes(config):
    width = config["n_embd"]
    inner = config.get("n_inner") or 4 * width
    layer = {"ln_1": [width], "attn.c_attn": [width, 3 * width], "attn.c_proj": [width, width], "ln_2": [width]}
    layer |= {"mlp.c_fc": [width, inner], "mlp.c_proj": [inner, width]}
    modules = {f"h.{index}.{name}": shape for index in range(config["n_layer"]) for name, shape in layer.items()}
    shapes = {"wte.weight": [config["vocab_size"], width], "wpe.weight": [config["n_positions"], width]}
    for name, shape in (modules | {"ln_f": [width]}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    head = {} if config.get("tie_word_embeddings", True) else {"lm_head.weight": shapes["wte.weight"]}
    return {f"transformer.{name}": shape for name, shape in shapes.items()} | head


def llama_shapes(config):
    family, width, inner = config["model_type"], config["hidden_size"], config["intermediate_size"]
    size = config.get("head_dim") or width // config["num_attention_heads"]
    q, kv = config["num_attention_heads"] * size, config["num_key_value_heads"] * size
    attention = {"q_proj": [q, width], "k_proj": [kv, width], "v_proj": [kv, width], "o_proj": [width, q]}
    mlp = {"gate_proj": [inner, width], "up_proj": [inner, width], "down_proj": [width, inner]}
    layer = {"input_layernorm.weight": [width], "post_attention_layernorm.weight": [width]}
    for name, shape in attention.items():
        has_bias = name != "o_proj" if family == "qwen2" else config.get("attention_bias")
        layer |= {f"self_attn.{name}.weight": shape} | ({f"self_attn.{name}.bias": shape[:1]} if has_bias else {})
    for name, shape in mlp.items():
        layer |= {f"mlp.{name}.weight": shape} | ({f"mlp.{name}.bias": shape[:1]} if config.get("mlp_bias") else {})
    if family == "qwen3":
        layer |= {"self_attn.q_norm.weight": [size], "self_attn.k_norm.weight": [size]}
    table = [config["vocab_size"], width]
    shapes = {"model.embed_tokens.weight": table, "model.norm.weight": [width]}
    for index in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
    return shapes | ({} if config.get("tie_word_embeddings") else {"lm_head.weight": table})


def weights_for(config):
    """Each weight has so few bits that float16 and bfloat16 hold it."""
    weights = {}
    for name, shape in (gpt2_shapes if config["model_type"] == "gpt2" else llama_shapes)(config).items():
        steps = np.random.RandomState(zlib.crc32(name.encode())).randint(-32, 33, shape)
        weights[name] = (steps / 128 + (len(shape) == 1 and name.endswith("weight"))).astype(np.float32)
    return weights


def safetensors(tensors, dtype="F32"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        own = dtype(name) if callable(dtype) else dtype
        codes = (
            (values.view(np.uint32) >> 16).astype("<u2") if own == "BF16" else values.astype(f"<f{int(own[1:]) // 8}")
        )
        header[name] = {"dtype": own, "shape": values.shape, "data_offsets": [len(data), len(data) + codes.nbytes]}
        data += codes.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def write_model(folder, config, weights=None, dtype="F32", shards=1):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    weights = weights_for(config) if weights is None else weights
    files = {name: f"model-{index % shards}.safetensors" for index, name in enumerate(weights)}
    if shards == 1:
        files = dict.fromkeys(weights, "model.safetensors")
    else:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}, indent=2))
    for file in set(files.values()):
        (folder / file).write_bytes(safetensors({name: weights[name] for name in files if files[name] == file}, dtype))
    return folder
