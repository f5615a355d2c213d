"""Hugging Face folders against what transformers computes for them, and folders that are damaged."""

import json
from pathlib import Path

import numpy as np
import pytest
from definitions import sqnr_db
from language_models import GPT2, LLAMA, safetensors, token_ids, weights_for, write_model

CASES = np.load(Path(__file__).with_name("huggingface_cases.npz"))
NAMES = [key.removesuffix(".config") for key in CASES.files if key.endswith(".config")]
PROMPT = token_ids(2, 11)


def logits_of(tilesim, model, *flags):
    return tilesim.run(model, "mini", *tilesim.inputs(PROMPT), *flags).output()


@pytest.mark.parametrize("name", NAMES)
def test_a_model_gives_the_logits_and_the_tokens_of_transformers(tilesim, name):
    folder = write_model(tilesim.path(), json.loads(str(CASES[f"{name}.config"])), shards=1 + len(name) % 3)
    arch = ("mini", "vanilla")[NAMES.index(name) % 4 == 1]
    run = tilesim.run(folder, arch, *tilesim.inputs(PROMPT))
    assert sqnr_db(run.output(), CASES[f"{name}.logits"]) > 90
    assert run.report["outputs"][0]["sqnr_db"] > 90
    if name == "dynamic_beyond":
        assert "changes its frequencies" in tilesim.refusal(folder, arch, "--tokens", 11, "--new-tokens", 6)
        return
    decoded = tilesim.run(folder, arch, *tilesim.inputs(PROMPT), "--new-tokens", 6)
    assert decoded.report["generation"]["tokens"] == CASES[f"{name}.tokens"].tolist()


@pytest.mark.parametrize("dtype", ["F16", "BF16", lambda name: "F32" if "norm" in name else "BF16"])
def test_narrow_checkpoints_run_as_they_are_or_in_float32(tilesim, dtype):
    folder = write_model(tilesim.path(), LLAMA, dtype=dtype)
    assert sqnr_db(logits_of(tilesim, folder, "--format", "float32"), CASES["llama.logits"]) > 90
    run = tilesim.run(folder, "hbm", "--set", "tiles.count=4", *tilesim.inputs(PROMPT))
    assert run.report["outputs"][0]["dtype"] == ("float16" if dtype == "F16" else "bfloat16")
    assert 20 < sqnr_db(run.output(), CASES["llama.logits"]) < 70


def test_checkpoints_as_people_save_them(tilesim):
    bare = {name.removeprefix("transformer."): values for name, values in weights_for(GPT2).items()}
    bare |= {"h.0.attn.bias": np.ones((1, 1, 4, 4), np.float32), "lm_head.weight": bare["wte.weight"]}
    folder = write_model(tilesim.path(" a model"), GPT2, bare)
    config = json.dumps(GPT2 | {"n_inner": None, "n_ctx": 9, "id2label": {"0": "é😀"}}, indent="\t")
    (folder / "config.json").write_bytes(b"\xef\xbb\xbf" + config.replace("\n", "\r\n").encode())
    run = tilesim.run(f"{folder}/", "mini", *tilesim.inputs(PROMPT[0].astype(np.uint16)))
    assert sqnr_db(run.output(), CASES["gpt2.logits"][:1]) > 90
    assert (run.report["workload"], run.report["warnings"]) == (folder.name, [])


def test_a_config_alone_has_seeded_weights(tilesim):
    folder = write_model(tilesim.path(), LLAMA)
    run = tilesim.run(folder / "config.json", "mini", "--tokens", 5, "--batch", 3)
    assert run.output().shape == (3, 5, 40)
    assert all(entry["seeded"] for entry in run.report["inputs"])
    assert "name its folder" in run.report["warnings"][0]

    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "pytorch_model.bin" in tilesim.refusal(folder, "mini")
    assert tilesim.run(folder, "mini", "--timing-only", "--tokens", 5, "--batch", 3).total == run.total

    (folder / "pytorch_model.bin").unlink()
    in_yaml = tilesim.text_file(json.dumps({"tokens": 5, "config": LLAMA}))
    for model, flags in ((folder, ["--tokens", 5]), (in_yaml, [])):
        np.testing.assert_array_equal(tilesim.run(model, "mini", "--batch", 3, *flags).output(), run.output())


def test_a_preset_wins_over_a_folder_and_says_so(tilesim):
    write_model(Path("gpt2"), GPT2)
    assert tilesim.run("./gpt2", "mini", "--timing-only").report["outputs"][0]["shape"] == [1, 128, 40]
    assert "./gpt2" in tilesim.run("gpt2", "vanilla", "--timing-only", "--tokens", 1).report["warnings"][0]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("gpt2", 124_439_808),
        ("llama3_1b", 1_235_814_400),
        ("llama3_3b", 3_212_749_824),
        ("llama3_8b", 8_030_261_248),
        ("llama3_70b", 70_553_706_496),
    ],
)
def test_a_preset_has_the_published_number_of_parameters(tilesim, name, parameters):
    report = tilesim.run(name, "vanilla", "--timing-only", "--tokens", 1, "--set", "dram.gib=200").report
    assert sum(int(np.prod(each["shape"])) for each in report["inputs"] if each["role"] == "constant") == parameters


@pytest.mark.parametrize(
    ("keys", "word"),
    [
        ({"model_type": "gemma2"}, "gemma2"),
        ({"quantization_config": {"quant_method": "awq"}}, "quantization_config"),
        ({"attn_logit_softcapping": 50.0}, "attn_logit_softcapping"),
        ({"num_local_experts": 8}, "num_local_experts"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"rope_interleaved": True}, "rope_interleaved"),
        ({"auto_map": {"AutoModel": "own.Model"}}, "auto_map"),
        ({"is_causal": False}, "is_causal"),
        ({"hidden_act": "relu2"}, "hidden_act"),
        ({"rope_scaling": {"rope_type": "mrope"}}, "rope_type"),
        ({"rope_parameters": {"rope_type": "default", "mrope_section": [1, 1, 2]}}, "mrope_section"),
        ({"rope_scaling": {"type": "linear"}}, "factor"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "LlamaForSequenceClassification"),
        ({"model_type": "qwen2", "layer_types": ["linear_attention"] * 2}, "linear_attention"),
        ({"model_type": "qwen2", "layer_types": ["full_attention"]}, "each of the 2 layers"),
        ({"num_key_value_heads": 4}, "num_key_value_heads"),
        ({"num_hidden_layers": 10**9}, "num_hidden_layers"),
        ({"rms_norm_esp": 0.1}, "rms_norm_eps"),
        ({"dtype": "int8"}, "dtype"),
    ],
)
def test_a_config_that_is_not_implemented_is_refused_by_name(tilesim, keys, word):
    path = tilesim.text_file(json.dumps(LLAMA | keys, indent=1), ".json")
    message = tilesim.refusal(path, "mini")
    assert word in message
    assert f"{path}:" in message


@pytest.mark.parametrize("entry", ["num_key_value_heads:2", "\u00a0 num_key_value_heads: 2", "head_dim 8"])
def test_a_mistyped_entry_does_not_leave_its_key_at_the_default(tilesim, entry):
    path = tilesim.text_file(f"config: {{model_type: llama,\n {entry}}}")
    assert f"{path}:2: " in tilesim.refusal(path, "hbm", "--timing-only")


def test_keys_and_tensors_without_an_effect_warn(tilesim):
    config = LLAMA | {"colour": "red", "rope_interleaved": False, "attention_dropout": 0.1}
    folder = write_model(tilesim.path(), config, weights_for(LLAMA | {"mlp_bias": True}))
    colour, biases = tilesim.run(folder, "mini", "--timing-only").report["warnings"]
    assert "'colour'" in colour
    assert "no use for 6 " in biases


def with_header(change):
    def damage(content):
        length = int.from_bytes(content[:8], "little")
        header = json.loads(content[8 : 8 + length])
        change(header, header["model.norm.weight"])
        text = json.dumps(header).encode()
        return len(text).to_bytes(8, "little") + text + content[8 + length :]

    return damage


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "too short"),
        (lambda content: content[:100], "cut short"),
        (lambda content: content[:-1], "cut short"),
        (lambda content: content + b"\0", "leave a gap"),
        (lambda content: b"\xff" * 8 + content[8:], "claims a header"),
        (lambda content: content[:8] + b"[" + content[9:], "header is damaged"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (with_header(lambda _, norm: norm.update(shape=[2**40, 2**40])), "model.norm.weight"),
        (with_header(lambda _, norm: norm.update(shape=[-48])), "not negative"),
        (with_header(lambda _, norm: norm.update(shape=[47])), "188 bytes"),
        (with_header(lambda _, norm: norm.update(shape=[6, 8])), "calls for [48]"),
        (with_header(lambda _, norm: norm.update(dtype="I32")), "expected F32, F16 or BF16"),
        (with_header(lambda _, norm: norm.update(data_offsets=[0, 192])), "overlap"),
        (with_header(lambda header, _: header.update(other=header.pop("lm_head.weight"))), "'lm_head.weight'"),
    ],
)
def test_a_damaged_checkpoint_is_refused(tilesim, damage, cause):
    folder = write_model(tilesim.path(), LLAMA)
    (folder / "model.safetensors").write_bytes(damage(safetensors(weights_for(LLAMA))))
    message = tilesim.refusal(folder, "mini", "--timing-only")
    assert cause in message
    assert str(folder) in message


def test_a_damaged_index_is_refused(tilesim):
    folder = write_model(tilesim.path(), LLAMA, shards=2)
    index = folder / "model.safetensors.index.json"
    whole = index.read_text()
    for other, cause in (("../model-1", "same folder"), ("model-0", "has no tensor"), ("model-2", "cannot read")):
        index.write_text(whole.replace("model-1", other))
        assert cause in tilesim.refusal(folder, "mini")
    assert "name the folder" in tilesim.refusal(folder / "model-0.safetensors", "mini")
    (folder / "config.json").unlink()
    assert "config.json: cannot read" in tilesim.refusal(folder, "mini")


def test_tokens_that_the_model_cannot_take_are_refused(tilesim):
    folder = write_model(tilesim.path(), GPT2)
    for ids, cause in (([[3, 40]], "token 1 of sequence 0 is 40"), ([[-1]], "is -1"), ([[0.5]], "integers")):
        assert cause in tilesim.refusal(folder, "mini", *tilesim.inputs(np.array(ids)))
    assert "has 200 positions" in tilesim.refusal(folder, "mini", "--tokens", 200, "--new-tokens", 2)
    assert "[1, 3]" in tilesim.refusal(folder, "mini", "--tokens", 3, *tilesim.inputs(token_ids(1, 4)))
