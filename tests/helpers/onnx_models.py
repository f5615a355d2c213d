"""Makes small ONNX models."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64
# Older onnx packages lack these names.
E4M3FN, E4M3FNUZ, E5M2, E5M2FNUZ, UINT4, INT4, FLOAT4, E8M0 = range(17, 25)


def node(kind, inputs, outputs, **attributes):
    return helper.make_node(kind, inputs.split(","), outputs.split(","), **attributes)


def model(nodes, ports, outputs="y", opset=17, **constants):
    """A port is a shape of floats, or a pair of an element type and a shape."""
    typed = {name: port if isinstance(port, tuple) else (FLOAT, port) for name, port in ports.items()}
    graph = helper.make_graph(
        nodes,
        "case",
        [helper.make_tensor_value_info(name, *port) for name, port in typed.items()],
        [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs.split(",")],
        [
            value if isinstance(value, TensorProto) else numpy_helper.from_array(np.asarray(value), name)
            for name, value in constants.items()
        ],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def saved(tilesim, proto, **options):
    path = tilesim.path(".onnx")
    onnx.save(proto, str(path), **options)
    return path
