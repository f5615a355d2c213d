"""Times ResNet-50 and ViT-B/16 in FP8 on c600 beside float32 in ONNX Runtime, and how the simulation scales."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import onnxruntime
import torch
import torchvision
from measure import REPEATS, Row, best_seconds, process_cost, run_benchmark, weight_memory_row

Command = Sequence[str | Path]
Cost = tuple[float, float]  # These are seconds and megabytes.


def inference_of(name: str, folder: Path) -> Callable[[], object]:
    image, path = torch.randn(1, 3, 224, 224), folder / f"{name}.onnx"
    torch.onnx.export(torchvision.models.get_model(name).eval(), (image,), path, input_names=["image"], verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return partial(onnxruntime.InferenceSession(path, options).run, None, {"image": image.numpy()})


def costs_beside(inference: Callable[[], object], *commands: Command) -> tuple[float, list[Cost]]:
    """The peer and the commands take turns, so that a computer whose speed drifts favours none of them."""
    peer_s, rounds = [], []
    for _ in range(REPEATS):
        peer_s.append(best_seconds(inference, repeats=2))  # The first fills the cache again.
        rounds.append([process_cost(command, 1) for command in commands])
    return min(peer_s), [(min(s for s, _ in costs), max(mb for _, mb in costs)) for costs in zip(*rounds, strict=True)]


def wall_seconds(*commands: Command) -> list[float]:
    """The commands take more turns than others, because two cores are less often undisturbed than one."""

    def once(command: Command) -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    rounds = [[once(command) for command in commands] for _ in range(3 * REPEATS)]
    return [min(samples) for samples in zip(*rounds, strict=True)]


def rows_of(what: str, cost: Cost, peer: str, beside: Cost, goals: tuple[float, float]) -> list[Row]:
    return [
        Row(f"{what}, CPU time", f"{cost[0]:.2f} s", f"{peer}{beside[0]:.3f} s", cost[0] / beside[0], at_most=goals[0]),
        Row(f"{what}, memory", f"{cost[1]:.0f} MB", f"{beside[1]:.0f} MB", cost[1] / beside[1], at_most=goals[1]),
    ]


def reference_row(what: str, name: str, workload: str | Path, tilesim: Path) -> Row:
    weights = sum(tensor.numel() for tensor in torchvision.models.get_model(name).parameters())
    return weight_memory_row(what, [tilesim, "run", workload, "--arch", "c600", "--format", "float8_143"], weights)


def transformer_rows(tilesim: Path, folder: Path) -> list[Row]:
    run: Command = [tilesim, "run", "vit_b16", "--arch", "c600", "--format", "float8_143", "--threads", "1"]
    commands = ([*run, flag] for flag in ("--timing-only", "--no-reference"))
    peer_s, (timing, values) = costs_beside(inference_of("vit_b_16", folder), *commands)
    return [
        *rows_of("ViT-B/16, timing only", timing, "ONNX Runtime, ", (peer_s, 500), (2, 1)),
        *rows_of("ViT-B/16 with values", values, "ONNX Runtime, ", (peer_s, 2000), (12, 1)),
        reference_row("ViT-B/16 from ONNX", "vit_b_16", folder / "vit_b_16.onnx", tilesim),
    ]


def measure(tilesim: Path, folder: Path) -> list[Row]:
    run: Command = [tilesim, "run", "resnet50", "--arch", "c600", "--format", "float8_143"]
    timing: Command = [*run, "--timing-only", "--threads", "1"]
    one, two = ([*run, "--no-reference", "--threads", threads] for threads in "12")
    peer_s, (plain, values) = costs_beside(inference_of("resnet50", folder), timing, one)
    one_s, two_s = wall_seconds(one, two)
    return [
        *rows_of("ResNet-50, timing only", plain, "ONNX Runtime, ", (peer_s, 500), (2.5, 1)),
        *rows_of("ResNet-50 with values", values, "ONNX Runtime, ", (peer_s, 2000), (12, 1)),
        reference_row("ResNet-50", "resnet50", "resnet50", tilesim),
        reference_row("ResNet-50 from ONNX", "resnet50", folder / "resnet50.onnx", tilesim),
        Row("Speed-up by two threads", f"{two_s:.2f} s", f"one, {one_s:.2f} s", one_s / two_s, at_least=1.7),
        *rows_of("Near the limit of SRAM", process_cost([*timing, "--set", "tiles.sram_kib=64"]), "", plain, (3, 3)),
        *rows_of("Ten times the batch", process_cost([*timing, "--batch", "10"]), "", plain, (3, 3)),
        *rows_of("Ten times the tiles", process_cost([*timing, "--set", "tiles.count=14720"]), "", plain, (12, 12)),
        *transformer_rows(tilesim, folder),
    ]


if __name__ == "__main__":
    sys.exit(run_benchmark(measure, __doc__))
