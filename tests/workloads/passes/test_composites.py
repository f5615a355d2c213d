"""Norms, activations and attention in the pieces that exporters write, and what they keep under a format."""

import math

import numpy as np
import pytest
from onnx import TensorProto
from onnx_models import model, node, saved
from vector_definitions import attention

RNG = np.random.default_rng(0)
X = RNG.normal(0, 2, (3, 5, 16)).astype(np.float32)
SCALE, BIAS = RNG.normal(size=(2, 16)).astype(np.float32)


def exported(tilesim, lines, ports, **constants):
    """Each line is a result, a node type and its inputs."""
    attributes = {"ReduceMean": {"axes": [-1]}, "Transpose": {"perm": [0, 1, 3, 2]}}
    words = [line.split() for line in lines.split(";")]
    nodes = [node(kind, inputs, name, **attributes.get(kind, {})) for name, kind, inputs in words]
    return saved(tilesim, model(nodes, ports, **{name: np.float32(value) for name, value in constants.items()}))


def kinds(run):
    return [entry["op"] for entry in run.report["ops"]]


def root_mean_square(x):
    return np.sqrt((x * x).mean(-1, keepdims=True) + 0.01)


CENTRED = X - X.mean(-1, keepdims=True)
GELU = "a Div x,root; b Erf a; c Add b,one; d Mul x,c; y Mul d,half"
COMPOSITES = {
    "layer_norm": (
        "m ReduceMean x; c Sub x,m; s Pow c,two; v ReduceMean s; e Add v,epsilon; r Sqrt e; n Div c,r; "
        "t Mul n,scale; y Add t,bias",
        CENTRED / root_mean_square(CENTRED) * SCALE + BIAS,
    ),
    "rms_norm": (
        "s Mul x,x; v ReduceMean s; e Add v,epsilon; r Sqrt e; i Reciprocal r; n Mul x,i; y Mul scale,n",
        X / root_mean_square(X) * SCALE,
    ),
    "gelu": (GELU, X * (1 + np.vectorize(math.erf)(X / 2**0.5)) / 2),
    "gelu_tanh": (
        "h Mul x,half; a Pow x,three; b Mul a,cubic; c Add x,b; d Mul c,slope; e Tanh d; f Add e,one; y Mul h,f",
        X * (1 + np.tanh((2 / np.pi) ** 0.5 * (X + 0.044715 * X**3))) / 2,
    ),
    "silu": ("s Sigmoid x; y Mul s,x", X / (1 + np.exp(-X))),
}
NUMBERS = {"half": 0.5, "one": 1, "two": 2, "three": 3, "root": 2**0.5, "cubic": 0.044715, "slope": (2 / np.pi) ** 0.5}


@pytest.mark.parametrize("arch", ["mini", "vanilla"])
@pytest.mark.parametrize("kind", COMPOSITES)
def test_the_pieces_become_one_operator(tilesim, kind, arch):
    lines, want = COMPOSITES[kind]
    path = exported(tilesim, lines, {"x": list(X.shape)}, **NUMBERS, epsilon=0.01, scale=SCALE, bias=BIAS)
    run = tilesim.run(path, arch, *tilesim.inputs(X))
    assert kinds(run) == [kind]
    np.testing.assert_allclose(run.output(), want, 1e-5, 2e-6)


def test_what_only_resembles_an_activation_is_computed_as_written(tilesim):
    path = exported(tilesim, GELU, {"x": list(X.shape)}, **NUMBERS | {"root": 1.4141})
    run = tilesim.run(path, "mini", *tilesim.inputs(X))
    assert "gelu" not in kinds(run)
    np.testing.assert_allclose(run.output(), X * (1 + np.vectorize(math.erf)(X / 1.4141)) / 2, 1e-5, 1e-6)


def test_a_norm_sums_squares_that_float16_cannot_hold(tilesim):
    lines, want = COMPOSITES["rms_norm"]
    path = exported(tilesim, lines, {"x": list(X.shape)}, epsilon=1e4, scale=SCALE)
    run = tilesim.run(path, "mini", "--format", "float16", *tilesim.inputs(1000 * X))
    np.testing.assert_allclose(run.output(), want, 3e-3, 1e-3)


Q, K, V = RNG.normal(size=(3, 2, 3, 9, 8)).astype(np.float32)
IS_SEEN = np.arange(9) < np.reshape([9, 4], (2, 1, 1, 1))
MASKINGS = {
    "added": "h Where seen,zero,lowest; m Add s,h",
    "multiplied": "f Where seen,one,zero; g Sub one,f; h Mul g,lowest; m Add s,h",
    "replaced": "m Where seen,s,lowest",
}


def exported_attention(tilesim, masking, end="y MatMul w,v", **constants):
    lines = f"t Transpose k; p MatMul q,t; s Div p,four; {masking}; w Softmax m; {end}"
    ports = {name: list(Q.shape) for name in "qkv"} | {"seen": (TensorProto.BOOL, list(IS_SEEN.shape))}
    return exported(tilesim, lines, ports, four=4, zero=0, one=1, lowest=np.finfo(np.float32).min, **constants)


@pytest.mark.parametrize("masking", MASKINGS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float16", 5e-3), ("float8_143", 0.3)])
@pytest.mark.parametrize("is_whole", [True, False], ids=["recognised", "in pieces"])
def test_a_mask_still_masks_in_any_format(tilesim, masking, dtype, tolerance, is_whole):
    path = exported_attention(tilesim, MASKINGS[masking], *([] if is_whole else ["a Abs w; y MatMul a,v"]))
    run = tilesim.run(path, "c600", "--format", dtype, *tilesim.inputs(Q, K, V, IS_SEEN))
    assert ("attention" in kinds(run)) == is_whole
    np.testing.assert_allclose(run.output(), attention(Q, K, V, IS_SEEN, scale=0.25), atol=tolerance)


def test_a_constant_triangle_makes_an_attention_causal(tilesim):
    path = exported_attention(tilesim, "m Add s,triangle", triangle=np.where(np.tri(9), 0, -np.inf))
    run = tilesim.run(path, "mini", *tilesim.inputs(Q, K, V, IS_SEEN))
    assert run.total["macs"] == 2 * 3 * 45 * 16
    np.testing.assert_allclose(run.output(), attention(Q, K, V, scale=0.25, is_causal=1), atol=1e-5)
