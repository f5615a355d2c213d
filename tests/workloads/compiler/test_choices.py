"""What tilesim chooses is no worse than not choosing, and what it reports can be pinned."""

import numpy as np
import pytest
from command import op, seeded, seeds, settings

FORMATS = ("float32", "float16", "float8_143")


def cycles(tilesim, *words):
    return tilesim.run(*words, "--timing-only").total["cycles"]


def random_chain(tilesim, rng, layers):
    size, ops = int(rng.integers(4, 40)), []
    for index in range(layers):
        keys = {"filters": int(rng.integers(1, 9)) * 8, "kernel_shape": 3, "padding": 1, "bias": bool(rng.integers(2))}
        ops += [{"name": f"conv{index}", "op": "conv", **keys}, {"name": f"relu{index}", "op": "relu"}]
    return tilesim.workload({"x": seeded("float32", rng.integers(1, 3), rng.integers(1, 65), size, size)}, ops)


@pytest.mark.parametrize("seed", seeds(12))
def test_auto_is_never_slower_than_direct(tilesim, seed):
    path = random_chain(tilesim, np.random.default_rng(seed), 1 + seed % 3)
    machine = [("mini", "c600", "vanilla", "hybrid")[seed % 4], "--format", FORMATS[seed // 4 % 3]]
    auto = tilesim.wrapped(path, {"match": "conv*", "algorithm": "auto"})
    assert cycles(tilesim, auto, *machine) <= cycles(tilesim, path, *machine)


def test_auto_that_chooses_direct_is_direct(tilesim):
    flags = ["mini", "--format", "float8_143", "--timing-only"]
    ops = [op("conv", "y", "x", filters=8, kernel_shape=3), op("relu", "r", "y")]
    path = tilesim.workload({"x": seeded("float32", 1, 3, 32, 32)}, ops)
    auto = tilesim.run(tilesim.wrapped(path, {"match": "y", "algorithm": "auto"}), *flags)
    assert auto.report["ops"] == tilesim.run(path, *flags).report["ops"]
    assert auto.last_op["fused"] == [{"name": "r", "op": "relu"}]


def test_a_program_for_auto_replays_whichever_it_chose(tilesim):
    ops = [
        op("conv", "thin", "x", filters=64, kernel_shape=3, algorithm="auto"),
        op("relu", "a", "thin"),
        op("conv", "deep", "a", filters=64, kernel_shape=3, algorithm="auto"),
        op("relu", "b", "deep"),
    ]
    path = tilesim.workload({"x": seeded("float32", 1, 1, 20, 20)}, ops)
    compiled = tilesim.run(path, "mini", "--dump-program", "program.txt")
    assert [entry.get("algorithm") for entry in compiled.report["ops"]] == ["direct", "winograd", None]
    replayed = tilesim.run(path, "mini", "--program", "program.txt")
    assert (replayed.total, replayed.output().tobytes()) == (compiled.total, compiled.output().tobytes())


@pytest.mark.parametrize("seed", seeds(18))
def test_a_fused_relu_costs_no_more_than_a_separate_one(tilesim, seed):
    path = random_chain(tilesim, np.random.default_rng(seed), 1)
    machine = [("mini", "c600", "vanilla")[seed % 3], "--format", FORMATS[seed // 3 % 3]]
    assert cycles(tilesim, path, *machine) <= cycles(tilesim, path, *machine, "--no-fusion")


@pytest.mark.parametrize("chip", [["hybrid"], ["vanilla"], ["hybrid", *settings(vanilla__patterns="[conv]")]], ids=str)
def test_the_plans_of_a_report_pin_what_ran(tilesim, chip):
    tensors = {"x": seeded("float32", 1, 8, 12, 12), "small": seeded("float32", 2, 2), "codes": seeded("int8", 9, 9)}
    ops = [
        op("conv", "image", "x", filters=16, kernel_shape=3),
        op("softmax", "shares", "image"),
        op("matmul", "pinned", "small", "small", unit="host"),
        op("matmul", "integers", "codes", "codes"),
    ]
    outputs = ["shares", "pinned", "integers"]
    first = tilesim.run(tilesim.workload(tensors, ops, outputs=outputs), *chip)
    assert first.report["ops"][2]["plan"] == {"unit": "host"}
    del ops[2]["unit"]
    pins = [{"match": entry["name"], "plan": entry["plan"]} for entry in first.report["ops"]]
    second = tilesim.run(tilesim.workload(tensors, ops, outputs=outputs, overrides=pins), *chip)
    for key in ("unit", "plan", "cycles"):
        assert [entry[key] for entry in second.report["ops"]] == [entry[key] for entry in first.report["ops"]]


def test_an_empty_plan_is_one_tile_and_says_so(tilesim):
    run = tilesim.run(tilesim.product("float32", 8, 8, 8, plan={}), "mini")
    assert (run.last_op["unit"], run.last_op["tiles"]) == ("tiles", 1)
    assert "the host's plan is {unit: host}" in run.report["warnings"][0]
    assert tilesim.run(tilesim.product("float32", 8, 8, 8, plan={}, unit="host"), "mini").last_op["unit"] == "host"
    conflict = tilesim.product("float32", 8, 8, 8, plan={"unit": "host"}, unit="tiles")
    assert "the plan is one for the host" in tilesim.refusal(conflict, "mini")
