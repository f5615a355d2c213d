"""The drivers against NumPy. TILESIM_CASES sets how many seeded cases each property gets."""

import definitions
import numpy as np
import pytest
from command import given, given_operands, op, seeded, seeds, settings

SEEDS = seeds(30)
KINDS = ("conv", "conv_transpose", "matmul")
FORMAT_PAIRS = (
    ("float8_143", "float8_143"),
    ("float8_143", "float8_152"),
    ("float16", "float16"),
    ("float32", "float32"),
)


def random_case(tilesim, rng, kind, **extra):
    """A workload with random formats, roles and scale, and the result that it must give."""
    arrays, attributes, want = definitions.random_operator(rng, kind)
    formats = (*FORMAT_PAIRS[rng.integers(len(FORMAT_PAIRS))], "float16")
    tensors = given_operands(arrays, formats)
    names = list(tensors)
    for tensor in tensors.values():
        tensor["role"] = str(rng.choice(["input", "constant"]))
    if "plan" in extra and kind != "matmul" and tensors["x"]["role"] == "input":
        extra["plan"]["transpose_first"] = bool(rng.integers(2))
    if formats[0].startswith("float8") and len(arrays) == 2:
        tensors["s"] = {"value": -2, "dtype": "int32"}
        attributes["log2_scale"], want = ("s", -2)[rng.integers(2)], want / 4
    return tilesim.workload(tensors, [op(kind, "y", *names, **attributes, **extra)]), want


def assert_exact(run, want):
    np.testing.assert_array_equal(run.output(), want, str(run.last_op["plan"]))
    assert run.report["outputs"][0]["sqnr_db"] is None
    assert run.last_op["numerics"]["sqnr_db"] is None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_planned_operators_are_exact(tilesim, kind, seed):
    rng = np.random.default_rng(seed)
    path, want = random_case(tilesim, rng, kind)
    arch, tiles = (("c600", 1472), ("mini", 16), ("gc2", 37), ("mini", 3))[seed % 4]
    run = tilesim.run(path, arch, *settings(tiles__count=tiles, tiles__sram_kib=2048))
    assert_exact(run, want)
    assert run.last_op["estimated_cycles"] == pytest.approx(run.last_op["cycles"], rel=0.05)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_any_pinned_plan_is_exact(tilesim, kind, seed):
    rng = np.random.default_rng(1000 + seed)
    path, want = random_case(tilesim, rng, kind, plan=definitions.random_plan(rng, kind, 48))
    odd_hardware = settings(tiles__matrix_units=6, tiles__modes__fp16__block_inputs=5) if seed % 5 == 0 else []
    flags = [*settings(tiles__count=48, tiles__sram_kib=16384), *odd_hardware]
    assert_exact(tilesim.run(path, ("c600", "gc200")[seed % 2], *flags), want)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.slow
def test_shrinking_memory_keeps_the_result(tilesim, kind, seed):
    path, want = random_case(tilesim, np.random.default_rng(2000 + seed), kind)
    sram_kib = 2048
    while sram_kib > 6:
        run = tilesim.run(path, "mini", *settings(tiles__count=4, tiles__sram_kib=sram_kib))
        assert_exact(run, want)
        assert run.total["peak_tile_bytes"] <= sram_kib * 1024
        sram_kib = run.total["peak_tile_bytes"] * 3 // 4 // 1024
    assert "' does not fit: " in tilesim.refusal(path, "mini", *settings(tiles__sram_kib=4), status=4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.slow
def test_operands_and_results_may_be_in_dram(tilesim, kind, seed):
    rng = np.random.default_rng(4000 + seed)
    path, want = random_case(tilesim, rng, kind)
    for run in tilesim.runs_short_of_sram(path, rng):
        assert_exact(run, want)
        assert run.last_op["estimated_cycles"] == pytest.approx(run.last_op["cycles"], rel=0.05)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_operators_take_earlier_results_as_they_lie(tilesim, seed):
    rng = np.random.default_rng(3000 + seed)
    x = definitions.small_integers(rng, (rng.integers(1, 3), 6, 9, 7), 1)
    shapes = {"w1": (12, 2, 3, 3), "w2": (16, 12, 1, 1), "m": (7, 5), "w3": (16, 4, 2, 2), "left": (2, 1, 3, 18)}
    w = {name: definitions.small_integers(rng, shape, 1) for name, shape in shapes.items()}

    def plan(kind):
        return {"plan": definitions.random_plan(rng, kind, 16)} if seed % 2 else {}

    ops = [
        op("conv", "a", "x", "w1", groups=3, padding=1, **plan("conv")),
        op("conv", "b", "a", "w2", **plan("conv")),
        op("matmul", "c", "b", "m", **plan("matmul")),
        op("conv_transpose", "d", "c", "w3", stride=2, groups=2, **plan("conv_transpose")),
        op("matmul", "e", "left", "d", **plan("matmul")),
    ]
    run = tilesim.run(tilesim.workload({"x": x, **w}, ops, outputs=["e", "b"]), "mini")
    b = definitions.conv(definitions.conv(x, w["w1"], padding=[1] * 4, groups=3), w["w2"])
    np.testing.assert_array_equal(run.output(1), b)
    np.testing.assert_array_equal(
        run.output(0), w["left"] @ definitions.conv_transpose(b @ w["m"], w["w3"], (2, 2), groups=2)
    )


def test_one_constant_may_feed_several_operators_and_both_sides(tilesim):
    rng = np.random.default_rng(0)
    x, w = definitions.small_integers(rng, (5, 40), 1), definitions.small_integers(rng, (40, 40), 1)
    ops = [
        op("cast", "w16", "w", to="float16"),
        op("matmul", "once", "x", "w16"),
        op("matmul", "twice", "once", "w16"),
        op("matmul", "square", "w", "w"),
    ]
    tensors = {"x": given(x, "float16"), "w": {"file": w, "role": "constant"}}
    run = tilesim.run(tilesim.workload(tensors, ops, outputs=["twice", "square", "w"]), "mini")
    for index, want in enumerate((x @ w @ w, w @ w, w)):
        np.testing.assert_array_equal(run.output(index), want)


def test_hand_worked_strided_convolution(tilesim):
    tensors = {"x": {"value": 1.0, "shape": [1, 1, 4, 4]}, "w": {"value": 1.0, "shape": [1, 1, 3, 3]}}
    run = tilesim.run(tilesim.workload(tensors, [op("conv", "y", "x", "w", stride=2, padding=1)]), "c600")
    assert run.output().tolist() == [[[[4, 6], [6, 9]]]]
    assert run.total["macs"] == 4 * 9


def test_same_padding_puts_the_odd_one_at_the_end(tilesim):
    tensors = {"x": {"value": [[[[1.0, 2, 3, 4]]]]}, "w": {"value": [[[[1.0, 10]]]]}}
    ops = [op("conv", "y", "x", "w", padding="same"), op("conv_transpose", "z", "x", "w", padding="same")]
    run = tilesim.run(tilesim.workload(tensors, ops, outputs=["y", "z"]), "mini")
    assert run.output(0).ravel().tolist() == [21, 32, 43, 4]
    assert run.output(1).ravel().tolist() == [1, 12, 23, 34]


def test_transposed_convolution_issues_no_products_for_inserted_zeros(tilesim):
    tensors = {"x": seeded("float8_143", 1, 32, 40, 40), "w": seeded("float8_143", 32, 16, 4, 4)}
    total = tilesim.run(tilesim.workload(tensors, [op("conv_transpose", "y", "x", "w", stride=2)]), "mini").total
    assert total["macs"] == 40 * 40 * 32 * 16 * 16
    # Each of the 82 x 82 outputs meets 2 x 2 of the taps; with the zeros it would be all 4 x 4.
    assert total["issued_macs"] == 82 * 82 * 32 * 16 * 4


def test_few_channels_are_packed_into_whole_weight_blocks(tilesim):
    tensors = {"x": seeded("float8_143", 1, 4, 20, 20), "w": seeded("float8_143", 16, 4, 7, 7)}
    run = tilesim.run(tilesim.workload(tensors, [op("conv", "y", "x", "w")]), "mini", *settings(tiles__count=1))
    assert run.last_op["plan"]["pack_kernel"]
    assert run.total["issued_macs"] == 14 * 14 * 16 * 7 * 32  # 4 x 49 = 196 products fill 7 blocks.


def test_a_chip_without_fp8_units_pays_for_casts_and_runs_at_the_float16_rate(tilesim):
    def compute_cycles(dtype, arch):
        ops = [op("matmul", "y", "a", "b", partials="float16")]
        path = tilesim.workload({"a": seeded(dtype, 240, 64), "b": seeded(dtype, 64, 32)}, ops)
        return tilesim.run(path, arch, "--timing-only", *settings(tiles__count=1)).total["breakdown"]["compute"]

    casts = 2 * (30 + 252) + (240 * 64 + 64 * 32) * 2 + 2  # Two launches, 2 cycles an element, rounded up to 6 workers.
    assert compute_cycles("float8_143", "gc200") == compute_cycles("float16", "gc200") + casts
    assert compute_cycles("float8_143", "c600") < 0.7 * compute_cycles("float16", "c600")


def test_bfloat16_is_widened_to_float32(tilesim):
    a, b = np.float32([[2.0**100, 3]]), np.float32([[2.0**-100], [5]])
    path = tilesim.workload({"a": given(a, "bfloat16"), "b": given(b, "bfloat16")}, [op("matmul", "y", "a", "b")])
    assert tilesim.run(path, "c600").output().tolist() == [[16]]


@pytest.mark.parametrize("partials", ["float16", "float32"])
def test_accumulation_rounds_once_for_each_weight_block(tilesim, partials):
    rng = np.random.default_rng(0)
    a, b = (tilesim.cast(rng.normal(size=shape), "--to", "float8_143") for shape in ((9, 320), (320, 16)))
    want = np.zeros((9, 16), partials)
    for block in range(0, 320, 32):
        total = np.zeros((9, 16), np.float32)
        for k in range(block, block + 32):
            total += a[:, k, None] * b[k]  # The product of two FP8 numbers is exact, so this is a fused step.
        want = (want.astype(np.float32) + total * np.float32(0.125)).astype(partials)
    tensors = {"a": given(a, "float8_143"), "b": given(b, "float8_143")}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b", log2_scale=-3, partials=partials)])
    got = tilesim.run(path, "mini", *settings(tiles__count=1)).output()
    np.testing.assert_array_equal(got, want.astype(np.float16))


def test_a_reported_plan_can_be_pinned(tilesim):
    tensors = {"x": seeded("float8_143", 2, 40, 17, 19), "w": seeded("float8_143", 50, 40, 3, 3)}
    first = tilesim.run(tilesim.workload(tensors, [op("conv", "y", "x", "w")]), "c600")
    again = tilesim.run(tilesim.workload(tensors, [op("conv", "y", "x", "w", plan=first.last_op["plan"])]), "c600")
    assert again.report == first.report


@pytest.mark.parametrize("dtype", ["float8_143", "float8_152"])
@pytest.mark.parametrize(
    ("kind", "shapes"),
    [("conv", ((2, 10, 50, 50), (20, 10, 3, 3))), ("conv_transpose", ((1, 4, 100, 100), (4, 4, 7, 7)))],
)
def test_popxls_own_shapes_meet_its_tolerance(tilesim, dtype, kind, shapes):
    rng = np.random.default_rng(0)
    x, w = (tilesim.cast(rng.random(shape), "--to", dtype) for shape in shapes)
    path = tilesim.workload({"x": given(x, dtype), "w": given(w, dtype)}, [op(kind, "y", "x", "w", log2_scale=1)])
    assert abs(tilesim.run(path, "c600").output() - 2 * getattr(definitions, kind)(x, w)).max() < 0.15


@pytest.mark.parametrize("seed", SEEDS)
def test_groups_in_lanes_are_exact_under_any_plan(tilesim, seed):
    rng = np.random.default_rng(7000 + seed)
    transposed, groups = seed % 3 == 0, int(rng.integers(2, 14))
    inner, outer = rng.choice([1, 1, 1, 2, 3, 4, 6], 2)
    kernel, stride, dilation = rng.integers(1, 7, 2), rng.integers(1, 3, 2), rng.integers(1, 3, 2)
    x = definitions.small_integers(rng, (2, groups * inner, *(rng.integers(1, 9, 2) + (kernel - 1) * dilation)))
    w = definitions.small_integers(
        rng, (groups * inner, outer, *kernel) if transposed else (groups * outer, inner, *kernel)
    )
    attributes = {"stride": stride.tolist(), "dilation": dilation.tolist(), "groups": groups}
    attributes["padding"] = [0] * 4 if transposed else rng.integers(0, 3, 4).tolist()
    plan = definitions.random_plan(rng, "conv", 16) | {"pack_kernel": False, "groups_in_lanes": True}
    formats = FORMAT_PAIRS[seed % 4]
    item = op(KINDS[transposed], "y", "x", "w", plan=plan, **attributes)
    run = tilesim.run(tilesim.workload({"x": given(x, formats[0]), "w": given(w, formats[1])}, [item]), "mini")
    assert_exact(run, (definitions.conv_transpose if transposed else definitions.conv)(x, w, **attributes))


def test_a_depthwise_convolution_is_several_times_faster_in_lanes(tilesim):
    tensors = {"x": seeded("float16", 1, 64, 56, 56), "w": seeded("float16", 64, 1, 3, 3)}
    path = tilesim.workload(tensors, [op("conv", "y", "x", "w", groups=64, padding=1, partials="float16")])
    lanes = tilesim.run(path, "mini", "--timing-only")
    blocks = tilesim.run(path, "mini", "--timing-only", *settings(tiles__lanes__taps_16_bit=0))
    assert [run.last_op["plan"]["groups_in_lanes"] for run in (lanes, blocks)] == [True, False]
    assert 2 * lanes.total["cycles"] < blocks.total["cycles"]


@pytest.mark.parametrize("arch", ["mini", "vanilla"])
@pytest.mark.parametrize("kind", KINDS[:2])
def test_a_convolution_in_one_dimension_is_one_of_a_row(tilesim, kind, arch):
    rng = np.random.default_rng(0)
    x, w = definitions.small_integers(rng, (2, 6, 19)), definitions.small_integers(rng, (6, 3, 4))
    item = op(kind, "y", "x", "w", stride=3, dilation=2, padding=[1, 2], groups=2)
    want = getattr(definitions, kind)(x[:, :, None], w[:, :, None], (1, 3), (0, 1, 0, 2), (1, 2), 2)
    assert_exact(tilesim.run(tilesim.workload({"x": x, "w": w}, [item]), arch), want[:, :, 0])


@pytest.mark.parametrize(("arch", "swaps"), [("mini", False), ("mini", True), ("vanilla", None)])
def test_dense_takes_its_weights_by_output(tilesim, arch, swaps):
    rng = np.random.default_rng(0)
    x, w, bias = (definitions.small_integers(rng, shape) for shape in ((2, 5, 37), (21, 37), 21))
    plan = {} if swaps is None else {"plan": {"swap_operands": swaps, "parallel": {"columns": 2, "in_channels": 2}}}
    path = tilesim.workload({"x": x, "w": w, "b": bias}, [op("dense", "y", "x", "w", "b", **plan)])
    assert_exact(tilesim.run(path, arch), x @ w.T + bias)
