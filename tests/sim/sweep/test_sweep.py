"""Sweeps: their points, the Pareto front, and what survives a crash."""

import csv
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from command import op, seeded, settings

OBJECTIVES = ("seconds", "energy_joules", "area_mm2")


@pytest.fixture
def layer(tilesim):
    tensors = {"x": seeded("float32", 1, 32, 14, 14), "w": {"file": np.ones((32, 32, 3, 3), np.float32) / 3}}
    return tilesim.workload(tensors, [op("conv", "y", "x", "w")]).name


def sweep_file(tilesim, workload, **keys):
    return tilesim.text_file(json.dumps({"arch": "mini", "workloads": [workload], **keys}, indent=1))


def results():
    return list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))


def swept(tilesim, workload, **keys):
    tilesim.call("sweep", sweep_file(tilesim, workload, **keys), "--out", "out")
    return results()


def pending(tilesim, path):
    return len(json.loads(tilesim.call("sweep", path, "--out", "out", "--pending").stdout)["points"])


def test_points_are_single_runs_and_the_front_is_what_nothing_beats(tilesim, layer):
    vary = {
        "tiles": {"count": {"from": 2, "to": 20, "times": 3}, "sram_kib": [4, 64]},
        "format": ["float16", "float8_143"],
    }
    rows = swept(tilesim, layer, vary=vary, set={"batch": 2, "exchange": {"bytes_per_cycle": 8}})
    assert [row["tiles.count"] for row in rows] == ["2"] * 4 + ["6"] * 4 + ["18"] * 4
    assert [row["status"] for row in rows] == ["does_not_fit", "does_not_fit", "ok", "ok"] * 3
    ran = [row for row in rows if row["status"] == "ok"]
    costs = np.array([[float(row[name]) for name in OBJECTIVES] for row in ran])
    for row, own in zip(ran, costs, strict=True):
        keys = settings(tiles__count=row["tiles.count"], tiles__sram_kib=64, exchange__bytes_per_cycle=8)
        total = tilesim.run(layer, "mini", *keys, "--timing-only", "--format", row["format"], "--batch", 2).total
        assert (int(row["cycles"]), *own) == (total["cycles"], *(total[name] for name in OBJECTIVES))
        assert float(row["seconds_per_sample"]) == total["seconds"] / 2
        is_beaten = ((costs <= own).all(1) & (costs < own).any(1)).any()
        assert row["pareto"] == ("false" if is_beaten else "true")
    assert 1 < sum(row["pareto"] == "true" for row in rows) < len(ran)


def test_keys_together_ranges_and_records(tilesim, layer):
    record = {"terms": 4, "alignment_bits": 9, "fraction_bits": 9, "rounding": "up"}
    vary = {
        "tiles.mac": ["h100", record],
        "clock_mhz": {"from": 1.1, "to": 1.3, "step": 0.1},
        "tiles.count": ["1_0", "2e1"],
    }
    rows = swept(tilesim, layer, vary=vary, together=[["tiles.count", "tiles.mac"]])
    assert [(row["clock_mhz"], row["tiles.count"], row["tiles.mac"][:4], row["status"]) for row in rows] == [
        (clock, *pair, "ok") for clock in ("1.1", "1.2", "1.3") for pair in (("10", "h100"), ("20", "{ter"))
    ]


def test_a_larger_sample_has_the_smaller_in_it(tilesim, layer):
    vary = {key: {"from": 1, "to": 50_000, "step": 1} for key in ("clock_mhz", "dram.latency_ns")}
    small, large, other = (
        {(row["clock_mhz"], row["dram.latency_ns"]) for row in swept(tilesim, layer, vary=vary, sample=size, seed=seed)}
        for size, seed in ((3, 0), (5, 0), (3, 1))
    )
    assert (len(small), len(large), len(small & large), len(small & other)) == (3, 5, 3, 0)


def test_constraints_and_an_error_that_needs_values(tilesim, layer):
    vary = {"format": ["float4_e2m1fn", "float8_143", "float16"], "tiles.count": [4, 400]}
    constraints = {"sqnr_db": {"min": 20}, "area_mm2": {"max": 100}}
    rows = swept(tilesim, layer, vary=vary, constraints=constraints, objectives=["energy_joules"])
    assert [(row["feasible"], row["pareto"]) for row in rows[::2]] == [
        ("false", "false"),
        ("true", "true"),
        ("true", "false"),
    ]
    assert rows[1]["reason"] == "sqnr_db is below 20 and area_mm2 is above 100"
    run = tilesim.run(layer, "mini", "--format", "float8_143", *settings(tiles__count=4))
    assert float(rows[2]["sqnr_db"]) == run.report["outputs"][0]["sqnr_db"]


@pytest.mark.slow
def test_only_the_points_whose_inputs_changed_run_again(tilesim, layer):
    Path("chip.yaml").write_text("extends: mini\n")
    path = sweep_file(tilesim, layer, arch="chip.yaml", vary={"tiles.count": [2, 4]})
    path.write_text(path.read_text().replace(f'"{layer}"', f'"{layer}", "hbc"'))
    tilesim.call("sweep", path, "--out", "out")
    Path("chip.yaml").write_text("extends: mini\ntiles: {count: 99}  # which the sweep overrides\n")
    assert pending(tilesim, path) == 0
    np.save(json.loads(Path(layer).read_text())["tensors"]["w"]["file"], np.ones((8, 32, 3, 3), np.float32))
    assert pending(tilesim, path) == 2
    Path("chip.yaml").write_text("extends: mini\nclock_mhz: 100\n")
    assert pending(tilesim, path) == 4
    tilesim.call("sweep", path, "--out", "out")
    for stored in Path("out/points").iterdir():
        stored.write_text(stored.read_text()[:20])
    assert pending(tilesim, path) == 4


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return value


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_sweep_resumes(tilesim, layer, stop):
    path = sweep_file(tilesim, layer, vary={"tiles.count": {"from": 1, "to": 40, "step": 1}})
    with subprocess.Popen([tilesim.binary, "sweep", path, "--out", "out", "--jobs", "1"]) as process:
        kept = wait_until(lambda: {file: file.stat().st_ino for file in Path("out").glob("points/*.json")})
        process.send_signal(stop)
    assert 0 < pending(tilesim, path) < 40
    tilesim.call("sweep", path, "--out", "out")
    assert {file: file.stat().st_ino for file in kept} == kept
    tilesim.call("sweep", path, "--out", "whole")
    assert Path("out/results.csv").read_text() == Path("whole/results.csv").read_text()


@pytest.mark.slow
def test_a_sweep_of_several_batches_runs_each_point_once(tilesim, layer):
    # No point of the first batch has a valid architecture.
    counts = [*range(-69, 0), *range(1, 72)]
    path = sweep_file(tilesim, layer, vary={"tiles.count": counts})
    tilesim.call("sweep", path, "--out", "out")
    assert [(int(row["tiles.count"]), row["status"]) for row in results()] == [
        (count, "ok" if count > 0 else "failed") for count in counts
    ]
    assert "0 of points 129 to 140 are left" in tilesim.call("sweep", path, "--out", "out").stderr


def children_of(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def endless_then_quick(tilesim, **keys):
    """Evaluating the first point's error takes long."""
    path = tilesim.workload(
        {"a": seeded("float16", 1, 2048), "b": seeded("float16", 2048, 2048)}, [op("matmul", "y", "a", "b")]
    )
    vary = {"batch": [8192, 1]}
    return sweep_file(tilesim, path.name, arch="c600", vary=vary, objectives=["sqnr_db"], **keys)


def test_a_point_that_crashes_loses_only_itself(tilesim):
    path = endless_then_quick(tilesim)
    with subprocess.Popen([tilesim.binary, "sweep", path, "--out", "out", "--jobs", "1"]) as process:
        wait_until(Path("out/points").exists)
        (point,) = wait_until(lambda: children_of(process.pid))
        os.kill(wait_until(lambda: children_of(point))[0], signal.SIGABRT)
    assert process.returncode == 0
    assert [(row["status"], row["reason"]) for row in results()] == [
        ("failed", "the run ended with signal 6"),
        ("ok", ""),
    ]
    assert pending(tilesim, path) == 1


def test_a_point_that_takes_too_long_fails(tilesim):
    tilesim.call("sweep", endless_then_quick(tilesim, timeout_seconds=1), "--out", "out", status=(0, 2))
    assert (results()[0]["status"], results()[0]["reason"]) == ("failed", "the run took longer than its time limit")


def test_a_bad_value_fails_only_its_points(tilesim, layer):
    rows = swept(tilesim, layer, vary={"tiles.count": [0, 4], "format": ["float61", "float16"]})
    assert [row["status"] for row in rows] == ["failed"] * 3 + ["ok"]
    assert "did you mean" in rows[2]["reason"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"vary": {"tiles.cuont": [1]}}, "did you mean 'tiles.count'"),
        ({"vary": {"tiles.count": [4, "4.0"]}}, "has 4 twice"),
        ({"vary": {"tiles.count": [4], "tiles": {"count": [5]}}}, "duplicate key 'tiles.count'"),
        ({"vary": {"tiles.count": {"from": 4, "to": 8}}}, "either 'step' or 'times'"),
        ({"vary": {"tiles.count": {"from": 4, "to": 8, "step": 0}}}, "does not rise"),
        ({"vary": {"batch": [1]}, "set": {"batch": 2}}, "both fixed and varied"),
        ({"vary": {"batch": [1, 2], "clock_mhz": [1]}, "together": ["batch", "clock_mhz"]}, "cannot vary together"),
        ({"vary": {key: {"from": 1, "to": 999, "step": 1} for key in ("batch", "clock_mhz")}}, "take a 'sample'"),
        ({"vary": {"tiles.count": [2], "tiles": [{"count": 8}]}}, "'tiles.count' is given twice"),
        ({"objectives": ["energy"]}, "energy_joules"),
        ({"objectives": ["seconds_per_sample"]}, "needs 'batch'"),
        ({"constraints": {"area_mm2": 100}}, "such as {max: 100}"),
        ({"workloads": ["gone.onnx"]}, "neither a file nor"),
    ],
)
def test_a_wrong_file_is_refused_before_anything_runs(tilesim, layer, keys, cause):
    path = sweep_file(tilesim, layer, **keys)
    message = tilesim.call("sweep", path, "--out", "out", status=2).stderr
    assert cause in message
    assert f"{path}:" in message
    assert not Path("out").exists()


def test_a_misspelt_architecture_is_blamed_on_its_own_line(tilesim, layer):
    path = tilesim.text_file(f"workloads: {layer}\narch: maxi\nvary:\n  tiles.count: [4, 8]\n")
    message = tilesim.call("sweep", path, "--out", "out", status=2).stderr
    assert f"{path}:2: " in message
    assert "maxi' is neither a file nor an architecture preset" in message


def test_a_mac_preset_keeps_the_keys_below_it(tilesim, layer):
    rows = swept(
        tilesim, layer, set={"tiles.mac.terms": 4}, vary={"tiles.mac.alignment_bits": [5, 20], "tiles.mac": ["h100"]}
    )
    keys = settings(tiles__mac="h100", tiles__mac__terms=4, tiles__mac__alignment_bits=5)
    assert (
        float(rows[0]["area_mm2"])
        == tilesim.run(layer, "mini", "--timing-only", *keys).total["area_mm2"]
        < float(rows[1]["area_mm2"])
    )


def test_a_fallback_to_the_host_shows(tilesim, layer):
    vary = {"arch": ["mini", "vanilla"], "tiles.modes.fp32": [None, {}]}
    done = tilesim.call("sweep", tilesim.text_file(json.dumps({"workloads": layer, "vary": vary})), "--out", "out")
    assert [row["fallbacks"] for row in results()[:2]] == ["1", "0"]
    assert "multiplied on the host" in done.stderr


def test_a_point_that_is_slower_than_one_with_less_is_flagged(tilesim):
    # A pinned plan has to fetch its input from wherever more tiles have put it, in shorter messages.
    product = tilesim.product("float16", 64, 64, 16, plan={}).name
    vary = {"tiles.count": [1, 64], "exchange.sync_cycles": [100, 20000], "format": ["float16", "float32"]}
    done = tilesim.call("sweep", sweep_file(tilesim, product, vary=vary), "--out", "out")
    rows = results()
    for row in rows:
        fewer = [other for other in rows if other | row != other and other["tiles.count"] == "1"]
        (twin,) = [other for other in fewer if all(other[key] == row[key] for key in list(vary)[1:])] or [row]
        excess = 100 * (float(row["seconds"]) / float(twin["seconds"]) - 1)
        assert row["slower_than"] == ("" if twin is row else f"tiles.count=1, by {excess:.2f}%")
    assert "4 of the points did worse than one with less hardware" in done.stderr
