"""What an ONNX file may hold beside its nodes, or lack: functions, unused tensors, weights."""

import numpy as np
import pytest
from onnx import AttributeProto, TensorProto, helper
from onnx_models import model, node, saved

X = np.float32([[-8, 2]])


def function(name, inputs, outputs, nodes, opset=17):
    return helper.make_function(
        "own", name, inputs.split(","), outputs.split(","), nodes, [helper.make_opsetid("", opset)]
    )


def call(name, inputs, outputs, **attributes):
    return node(name, inputs, outputs, domain="own", **attributes)


def with_field(message, number, content):
    """Adds a field that older onnx packages have no name for."""
    return type(message).FromString(message.SerializeToString() + bytes([number << 3 | 2, len(content)]) + content)


def with_functions(tilesim, nodes, *functions, outputs="y", shape=(1, 2)):
    proto = model(nodes, {"x": list(shape)}, outputs)
    proto.functions.extend(functions)
    return saved(tilesim, proto)


def forwarding(made, attribute, outer):
    made.attribute.append(AttributeProto(name=attribute, ref_attr_name=outer, type=AttributeProto.FLOAT))
    return made


def test_functions_nest_and_pass_attributes_on(tilesim):
    leak = function("Leak", "a", "b", [forwarding(node("LeakyRelu", "a", "b"), "alpha", "slope")])
    leak = with_field(leak, 11, helper.make_attribute("slope", 0.25).SerializeToString())
    # Its own names are those of the graph too.
    twice = function("Twice", "y", "x", [forwarding(call("Leak", "y", "z"), "slope", "k"), node("Add", "z,z", "x")])
    nodes = [call("Twice", "x", "y", k=0.5), call("Twice", "x", "z"), call("Leak", "y", "w", slope=2.0)]
    run = tilesim.run(with_functions(tilesim, nodes, leak, twice, outputs="y,z,w"), "mini", *tilesim.inputs(X))
    assert [run.output(index).tolist() for index in range(3)] == [[[-8, 4]], [[-4, 4]], [[-16, 4]]]


def test_overloads_and_inputs_that_are_left_out(tilesim):
    clip = function("F", "a,low,high", "b", [node("Clip", "a,low,high", "b")])
    square = with_field(function("F", "a", "b", [node("Mul", "a,a", "b")]), 13, b"square")
    nodes = [node("Constant", "", "one", value_float=1.0), call("F", "x,one", "y")]
    del nodes[0].input[:]
    nodes.append(with_field(call("F", "x", "z"), 8, b"square"))
    run = tilesim.run(with_functions(tilesim, nodes, clip, square, outputs="y,z"), "mini", *tilesim.inputs(X))
    assert [run.output(index).tolist() for index in range(2)] == [[[1, 2]], [[64, 4]]]


@pytest.mark.parametrize(("opset", "share"), [(11, 1 / 8), (13, 1 / 4)])
def test_a_function_has_its_own_opset(tilesim, opset, share):
    softmax = function("F", "a", "b", [node("Softmax", "a", "b")], opset)
    path = with_functions(tilesim, [call("F", "x", "y")], softmax, shape=[1, 2, 4])
    assert tilesim.run(path, "mini", *tilesim.inputs(np.zeros((1, 2, 4)))).output().max() == share


def test_functions_without_end_or_with_unsupported_nodes_are_refused(tilesim):
    def refusal(*functions):
        return tilesim.refusal(with_functions(tilesim, [call("F0", "x", "y")], *functions), "mini")

    assert "Det ('y/b')" in refusal(function("F0", "a", "b", [node("Det", "a", "b")]))
    assert "call themselves" in refusal(function("F0", "a", "b", [call("F0", "a", "b")]))
    doubling = [function(f"F{i}", "a", "c", [call(f"F{i + 1}", *pair) for pair in ("ab", "bc")]) for i in range(30)]
    assert "more than 100,000 nodes" in refusal(*doubling)


def test_an_unused_initializer_may_be_anything(tilesim):
    unused = {
        "text": helper.make_tensor("text", TensorProto.STRING, [1], [b"label"]),
        "complex": np.complex64([1j]),
        "future": TensorProto(name="future", data_type=99, dims=[2], raw_data=b"?"),
        "short": TensorProto(name="short", data_type=TensorProto.FLOAT, dims=[9], raw_data=b"?"),
    }
    path = saved(tilesim, model([node("Relu", "x", "y")], {"x": [1, 2]}, **unused))
    run = tilesim.run(path, "mini", *tilesim.inputs(X))
    assert (run.output().tolist(), run.report["warnings"]) == ([[0, 2]], [])
    path = saved(tilesim, model([node("Add", "x,complex", "y")], {"x": [1, 2]}, **unused))
    assert "'complex' is complex64" in tilesim.refusal(path, "mini")


def test_an_opset_that_is_too_new_gives_a_warning(tilesim):
    for opset, count in ((29, 0), (30, 1)):
        run = tilesim.run(saved(tilesim, model([node("Relu", "x", "y")], {"x": [2]}, opset=opset)), "mini")
        assert sum("the newest that tilesim knows is 29" in text for text in run.report["warnings"]) == count


@pytest.mark.parametrize("arch", ["mini", "vanilla"])
@pytest.mark.parametrize("is_external", [False, True])
def test_a_model_without_weights_is_timed_as_if_it_had_them(tilesim, arch, is_external):
    nodes = [
        node("Conv", "x,w", "c"),
        node("BatchNormalization", "c,v,v,v,v", "n"),
        node("Transpose", "m", "t"),
        node("MatMul", "n,t", "y"),
    ]
    shapes = {"w": (4, 3, 3, 3), "v": 4, "m": (5, 6)}
    proto = model(nodes, {"x": [1, 3, 8, 8]}, **{name: np.ones(shape, np.float32) for name, shape in shapes.items()})
    whole = tilesim.run(saved(tilesim, proto), arch, "--timing-only")
    if is_external:
        path = saved(tilesim, proto, save_as_external_data=True, location="weights.bin", size_threshold=0)
        (tilesim.folder / "weights.bin").unlink()
    else:
        for tensor in proto.graph.initializer:
            tensor.ClearField("raw_data")
        path = saved(tilesim, proto)
    run = tilesim.run(path, arch, "--timing-only")
    assert (run.total, run.total["macs"]) == (whole.total, 4 * 36 * 27 + 4 * 6 * 6 * 5)
    assert "without its weights" in run.report["warnings"][0]
    assert "only be timed, with --timing-only" in tilesim.refusal(path, arch)


def test_a_shape_that_is_absent_is_not_made_up(tilesim):
    shape = TensorProto(name="shape", data_type=TensorProto.INT64, dims=[2])
    path = saved(tilesim, model([node("Reshape", "x,shape", "y")], {"x": [4]}, shape=shape))
    assert "needs the values of 'shape'" in tilesim.refusal(path, "mini", "--timing-only")
