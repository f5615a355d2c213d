"""Corners of ONNX's specification: folding, casts, quantization, and shapes that it forbids."""

import math
import operator

import numpy as np
import pytest
from command import seeds
from onnx import TensorProto, numpy_helper
from onnx_models import E4M3FN, E4M3FNUZ, E5M2, E5M2FNUZ, E8M0, FLOAT, FLOAT4, INT4, UINT4, model, node, saved

INF, NAN = math.inf, math.nan
HALF = TensorProto.FLOAT16


def result(tilesim, nodes, x=None, opset=23, arch="mini", **constants):
    """The output y, where x is a constant unless it is given on its own."""
    ports = {} if x is None else {"x": (numpy_helper.from_array(x).data_type, x.shape)}
    path = saved(tilesim, model(nodes, ports, opset=opset, **constants))
    return tilesim.run(path, arch, *([] if x is None else tilesim.inputs(x))).output()


def assert_same(got, want):
    """Signs of zero count, and integers are compared as such."""
    assert repr(got.tolist()) == repr(want)


@pytest.fixture(params=["folded", "mini", "vanilla"])
def anywhere(request, tilesim):
    """Runs nodes on x as a constant, on the tiles or on the host."""

    def run(nodes, x, **constants):
        if request.param != "folded":
            return result(tilesim, nodes, x, arch=request.param, **constants)
        return tilesim.run(saved(tilesim, model(nodes, {}, opset=23, x=x, **constants)), "mini").output()

    return run


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


INTEGER_RULES = [
    ("Add", {}, operator.add),
    ("Sub", {}, operator.sub),
    ("Mul", {}, operator.mul),
    ("Div", {}, toward_zero),
    ("Mod", {}, operator.mod),
    ("Mod", {"fmod": 1}, lambda a, b: a - b * toward_zero(a, b)),
    ("Min", {}, min),
    ("Max", {}, max),
    ("Less", {}, operator.lt),
    ("Equal", {}, operator.eq),
]


@pytest.mark.parametrize("seed", seeds(7))
def test_folded_integers_are_exact_and_wrap(tilesim, seed):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(("int64", "int32", "int16", "int8", "uint32", "uint16", "uint8")[seed % 7])
    lowest, highest = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)

    def wrapped(number):
        return (number - lowest) % (highest - lowest + 1) + lowest

    a = [lowest, highest, highest - 1, *rng.integers(lowest, highest, 40, endpoint=True).tolist()]
    b = [wrapped(-1), highest - 1, highest - 1, *((n >> int(rng.integers(8 * dtype.itemsize))) or 1 for n in a[:2:-1])]
    powers = rng.integers(0, 70, len(a)).tolist()
    nodes = [node(kind, "a,b", f"y{i}", **keys) for i, (kind, keys, _) in enumerate(INTEGER_RULES)]
    nodes += [node("Pow", "a,powers", "power"), node("ReduceProd", "b", "product")]
    outputs = ",".join(made.output[0] for made in nodes)
    proto = model(nodes, {}, outputs, a=np.array(a, dtype), b=np.array(b, dtype), powers=powers)
    run = tilesim.run(saved(tilesim, proto), "mini")
    wanted = [list(map(rule, a, b)) for *_, rule in INTEGER_RULES] + [list(map(pow, a, powers)), [math.prod(b)]]
    for index, want in enumerate(wanted):
        assert run.output(index).tolist() == [wrapped(number) for number in want], nodes[index]


@pytest.mark.parametrize(
    ("kind", "keys", "a", "b", "want"),
    [
        ("Pow", {}, np.int32([2, 10, -1, 1]), np.int32([-1, -2, -3, -9]), [0, 0, -1, 1]),
        ("Pow", {}, np.int64([7, 9]), np.float32([0.5, 0.5]), [2, 3]),
        ("Pow", {}, np.float32([2, -2]), np.int64([-1, 3]), [0.5, -8.0]),
        ("Mod", {"fmod": 1}, np.float32([5, -5, INF, -4]), np.float32([INF, INF, 2, 2]), [5.0, -5.0, NAN, -0.0]),
        ("Mod", {}, np.float32([5, -5, -4, 7]), np.float32([INF, INF, 2, -2]), [5.0, INF, 0.0, -1.0]),
        ("Greater", {}, np.int64([2**53 + 1, 2**53]), np.int64(2**53), [1, 0]),
        ("Max", {}, np.float32([NAN, 1]), np.float32([1, NAN]), [NAN, NAN]),
        ("CastLike", {}, np.float32([0, -0.0, 0.25, 256, NAN]), np.array([True]), [0, 0, 1, 1, 1]),
        ("CastLike", {}, np.int64([200, -1, 256]), np.uint8([0]), [200, 255, 0]),
        # Through float64, this would first round to the tie, and then down.
        ("CastLike", {}, np.int64([2**60 + 2**36 + 1]), np.float32([0]), [2.0**60 + 2**37]),
        ("Gather", {}, np.int64([2**62 + 1, 3]), np.int64([-2]), [2**62 + 1]),
    ],
)
def test_folded_corners(tilesim, kind, keys, a, b, want):
    assert_same(result(tilesim, [node(kind, "a,b", "y", **keys)], opset=29, a=a, b=b), want)


def test_large_integers_pass_through_range_and_where(tilesim):
    nodes = [node("Range", "first,end,step", "r"), node("Where", "mask,r,end", "y")]
    got = result(tilesim, nodes, first=2**60 + 1, end=2**60 + 6, step=2, mask=[True, False, True])
    assert got.tolist() == [2**60 + 1, 2**60 + 6, 2**60 + 5]


@pytest.mark.parametrize(("to", "largest"), [(E4M3FN, 448.0), (E4M3FNUZ, 240.0), (E5M2, 57344.0), (E5M2FNUZ, 57344.0)])
def test_a_saturating_cast_takes_infinity_to_the_largest_value(anywhere, to, largest):
    x = np.float32([INF, -INF, 1e9, NAN])
    assert_same(anywhere([node("Cast", "x", "y", to=to)], x), [largest, -largest, largest, NAN])
    beyond = [INF, -INF, INF, NAN] if to == E5M2 else [NAN] * 4
    assert_same(anywhere([node("Cast", "x", "y", to=to, saturate=0)], x), beyond)


def test_tilesims_own_cast_keeps_poparts_rule(tilesim):
    assert_same(tilesim.cast(np.float32([INF, 1e9]), "--to", "float8_143", "--overflow", "saturate"), [NAN, 240.0])


def test_casts_to_bool_and_to_narrower_integers(anywhere):
    to_bool = [node("Cast", "x", "b", to=TensorProto.BOOL), node("Cast", "b", "y", to=FLOAT)]
    assert anywhere(to_bool, np.float32([[0, -0.0, 0.25, -3, 256, NAN]])).tolist() == [[0, 0, 1, 1, 1, 1]]
    assert anywhere(to_bool, np.int32([[0, 256, -1]])).tolist() == [[0, 1, 1]]
    to_int8 = [node("Cast", "x", "y", to=TensorProto.INT8)]
    assert anywhere(to_int8, np.int64([[200, -129, 2**60 + 3]])).tolist() == [[-56, 127, 3]]


def test_a_program_keeps_onnxs_rules_for_casts(tilesim):
    nodes = [node("Cast", "x", "y", to=E4M3FNUZ), node("Cast", "n", "z", to=TensorProto.INT8)]
    path = saved(tilesim, model(nodes, {"x": [1, 1], "n": (TensorProto.INT32, [1, 1])}, "y,z", 23))
    for flag in ("--dump-program", "--program"):
        run = tilesim.run(path, "mini", *tilesim.inputs(np.float32([[INF]]), np.int32([[200]])), flag, "program.txt")
        assert (run.output(0).item(), run.output(1).item()) == (240, -56)


def test_the_scales_type_or_precision_is_that_of_the_division(anywhere):
    # 1.0625 is the tie between 1 and 1.125. float16 rounds this quotient onto it, and float32 keeps it above.
    def quantized(x, scale, **keys):
        nodes = [node("QuantizeLinear", "x,scale", "y", output_dtype=E4M3FN, **keys)]
        return anywhere(nodes, np.reshape(x, (1, 1)), scale=scale).item()

    assert quantized(np.float16(1.0625), np.float32(0.9999)) == 1.125
    assert quantized(np.float16(1.0625), np.float32(0.9999), precision=HALF) == 1
    assert quantized(np.float32(1.0626), np.float16(1)) == 1
    assert quantized(np.float32(1.0626), np.float16(1), precision=FLOAT) == 1.125


def test_dequantizing_rounds_once(anywhere):
    nodes = [node("DequantizeLinear", "x,scale", "y")]
    got = anywhere(nodes, np.int32([[100_000, -2049]]), scale=np.float16(3 / 1024))
    assert (got.dtype, got.tolist()) == (np.float16, np.float16([[300_000 / 1024, -6147 / 1024]]).tolist())
    nodes = [node("DequantizeLinear", "x,scale,zero", "y")]
    got = anywhere(nodes, np.int16([[4097, -32768]]), scale=np.float16(0.5), zero=np.int16(4096))
    assert got.tolist() == [[0.5, -18432]]


@pytest.mark.parametrize(
    ("data_type", "packed", "want"),
    [
        (FLOAT4, [0x71, 0x8A, 0x05], [0.5, 6.0, -1.0, -0.0, 3.0]),
        (INT4, [0x71, 0x8A, 0x05], [1.0, 7.0, -6.0, -8.0, 5.0]),
        (UINT4, [0x71, 0x8A, 0x05], [1.0, 7.0, 10.0, 8.0, 5.0]),
        (E8M0, [127, 0, 254, 255, 130], [1.0, 2.0**-127, 2.0**127, NAN, 8.0]),
    ],
)
def test_tensors_of_small_types(tilesim, data_type, packed, want):
    for data in ({"raw_data": bytes(packed)}, {"int32_data": packed}):
        codes = TensorProto(name="codes", data_type=data_type, dims=[5], **data)
        assert_same(result(tilesim, [node("Cast", "codes", "y", to=FLOAT)], codes=codes), want)


def test_a_float_beyond_int4_is_refused(tilesim):
    nodes = [node("Cast", "a", "y", to=INT4)]
    assert result(tilesim, nodes, a=np.float32([-8.9, 7.9, -0.5])).tolist() == [-8, 7, 0]
    path = saved(tilesim, model(nodes, {}, a=np.float32([1, 8])))
    assert "8 is beyond int4" in tilesim.refusal(path, "mini")


def test_a_cast_to_fp4(anywhere):
    got = anywhere([node("Cast", "x", "y", to=FLOAT4)], np.float32([0.25, 0.75, 5, -100, INF]))
    assert got.tolist() == [0, 1, 4, -6, 6]


def test_what_differs_by_opset(tilesim):
    largest = float(np.finfo(np.float32).max)
    assert result(tilesim, [node("Clip", "x", "y", min=0.0)], np.float32([INF, -1]), 10).tolist() == [largest, 0]
    ones = np.ones((1, 2, 1), np.float32)
    assert result(tilesim, [node("Squeeze", "x", "y")], ones, 13).shape == (2,)
    assert result(tilesim, [node("Squeeze", "x,none", "y")], ones, 13, none=np.int64([])).shape == (1, 2, 1)


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (node("Gemm", "x,w,tall", "y"), "does not broadcast to the product's [1, 4]"),
        (node("Split", "x,short", "y,z", axis=1), "an axis of 4 cannot be split into 2 parts as [1, 2]"),
        (node("Split", "x", "y,z", axis=1, num_outputs=4), "num_outputs"),
        (node("Clip", "x,tall", "y"), "must be one number"),
        (node("Div", "short,zeros", "y"), "divides an integer by zero"),
        (node("Sub", "none,one", "y"), "2^63 or more"),
        (node("Cast", "x", "y", to=TensorProto.UINT8), "only on constants"),
        (node("DequantizeLinear", "x,tall", "y"), "one for each index along axis 1"),
        (node("BatchNormalization", "x,v,v,v,v", "y,mean,variance"), "training mode"),
    ],
    ids=lambda value: getattr(value, "op_type", ""),
)
def test_what_has_no_right_value_is_refused(tilesim, made, cause):
    floats = {"w": np.eye(4, dtype=np.float32), "tall": np.ones((3, 4), np.float32), "v": np.ones(4, np.float32)}
    integers = {"short": [1, 2], "zeros": [0, 0], "none": np.uint64(0), "one": np.uint64(1)}
    assert cause in tilesim.refusal(saved(tilesim, model([made], {"x": [1, 4]}, "y", 13, **floats, **integers)), "mini")
