"""The nodes of transformers and recommenders that ONNX's packaged test cases are too old to cover."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx_models import FLOAT, INT64, model, node, saved
from vector_definitions import attention

RNG = np.random.default_rng(0)
ARCHS = pytest.mark.parametrize("arch", ["mini", "vanilla"])


def normal(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def run_on(tilesim, arch, nodes, arrays, outputs="y", opset=23, **constants):
    ports = {name: (INT64 if x.dtype.kind == "i" else FLOAT, list(x.shape)) for name, x in arrays.items()}
    path = saved(tilesim, model(nodes, ports, outputs, opset, **constants))
    return tilesim.run(path, arch, *tilesim.inputs(*arrays.values()))


@ARCHS
def test_causal_attention_sees_all_of_the_past(tilesim, arch):
    arrays = {"q": normal(2, 4, 3, 8)} | {name: normal(2, 2, 3, 8) for name in "kv"}
    arrays |= {name: normal(2, 2, 5, 8) for name in ("old k", "old v")}
    nodes = [node("Attention", "q,k,v,,old k,old v", "y,all k,all v", is_causal=1)]
    run = run_on(tilesim, arch, nodes, arrays, "y,all k,all v")
    k, v = (np.concatenate([arrays[f"old {name}"], arrays[name]], 2) for name in "kv")
    np.testing.assert_allclose(
        run.output(), attention(arrays["q"], k, v, scale=8**-0.5, is_causal=1, past=5), atol=1e-5
    )
    assert (run.output(1).tolist(), run.output(2).tolist()) == (k.tolist(), v.tolist())


@ARCHS
@pytest.mark.parametrize(("interleaved", "pairs"), [(0, np.s_[:2, 2:4]), (1, np.s_[:4:2, 1:4:2])])
def test_a_rotary_embedding_turns_pairs_as_complex_numbers(tilesim, arch, interleaved, pairs):
    x, angles, positions = normal(2, 3, 5, 6), normal(9, 2), RNG.integers(0, 9, (2, 5))
    nodes = [node("RotaryEmbedding", "x,cos,sin,at", "y", interleaved=interleaved, rotary_embedding_dim=4)]
    run = run_on(tilesim, arch, nodes, {"x": x, "at": positions}, cos=np.cos(angles), sin=np.sin(angles))
    turned = (x[..., pairs[0]] + 1j * x[..., pairs[1]]) * np.exp(1j * angles[positions][:, None])
    x[..., pairs[0]], x[..., pairs[1]] = turned.real, turned.imag
    np.testing.assert_allclose(run.output(), x, atol=1e-6)


@ARCHS
def test_group_and_rms_norms(tilesim, arch):
    x, scale, bias = normal(2, 6, 5), normal(6), normal(6)
    nodes = [node("GroupNormalization", "x,scale,bias", "y", num_groups=3), node("RMSNormalization", "x,gain", "z")]
    run = run_on(tilesim, arch, nodes, {"x": x}, "y,z", scale=scale, bias=bias, gain=scale[:5])
    groups = x.reshape(2, 3, 10)
    unit = (groups - groups.mean(-1, keepdims=True)) / np.sqrt(groups.var(-1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(run.output(), unit.reshape(x.shape) * scale[:, None] + bias[:, None], atol=1e-5)
    np.testing.assert_allclose(
        run.output(1), x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * scale[:5], atol=1e-5
    )


@pytest.mark.parametrize(
    "equation", ["bij,bjk->bik", "b h i d, b h j d -> b h i j", "ijk,kjl->li", "i,j->ji", "ij,ij->"]
)
def test_einsum_of_two_operands(tilesim, equation):
    sizes = dict(zip("bhijkld", range(2, 9), strict=True))
    a, b = (normal(*map(sizes.get, term)) for term in equation.replace(" ", "").split("->")[0].split(","))
    run = run_on(tilesim, "mini", [node("Einsum", "a,b", "y", equation=equation)], {"a": a, "b": b})
    assert run.output().shape == np.einsum(equation, a, b).shape
    np.testing.assert_allclose(run.output(), np.einsum(equation, a, b), atol=1e-5)


@pytest.mark.parametrize("equation", ["ii,ij->j", "ij,jk", "ij,jk->i", "...j,jk->...k", "ij,jk->ikk"])
def test_other_einsums_are_refused(tilesim, equation):
    path = saved(tilesim, model([node("Einsum", "a,a", "y", equation=equation)], {"a": [3, 3]}))
    assert "is not a product of two operands" in tilesim.refusal(path, "mini")


def test_a_pool_along_the_depth_alone(tilesim):
    x = normal(2, 1, 6, 3, 4)
    run = run_on(tilesim, "mini", [node("AveragePool", "x", "y", kernel_shape=[3, 1, 1])], {"x": x})
    np.testing.assert_allclose(run.output(), (x[:, :, :4] + x[:, :, 1:5] + x[:, :, 2:]) / 3, atol=1e-6)


def bag_loop(reduction):
    """PyTorch exports an embedding bag as a loop over the bags."""
    body = [
        node("Unsqueeze", "bag,zero", "bags"),
        node("Gather", "offsets,bags", "begin"),
        node("Gather", "ends,bags", "end"),
        node("Slice", "ids,begin,end", "its ids"),
        node("Gather", "table,its ids", "rows"),
        node(reduction, "rows,zero", "pooled", keepdims=0),
        node("Identity", "goes on", "still goes on"),
    ]
    ports = [("bag", INT64), ("goes on", TensorProto.BOOL), ("still goes on", TensorProto.BOOL), ("pooled", FLOAT)]
    infos = [helper.make_tensor_value_info(*port, None) for port in ports]
    return [
        node("Shape", "ids", "length"),
        node("Slice", "offsets,one,length", "later"),
        node("Concat", "later,length", "ends", axis=0),
        node("Size", "offsets", "count"),
        node("Loop", "count,yes", "y", body=helper.make_graph(body, "bag", infos[:2], infos[2:])),
    ]


@pytest.mark.parametrize("offsets", [[0, 4, 8], [0, 1, 7]], ids=["even", "ragged"])
@pytest.mark.parametrize(("reduction", "pool"), [("ReduceSum", np.sum), ("ReduceMean", np.mean), ("ReduceMax", np.max)])
def test_a_loop_over_bags_becomes_one_gather(tilesim, offsets, reduction, pool):
    table, arrays = normal(20, 5), {"ids": RNG.integers(0, 20, 12), "offsets": np.array(offsets)}
    run = run_on(tilesim, "mini", bag_loop(reduction), arrays, table=table, zero=[0], one=[1], yes=True)
    want = [pool(table[ids], axis=0) for ids in np.split(arrays["ids"], offsets[1:])]
    np.testing.assert_allclose(run.output(), want, atol=1e-6)
    assert [entry["op"] for entry in run.report["ops"]].count("gather") == 1


def test_tokens_fill_the_open_axis_and_seeded_ids_stay_in_the_table(tilesim):
    proto = model([node("Gather", "table,ids", "y")], {"ids": (INT64, ["batch", "sequence"])}, table=normal(7, 2))
    assert tilesim.run(saved(tilesim, proto), "mini", "--batch", 3, "--tokens", 50).output().shape == (3, 50, 2)


def test_no_bools_have_a_false_maximum_and_a_true_minimum(tilesim):
    nodes = [node("ReduceMax", "x", "y", axes=[1]), node("ReduceMin", "x", "z", axes=[1])]
    run = tilesim.run(saved(tilesim, model(nodes, {"x": (TensorProto.BOOL, [1, 0])}, "y,z")), "mini")
    assert (run.output(0).item(), run.output(1).item()) == (0, 1)
