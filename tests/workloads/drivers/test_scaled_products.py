"""Products of scaled, packed and integer operands, on the tiles, the array and the host."""

from fractions import Fraction

import numpy as np
import pytest
import rationals
from command import given, op, seeded, seeds, settings
from definitions import conv, conv_transpose, random_operator, random_plan, sqnr_db
from scaled import PRESETS, Record, spread_values

KINDS = ("matmul", "conv", "matmul", "conv_transpose")


def rounded_operand(record, kind, side, arrays, groups):
    array = arrays[side]
    if record is None:
        return array
    if kind == "matmul":
        stacks = side == 0 and arrays[1].size == np.prod(arrays[1].shape[-2:])
        matrices = array.reshape(-1, array.shape[-1]) if stacks else array
        return record.rounded(matrices, -1 - side, side - 2).reshape(array.shape)
    if side == 0:
        return record.rounded(array.reshape(len(array), groups, -1, *array.shape[2:]), 2, None).reshape(array.shape)
    axes = (1, 2) if kind == "conv_transpose" else (2, 1)
    return record.rounded(array.reshape(groups, -1, *array.shape[1:]), *axes, taps=(3, 4)).reshape(array.shape)


def random_case(tilesim, rng, kind, **hints):
    """Returns a workload in two random records, its result, and the bound on float32's error."""
    arrays, attributes, _ = random_operator(rng, kind)
    x, w = (spread_values(rng, array.shape) for array in arrays[:2])
    records = [None if rng.random() < 0.25 else Record.random(rng), Record.random(rng)]
    if records[0] and rng.random() < 0.5:
        records[1] = records[0]
    factors = [rounded_operand(records[side], kind, side, (x, w), attributes.get("groups")) for side in (0, 1)]
    multiply = {"matmul": np.matmul, "conv": conv, "conv_transpose": conv_transpose}[kind]
    want, bound = (multiply(*(f(a.astype(np.float64)) for a in factors), **attributes) for f in (np.array, abs))
    tensors = {"x": x, "w": w}
    if len(arrays) > 2:
        tensors["b"] = arrays[2]
        want, bound = want + arrays[2][:, None, None], bound + abs(arrays[2][:, None, None])
    formats = {name: record.keys for name, record in zip("ab", records, strict=True) if record}
    override = {
        "match": "y",
        "format": "a" if records[0] else "float32",
        "weight_format": "b",
        "activation_format": "float32",
    }
    entry = op(kind, "y", *tensors, **attributes, **hints)
    return tilesim.workload(tensors, [entry], formats=formats, overrides=[override]), want, 2e-6 * bound


def assert_close(run, want, bound):
    assert (abs(run.output() - want) <= bound).all(), abs(run.output() - want).max()
    assert run.last_op["numerics"]["max_abs_error"] <= bound.max()


@pytest.mark.parametrize("seed", seeds(24))
def test_random_records_on_the_tiles_short_of_sram(tilesim, seed):
    rng = np.random.default_rng(seed)
    path, want, bound = random_case(tilesim, rng, KINDS[seed % 4])
    for run in tilesim.runs_short_of_sram(path, rng):
        assert_close(run, want, bound)
        assert {entry["unit"] for entry in run.report["ops"]} == {"tiles"}


@pytest.mark.parametrize("seed", seeds(24))
def test_random_records_in_random_plans(tilesim, seed):
    rng = np.random.default_rng(100 + seed)
    plan = random_plan(rng, KINDS[seed % 4], 16) | {"pack_kernel": False}
    path, want, bound = random_case(tilesim, rng, KINDS[seed % 4], plan=plan)
    flags = settings(tiles__count=16, tiles__sram_kib=8192)
    program = tilesim.path(".txt")
    run = tilesim.run(path, "hbm", *flags, "--dump-program", program)
    assert_close(run, want, bound)
    replayed = tilesim.run(path, "hbm", *flags, "--program", program)
    assert (replayed.output().tobytes(), replayed.total) == (run.output().tobytes(), run.total)
    assert tilesim.run(path, "hbm", *flags, "--timing-only").total == run.total


@pytest.mark.parametrize("seed", seeds(24))
def test_random_records_on_the_array_and_the_host(tilesim, seed):
    rng = np.random.default_rng(200 + seed)
    path, want, bound = random_case(tilesim, rng, KINDS[seed % 4])
    kib = int(rng.choice([8, 64]))
    flags = settings(vanilla__input_buffer_kib=4 * kib, vanilla__filter_buffer_kib=kib, vanilla__result_buffer_kib=2)
    run = tilesim.run(path, ("vanilla", "systolic")[seed // 4 % 2], *flags)
    assert_close(run, want, bound)
    on_host = tilesim.run(tilesim.wrapped(path, {"match": "y", "unit": "host"}), "vanilla")
    assert (run.last_op["unit"], on_host.last_op["unit"]) == ("vanilla", "host")
    assert on_host.output().tobytes() == run.output().tobytes()


@pytest.mark.parametrize("name", ["nvfp4", "bfp8", "mxfp6_e2m3", "fp8_row"])
def test_scales_are_applied_in_the_order_of_the_manual(tilesim, name):
    """Each run's sum is exact here, so only the promotions round."""
    rng, record = np.random.default_rng(0), PRESETS[name]
    x, w = (
        rng.choice([-3, -1, 1, 2, 3], (rows, 256)).astype(np.float32)
        * rng.uniform(0.5, 1, (rows, 16)).repeat(16, 1).astype(np.float32)
        for rows in (3, 5)
    )
    (a, a_scales), (b, b_scales) = (record.parts(array, record.sizes(array.shape, -1)) for array in (x, w))
    run_length = record.block[1] or 64  # hbm promotes after each weight block.
    want = np.zeros((3, 5), np.float32)
    for row, column in np.ndindex(want.shape):
        total = Fraction(0)
        for first in range(0, 256, run_length):
            scale = rationals.round_sum(Fraction(a_scales[row, first]) * Fraction(b_scales[column, first]))
            terms = np.s_[first : first + run_length]
            total = rationals.round_sum(total + scale * Fraction(a[row, terms] @ b[column, terms]))
        want[row, column] = total
    path = tilesim.workload({"x": x, "w": w}, [op("dense", "y", "x", "w")])
    run = tilesim.run(path, "hbm", "--format", name, "--activation-format", "float32", *settings(tiles__count=1))
    np.testing.assert_array_equal(run.output(), want)


@pytest.mark.parametrize("seed", seeds(16))
@pytest.mark.slow
def test_integers_are_summed_exactly_on_the_tiles(tilesim, seed):
    rng = np.random.default_rng(300 + seed)
    kind = KINDS[seed % 4]
    arrays, attributes, _ = random_operator(rng, kind)
    dtypes = [str(dtype) for dtype in rng.choice(["int8", "int4"], 2)]
    x, w = (
        rng.integers(*{"int8": (-128, 128), "int4": (-8, 8)}[dtype], array.shape)
        for array, dtype in zip(arrays, dtypes, strict=False)
    )
    want = {"matmul": np.matmul, "conv": conv, "conv_transpose": conv_transpose}[kind](x, w, **attributes)
    path = tilesim.workload(
        {"x": given(x, dtypes[0]), "w": given(w, dtypes[1])}, [op(kind, "y", "x", "w", **attributes)]
    )
    for run in (*tilesim.runs_short_of_sram(path, rng), tilesim.run(path, "vanilla")):
        assert run.last_op["partials"] == "int32"
        # If the padding crops every product, the host only writes zeros.
        assert run.last_op["unit"] != "host" or not want.any()
        np.testing.assert_array_equal(run.output(), want)


def layer(tilesim, tokens, memory="sram"):
    tensors = {"x": seeded("bfloat16", tokens, 2048), "w": seeded("bfloat16", 2048, 2048, memory=memory)}
    return tilesim.workload(tensors, [op("dense", "y", "x", "w")])


@pytest.mark.parametrize(("name", "bits"), [("nvfp4", 4.5), ("int4_1x128", 4.25), ("float8_e4m3fn", 8)])
@pytest.mark.parametrize("arch", ["hbm", "systolic"])
@pytest.mark.slow
def test_narrow_weights_move_their_own_bits_and_are_never_widened_whole(tilesim, name, bits, arch):
    wide, narrow = (
        tilesim.run(layer(tilesim, 1, "dram"), arch, "--timing-only", "--format", "float16", *flags)
        for flags in ([], ["--weight-format", name])
    )
    assert [entry["op"] for entry in narrow.report["ops"]] == ["matmul"]
    assert narrow.last_op["weight_format"] == name
    passes_over_x = 0 if arch == "hbm" else -(-2048 // narrow.last_op["plan"]["block"]["filters"])
    assert narrow.total["dram_read_bytes"] == pytest.approx(2048 * 2048 * bits / 8 + passes_over_x * 4096, rel=0.001)
    assert narrow.total["energy_joules"] < wide.total["energy_joules"]


def test_fewer_bits_take_less_sram_and_time_and_the_scales_cost_cycles(tilesim):
    runs = [
        tilesim.run(
            layer(tilesim, 512),
            "hbm",
            "--timing-only",
            "--format",
            name,
            *settings(tiles__count=8, tiles__sram_kib=4096),
        )
        for name in ("bfloat16", "mxfp8_e4m3", "mxfp4_e2m1", "nvfp4")
    ]
    assert runs[0].total["cycles"] > runs[1].total["cycles"] > runs[2].total["cycles"]
    assert runs[0].total["peak_tile_bytes"] > runs[2].total["peak_tile_bytes"]
    assert [entry["op"] for entry in runs[3].report["ops"]] == ["largest_magnitude", "cast", "matmul"]
    assert all(entry["cycles"] > 0 for entry in runs[3].report["ops"])


def test_the_weight_format_is_for_constants_on_either_side(tilesim):
    rng = np.random.default_rng(0)
    x, w = spread_values(rng, (32, 32)), spread_values(rng, (32, 32))
    tensors = {"x": given(x, "float32", role="input"), "w": given(w, "float32", role="constant")}
    ops = [op("matmul", "a", "w", "x"), op("matmul", "b", "x", "x")]
    run = tilesim.run(tilesim.workload(tensors, ops, outputs=["a", "b"]), "hbm", "--weight-format", "nvfp4")
    assert sqnr_db(run.output(0), PRESETS["nvfp4"].rounded(w).astype(np.float64) @ x) > 120
    assert sqnr_db(run.output(1), x.astype(np.float64) @ x) > 120
    run = tilesim.run(tilesim.workload({"x": tensors["x"]}, ops[1:]), "hbm", "--weight-format", "nvfp4")
    assert "the weight format changes nothing" in run.report["warnings"][0]


@pytest.mark.parametrize("arch", ["hbm", "vanilla"])
@pytest.mark.parametrize(
    ("stored", "flags", "dtype"),
    [
        ("float32", [], "float16"),
        ("bfloat16", [], "bfloat16"),
        ("float32", ["--activation-format", "float32"], "float32"),
    ],
)
def test_narrow_products_give_the_activation_format(tilesim, arch, stored, flags, dtype):
    x = np.full((4, 64), 64, np.float32)
    path = tilesim.workload({"x": given(x, stored), "w": given(x, stored)}, [op("dense", "y", "x", "w")])
    run = tilesim.run(path, arch, "--format", "float8_e4m3fn", *flags)
    assert run.report["outputs"][0]["dtype"] == dtype
    assert (run.output() == (np.inf if dtype == "float16" else 2**18)).all()


def test_tf32_rounds_the_operands_and_keeps_float32_between(tilesim):
    x = np.array([[1 + 2**-11 + 2**-20, 2**-22]], np.float32)
    path = tilesim.workload({"x": x, "w": np.ones((1, 2), np.float32)}, [op("dense", "y", "x", "w")])
    assert tilesim.run(path, "hbm", "--format", "tf32").output() == np.float32(1 + 2**-10 + 2**-22)


def test_a_mode_may_take_two_formats(tilesim):
    mode = (
        "{operands: [float8_e4m3fn], weights: [float4_e2m1fn], partials: float32, block_inputs: 128, "
        "units_per_output: 1, slots_per_position: 1, scale_block: 32}"
    )
    flags = [layer(tilesim, 256), "hbm", "--format", "mxfp8_e4m3", "--weight-format", "mxfp4_e2m1", "--no-reference"]
    widened, mixed = tilesim.run(*flags), tilesim.run(*flags, *settings(tiles__modes__mixed=mode))
    assert any("is widened" in warning for warning in widened.report["warnings"])
    assert mixed.report["warnings"] == []
    assert mixed.last_op["cycles"] < widened.last_op["cycles"]
    assert sqnr_db(mixed.output(), widened.output()) > 55


@pytest.mark.parametrize("seed", seeds(6))
def test_the_array_sums_by_its_mac_record(tilesim, seed):
    rng = np.random.default_rng(400 + seed)
    mac = rationals.random_mac(rng) | {"promotion_interval": "block"}
    x, w = (rng.normal(size=(rows, 80)).astype(np.float16) for rows in (3, 4))
    path = tilesim.workload({"x": x, "w": w}, [op("dense", "y", "x", "w")])
    flags = ["--format", "float16", "--activation-format", "float32", *settings(vanilla__mac=str(mac))]
    want = [[rationals.dot(mac, a, b, 0, rationals.TWO**-14, 16) for b in w] for a in x]
    np.testing.assert_array_equal(tilesim.run(path, "vanilla", *flags).output(), want)


@pytest.mark.parametrize("name", ["fp8_row", "fp8_tensor", "fp8_1x128", "mxfp8_e4m3"])
def test_the_arrays_mac_record_sums_whole_runs_as_a_tiles_does(tilesim, name):
    rng = np.random.default_rng(0)
    tensors = {key: rng.random((4, 2048), np.float32) for key in "xw"}
    path = tilesim.workload(tensors, [op("dense", "y", "x", "w")])
    flags = ["--format", name, "--activation-format", "float32"]
    on_array = tilesim.run(path, "systolic", *flags, *settings(vanilla__mac="h100", vanilla__filter_buffer_kib=2))
    on_tile = tilesim.run(path, "hbm", *flags, *settings(tiles__mac="h100", tiles__count=1))
    assert on_array.last_op["plan"]["block"]["terms"] < 2048
    assert on_array.output().tobytes() == on_tile.output().tobytes()
    assert on_array.report["warnings"] == []


def test_the_array_warns_where_its_mac_record_has_less_effect(tilesim):
    tensors = {"x": seeded("float16", 1, 64, 4, 4), "w": seeded("float16", 4, 64, 3, 3)}
    path = tilesim.workload(tensors, [op("conv", "y", "x", "w")])
    for name, words in (("fp8_row", "promotes a sum after 16 products"), ("float32", "vanilla.mac has no record")):
        run = tilesim.run(path, "vanilla", "--format", name, *settings(vanilla__mac="h100"))
        assert any(words in warning for warning in run.report["warnings"])


def test_the_weight_format_reaches_a_constant_through_a_transpose(tilesim):
    w = spread_values(np.random.default_rng(0), (8, 64))
    ops = [op("transpose", "t", "w"), op("matmul", "y", "x", "t")]
    path = tilesim.workload(
        {"x": given(np.eye(64, dtype=np.float32), "float32", role="input"), "w": given(w, "float32", role="constant")},
        ops,
    )
    run = tilesim.run(path, "hbm", "--weight-format", "mxfp4_e2m1")
    np.testing.assert_array_equal(run.output(), rationals.microscaled(w, "mxfp4_e2m1", 1).T)


@pytest.mark.parametrize(("size", "warns"), [(1e4, True), (1e-3, True), (1, False), (0, False)])
def test_scales_beyond_their_range_give_a_warning(tilesim, size, warns):
    record = {"element": "float4_e2m1fn", "block": [1, 16], "scale": "float8_e4m3fn"}
    tensors = {"x": np.ones((1, 16), np.float32), "w": np.full((1, 16), size, np.float32)}
    path = tilesim.workload(tensors, [op("dense", "y", "x", "w")], formats={"mine": record})
    warnings = tilesim.run(path, "hbm", "--weight-format", "mine").report["warnings"]
    assert any("'w' needs scales beyond the range of float8_e4m3fn" in warning for warning in warnings) == warns


def test_seeded_int4_values_fill_their_range(tilesim):
    path = tilesim.workload({"x": {"shape": [4096], "dtype": "int4"}}, [op("cast", "y", "x", to="float32")])
    values, counts = np.unique(tilesim.run(path, "mini").output(), return_counts=True)
    assert values.tolist() == list(range(-8, 8))
    assert counts.max() < 2 * counts.min()
