"""Large weights stay in their files until a run needs them, however the model stores them."""

import os
import threading

import numpy as np
import onnx
import pytest
from onnx_models import model, node, saved

RNG = np.random.default_rng(0)
X, W, V = (RNG.integers(-3, 4, shape).astype(np.float32) for shape in [(2, 64), (64, 80), (72, 80)])
EXTERNAL = {"save_as_external_data": True, "size_threshold": 0}


def two_layers():
    """The device reads one weight as it is, and the importer transposes the other."""
    nodes = [node("MatMul", "x,w", "h"), node("Transpose", "v", "t"), node("MatMul", "h,t", "y")]
    return model(nodes, {"x": [2, 64]}, w=W, v=V)


def output(tilesim, path, *flags):
    return tilesim.run(path, "mini", *tilesim.inputs(X), *flags).output()


@pytest.mark.parametrize(
    "options", [{}, {**EXTERNAL, "location": "weights.bin"}, {**EXTERNAL, "all_tensors_to_one_file": False}]
)
def test_weights_are_read_from_the_model_or_from_beside_it(tilesim, options):
    path = saved(tilesim, two_layers(), **options)
    np.testing.assert_array_equal(output(tilesim, path), X @ W @ V.T)
    np.testing.assert_array_equal(output(tilesim, path, "--input", f"w={tilesim.array_file(-W)}"), X @ -W @ V.T)


def test_a_model_comes_through_a_pipe(tilesim):
    path = tilesim.path(".onnx")
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[two_layers().SerializeToString()], daemon=True).start()
    np.testing.assert_array_equal(output(tilesim, path), X @ W @ V.T)


def test_a_graph_in_two_parts_is_merged_as_protobuf_says(tilesim):
    first, second = two_layers(), onnx.ModelProto()
    second.graph.initializer.append(first.graph.initializer.pop())
    path = tilesim.path(".onnx")
    path.write_bytes(first.SerializeToString() + second.SerializeToString())
    np.testing.assert_array_equal(output(tilesim, path), X @ W @ V.T)


def test_damaged_weights_are_refused_by_a_run_that_would_not_read_them(tilesim):
    proto = two_layers()
    path = saved(tilesim, proto)
    path.write_bytes(path.read_bytes()[: W.nbytes])
    assert "damaged or cut short" in tilesim.refusal(path, "mini", "--timing-only")
    proto.graph.initializer[0].raw_data = W.tobytes()[:-4]
    message = tilesim.refusal(saved(tilesim, proto), "mini", "--timing-only")
    assert "'w': it has shape [64, 80], and 20476 bytes of data where 20480 belong" in message


def test_a_large_mask_still_hides_in_float16(tilesim):
    hidden = np.triu(np.ones((80, 80), bool), 1)
    nodes = [node("MatMul", "x,w", "s"), node("Add", "s,mask", "m"), node("Softmax", "m", "y")]
    mask = np.where(hidden, np.finfo(np.float32).min, np.float32(0))
    path = saved(tilesim, model(nodes, {"x": [80, 64]}, w=W, mask=mask))
    run = tilesim.run(path, "mini", "--format", "float16", *tilesim.inputs(np.zeros((80, 64), np.float32)))
    np.testing.assert_allclose(run.output(), ~hidden / np.arange(1, 81)[:, None], rtol=2**-10)
    assert run.report["warnings"] == []
