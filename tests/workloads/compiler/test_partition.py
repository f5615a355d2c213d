"""Which unit runs an operator, and why."""

import definitions
import numpy as np
import pytest
from command import given, op, seeded, seeds, settings

SEEDS = seeds(12)
UNITS = ("tiles", "vanilla", "host")


def conv(tilesim, dtype="float32", **attributes):
    tensors = {"x": seeded(dtype, 1, 4, 9, 9), "w": seeded(dtype, 4, 4 // attributes.get("groups", 1), 3, 3)}
    return tilesim.workload(tensors, [op("conv", "y", "x", "w", **attributes)])


@pytest.mark.parametrize("pattern", ["stride", "dilation", "groups"])
def test_what_the_array_does_not_declare_runs_on_the_host(tilesim, pattern):
    path, plain = conv(tilesim, **{pattern: 2}), settings(vanilla__patterns="[conv]")
    on_array, on_host = tilesim.run(path, "vanilla"), tilesim.run(path, "vanilla", *plain)
    assert (on_host.last_op["unit"], on_host.last_op["fallback"]) == ("host", f"the array's patterns lack '{pattern}'")
    assert f"y: multiplied on the host, because the array's patterns lack '{pattern}'" in on_host.stdout
    assert "fallback" not in on_array.last_op
    assert on_host.output().tobytes() == on_array.output().tobytes()
    assert tilesim.run(conv(tilesim), "vanilla", *plain).last_op["unit"] == "vanilla"


def test_a_format_that_an_accelerator_lacks_runs_on_the_host(tilesim):
    assert (
        tilesim.run(conv(tilesim, "bfloat16"), "vanilla").last_op["fallback"] == "the array does not multiply bfloat16"
    )
    assert "do not multiply int8" in tilesim.run(conv(tilesim, "int8"), "c600").last_op["fallback"]


def test_what_the_named_unit_or_every_unit_lacks_is_refused(tilesim):
    assert "vanilla has no tiles" in tilesim.refusal(conv(tilesim, unit="tiles"), "vanilla")
    assert "mini has no array" in tilesim.refusal(conv(tilesim, unit="vanilla"), "mini")
    assert "do not multiply int8" in tilesim.refusal(conv(tilesim, "int8", unit="tiles"), "c600")
    assert "the host does not multiply float64" in tilesim.refusal(conv(tilesim, "float64"), "hybrid")
    assert "not in float16 partials" in tilesim.refusal(conv(tilesim, "float16"), "vanilla", "--partials", "float16")


def chain(tilesim, seed, units=(None, None, None, None)):
    """Returns a workload with a fork, and its result."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 8, 40, 150], 4).tolist()
    shapes = {"x": sizes[:2], "u": sizes[1:3], "v": sizes[2:], "w": sizes[2:]}
    arrays = {name: definitions.small_integers(rng, shape, 1) for name, shape in shapes.items()}
    tensors = {name: given(array, "float32" if name == "w" else "float16") for name, array in arrays.items()}
    ops = [
        op("matmul", "a", "x", "u"),
        op("matmul", "b", "a", "v"),
        op("cast", "wide", "a", to="float32"),
        op("matmul", "c", "wide", "w"),
    ]
    ops = [entry | ({"unit": str(unit)} if unit else {}) for entry, unit in zip(ops, units, strict=True)]
    a = arrays["x"] @ arrays["u"]
    return tilesim.workload(tensors, ops, outputs=["a", "b", "c"]), (a, a @ arrays["v"], a @ arrays["w"])


@pytest.mark.parametrize("seed", SEEDS)
def test_results_cross_between_any_units_and_the_free_choice_is_no_slower(tilesim, seed):
    rng = np.random.default_rng(seed)
    free = tilesim.run(chain(tilesim, seed)[0], "hybrid")
    for _ in range(5):
        units = [rng.choice(("tiles", "host") if index == 2 else UNITS) for index in range(4)]
        path, wanted = chain(tilesim, seed, units)
        run = tilesim.run(path, "hybrid")
        assert [entry["unit"] for entry in run.report["ops"]] == units
        for index, want in enumerate(wanted):
            np.testing.assert_array_equal(run.output(index), want)
            np.testing.assert_array_equal(free.output(index), want)
        # The estimates take each operator alone, with its input evenly spread.
        assert free.total["cycles"] <= 1.1 * run.total["cycles"]


def test_a_slow_link_keeps_an_operator_beside_its_input(tilesim):
    tensors = {"x": seeded("float16", 256, 256), "u": seeded("float16", 256, 256), "v": seeded("float16", 256, 256)}
    path = tilesim.workload(tensors, [op("matmul", "a", "x", "u", unit="tiles"), op("matmul", "b", "a", "v")])
    large_array = settings(vanilla__rows=128, vanilla__cols=128, vanilla__bus_bytes=512, dram__gb_per_s=1000)
    fast, slow = (
        tilesim.run(
            path, "hybrid", "--timing-only", *large_array, *settings(host_link__gb_per_s=rate, host__gather_ns=0)
        )
        for rate in (1000, 0.1)
    )
    assert (fast.last_op["unit"], slow.last_op["unit"]) == ("vanilla", "tiles")
    assert slow.last_op["unit_estimates"]["vanilla"] < slow.last_op["unit_estimates"]["tiles"]
    assert fast.report["ops"][0]["dram_written_bytes"] == 256 * 256 * 2


def test_a_slow_link_shows_as_memory_cycles_on_the_tiles(tilesim):
    ops = [op("cast", "half", "x", to="float16", unit="tiles"), op("cast", "y", "half", to="float32", unit="host")]
    path = tilesim.workload({"x": seeded("float32", 16, 1000)}, ops)
    flags = settings(
        clock_mhz=1000, host_link__gb_per_s=1, host_link__latency_ns=0, dram__latency_ns=0, host__gather_ns=0
    )
    entry = tilesim.run(path, "hybrid", *flags).report["ops"][0]
    assert (entry["breakdown"]["exchange"], entry["breakdown"]["memory"]) == (0, 32000)
    assert entry["busy"]["exchange"] == 110 + 2000 // 4
    assert entry["bound"] == "memory"


def test_a_result_that_is_dear_to_store_keeps_its_reader_on_the_tiles(tilesim):
    weights = {name: seeded("float8_143", 32, 32, size, size) for name, size in (("u", 3), ("v", 1))}
    ops = [op("conv", "a", "x", "u", unit="tiles"), op("cast", "a8", "a", to="float8_143"), op("conv", "b", "a8", "v")]
    path = tilesim.workload({"x": seeded("float8_143", 1, 32, 22, 22), **weights}, ops)
    both, tiles_alone = (tilesim.run(path, arch, "--timing-only") for arch in ("hybrid", "mini"))
    assert both.total["cycles"] <= tiles_alone.total["cycles"]


def test_what_does_not_fit_the_tiles_goes_to_the_array(tilesim):
    path, no_room = tilesim.product("float16", 64, 64, 64), settings(tiles__sram_kib=4)
    entry = tilesim.run(path, "hybrid", "--timing-only", *no_room).last_op
    assert (entry["unit"], entry["fallback"]) == ("vanilla", "it does not fit the tiles")


def test_hbc_gives_the_same_bits_on_the_host(tilesim):
    on_tiles, on_host = (tilesim.run("hbc", arch) for arch in ("mini", "vanilla"))
    for index in range(len(on_tiles.report["outputs"])):
        assert on_host.output(index).tobytes() == on_tiles.output(index).tobytes()


@pytest.mark.parametrize("arch", ["vanilla", "systolic", "hybrid"])
def test_a_shown_architecture_loads_as_it_was(tilesim, arch):
    shown = tilesim.text_file(tilesim.call("show", arch).stdout)
    assert tilesim.call("show", shown, "--json").stdout == tilesim.call("show", arch, "--json").stdout


def test_a_unit_can_be_removed_but_not_set_where_there_is_none(tilesim):
    assert tilesim.run(conv(tilesim), "hybrid", *settings(tiles="null", vanilla="null")).last_op["unit"] == "host"
    assert "c600 has no array" in tilesim.refusal(conv(tilesim), "c600", *settings(vanilla__rows=8))
