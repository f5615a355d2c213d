"""Runs language models on plain text. The extra `llm` has the packages that fetch and tokenize for it."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ._command import Source, call_on, check_flags, setting_words
from ._errors import InputError, TilesimWarning
from ._numerics import FormatLike, defined_formats, format_flags, format_name
from ._run import Result, run

Model = str | os.PathLike[str]


@dataclass(frozen=True)
class Generation(Result):
    text: str
    """The new tokens as text, up to the first that ends a sequence. The device decodes on past that one."""

    @property
    def figures(self) -> dict[str, Any]:
        """The report's `generation`, with `tokens`, `first_token_seconds` and `tokens_per_second`."""
        figures: dict[str, Any] = self.report["generation"]
        return figures


def _folder_and_tokenizer(model: Model) -> tuple[Path, Any]:
    try:
        from huggingface_hub import snapshot_download
        from tokenizers import Tokenizer
    except ImportError as error:
        raise ImportError(f"text needs tilesim's extra 'llm', which installs {error.name}") from error
    files = ["config.json", "model*.safetensors", "model.safetensors.index.json", "tokenizer.json"]
    is_local = isinstance(model, os.PathLike) or Path(model).is_dir()
    folder = Path(model if is_local else snapshot_download(model, allow_patterns=files)).absolute()
    if not (folder / "tokenizer.json").is_file():
        raise InputError(f"{os.fspath(model)}: the model has no tokenizer.json")
    # The command would draw seeded weights, whose text means nothing.
    if not any(folder.glob("model*.safetensors")):
        raise InputError(f"{os.fspath(model)}: the model has no weights in safetensors files")
    # The file may ask for truncation or padding, which would silently change the text.
    whole_text = json.loads((folder / "tokenizer.json").read_bytes()) | {"truncation": None, "padding": None}
    tokenizer = Tokenizer.from_str(json.dumps(whole_text))
    # From version 1 on, a tokenizer encodes only once compiled. Users of transformers are held to an earlier version.
    return folder, tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def generate(model: Model, text: str, arch: Source = "hbm", *, new_tokens: int = 32, **keywords: Any) -> Generation:
    """Continues the text greedily on the simulated chip.

    `model` is a name on the Hugging Face hub, or a folder. Other keywords are those of `run`, such as format="nvfp4".
    With `batch`, every sequence has this text.
    """
    folder, tokenizer = _folder_and_tokenizer(model)
    prompt = np.tile(np.array(tokenizer.encode(text).ids, np.int64), (keywords.get("batch") or 1, 1))
    if prompt.size == 0:
        raise InputError("the text has no tokens")
    result = run(folder, arch, inputs=[prompt], new_tokens=new_tokens, **keywords)
    tokens = result.report["generation"].get("tokens", [[]])[0]
    ends = np.atleast_1d(json.loads((folder / "config.json").read_bytes()).get("eos_token_id"))
    kept = next((tokens[:place] for place, token in enumerate(tokens) if token in ends), tokens)
    # Some tokenizers drop the blank at the start of a text, so the new tokens are decoded behind the prompt.
    before, after = (tokenizer.decode(ids) for ids in (prompt[0].tolist(), prompt[0].tolist() + kept))
    shared = os.path.commonprefix([before, after])  # noqa: RUF071 - These are no paths.
    return Generation(result.report, result.outputs, after[len(shared) :])


def evaluate(
    model: Model,
    text: str,
    arch: Source = "hbm",
    *,
    formats: FormatLike | Sequence[FormatLike] = (),
    weight_format: FormatLike | None = None,
    activation_format: FormatLike | None = None,
    attention_format: FormatLike | None = None,
    kv_format: FormatLike | None = None,
    partials: FormatLike | None = None,
    tokens: int = 512,
    settings: Mapping[str, object] | None = None,
    **more_flags: object,
) -> list[dict[str, Any]]:
    """Scores the model on the text in each format, as `tilesim eval` does, and returns its `results`.

    The text is cut into sequences of `tokens`. Other keywords are the command's flags, such as max_kl=0.1.
    """
    if "format" in more_flags:
        raise TypeError("evaluate() takes 'formats', which may be one format or several")
    check_flags("eval", more_flags)
    chosen = format_flags(
        weight_format=weight_format,
        activation_format=activation_format,
        attention_format=attention_format,
        kv_format=kv_format,
        partials=partials,
    )
    folder, tokenizer = _folder_and_tokenizer(model)
    ids = np.array(tokenizer.encode(text).ids, np.int64)
    length = min(tokens, ids.size)
    if length < 2:
        raise InputError("a sequence needs at least 2 tokens")
    if left := ids.size % length:
        warnings.warn(f"the last {left} tokens fill no sequence of {length}, and are left out", TilesimWarning, 2)
    listed: Sequence[Any] = formats if isinstance(formats, list | tuple) else [formats]
    with TemporaryDirectory(prefix="tilesim-") as name:
        np.savez(Path(name) / "text.npz", tokens=ids[: ids.size - left].reshape(-1, length))
        flags = {
            **chosen,
            "arch": arch,
            "set": setting_words(settings),
            "data": Path(name) / "text.npz",
            "format": [format_name(each) for each in listed],
            "define": defined_formats(),
            "json": "-",
        }
        results: list[dict[str, Any]] = json.loads(call_on("eval", folder, **flags, **more_flags))["results"]
    return results
