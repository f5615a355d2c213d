"""How conversions choose their scales: by percentile, by least error, and for each channel."""

import definitions
import numpy as np
import pytest
from command import op, seeds, settings

SEEDS = seeds(30)
KINDS = ("conv", "conv_transpose", "matmul")


def channel_factors(kind, w, groups, factors):
    if kind == "conv_transpose":
        return np.repeat(factors.reshape(groups, -1), len(w) // groups, 0)[..., None, None]
    return factors[:, None, None, None] if kind == "conv" else factors


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_scale_for_each_channel_holds_channels_that_one_scale_would_lose(tilesim, kind, seed):
    rng = np.random.default_rng(seed)
    (x, w, *_), attributes, _ = definitions.random_operator(rng, kind)
    w = w.reshape(-1, *w.shape[-2:])[0] if kind == "matmul" else w
    function = np.matmul if kind == "matmul" else getattr(definitions, kind)
    channels = function(x, w, **attributes).shape[-1 if kind == "matmul" else 1]
    w = (w * channel_factors(kind, w, attributes.get("groups"), 2.0 ** rng.integers(-9, 3, channels))).astype(
        np.float32
    )
    arch = ("mini", "c600", "gc2", "vanilla", "mini")[seed % 5]
    pinned = {"plan": definitions.random_plan(rng, kind, 16) | {"swap_operands": False}} if seed % 5 == 4 else {}
    path = tilesim.workload({"x": x, "w": w}, [op(kind, "y", "x", "w", **attributes, **pinned)])
    flags = [
        ("--format", "--weight-format")[seed % 3 == 0],
        "float4_e2m1fn",
        "--per-channel",
        *settings(dram__latency_ns=50),
    ]
    run = tilesim.run(path, arch, *flags)
    np.testing.assert_array_equal(run.output(), function(x, w, **attributes), str(run.last_op["plan"]))
    assert run.report["outputs"][0]["sqnr_db"] is None
    assert len(run.last_op["scales"]["weights"]) == channels
    assert tilesim.run(path, arch, *flags, "--timing-only").total == run.total


def product(tilesim, a, b, **rest):
    return tilesim.workload({"a": a, "b": b}, [op("matmul", "y", "a", "b")], **rest)


def test_a_percentile_lets_outliers_among_the_activations_saturate(tilesim):
    a, b = np.ones((100, 10), np.float32), np.ones((10, 100), np.float32)
    a[0, :5] = b[0, :5] = 64
    scales = [
        tilesim.run(product(tilesim, a, b), "mini", "--format", "float8_143", *flags).last_op["scales"]
        for flags in ([], ["--percentile", 99.6], ["--percentile", 99.5])
    ]
    assert [(entry["input"], entry["weights"]) for entry in scales] == [(1, 1), (1, 1), (7, 1)]


@pytest.mark.parametrize("name", ["float4_e2m1fn", "float6_e2m3fn"])
def test_least_error_is_the_best_of_all_scales(tilesim, name):
    rng = np.random.default_rng(0)
    a, b = rng.laplace(size=(200, 50)).astype(np.float32), rng.standard_t(3, (50, 200)).astype(np.float32)
    chosen, largest = (
        tilesim.run(product(tilesim, a, b), "mini", "--format", name, "--calibration", method, "--diagnose").last_op
        for method in ("least_error", "largest")
    )
    for key, values in (("input", a), ("weights", b)):
        rounded = {
            scale: tilesim.cast(values, "--to", name, "--log2-scale", scale) * 2.0**-scale for scale in range(-5, 3)
        }
        best = max(
            rounded, key=lambda scale, rounded=rounded, values=values: definitions.sqnr_db(rounded[scale], values)
        )
        assert chosen["scales"][key] == largest["diagnosis"][key]["best_log2_scale"] == best
    assert name != "float4_e2m1fn" or chosen["scales"]["input"] > largest["scales"]["input"]


@pytest.mark.parametrize(
    ("scales", "words"),
    [
        ({"weights": [1, 2]}, "gives 2 scales for its weights, and it has 3 output channels"),
        ({"weights": [1, 2, 40]}, "from -32 to 31"),
        ({"input": 20, "weights": [1, 2, 20]}, "takes a log2 scale of -40"),
    ],
)
def test_bad_scales_for_the_channels_are_refused(tilesim, scales, words):
    overrides = [{"match": "y", "format": "float8_143", "scales": scales}]
    path = product(tilesim, np.ones((2, 2), np.float32), np.ones((2, 3), np.float32), overrides=overrides)
    assert words in tilesim.refusal(path, "vanilla")


def test_a_directed_rounding_reaches_activations_and_weights(tilesim):
    path = product(tilesim, np.full((1, 1), 1.1, np.float32), np.full((1, 1), 1.2, np.float32))
    got = [
        tilesim.run(path, "mini", "--format", "float8_143", "--rounding", mode).output().item()
        for mode in ("up", "down")
    ]
    assert got == [1.125 * 1.25, 1.125]


def test_a_scale_goes_with_the_format_that_it_was_given_for(tilesim):
    first = {"match": "y", "format": "float8_143", "scales": {"input": 7, "weights": [7]}}
    ones = np.ones((1, 1), np.float32)
    changed = product(tilesim, ones, ones, overrides=[first, {"match": "y", "weight_format": "float4_e2m1fn"}])
    assert tilesim.run(changed, "mini").last_op["scales"] == {"log2_scale": -9, "input": 7, "weights": 2}
    assert "leave no matrix operator in float16" in tilesim.refusal(changed, "mini", "--format", "float16")


@pytest.mark.parametrize("shared", ["input", "weights"])
def test_layers_share_as_much_when_timing_only(tilesim, shared):
    tensors = {name: np.full((64, 64), value, np.float32) for name, value in (("a", 1), ("b", 1e-3), ("c", 1e-3))}
    ops = [op("matmul", "y", "a", "b"), op("matmul", "z", *(("a", "c") if shared == "input" else ("c", "b")))]
    overrides = [{"match": "y", "scales": {"input": 15}}] if shared == "input" else []
    path = tilesim.workload(tensors, ops, outputs=["y", "z"], overrides=overrides)
    real, timed = (
        tilesim.run(path, "mini", "--format", "float8_152", *flags).total for flags in ([], ["--timing-only"])
    )
    assert real == timed
