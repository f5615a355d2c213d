"""Writes small valid files for each reader into FOLDER/READER. Usage: make_seeds.py TILESIM FOLDER"""

import io
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PROGRAM_SOURCE = """
tensors:
  x: {shape: [1, 2, 4, 4], dtype: float16, init: normal}
  w: {shape: [2, 2, 3, 3], dtype: float16, init: normal}
  x4: {shape: [1, 20, 2, 2], dtype: nvfp4, init: normal}
  w4: {shape: [2, 20, 2, 2], dtype: int4_1x128, init: normal}
  t: {shape: [5], dtype: float64, init: uniform}
ops:
  - {name: y, op: %s}
"""
OPERATORS = (
    "conv, inputs: [x, w], padding: 1",
    "conv, inputs: [x, w], algorithm: winograd",
    "cast, inputs: [x], to: mxfp4_e2m1",
    "cast, inputs: [x], to: nvfp4",
    "conv, inputs: [x4, w4]",
    "conv, inputs: [x, w], memory: dram, plan: {serial: {rows: 2, out_channels: 2}}",
    "softmax, inputs: [x]",
    "hbc, inputs: [t, t, t]",
)


def examples(language: str) -> list[bytes]:
    pages = "".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md")))
    return [block.encode() for block in re.findall(rf"```{language}\n(.*?)```", pages, re.S)]


def contents(folder: Path, pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.glob(pattern))]


def arrays() -> Iterator[bytes]:
    for version in (1, 2, 3):
        for array in (
            np.arange(6, dtype=">f4").reshape(2, 3).T,
            np.ones(1, np.uint8),
            np.float16(1),
            np.zeros((0, 2), bool),
        ):
            file = io.BytesIO()
            np.lib.format.write_array(file, np.asarray(array), (version, 0))
            yield file.getvalue()


def archives() -> Iterator[bytes]:
    for save in (np.savez, np.savez_compressed):
        file = io.BytesIO()
        save(file, x=np.eye(3), labels=np.arange(3))
        yield file.getvalue()


def programs(tilesim: str) -> Iterator[bytes]:
    for operator in OPERATORS:
        other = ["hbm", "--set", "tiles.count=2", "--weights-in", "dram"] if "dram" in operator else ["vanilla"]
        for arch in (["mini", "--set", "tiles.count=2"], other):
            command = [tilesim, "run", "/dev/stdin", "--arch", *arch, "--timing-only", "--dump-program", "/dev/stderr"]
            yield subprocess.run(
                command, input=(PROGRAM_SOURCE % operator).encode(), capture_output=True, check=True
            ).stderr


def main() -> None:
    tflite = np.load(ROOT / "tests/workloads/import/tflite/tflite_cases.npz")
    onnx = Path("/usr/share/libonnx-testdata/data")
    seeds = {
        "npy": arrays(),
        "npz": archives(),
        "tflite": [tflite[key].tobytes() for key in tflite.files if key.endswith(".model")],
        "onnx": contents(onnx, "node/*/model.onnx") + contents(onnx, "pytorch-*/*/model.onnx"),
        "csv": [
            b'Title\n\nLayer;M;N;K\r\n"a""b";4;5;1e1\n',
            b"Layer name,IFMAP Height,IFMAP Width,Filter Height,Filter Width,"
            b"Channels,Num Filter,Strides\nDP,9,9,3,3,2,4,1,2\n",
        ],
        "workload": contents(ROOT, "configs/workloads/*")
        + examples("yaml")
        + [(PROGRAM_SOURCE % op).encode() for op in OPERATORS],
        "architecture": [
            *contents(ROOT, "configs/arch/*"),
            *examples("yaml"),
            b"[general]\nrun_name = a\n[architecture_presets]\nArrayHeight: 4\nArrayWidth: 4\n"
            b"IfmapSramSzkB: 8\nFilterSramSzkB: 8\nOfmapSramSzkB: 8\nDataflow: os\n",
        ],
        "program": programs(sys.argv[1]),
    }
    for reader, files in seeds.items():
        folder = Path(sys.argv[2]) / reader
        folder.mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(files):
            (folder / f"seed{index}").write_bytes(content)


if __name__ == "__main__":
    main()
