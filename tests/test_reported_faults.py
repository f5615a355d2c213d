"""Faults that users of other simulators have reported, each with its right answer."""

import numpy as np
import pytest
from command import given, op, seeded, settings
from onnx import TensorProto, helper, numpy_helper

MACHINES = ["c600", "mini", "vanilla", "systolic"]


def conv(tilesim, x, w, **attributes):
    return tilesim.workload({"x": np.float32(x), "w": np.float32(w)}, [op("conv", "y", "x", "w", **attributes)])


def product(tilesim, a, b, dtype="float32"):
    return tilesim.workload(
        {"a": given(np.float32(a), dtype), "b": given(np.float32(b), dtype)}, [op("matmul", "y", "a", "b")]
    )


@pytest.mark.parametrize("arch", MACHINES)
def test_strides_with_and_without_padding(tilesim, arch):
    kernel = np.ones((1, 1, 3, 3))
    padded = tilesim.run(conv(tilesim, np.ones((1, 1, 4, 4)), kernel, stride=2, padding=1), arch)
    assert padded.output().tolist() == [[[[4, 6], [6, 9]]]]
    assert tilesim.run(conv(tilesim, np.ones((1, 1, 6, 6)), kernel, stride=2), arch).output().tolist() == [
        [[[9, 9], [9, 9]]]
    ]


@pytest.mark.parametrize("arch", MACHINES)
def test_a_depthwise_layer_counts_only_its_own_channels(tilesim, arch):
    run = tilesim.run(conv(tilesim, np.ones((1, 4, 8, 8)), np.ones((4, 1, 3, 3)), groups=4), arch)
    assert (run.output().ravel().tolist(), run.total["macs"]) == ([9] * 144, 1296)


def test_tiny_products_on_the_smallest_and_the_largest_machine(tilesim):
    one_unit = settings(vanilla__rows=1, vanilla__cols=1)
    run = tilesim.run(product(tilesim, [[2], [3]], [[5]]), "vanilla", *one_unit)
    assert (run.output().tolist(), run.total["breakdown"]["compute"]) == ([[10], [15]], 2)
    for machine in (["vanilla", *one_unit], ["c600"]):
        assert tilesim.run(product(tilesim, [[2]], [[5]]), *machine).output().tolist() == [[10]]
    assert tilesim.run(product(tilesim, [[1, 2], [3, 4]], [[5, 6], [7, 8]]), "c600").output().tolist() == [
        [19, 22],
        [43, 50],
    ]


@pytest.mark.parametrize(("dtype", "operand_bytes"), [("float8_143", 128), ("float16", 256), ("float32", 512)])
def test_bytes_follow_the_format_and_macs_do_not_follow_the_tiles(tilesim, dtype, operand_bytes):
    path = product(tilesim, np.ones((8, 8)), np.ones((8, 8)), dtype)
    assert tilesim.run(path, "vanilla").total["dram_read_bytes"] == operand_bytes
    run = tilesim.run(path, "c600", *settings(tiles__count=6))
    assert (run.output().tolist(), run.total["macs"]) == ([[8] * 8] * 8, 512)


@pytest.mark.parametrize("arch", MACHINES)
def test_unequal_strides_from_onnx(tilesim, arch):
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in (("x", [1, 1, 3, 5]), ("y", None))
    )
    kernel = numpy_helper.from_array(np.ones((1, 1, 1, 3), np.float32), "w")
    graph = helper.make_graph([helper.make_node("Conv", ["x", "w"], ["y"], strides=[1, 2])], "g", [x], [y], [kernel])
    path = tilesim.path(".onnx")
    path.write_bytes(helper.make_model(graph).SerializeToString())
    image = tilesim.array_file(np.arange(15, dtype=np.float32).reshape(1, 1, 3, 5))
    assert tilesim.run(path, arch, "--input", image).output().tolist() == [[[[3, 9], [18, 24], [33, 39]]]]


def test_stochastic_runs_repeat_on_any_threads(tilesim):
    tensors = {"x": seeded("float32", 2, 32, 16, 16), "w": seeded("float32", 32, 32, 3, 3)}
    path = tilesim.workload(tensors, [op("conv", "first", "x", "w"), op("conv", "y", "first", "w")])
    flags = ["--format", "float8_152", "--rounding", "stochastic", "--save-all"]
    runs = [tilesim.run(path, "c600", *flags, "--threads", threads) for threads in (1, 2, 1, 2, 2)]
    for run in runs[1:]:
        assert (run.report, run.stdout) == (runs[0].report, runs[0].stdout)
        assert all(file.read_bytes() == (runs[0].folder / file.name).read_bytes() for file in run.folder.iterdir())
    assert (tilesim.run(path, "c600", *flags[:2]).output() != runs[0].output()).any()
