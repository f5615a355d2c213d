"""The vector operators against NumPy, from whatever layout the operator before them leaves."""

import definitions
import numpy as np
import pytest
import vector_definitions
from command import given, op, seeded, seeds, settings

SEEDS = seeds(12)
MACHINES = (("c600", 1472), ("mini", 16), ("gc2", 37), ("mini", 3))


class Chain:
    """A workload in the making, with NumPy's result of each operator."""

    def __init__(self, rng, dtype):
        self.rng, self.dtype, self.tensors, self.ops, self.wanted = rng, dtype, {}, [], {}

    def tensor(self, array):
        name = f"t{len(self.tensors)}"
        self.tensors[name] = given(array, self.dtype, role=str(self.rng.choice(["input", "constant"])))
        return name

    def start(self, rank):
        """An input, or the result of a convolution under any plan."""
        rng = self.rng
        x = definitions.small_integers(rng, rng.integers(1, 14 if rank < 5 else 5, rank))
        if rank != 4 or rng.random() < 0.3:
            return self.tensor(x), x.astype(np.float64)
        w = definitions.small_integers(rng, (rng.integers(1, 40), x.shape[1], 1, 1), 1)
        self.ops.append(op("conv", "first", self.tensor(x), self.tensor(w)))
        self.wanted["first"] = definitions.conv(x, w)
        return "first", self.wanted["first"]

    def add(self, case, name, x):
        kind, operands, attributes, want = case(self.rng, x)
        inputs = [name if operand is None else self.tensor(operand) for operand in operands]
        self.ops.append(op(kind, f"y{len(self.ops)}", *inputs, **attributes))
        self.wanted[self.ops[-1]["name"]] = want = np.asarray(want)
        return self.ops[-1]["name"], want

    def extend(self, count):
        """Starts the chain, and adds up to this many random operators."""
        name, x = self.start(4)
        for _ in range(count):
            case = vector_definitions.CASES[self.rng.integers(len(vector_definitions.CASES))]
            if 2 <= x.ndim <= 6 and 0 < x.size < 50_000 and (case is not vector_definitions.pool or x.ndim in (3, 4)):
                name, x = self.add(case, name, x)

    def assert_values(self, run):
        tolerance = 1e-5 if self.dtype == "float32" else 2e-3
        for index, output in enumerate(run.report["outputs"]):
            want = self.wanted[output["name"]]
            assert run.output(index).shape == want.shape, output["name"]
            np.testing.assert_allclose(run.output(index), want, tolerance, tolerance, err_msg=output["name"])
            assert output["max_abs_error"] <= tolerance * (1 + np.abs(want).max(initial=0))

    def check(self, tilesim, arch, *flags):
        path = tilesim.workload(self.tensors, self.ops, outputs=list(self.wanted))
        run = tilesim.run(path, arch, *flags)
        self.assert_values(run)
        assert tilesim.run(path, arch, "--timing-only", *flags).total["cycles"] == run.total["cycles"]
        return run


@pytest.mark.parametrize("case", vector_definitions.CASES, ids=lambda case: case.__name__)
@pytest.mark.parametrize("seed", SEEDS)
def test_each_operator_equals_numpy(tilesim, case, seed):
    rng = np.random.default_rng(seed)
    chain = Chain(rng, ("float32", "float16")[rng.integers(2)])
    ranks = [3, 4, 4] if case is vector_definitions.pool else [2, 3, 4, 4, 4, 5, 6]
    chain.add(case, *chain.start(rng.choice(ranks)))
    if seed % 6 == 5:
        chain.check(tilesim, "vanilla")
        return
    arch, tiles = MACHINES[seed % 4]
    if chain.ops[0]["name"] == "first" and seed % 2:
        chain.ops[0]["plan"] = definitions.random_plan(rng, "conv", tiles)
    run = chain.check(tilesim, arch, *settings(tiles__count=tiles, tiles__sram_kib=4096))
    assert {entry["unit"] for entry in run.report["ops"] if entry["cycles"]} <= {"tiles"}


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
def test_chains_of_operators_equal_numpy(tilesim, seed):
    chain = Chain(np.random.default_rng(500 + seed), "float32")
    chain.extend(6)
    if chain.ops:
        arch, tiles = (*MACHINES, ("hybrid", 16))[seed % 5]
        chain.check(tilesim, arch, *settings(tiles__count=tiles, tiles__sram_kib=4096))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_operands_and_results_may_be_in_dram(tilesim, seed):
    rng = np.random.default_rng(1000 + seed)
    chain = Chain(rng, "float32")
    chain.extend(5)
    # A result that is no output may lie in DRAM in any order.
    outputs = [name for name in chain.wanted if rng.random() < 0.3 or name == chain.ops[-1]["name"]]
    for run in tilesim.runs_short_of_sram(tilesim.workload(chain.tensors, chain.ops, outputs=outputs), rng):
        chain.assert_values(run)


def test_a_reshape_and_a_transpose_move_nothing_and_take_no_room(tilesim):
    x = {"x": seeded("float32", 16, 64, 96)}
    ops = [op("transpose", "t", "x", perm=[2, 0, 1]), op("reshape", "r", "t", shape=[96, -1]), op("relu", "y", "r")]
    run = tilesim.run(tilesim.workload(x, ops), "mini")
    alone = tilesim.run(tilesim.workload(x, [op("relu", "y", "x")]), "mini")
    assert [entry["cycles"] for entry in run.report["ops"]] == [0, 0, alone.total["cycles"]]
    assert run.total["peak_tile_bytes"] == alone.total["peak_tile_bytes"]


def test_a_view_keeps_its_bytes_after_their_first_owner_is_done(tilesim):
    x = np.arange(-2048, 2048, dtype=np.float32).reshape(64, 64)
    ops = [op("relu", "a", "x"), op("flatten", "view", "a", axis=0), op("tanh", "b", "x"), op("sigmoid", "c", "b")]
    run = tilesim.run(tilesim.workload({"x": x}, ops, outputs=["view", "c"]), "mini")
    np.testing.assert_array_equal(run.output(), np.maximum(x, 0).reshape(1, -1))


@pytest.mark.slow
def test_a_long_softmax_is_shared_among_the_tiles(tilesim):
    x = np.random.default_rng(0).normal(size=(1, 400_000)).astype(np.float32)
    run = tilesim.run(tilesim.workload({"x": x}, [op("softmax", "y", "x")]), "c600")
    assert run.last_op["tiles"] > 16
    np.testing.assert_allclose(run.output(), np.exp(x) / np.exp(x.astype(np.float64)).sum(), 1e-4)


@pytest.mark.slow
def test_a_long_layer_norm_is_shared_among_the_tiles_and_keeps_the_variance_beside_a_large_mean(tilesim):
    x, scale, bias = np.random.default_rng(0).normal(size=(3, 40_000)).astype(np.float32)
    x += 3000
    ops = [op("layer_norm", "y", "x", "scale", "bias")]
    run = tilesim.run(tilesim.workload({"x": x, "scale": scale, "bias": bias}, ops), "c600")
    assert run.last_op["tiles"] > 16
    x = x.astype(np.float64)
    # Float32 has steps of 2^-12 at 3000, so the mean cannot be much better than that.
    np.testing.assert_allclose(run.output(), (x - x.mean()) / np.sqrt(x.var() + 1e-5) * scale + bias, atol=2**-8)


@pytest.mark.parametrize("arch", ["mini", "vanilla"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_exp_is_rounded_from_float32_and_overflows_to_infinity(tilesim, arch, dtype):
    x = np.array([-np.inf, -200, *np.arange(-16, 12, 0.125), 100, np.inf, np.nan], dtype)
    run = tilesim.run(tilesim.workload({"x": x}, [op("exp", "y", "x")]), arch)
    with np.errstate(over="ignore"):
        want = np.exp(x.astype(np.float64)).astype(np.float32).astype(dtype)
    np.testing.assert_array_equal(run.output(), want)


@pytest.mark.parametrize("kind", ["max_pool", "relu", "max", "reduce_max"])
def test_nan_is_passed_on(tilesim, kind):
    x = np.array([[[1, np.nan, -1, 2]]], np.float32)
    attributes = {"kernel_shape": 2} if kind == "max_pool" else {}
    path = tilesim.workload({"x": x}, [op(kind, "y", *["x"] * (1 + (kind == "max")), **attributes)])
    want = {"max_pool": [np.nan, np.nan, 2], "relu": [1, np.nan, 0, 2], "max": x.ravel(), "reduce_max": [np.nan]}[kind]
    run = tilesim.run(path, "mini")
    np.testing.assert_array_equal(run.output().ravel(), want)
    assert run.report["outputs"][0]["sqnr_db"] is None


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (op("max_pool", "y", "x", kernel_shape=2, padding=2), "a window has nothing but padding"),
        (op("max_pool", "y", "x"), "kernel_shape"),
        (op("softmax", "y", "x", axis=4), "there is no axis 4"),
        (op("transpose", "y", "x", perm=[0, 1, 1, 2]), "axis 1 is named twice"),
        (op("reshape", "y", "x", shape=[5, -1]), "[1, 2, 3, 4] cannot become [5, -1]"),
        (op("pad", "y", "x", pads=[1, 1]), "pads must have 8 entries"),
        (op("pad", "y", "x", pads=[0] * 8, mode="mirror"), "unknown mode 'mirror'"),
        (op("squeeze", "y", "x", axes=[1]), "axis 1 of [1, 2, 3, 4] is not 1"),
        (op("concat", "y", "x", "x"), "axis is missing"),
        (op("mean", "y", "x", axes=[1.5]), "expected integers"),
        (op("relu", "y", "x", log2_scale=1), "unknown key 'log2_scale'"),
    ],
)
def test_mistakes_are_named_with_their_line(tilesim, item, message):
    refusal = tilesim.refusal(tilesim.workload({"x": seeded("float32", 1, 2, 3, 4)}, [item]), "mini")
    assert message in refusal
    assert ".yaml:" in refusal


@pytest.mark.parametrize("kind", ["add", "max_pool"])
def test_what_has_no_room_for_a_copy_of_its_input_goes_in_steps(tilesim, kind):
    x, other = definitions.small_integers(np.random.default_rng(0), (2, 1, 30, 62, 62), 99)
    if kind == "add":
        tensors, want = {"x": x, "other": other}, x + other.transpose(0, 1, 3, 2)
        ops = [op("transpose", "turned", "other", perm=[0, 1, 3, 2]), op("add", "y", "x", "turned")]
    else:
        tensors, want = (
            {"x": x},
            np.lib.stride_tricks.sliding_window_view(x, (3, 3), (2, 3))[:, :, ::2, ::2].max((4, 5)),
        )
        ops = [op("transpose", "same", "x", perm=[0, 1, 2, 3]), op("max_pool", "y", "same", kernel_shape=3, stride=2)]
    path, flags = tilesim.workload(tensors, ops), settings(tiles__count=7)
    roomy = tilesim.run(path, "mini", *flags)
    tight = tilesim.run(path, "mini", *flags, *settings(tiles__sram_kib={"add": 180, "max_pool": 120}[kind]))
    np.testing.assert_array_equal(tight.output(), want)
    assert tight.total["peak_tile_bytes"] < roomy.total["peak_tile_bytes"]
    assert tight.total["breakdown"]["sync"] > roomy.total["breakdown"]["sync"]


def test_a_buffer_that_an_exchange_and_a_load_both_fill_keeps_both_parts(tilesim):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=shape).astype(np.float32) for shape in ((10, 8, 5, 23), (10, 23, 8, 7)))
    ops = [op("transpose", "t", "a", perm=[0, 3, 1, 2]), op("concat", "y", "t", "b", "t", axis=-1, memory="dram")]
    path = tilesim.workload({"a": a, "b": given(b, "float32", memory="dram")}, ops)
    t = a.transpose(0, 3, 1, 2)
    np.testing.assert_array_equal(
        tilesim.run(path, "hbm", *settings(tiles__count=1)).output(), np.concatenate([t, b, t], -1)
    )
