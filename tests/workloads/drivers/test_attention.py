"""Attention against its definition in NumPy, in whatever blocks the planner has room for."""

import numpy as np
import pytest
from command import given, op, seeded, seeds, settings
from definitions import sqnr_db
from scaled import PRESETS
from vector_definitions import attention


def random_case(rng, dtype="float32"):
    """Returns the tensors, the operator and NumPy's result."""
    batch, kv_heads, group, size, value_size = rng.integers(1, [3, 4, 4, 24, 24])
    queries, keys = rng.integers(1, 70, 2)
    heads = kv_heads * group
    shapes = {"q": (heads, queries, size), "k": (kv_heads, keys, size), "v": (kv_heads, keys, value_size)}
    arrays = {name: rng.normal(0, 2, (batch, *shape)).astype(dtype) for name, shape in shapes.items()}
    attributes = {"is_causal": int(rng.integers(2)), "scale": 0.25, "softcap": float(rng.choice([0, 0, 3]))}
    if kind := rng.integers(3):
        shape = [rng.choice([1, extent]) for extent in (batch, heads, queries)] + [keys]
        is_seen = rng.random(shape[rng.integers(3) :]) < 0.6
        addends = np.where(is_seen, rng.normal(size=is_seen.shape), -np.inf).astype(dtype)
        arrays["mask"] = is_seen if kind == 1 else addends
    want = attention(*arrays.values(), **attributes)
    if rng.random() < 0.4:
        attributes |= {"q_num_heads": int(heads), "kv_num_heads": int(kv_heads)}
        arrays |= {name: tokens_first(arrays[name]) for name in "qkv"}
        want = tokens_first(want)
    tensors = {name: given(array, array.dtype.name) for name, array in arrays.items()}
    return tensors, op("attention", "y", *arrays, **attributes), want


def tokens_first(x):
    return x.swapaxes(1, 2).reshape(x.shape[0], x.shape[2], -1)


@pytest.mark.parametrize("seed", seeds(20))
def test_attention_equals_numpy(tilesim, seed):
    dtype, tolerance = (("float32", 1e-4), ("float16", 0.03))[seed % 2]
    tensors, entry, want = random_case(np.random.default_rng(seed), dtype)
    path, arch = tilesim.workload(tensors, [entry]), ("c600", "mini", "hbm", "gc2", "vanilla")[seed % 5]
    run = tilesim.run(path, arch)
    np.testing.assert_allclose(run.output(), want, atol=tolerance)
    assert run.report["outputs"][0]["max_abs_error"] < tolerance
    assert ("attention" in [entry["op"] for entry in run.report["ops"]]) == (arch != "vanilla")
    assert tilesim.run(path, arch, "--timing-only").total == run.total


@pytest.mark.parametrize("seed", seeds(12))
@pytest.mark.slow
def test_attention_short_of_sram(tilesim, seed):
    rng = np.random.default_rng(100 + seed)
    tensors, entry, want = random_case(rng)
    for run in tilesim.runs_short_of_sram(tilesim.workload(tensors, [entry]), rng):
        np.testing.assert_allclose(run.output(), want, atol=1e-4)


@pytest.mark.parametrize("sram_kib", [24, 64, 624])
def test_the_reported_steps_cover_the_work(tilesim, sram_kib):
    tensors = {name: seeded("float16", 1, 4 if name == "q" else 2, 256, 32) for name in "qkv"}
    path = tilesim.workload(tensors, [op("attention", "y", *"qkv"), op("exp", "z", "y")])
    flags = ["--timing-only", *settings(tiles__count=2, tiles__sram_kib=sram_kib)]
    mixed, grown = (entry["division"] for entry in tilesim.run(path, "mini", *flags).report["ops"])
    extents = {"batch": 1, "kv_heads": 2, "group": 2, "queries": 256, "keys": 256}
    steps = [-(-extent // (mixed["parallel"][axis] * mixed["block"][axis])) for axis, extent in extents.items()]
    assert (mixed["steps"], np.prod(list(mixed["parallel"].values()))) == (np.prod(steps), 2)
    # Each tile has 32 KiB of the result.
    assert grown["steps"] >= 32 / sram_kib
    assert grown["steps"] == 1 or sram_kib < 624


@pytest.mark.slow
def test_the_scores_are_never_whole_and_masked_blocks_are_skipped(tilesim):
    def total(is_causal):
        tensors = {name: seeded("float16", 1, 1, 2048, 16) for name in "qkv"}
        path = tilesim.workload(tensors, [op("attention", "y", *"qkv", is_causal=is_causal)])
        return tilesim.run(path, "mini", "--timing-only", *settings(tiles__count=4, tiles__sram_kib=256)).total

    # The scores would take 8 MiB in float16, and the chip has 1.
    full, causal = total(0), total(1)
    assert (full["macs"], causal["macs"]) == (2048 * 2048 * 32, 2048 * 2049 // 2 * 32)
    assert causal["issued_macs"] < 0.7 * full["issued_macs"]
    assert causal["cycles"] < 0.7 * full["cycles"]


@pytest.mark.parametrize("seed", seeds(3))
def test_a_dumped_attention_replays_to_the_same_bits(tilesim, seed):
    tensors, entry, _ = random_case(np.random.default_rng(200 + seed))
    path, program = tilesim.workload(tensors, [entry]), tilesim.path(".txt")
    compiled = tilesim.run(path, "mini", "--dump-program", program)
    replayed = tilesim.run(path, "mini", "--program", program)
    assert (replayed.output().tobytes(), replayed.total) == (compiled.output().tobytes(), compiled.total)


def test_shapes_that_do_not_suit_each_other_are_refused(tilesim):
    tensors = {"q": seeded("float32", 1, 3, 4, 8), "k": seeded("float32", 1, 2, 4, 8), "mask": seeded("float32", 3, 4)}
    assert "a multiple of their heads" in tilesim.refusal(
        tilesim.workload(tensors, [op("attention", "y", *"qkk")]), "mini"
    )
    path = tilesim.workload(tensors, [op("attention", "y", *"kkk", "mask")])
    assert "the mask must broadcast to the scores" in tilesim.refusal(path, "mini")


def test_a_narrow_format_that_changes_no_product_gives_a_warning(tilesim):
    tensors = {"x": seeded("float32", 1, 1, 2, 8), "mask": {"dtype": "bool", "value": [True, False]}}
    run = tilesim.run(
        tilesim.workload(tensors, [op("attention", "y", *"xxx", "mask")]), "mini", "--format", "float8_143"
    )
    assert "attention 'y' multiplies in the format of the activations, not in float8_143" in run.report["warnings"][0]
    np.testing.assert_array_equal(run.output()[0, 0, 0], run.output()[0, 0, 1])


@pytest.mark.parametrize("seed", seeds(12))
def test_narrow_products_of_an_attention(tilesim, seed):
    rng = np.random.default_rng(300 + seed)
    tensors, entry, want = random_case(rng)
    name, least_db = (("int8_row", 28), ("mxint8", 25), ("float8_e4m3fn", 15), ("mxfp4_e2m1_up", 5))[seed % 4]
    path = tilesim.workload(tensors, [entry], overrides=[{"match": "*", "attention_format": name}])
    for run in tilesim.runs_short_of_sram(path, rng):
        assert least_db < sqnr_db(run.output(), want) < 60
        assert [entry["format"] for entry in run.report["ops"] if entry["macs"]] == [name.replace("fn", "fn_row")]


@pytest.mark.parametrize(("name", "arch"), [("int8_row", "hbm"), ("int8_row", "vanilla"), ("nvfp4", "hbm")])
def test_each_factor_of_an_attention_is_rounded_along_its_sum(tilesim, name, arch):
    q, k, v = np.random.default_rng(0).normal(size=(3, 1, 1, 32, 32)).astype(np.float32)
    rounded = PRESETS[name].rounded
    scores = 0.25 * rounded(q).astype(np.float64) @ rounded(k).swapaxes(2, 3)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    weights = (weights / weights.sum(-1, keepdims=True)).astype(np.float32)
    path = tilesim.workload({"q": q, "k": k, "v": v}, [op("attention", "y", *"qkv", scale=0.25)])
    run = tilesim.run(path, arch, "--attention-format", name, *(settings(tiles__count=1) if arch == "hbm" else []))
    assert sqnr_db(run.output(), rounded(weights) @ rounded(v, -2, -1)) > 100
    assert any("taken apart" in warning for warning in run.report["warnings"]) == (name == "nvfp4")


def test_only_its_own_flag_or_an_override_narrows_an_attention(tilesim):
    path = tilesim.workload({name: seeded("float32", 1, 2, 64, 64) for name in "qkv"}, [op("attention", "y", *"qkv")])
    for workload, flags, name in (
        (path, ["--format", "fp8_row", "--weight-format", "nvfp4"], "float16"),
        (path, ["--format", "fp8_row", "--attention-format", "bfloat16"], "bfloat16"),
        (tilesim.wrapped(path, {"match": "*", "format": "fp8_row", "attention_format": "float16"}), [], "float16"),
        (tilesim.wrapped(path, {"match": "y", "format": "fp8_row"}), [], "fp8_row"),
    ):
        assert tilesim.run(workload, "hbm", "--timing-only", *flags).last_op["format"] == name


@pytest.mark.parametrize("name", ["fp8_row", "mxfp4_e2m1", "int4_1x128"])
@pytest.mark.parametrize("arch", ["hbm", "vanilla"])
def test_keys_and_values_are_rounded_to_the_kv_format_along_their_rows(tilesim, name, arch):
    rng = np.random.default_rng(0)
    q, k, v = (rng.normal(size=(1, heads, 9, 36)).astype(np.float32) for heads in (4, 2, 2))
    path = tilesim.workload({"q": q, "k": k, "v": v}, [op("attention", "y", "q", "k", "v", scale=0.25)])
    want = attention(q, PRESETS[name].rounded(k), PRESETS[name].rounded(v), is_causal=0, scale=0.25, softcap=0)
    np.testing.assert_allclose(tilesim.run(path, arch, "--kv-format", name).output(), want, atol=1e-5)
