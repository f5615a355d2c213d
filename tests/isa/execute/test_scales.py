"""PopXL's contract for log2 scales."""

import numpy as np
import pytest
from command import op, seeded

KINDS = ("cast", "conv", "conv_transpose", "matmul")


def scaled(tilesim, kind, scale, dtype="float8_143", **rest):
    """3 x 2^scale, with the scale as a number or as the description of a tensor."""
    tensors = {name: {"value": value, "shape": [1, 1, 1, 1], "dtype": dtype} for name, value in (("x", 3), ("w", 1))}
    if isinstance(scale, dict):
        tensors["s"], scale = scale, "s"
    if kind == "cast":
        del tensors["w"]
        return tilesim.workload(tensors, [op(kind, "result", "x", to="float32", log2_scale=scale)], **rest)
    return tilesim.workload(tensors, [op(kind, "result", "x", "w", log2_scale=scale)], **rest)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [-33, 32, 2**31 - 1])
@pytest.mark.parametrize("flags", [[], ["--timing-only"]])
def test_the_device_faults_outside_the_range(tilesim, kind, scale, flags):
    for given in (scale, {"value": scale}):
        message = tilesim.refusal(scaled(tilesim, kind, given), "mini", *flags, status=3)
        assert "operator 'result'" in message
        assert f"log2_scale {scale} is outside the range [-32, 31]" in message


@pytest.mark.parametrize("scale", [-32, 31])
def test_both_ends_of_the_range_work(tilesim, scale):
    run = tilesim.run(scaled(tilesim, "cast", {"value": scale}), "mini")
    assert run.output().item() == 3 * 2.0**scale
    assert run.last_op["scales"] == {"log2_scale": scale}
    assert run.report["warnings"] == []


@pytest.mark.parametrize("kind", KINDS)
def test_without_the_check_the_low_six_bits_count(tilesim, kind):
    run = tilesim.run(scaled(tilesim, kind, {"value": 66}, options={"check_log2_scale": False}), "mini")
    assert run.output().item() == 3 * 4
    assert f"{kind} 'result': log2_scale 66 is out of range, and acted as 2" in run.report["warnings"]


def test_a_scale_given_at_run_time_is_checked(tilesim):
    path = scaled(tilesim, "conv", {"value": 0})
    flags = ["--timing-only", "--input", f"s={tilesim.array_file(np.int32(40))}"]
    assert "log2_scale 40" in tilesim.refusal(path, "c600", *flags, status=3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("scale", "dtype", "words"),
    [
        (0, "float16", "only for FP8"),
        ({"value": [1]}, "float8_143", "must be a scalar"),
        ({"value": 1, "dtype": "int64"}, "float8_143", "must be int32"),
        (1.5, "float8_143", "expected a whole number"),
    ],
)
def test_a_wrong_scale_is_bad_input(tilesim, kind, scale, dtype, words):
    assert words in tilesim.refusal(scaled(tilesim, kind, scale, dtype), "mini")


@pytest.mark.parametrize(
    ("a", "b", "keys"), [("float8_143", "float16", {}), ("float16", "float8_143", {"log2_scale": 0})]
)
def test_only_weights_without_a_scale_may_be_fp8_alone(tilesim, a, b, keys):
    path = tilesim.workload({"a": seeded(a, 2, 2), "b": seeded(b, 2, 2)}, [op("matmul", "y", "a", "b", **keys)])
    assert f"'a' is {a} [2, 2] and 'b' is {b} [2, 2]" in tilesim.refusal(path, "mini")


def test_two_wide_formats_do_not_mix(tilesim):
    path = tilesim.workload({"a": seeded("float32", 2, 2), "b": seeded("float16", 2, 2)}, [op("matmul", "y", "a", "b")])
    assert "'a' is float32 [2, 2] and 'b' is float16 [2, 2]" in tilesim.refusal(path, "mini")


def test_the_bias_is_added_after_the_scale(tilesim):
    tensors = {name: {"value": 4, "shape": [1, 1, 1, 1], "dtype": "float8_143"} for name in "xw"} | {
        "b": {"value": [1.0]}
    }
    path = tilesim.workload(tensors, [op("conv", "y", "x", "w", "b", log2_scale=-3)])
    assert tilesim.run(path, "mini").output().item() == 16 / 8 + 1
