"""Exports microsoft/resnet-50 from Hugging Face, and classifies scikit-image's photographs on a simulated C600.

Usage: classify_photographs.py [FOLDER], with torch, transformers, onnxscript, onnxruntime and scikit-image installed.
Prints each mode's top five beside ONNX Runtime's, and exits with 1 unless float32 and float16 have the same five.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnxruntime
import skimage.data
import torch
import transformers
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float32]
ROOT = Path(__file__).parents[1]
MODEL = "microsoft/resnet-50"
PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "rocket", "stereo_motorcycle", "camera")
MODES = {
    "float32": ["--format", "float32"],
    "float16, float32 partials": ["--format", "float16", "--partials", "float32"],
    "float16 throughout": ["--format", "float16", "--partials", "float16"],
    "float8_143": ["--format", "float8_143"],
    "float8_152": ["--format", "float8_152"],
}


def photographs() -> Array:
    images = [getattr(skimage.data, name)() for name in PHOTOGRAPHS]
    images = [image[0] if isinstance(image, tuple) else image for image in images]
    images = [np.dstack([image] * 3) if image.ndim == 2 else image for image in images]
    pixels = transformers.AutoImageProcessor.from_pretrained(MODEL)(images, return_tensors="pt")["pixel_values"]
    return np.asarray(pixels, np.float32)


def export(path: Path, images: Array) -> dict[int, str]:
    """Returns the names of the classes."""
    model = transformers.AutoModelForImageClassification.from_pretrained(MODEL).eval()
    open_batch = [{0: torch.export.Dim("batch")}]
    torch.onnx.export(model, (torch.from_numpy(images),), path, dynamic_shapes=open_batch, verbose=False)
    return {index: label.split(",")[0] for index, label in model.config.id2label.items()}


def simulate(folder: Path, flags: list[str]) -> tuple[Array, float]:
    """Returns the logits and the simulated seconds."""
    command = [ROOT / "build/tilesim", "run", folder / "resnet50.onnx", "--arch", "c600", "--no-reference"]
    files = ["--input", folder / "images.npy", "--save", folder, "--json", "-"]
    report = json.loads(subprocess.check_output([*map(str, [*command, *files]), *flags]))
    return np.load(folder / report["outputs"][0]["file"]).astype(np.float32), report["total"]["seconds"]


def top_five(logits: Array) -> list[list[int]]:
    return [[int(index) for index in np.argsort(-row, kind="stable")[:5]] for row in logits]


def main(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    images = photographs()
    np.save(folder / "images.npy", images)
    labels = export(folder / "resnet50.onnx", images)
    session = onnxruntime.InferenceSession(folder / "resnet50.onnx")
    want = session.run(None, {session.get_inputs()[0].name: images})[0]
    for name, classes in zip(PHOTOGRAPHS, top_five(want), strict=True):
        print(f"{name}: {', '.join(labels[index] for index in classes)}")

    print("\n| Mode | Same first | Same five | In the same order | Of the five | SQNR | Time |")
    print("| --- " * 7 + "|")
    status = 0
    for mode, flags in MODES.items():
        got, seconds = simulate(folder, flags)
        pairs = list(zip(top_five(got), top_five(want), strict=True))
        counts = [sum(a[0] == b[0] for a, b in pairs), sum(set(a) == set(b) for a, b in pairs)]
        counts += [sum(a == b for a, b in pairs), sum(len({*a} & {*b}) for a, b in pairs)]
        sqnr_db = 10 * np.log10((want**2).sum() / ((got - want) ** 2).sum())
        print(f"| {mode} | {' | '.join(map(str, counts))} | {sqnr_db:.1f} dB | {seconds * 1e6:,.0f} us |")
        status |= "float8" not in mode and counts[1] < len(pairs)
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build/photographs"))
