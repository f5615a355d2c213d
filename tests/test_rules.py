"""The rules of the design, seen from outside."""

import json
import re

import definitions
import numpy as np
import pytest
from command import given_operands, op, seeded, seeds, settings

PLAN = {"parallel": {"rows": 2, "in_channels": 2, "out_channels": 2}, "serial": {"batch": 2}}


@pytest.fixture
def layer(tilesim):
    """Has every kind of instruction, and transfers of inputs, weights, bias, scale and partial sums."""
    tensors = {
        "x": seeded("float16", 2, 40, 9, 9),
        "w": seeded("float8_152", 24, 40, 3, 3),
        "bias": seeded("float16", 24),
        "s": {"value": -3},
    }
    ops = [
        op("cast", "x8", "x", to="float8_143", log2_scale="s"),
        op("conv", "y", "x8", "w", "bias", padding=1, log2_scale="s", plan=PLAN),
    ]
    # Unchecked, so that a program which lacks the scale's transfer still runs to its end.
    return tilesim.workload(tensors, ops, options={"check_log2_scale": False})


def program_lines(tilesim, workload, arch="mini", *flags):
    path = tilesim.path(".txt")
    return tilesim.run(workload, arch, "--dump-program", path, *flags), path.read_text().splitlines(keepends=True)


def replay(tilesim, workload, lines, *flags, arch="mini"):
    return tilesim.run(workload, arch, "--program", tilesim.text_file("".join(lines), ".txt"), *flags)


def test_a_dumped_program_replays_to_the_same_bits_and_cycles(tilesim, layer):
    compiled, lines = program_lines(tilesim, layer)
    again = tilesim.path(".txt")
    replayed = replay(tilesim, layer, lines, "--dump-program", again)
    np.testing.assert_array_equal(replayed.output(), compiled.output())
    assert replayed.total == compiled.total
    assert [entry["numerics"] for entry in replayed.report["ops"]] == [
        entry["numerics"] for entry in compiled.report["ops"]
    ]
    assert again.read_text() == "".join(lines)


def test_removing_any_one_transfer_or_computation_changes_the_output(tilesim, layer):
    compiled, lines = program_lines(tilesim, layer)
    kinds = ("transfer", "load", "store", "cast", "copy", "matrix", "reduce")
    needed = [index for index, line in enumerate(lines) if line.startswith(kinds)]
    assert {lines[index].split()[0] for index in needed} == set(kinds)
    for index in needed:
        starved = replay(tilesim, layer, lines[:index] + lines[index + 1 :])
        assert not np.array_equal(starved.output(), compiled.output()), lines[index]


@pytest.mark.parametrize("kind", ["conv", "conv_transpose", "matmul"])
@pytest.mark.parametrize("seed", seeds(12))
def test_a_program_does_not_rely_on_what_sram_held_before(tilesim, kind, seed):
    rng = np.random.default_rng(4000 + seed)
    arrays, attributes, want = definitions.random_operator(rng, kind)
    arch, flags = ("c600", "gc200", "hbm")[seed % 3], settings(tiles__count=4, tiles__sram_kib=16384)
    place = {"memory": "dram"} if arch == "hbm" else {}
    tensors = given_operands(arrays, ["float8_143"] * 3, **place)
    ops = [op(kind, "y", *tensors, **attributes, **place, plan=definitions.random_plan(rng, kind, 4))]
    tensors["poison"] = {"file": np.frombuffer(b"\x80\xff" * 4, np.int64)}  # NaN in FP8, float16 and float32.
    path = tilesim.workload(tensors, ops, outputs=["y", "poison"])
    compiled, lines = program_lines(tilesim, path, arch, *flags)
    address = re.search(r'"poison".*address=(\d+)', "".join(lines))[1]
    pieces = ",".join(f"0@0>{tile}@0*{compiled.total['peak_tile_bytes'] // 8}" for tile in range(4))
    poison = f"sync tiles=0-3\nload live=0 element_bytes=8 source={address} destination=0 axis=0>8,{pieces}\n"
    lines.insert(lines.index("section load\n") + 1, poison)
    np.testing.assert_array_equal(replay(tilesim, path, lines, *flags, arch=arch).output(), want)


def test_timing_only_runs_the_same_program_in_the_same_cycles(tilesim, layer):
    full, lines = program_lines(tilesim, layer)
    timed, timed_lines = program_lines(tilesim, layer, "mini", "--timing-only")
    assert timed_lines == lines
    assert timed.total == full.total
    assert "sqnr_db" not in timed.report["outputs"][0]


def test_values_and_scales_change_no_plan(tilesim, layer):
    other_scale = tilesim.array_file(np.int32(7))
    first = program_lines(tilesim, layer)
    second = program_lines(tilesim, layer, "mini", "--seed", 5, "--input", f"s={other_scale}")
    assert second[1] == first[1]
    assert second[0].total == first[0].total
    assert not np.array_equal(second[0].output(), first[0].output())


def test_threads_change_nothing(tilesim):
    path = tilesim.workload(
        {"x": seeded("float8_143", 2, 64, 20, 20), "w": seeded("float8_143", 48, 64, 3, 3)}, [op("conv", "y", "x", "w")]
    )
    one, two = (tilesim.run(path, "c600", "--threads", threads) for threads in (1, 2))
    assert one.output().tobytes() == two.output().tobytes()
    assert (one.report, one.stdout) == (two.report, two.stdout)


def numeric_keys(tree, prefix=""):
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from numeric_keys(value, f"{prefix}{key}.")
        elif isinstance(value, int | float) and key != "version":
            yield prefix + key, value


@pytest.mark.slow
def test_every_key_of_the_architecture_has_an_effect(tilesim):
    tensors = {
        "x": seeded("float32", 1, 32, 12, 12),
        "w": seeded("float64", 32, 32, 3, 3),
        "m": seeded("float8_143", 12, 200),
        "k": seeded("float32", 32, 1, 3, 3),
        "tall": seeded("float16", 2048, 512, role="constant"),
        "vector": seeded("float16", 512, 1, role="input"),
    }
    ops = [
        op("cast", "x8", "x", to="float8_143"),
        op("cast", "w8", "w", to="float8_143"),
        op("conv", "y", "x8", "w8", padding=1, plan={"parallel": {"rows": 3}}),
        op("cast", "y32", "y", to="float32"),
        op("cast", "y8", "y", to="float8_143"),
        op("matmul", "z", "y8", "m", partials="float16", plan={"parallel": {"columns": 2}}),
        op("conv", "thin", "x8", "w8", stride=[1, 4], plan={"parallel": {"rows": 5, "columns": 2}}),
        op("conv", "narrow", "x8", "w8", stride=[1, 5], plan={}),
        *(op("matmul", f"few{rows}", "y8", "m", plan={"parallel": {"columns": 384 // rows}}) for rows in (6, 12)),
        op("cast", "z8", "z", to="float8_143"),
        op("matmul", "out", "z8", "n", plan={"parallel": {"in_channels": 4}}),
        op("conv", "fast", "x8", "w8", algorithm="winograd"),
        *(op("hbc", name, "x", "table", "table", precision=name) for name in ("mixed", "float32")),
        op("hbc", "wide", "table", "table", "table"),
        op("hbc", "on host", "x", "table", "table", unit="host"),
        op("conv", "also on host", "x8", "w8", unit="host"),
        op("matmul", "by a vector", "tall", "vector"),
        op("conv", "depthwise", "x", "k", groups=32, plan={"groups_in_lanes": True}),
        op("cast", "k8", "k", to="float8_143"),
        op("conv", "narrow depthwise", "x8", "k8", groups=32, plan={"groups_in_lanes": True}),
        op("embedding", "rows", "ids", entries=50, features=16),
        op("softmax", "shares", "tall"),
        op("less", "is less", "ids", "ids"),
        op("where", "masked", "is less", "line", "line"),
    ]
    tensors |= {
        "ids": {"shape": [4000], "dtype": "int32"},
        "line": seeded("float32", 4000),
        "short": seeded("float16", 4000),
    }
    for name in ("line", "short"):
        functions = ("exp", "tanh", "sigmoid", "silu", "gelu", "erf", "sin")
        ops += [op(kind, f"{kind} {name}", name) for kind in functions]
        ops += [op("pow", f"pow {name}", name, name), op("gelu", f"tanh gelu {name}", name, approximate="tanh")]
    path = tilesim.workload(tensors | {"n": seeded("float8_143", 200, 16), "table": seeded("float64", 50)}, ops)
    slow_dram = settings(tiles__count=64, dram__gb_per_s=1, host_link__gb_per_s=1)
    base = tilesim.run(path, "c600", "--timing-only", *slow_dram)
    keys = dict(numeric_keys(base.report["arch"]))
    del keys["tiles.sram_kib"], keys["dram.gib"]  # They decide what fits, which is tested with the operators.
    del keys["area.dram_mm2_per_gb_per_s"], keys["dram.channels"]  # They are tested with DRAM on the tiles.
    del keys["tiles.rtl_count"], keys["energy.int8_mac_pj"]  # Tested with the RTL, and with the array.
    del keys["tiles.dma_between_tiles"], keys["tiles.prefetch"]  # These and the grid are tested with the networks.
    idle = []
    for key, value in keys.items():
        if key.startswith("exchange.grid."):
            continue
        if key.startswith("tiles.modes.") and not key.startswith("tiles.modes.fp8."):
            continue
        changed = value / 4 if key.endswith(("gb_per_s", "efficiency")) else max(4 * value, 4)
        changed = not value if isinstance(value, bool) else changed
        if tilesim.run(path, "c600", "--timing-only", *slow_dram, "--set", f"{key}={changed}").total == base.total:
            idle.append(key)
    assert len(keys) > 80
    assert idle == []


def test_every_key_of_the_array_has_an_effect(tilesim):
    tensors = {"a": seeded("int8", 300, 700), "b": seeded("int8", 700, 300)}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b")])
    base = tilesim.run(path, "vanilla", "--timing-only")
    keys = {key: value for key, value in numeric_keys(base.report["arch"]) if re.match("vanilla|dram|host.reg", key)}
    del keys["dram.gib"]
    # The keys of an NPU need other workloads, and are tested with it.
    keys = {key: value for key, value in keys.items() if not re.search("registers|per_fold|stage|activation", key)}
    assert len(keys) == 14
    for key, value in keys.items():
        changed = value / 4 if isinstance(value, float) else value // 4 or 4096
        assert tilesim.run(path, "vanilla", "--timing-only", "--set", f"{key}={changed}").total != base.total, key


def test_padding_and_layout_are_not_free(tilesim):
    def total(channels, **attributes):
        tensors = {"x": seeded("float16", 1, channels, 8, 8), "w": seeded("float16", 16, channels, 1, 1)}
        ops = [op("conv", "y", "x", "w", plan={}, partials="float16", **attributes)]
        return tilesim.run(tilesim.workload(tensors, ops), "mini", "--timing-only").total

    whole, ragged, padded = total(48), total(33), total(48, padding=1)
    assert ragged["issued_macs"] == whole["issued_macs"] == whole["macs"]
    assert ragged["breakdown"]["compute"] == whole["breakdown"]["compute"]
    assert padded["breakdown"]["rearrange"] > whole["breakdown"]["rearrange"] > 0
    assert padded["peak_tile_bytes"] > whole["peak_tile_bytes"]


@pytest.mark.slow
def test_what_does_not_fit_is_refused_with_a_size_that_would_do(tilesim):
    tensors = {"x": seeded("float16", 4, 64, 40, 40, memory="sram"), "w": seeded("float16", 32, 64, 3, 3)}
    path = tilesim.workload(tensors, [op("conv", "y", "x", "w", memory="sram")])
    message = tilesim.refusal(path, "mini", *settings(tiles__sram_kib=64), status=4)
    assert "a tile has 65536" in message
    assert "The largest part is the tensor 'x', with 51200 bytes" in message
    while "beside its code" in message:
        needed = int(re.search(r"conv 'y' does not fit: .*? (\d+) bytes", message)[1])
        message = tilesim.call(
            "run", path, "--arch", "mini", "--timing-only", *settings(tiles__sram_kib=needed // 1024 + 1), status=(0, 4)
        ).stderr
    if "does not fit" in message:
        needed = int(re.search(r"the smallest plan found needs (\d+) bytes", message)[1])
    tilesim.refusal(path, "mini", *settings(tiles__sram_kib=needed * 97 // 100 // 1024), status=4)
    tilesim.run(path, "mini", "--timing-only", *settings(tiles__sram_kib=needed * 103 // 100 // 1024))


def test_what_the_tiles_do_not_offer_is_refused(tilesim):
    def refusal(dtype, **attributes):
        tensors = {"a": seeded(dtype, 4, 4), "b": seeded(dtype, 4, 4)}
        return tilesim.refusal(tilesim.workload(tensors, [op("matmul", "y", "a", "b", **attributes)]), "c600")

    assert "do not multiply float8_143 by float8_143 with float32 partials" in refusal("float8_143", partials="float32")
    assert "do not multiply int8" in refusal("int8", unit="tiles")
    assert "do not multiply float64" in refusal("float64")
    assert "unknown unit 'gpu'" in refusal("float16", unit="gpu")


def test_faults_in_a_program_name_tile_and_instruction(tilesim, layer):
    _, lines = program_lines(tilesim, layer)
    index = next(index for index, line in enumerate(lines) if line.startswith("matrix"))

    def fault(edited):
        return tilesim.refusal(layer, "mini", "--program", tilesim.text_file("".join(edited), ".txt"), status=3)

    overrun = [*lines[:index], re.sub(r" input=\d+", " input=638000", lines[index]), *lines[index + 1 :]]
    assert re.search(rf"'y', instruction \d+ \(matrix, .*txt:{index + 1}\), tile 0: out-of-bounds", fault(overrun))
    assert "tile 15: deadlock" in fault(line.replace("sync tiles=0-15", "sync tiles=0-14") for line in lines)


def test_a_program_for_another_workload_is_refused(tilesim, layer):
    _, lines = program_lines(tilesim, layer)
    workload = json.loads(layer.read_text())
    workload["tensors"]["x"]["shape"][0] = 1
    program = tilesim.text_file("".join(lines), ".txt")
    message = tilesim.refusal(tilesim.text_file(json.dumps(workload)), "mini", "--program", program)
    assert "'x' is float16 [2, 40, 9, 9] in the program, and float16 [1, 40, 9, 9] in the workload" in message
    assert "the program has sections for [x8, y]" in tilesim.refusal("fp8-conv", "mini", "--program", program)
