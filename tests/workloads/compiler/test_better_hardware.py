"""More tiles, SRAM or bandwidth, or less latency, costs at most 3% more cycles and never stops a workload fitting."""

import functools
import json

import numpy as np
import pytest
from command import op, seeded, seeds, settings

# Each key improves by a factor between these two.
KEYS = {
    "tiles.count": (1.03, 1.6),
    "tiles.sram_kib": (1.02, 1.3),
    "exchange.bytes_per_cycle": (1.2, 2),
    "dram.gb_per_s": (1.1, 2),
    "host_link.gb_per_s": (1.1, 2),
    "exchange.sync_cycles": (0.4, 0.9),
    "exchange.latency_cycles": (0.4, 0.9),
    "dram.latency_ns": (0.4, 0.9),
}
FORMATS = ("float32", "float16", "float8_143")


def small_network(tilesim, rng):
    """Convolutions, some of them depthwise or with a residual sum, and pools."""
    channels, size = rng.choice([8, 24, 64]), rng.integers(12, 60)
    tensors, ops, last = {"x": seeded("float32", rng.choice([1, 2, 4]), channels, size, size)}, [], "x"
    for layer in range(rng.integers(2, 7)):
        kind, taps = rng.choice(["plain", "plain", "residual", "depthwise", "pool"]), int(rng.choice([1, 3]))
        if kind == "pool":
            ops.append(op("max_pool", f"y{layer}", last, kernel_shape=3, stride=2, padding=1))
        else:
            groups = int(channels) if kind == "depthwise" else 1
            outputs = rng.choice([16, 48, 96, 256]) if kind == "plain" else channels
            tensors[f"w{layer}"] = seeded("float32", outputs, channels // groups, taps, taps)
            ops.append(op("conv", f"c{layer}", last, f"w{layer}", padding=taps // 2, groups=groups))
            ops.append(
                op("add", f"y{layer}", f"c{layer}", last)
                if kind == "residual"
                else op("relu", f"y{layer}", f"c{layer}")
            )
            channels = outputs
        last = f"y{layer}"
    return tilesim.workload(tensors, ops)


def cycles_along(tilesim, workload, arch, flags, key, values):
    """The cycles are infinite where the workload does not fit."""
    cycles, report = [], tilesim.path(".json")
    for value in values:
        words = ["run", workload, "--arch", arch, "--timing-only", *flags, "--set", f"{key}={value}", "--json", report]
        fits = tilesim.call(*words, status=(0, 4)).returncode == 0
        cycles.append(json.loads(report.read_text())["total"]["cycles"] if fits else np.inf)
    return cycles


def assert_never_slower(tilesim, *case):
    cycles = cycles_along(tilesim, *case)
    assert all(later <= 1.03 * min(cycles[:index]) for index, later in enumerate(cycles) if index), (case, cycles)


def near_the_limit(tilesim, workload, arch, flags, rng):
    """Takes away some of the SRAM that the workload would use, and returns a case that improves one key."""
    free = tilesim.run(workload, arch, "--timing-only", *flags, *settings(tiles__sram_kib=16384))
    runtime_bytes = free.report["arch"]["tiles"]["runtime_bytes"]
    sram_kib = 2 + int(runtime_bytes + (free.total["peak_tile_bytes"] - runtime_bytes) * rng.uniform(0.3, 1.1)) // 1024
    free.report["arch"]["tiles"]["sram_kib"] = sram_kib
    key = str(rng.choice(list(KEYS)))
    values = [functools.reduce(dict.get, key.split("."), free.report["arch"])]
    for factor in rng.uniform(*KEYS[key], 3):
        values.append(int(np.ceil(values[-1] * factor)))
    return workload, arch, [*flags, *settings(tiles__sram_kib=sram_kib)], key, values


def small_case(tilesim, seed):
    rng = np.random.default_rng(seed)
    arch, tiles = rng.choice(["c600", "bow", "gc2", "mini", "hbm", "hbm"]), rng.choice([4, 16, 48, 128])
    flags = ["--format", rng.choice(FORMATS), *settings(tiles__count=tiles)]
    return near_the_limit(tilesim, small_network(tilesim, rng), arch, flags, rng)


def preset_case(tilesim, seed):
    rng = np.random.default_rng(seed)
    model = rng.choice(["mobilenet", "resnet18", "resnet50", "resnet50v2", "inception_v3"])
    arch = rng.choice(["c600", "c600", "bow", "gc2", "hbm", "mini"])
    return near_the_limit(tilesim, model, arch, ["--format", rng.choice(FORMATS)], rng)


@pytest.mark.parametrize("seed", seeds(24))
def test_on_random_networks(tilesim, seed):
    assert_never_slower(tilesim, *small_case(tilesim, seed))


@pytest.mark.parametrize("seed", seeds(4))
def test_on_the_presets(tilesim, seed):
    assert_never_slower(tilesim, *preset_case(tilesim, seed))


@pytest.mark.parametrize(
    ("model", "dtype", "sram_kib", "key", "values"),
    [
        ("mobilenet", "float16", 70, "tiles.count", [2944, 4096]),
        ("resnet50", "float8_143", 144, "exchange.sync_cycles", [400, 200]),
    ],
)
def test_where_a_greedy_planner_is_many_times_slower(tilesim, model, dtype, sram_kib, key, values):
    assert_never_slower(tilesim, model, "c600", ["--format", dtype, *settings(tiles__sram_kib=sram_kib)], key, values)
