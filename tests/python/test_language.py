"""Text in and out of a small local model, and PyTorch modules as workloads."""

import json

import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
import tilesim
from language_models import LLAMA, VOCABULARY, write_model

WORDS = [f"w{index}" for index in range(VOCABULARY)]
SMALL = {"settings": {"tiles.count": 4}}


def model_with_words(folder, **keys):
    write_model(folder, LLAMA | keys)
    tokenizer = {
        "version": "1.0",
        "model": {"type": "WordLevel", "vocab": {word: index for index, word in enumerate(WORDS)}, "unk_token": "w0"},
        "pre_tokenizer": {"type": "Whitespace"},
        "truncation": {"max_length": 2, "strategy": "LongestFirst", "direction": "Right", "stride": 0},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def test_generate_continues_the_text_of_a_model_from_the_hub(tmp_path, monkeypatch):
    folder = model_with_words(tmp_path / "model")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **_: {"owner/name": folder}[name])
    result = tilesim.generate("owner/name", "w3 w17 w5", new_tokens=5, format="fp8_row", batch=2, **SMALL)
    plain = tilesim.run(folder, "hbm", inputs=[np.array([[3, 17, 5]])], new_tokens=5, format="fp8_row", **SMALL)
    (tokens,) = plain.report["generation"]["tokens"]
    assert result.figures["tokens"] == [tokens, tokens]
    assert result.text == "".join(f" w{token}" for token in tokens)
    assert result.outputs["logits"].shape == (2, 5, VOCABULARY)

    ending = model_with_words(tmp_path / "ending", eos_token_id=[tokens[2]])
    cut = tilesim.generate(ending, "w3 w17 w5", new_tokens=5, format="fp8_row", **SMALL)
    assert cut.text.split() == result.text.split()[: tokens.index(tokens[2])]


def test_evaluate_cuts_the_text_into_sequences(tmp_path):
    folder = model_with_words(tmp_path / "model")
    with pytest.warns(tilesim.TilesimWarning, match="last 4 tokens"):
        exact, narrow = tilesim.evaluate(folder, " ".join(WORDS), formats=["float32", "nvfp4"], tokens=12, **SMALL)
    ids = np.arange(36).reshape(3, 12)
    logits = tilesim.run(folder, "hbm", inputs=[ids], **SMALL).outputs["logits"][:, :-1].astype(np.float64)
    losses = np.log(np.exp(logits).sum(2)) - np.take_along_axis(logits, ids[:, 1:, None], 2)[..., 0]
    assert exact["perplexity"] == pytest.approx(np.exp(losses.mean()), 1e-5)
    assert exact["kl_divergence"] < 1e-9 < 1e-3 < narrow["kl_divergence"]


def test_evaluate_takes_formats_as_objects(tmp_path):
    folder, cache = model_with_words(tmp_path / "model"), tilesim.formats()["float8_e4m3fn"]
    named, given = (tilesim.evaluate(folder, "w1 w2 w3", kv_format=each, **SMALL) for each in (cache.name, cache))
    assert named == given
    assert tilesim.evaluate(folder, "w1 w2 w3", kv_format=ml_dtypes.float8_e4m3fn, **SMALL) == named
    with pytest.raises(TypeError, match="formats"):
        tilesim.evaluate(folder, "w1 w2", format="nvfp4")


def test_text_needs_a_tokenizer_weights_and_tokens(tmp_path):
    folder = model_with_words(tmp_path / "model")
    for call in (tilesim.generate, tilesim.evaluate):
        with pytest.raises(tilesim.InputError, match="tokens"):
            call(folder, "")
    for file, cause in (("model.safetensors", "no weights"), ("tokenizer.json", "no tokenizer")):
        (folder / file).unlink()
        with pytest.raises(tilesim.InputError, match=cause):
            tilesim.generate(folder, "w1")


def test_a_torch_module_runs_as_it_does_in_inference():
    torch = pytest.importorskip("torch")

    class Gated(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(torch.nn.Linear(8, 4), torch.nn.BatchNorm1d(4), torch.nn.Dropout())

        def forward(self, x, gate):
            return self.layers(x) * gate

    module, x, gate = Gated(), torch.randn(3, 8, requires_grad=True), torch.randn(3, 4)
    results = [tilesim.run(module, "mini", inputs=each) for each in ([x, gate.numpy()], {"gate": gate, "x": x})]
    assert module.training
    for result in results:
        (got,) = result.outputs.values()
        np.testing.assert_allclose(got, module.eval()(x, gate).detach(), atol=1e-5)
    narrow = tilesim.run(torch.nn.Linear(8, 4).bfloat16(), "hbm", inputs=x.bfloat16())
    assert narrow.report["outputs"][0]["dtype"] == "bfloat16"
    with pytest.raises(TypeError, match="example inputs"):
        tilesim.run(module, "mini")
