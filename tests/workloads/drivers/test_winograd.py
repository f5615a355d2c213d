"""Winograd's algorithm against the direct one in NumPy, and against Lavin and Gray's matrices."""

import json

import definitions
import numpy as np
import pytest
from command import given, op, seeded, seeds, settings

SEEDS = seeds(30)
FORMAT_PAIRS = (("float8_143",) * 2, ("float8_152", "float8_143"), ("float16",) * 2, ("float32",) * 2)

# F(4x4, 3x3), from "Fast Algorithms for Convolutional Neural Networks".
INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
FILTER_24THS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]])
INVERSE = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])


def winograd(*inputs, **attributes):
    return op("conv", "y", *inputs or ("x", "w"), **{"algorithm": "winograd", **attributes})


def random_case(tilesim, rng, formats, **extra):
    """The values are so small that F(2x2, 3x3) rounds nowhere."""
    groups = int(rng.choice([1, 1, 1, 3]))
    inner, outer = (int(rng.choice([1, 3, 16, rng.integers(1, 40 // groups)])) for _ in range(2))
    padding = rng.integers(0, 4, 4)
    size = np.maximum(rng.integers(1, 16, 2), 3 - padding[:2] - padding[2:])
    x = definitions.small_integers(rng, (rng.integers(1, 4), groups * inner, *size), 1)
    w = definitions.small_integers(rng, (groups * outer, inner, 3, 3), 1)
    attributes = {"padding": padding.tolist(), "groups": groups}
    want = definitions.conv(x, w, **attributes)
    roles = [str(role) for role in rng.choice(["input", "constant"], 2)]
    tensors = {"x": given(x, formats[0], role=roles[0]), "w": given(w, formats[1], role=roles[1])}
    names = ["x", "w"]
    if formats[0].startswith("float8"):
        tensors["s"] = {"value": -2, "dtype": "int32"}
        attributes["log2_scale"], want = ("s", -2)[rng.integers(2)], want / 4
    if rng.random() < 0.5:
        tensors["b"] = definitions.small_integers(rng, groups * outer, 9)
        names, want = [*names, "b"], want + tensors["b"][:, None, None]
    return tilesim.workload(tensors, [winograd(*names, **attributes, **extra)]), want


@pytest.mark.parametrize("seed", SEEDS)
def test_small_tiles_are_exact_on_small_integers(tilesim, seed):
    rng = np.random.default_rng(seed)
    path, want = random_case(tilesim, rng, FORMAT_PAIRS[rng.integers(4)])
    arch, tiles = (("c600", 1472), ("mini", 16), ("gc2", 37), ("mini", 1))[seed % 4]
    run = tilesim.run(path, arch, *settings(tiles__count=tiles, tiles__sram_kib=2048))
    np.testing.assert_array_equal(run.output(), want)
    assert run.last_op["algorithm"] == "winograd"
    assert run.last_op["estimated_cycles"] == pytest.approx(run.last_op["cycles"], rel=0.05)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_pinned_plan_gives_the_result(tilesim, seed):
    rng = np.random.default_rng(1000 + seed)
    plan = definitions.random_plan(rng, "matmul", 24)
    plan["patch_steps"] = {axis: int(rng.integers(1, 4)) for axis in ("batch", "rows", "columns")}
    tile = (2, 4)[seed % 2]
    path, want = random_case(
        tilesim, rng, FORMAT_PAIRS[rng.integers(4) if tile == 2 else 3], plan=plan, winograd_tile=tile
    )
    run = tilesim.run(path, "c600", *settings(tiles__count=24, tiles__sram_kib=16384))
    np.testing.assert_allclose(run.output(), want, rtol=0, atol=0 if tile == 2 else 1e-3)


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.slow
def test_operands_and_results_may_be_in_dram(tilesim, seed):
    rng = np.random.default_rng(2000 + seed)
    path, want = random_case(tilesim, rng, FORMAT_PAIRS[rng.integers(4)])
    for run in tilesim.runs_short_of_sram(path, rng):
        np.testing.assert_array_equal(run.output(), want)


def test_what_does_not_fit_at_once_goes_in_steps(tilesim):
    rng = np.random.default_rng(0)
    x, w = definitions.small_integers(rng, (2, 16, 37, 30)), definitions.small_integers(rng, (16, 16, 3, 3))
    path = tilesim.workload({"x": x, "w": w}, [winograd(padding=1)])
    steps = []
    for sram_kib in (1024, 256, 128):
        run = tilesim.run(path, "mini", *settings(tiles__count=4, tiles__sram_kib=sram_kib))
        np.testing.assert_array_equal(run.output(), definitions.conv(x, w, padding=(1, 1, 1, 1)))
        assert run.total["peak_tile_bytes"] <= sram_kib * 1024
        steps.append(np.prod(list(run.last_op["plan"]["patch_steps"].values())))
    assert 1 == steps[0] < steps[1] < steps[2]
    assert "does not fit" in tilesim.refusal(path, "mini", *settings(tiles__count=4, tiles__sram_kib=5), status=4)


def test_a_printed_plan_and_a_dumped_program_run_alike(tilesim):
    tensors = {"x": seeded("float8_143", 3, 40, 20, 20), "w": seeded("float8_143", 24, 40, 3, 3)}
    flags, program = settings(tiles__sram_kib=32), tilesim.path(".txt")
    path = tilesim.workload(tensors, [winograd()])
    first = tilesim.run(path, "mini", *flags, "--dump-program", program)
    assert first.last_op["plan"]["patch_steps"]["batch"] > 1
    pinned = tilesim.workload(
        tensors, [winograd(plan=first.last_op["plan"], winograd_scales=first.last_op["scales"]["winograd"])]
    )
    for run in (tilesim.run(pinned, "mini", *flags), tilesim.run(path, "mini", *flags, "--program", program)):
        assert run.total == first.total
        assert run.output().tobytes() == first.output().tobytes()
    assert tilesim.run(path, "mini", *flags, "--timing-only").total == first.total


def in_float16(matrix, patch):
    """The matrix along the last two axes, with every product and sum rounded."""
    for _ in range(2):
        rows = [sum(np.float16(c) * patch[..., i, :] for i, c in enumerate(row) if c) for row in matrix]
        patch = np.stack(rows, -1)
    return patch


def test_fp8_is_bit_exact_with_a_model_of_each_rounding(tilesim):
    def fp8(values):
        return tilesim.cast(values.astype(np.float64), "--to", "float8_143").astype(np.float64)

    rng = np.random.default_rng(0)
    x, w = fp8(rng.uniform(-200, 200, (1, 8, 6, 6))), fp8(rng.uniform(-200, 200, (5, 8, 3, 3)))
    path = tilesim.workload(
        {"x": given(x, "float8_143"), "w": given(w, "float8_143")}, [winograd(winograd_tile=4, log2_scale=-12)]
    )
    run = tilesim.run(path, "c600")
    gains = (np.abs(matrix).sum(1) for matrix in (INPUT, FILTER_24THS / 24))
    x_scales, w_scales = (-np.ceil(np.log2(np.outer(gain, gain)) - 1e-9) for gain in gains)
    assert run.last_op["scales"]["winograd"] == {"input": x_scales.tolist(), "filter": w_scales.tolist()}
    assert len(set(x_scales.flat)) > 1 < len(set(w_scales.flat))
    patches = fp8(in_float16(INPUT, x[0].astype(np.float16)) * 2**x_scales)
    filters = fp8(FILTER_24THS @ w @ FILTER_24THS.T / 24**2 * 2**w_scales)
    products = ((patches * filters).sum(1) * 2.0**-12).astype(np.float16)
    undo = -x_scales - w_scales
    want = in_float16(INVERSE, (products * 2 ** (undo - undo.min())).astype(np.float16)) * np.float16(2 ** undo.min())
    np.testing.assert_array_equal(run.output()[0], want)


@pytest.mark.parametrize("dtype", ["float8_143", "float8_152"])
@pytest.mark.parametrize("role", ["input", "constant"])
def test_the_largest_fp8_values_do_not_overflow_a_transform(tilesim, dtype, role):
    largest = {"float8_143": 240, "float8_152": 57344}[dtype]
    x = (largest * np.sign(np.outer(INPUT[0], INPUT[0])))[None, None].astype(np.float32)
    tensors = {"x": given(x, dtype), "w": given(np.full((1, 1, 3, 3), largest, np.float32), dtype, role=role)}
    run = tilesim.run(tilesim.workload(tensors, [winograd(winograd_tile=4, log2_scale=-22)]), "c600")
    assert run.report["outputs"][0]["nonfinite"] == 0


def test_position_scales_are_range_checked(tilesim):
    def workload(scales, role="constant", **options):
        x, w = (
            definitions.small_integers(np.random.default_rng(0), shape, 1) for shape in ((1, 4, 6, 6), (4, 4, 3, 3))
        )
        tensors = {"x": given(x, "float8_143"), "w": given(w, "float8_143", role=role)}
        return tilesim.workload(tensors, [winograd(winograd_scales=scales)], options=options)

    one_too_large = [[0] * 4] * 3 + [[0, 0, 0, 32]]
    for flags in ([], ["--timing-only"]):
        assert "32" in tilesim.refusal(workload({"input": one_too_large}), "mini", *flags, status=3)
        assert "-33" in tilesim.refusal(workload({"filter": -33}, "input"), "mini", *flags, status=3)
    assert "40" in tilesim.refusal(workload({"input": -20, "filter": -20}), "mini", status=3)
    assert "constant filter is -33" in tilesim.refusal(workload({"filter": -33}), "mini")
    wrapped = tilesim.run(workload({"input": 65}, check_log2_scale=False), "mini")
    assert wrapped.report["outputs"][0]["sqnr_db"] is None
    assert any("65 is out of range, and acted as 1" in warning for warning in wrapped.report["warnings"])


def test_a_constant_filter_is_transformed_ahead_of_time_and_takes_its_room(tilesim):
    def run(role, **attributes):
        tensors = {"x": seeded("float32", 1, 64, 4, 4), "w": seeded("float32", 64, 64, 3, 3, role=role)}
        return tilesim.run(tilesim.workload(tensors, [winograd(**attributes)]), "mini")

    direct, small, large = run("constant", algorithm="direct"), run("constant"), run("constant", winograd_tile=4)
    for fast, positions in ((small, 16), (large, 36)):
        assert fast.total["peak_tile_bytes"] > positions * 64 * 64 * 4 / 16
        assert fast.total["macs"] == direct.total["macs"]
        assert fast.report["inputs"] == direct.report["inputs"]
    assert direct.total["io_cycles"] < small.total["io_cycles"] < large.total["io_cycles"]
    assert small.total["utilization"] == pytest.approx(16 * 64 * 64 / (small.total["cycles"] * 16 * 16))
    assert run("input").total["cycles"] > small.total["cycles"]


@pytest.mark.parametrize("scale", [3, "s"])
def test_a_filter_may_come_through_casts(tilesim, scale):
    rng = np.random.default_rng(0)
    x, w = definitions.small_integers(rng, (1, 5, 6, 7), 1), definitions.small_integers(rng, (4, 5, 3, 3), 1)
    tensors = {"x": given(x, "float8_143"), "w": w * 1.01 / 8, "s": {"value": 3}}
    ops = [op("cast", "w8", "w", to="float8_143", log2_scale=scale), winograd("x", "w8")]
    np.testing.assert_array_equal(tilesim.run(tilesim.workload(tensors, ops), "mini").output(), definitions.conv(x, w))


def test_points_can_be_chosen_and_change_the_error(tilesim):
    def sqnr_db(**attributes):
        tensors = {
            "x": seeded("float16", 1, 32, 18, 18, range=[-1, 1]),
            "w": seeded("float16", 16, 32, 3, 3, range=[-1, 1]),
        }
        run = tilesim.run(tilesim.workload(tensors, [winograd(winograd_tile=4, **attributes)]), "mini")
        return run.report["outputs"][0]["sqnr_db"]

    assert sqnr_db(winograd_points=[0, 1, -1, 2, -2]) == sqnr_db() > 45
    assert (
        sqnr_db(winograd_points=[0, 1, -1, "1/2", -2]) == sqnr_db(winograd_points=[0, 1, -1, 0.5, -2]) > sqnr_db() + 2
    )
    assert sqnr_db(winograd_points=[0, 1, 2, 3, 4]) < sqnr_db() - 10


@pytest.mark.slow
def test_auto_takes_the_faster_and_falls_back(tilesim):
    def run(dtype, algorithm, **attributes):
        tensors = {"x": seeded(dtype, 8, 64, 56, 56), "w": seeded(dtype, 64, 64, 3, 3)}
        return tilesim.run(
            tilesim.workload(tensors, [winograd(algorithm=algorithm, **attributes)]), "c600", "--timing-only"
        )

    winners = []
    for dtype in ("float32", "float8_143"):
        best = min((run(dtype, name) for name in ("direct", "winograd")), key=lambda one: one.total["cycles"])
        assert run(dtype, "auto").last_op == best.last_op
        winners.append(best.last_op["algorithm"])
    assert winners == ["winograd", "direct"]
    assert run("float32", "auto", stride=2).last_op["algorithm"] == "direct"


def test_auto_is_direct_where_only_that_fits(tilesim):
    tensors = {"x": seeded("float32", 1, 256, 8, 8), "w": seeded("float32", 256, 256, 3, 3)}
    tensors["w"] |= {"role": "constant", "memory": "sram"}
    flags = settings(tiles__sram_kib=240)
    tilesim.refusal(tilesim.workload(tensors, [winograd()]), "mini", *flags, status=4)
    assert (
        tilesim.run(tilesim.workload(tensors, [winograd(algorithm="auto")]), "mini", *flags).last_op["algorithm"]
        == "direct"
    )


def test_layers_may_share_a_filter_and_feed_each_other(tilesim):
    rng = np.random.default_rng(0)
    x, w = definitions.small_integers(rng, (2, 6, 11, 12)), definitions.small_integers(rng, (6, 6, 3, 3), 1)
    names = ("x", "a", "b", "c")
    ops = [
        op("conv", name, source, "w", algorithm=algorithm)
        for source, name, algorithm in zip(names, names[1:], ("winograd", "direct", "winograd"), strict=False)
    ]
    run = tilesim.run(tilesim.workload({"x": x, "w": w}, ops, outputs=["c", "w"]), "mini")
    np.testing.assert_array_equal(run.output(), definitions.conv(definitions.conv(definitions.conv(x, w), w), w))
    np.testing.assert_array_equal(run.output(1), w)


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"stride": [1, 2]}, "winograd needs stride 1, and the stride is 2"),
        ({"dilation": 2}, "winograd needs dilation 1"),
        ({"inputs": ["x", "x"]}, "a 3x3 kernel, and this one is 8x8"),
        ({"algorithm": "winogard"}, "did you mean 'winograd'?"),
        ({"winograd_tile": 3}, "expected 2 or 4"),
        ({"winograd_points": [0, 1]}, "3 points for this winograd_tile"),
        ({"winograd_points": [0, 0.5, "2/4"]}, "the point 2/4 is in winograd_points twice"),
        ({"winograd_points": [0, 1, "1/0"]}, "a fraction such as -1/2"),
        ({"winograd_scales": {"input": 1}}, "winograd_scales is only for FP8"),
        ({"winograd_scales": {"input": [1, 2]}}, "4 rows of 4"),
        ({"algorithm": "auto", "plan": {}}, "does not go with 'auto'"),
        ({"algorithm": "direct", "plan": {"patch_steps": {}}}, "need 'algorithm: winograd'"),
    ],
    ids=json.dumps,
)
def test_mistakes_are_named(tilesim, attributes, words):
    tensors = {"x": seeded("float32", 1, 2, 8, 8), "w": seeded("float32", 2, 2, 3, 3)}
    assert words in tilesim.refusal(tilesim.workload(tensors, [winograd(**attributes)]), "mini")
