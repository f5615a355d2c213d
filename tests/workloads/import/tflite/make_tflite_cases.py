"""Makes random models of one operator each and two Keras networks, and records what TFLite's reference kernels give.

It needs tensorflow-cpu 2.19.1, and writes tflite_cases.npz. With more cases and another path, TILESIM_TFLITE_CASES
points test_tflite.py at the result.
"""

import argparse
import itertools
from functools import partial
from pathlib import Path

import flatbuffers
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

TYPES = {"float32": schema.TensorType.FLOAT32, "int8": schema.TensorType.INT8, "int32": schema.TensorType.INT32}


class Model:
    def __init__(self, rng, quantized):
        self.rng, self.quantized = rng, quantized
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.inputs = [], []
        self.buffers = [schema.BufferT()]
        self.inputs = []

    def sizes(self, lowest, highest, count=None):
        return self.rng.integers(lowest, highest + 1, count).tolist()

    def codes(self, scale=1.0):
        """A scale near this one, and a zero point. Powers of two give many ties."""
        scale = scale * 2 ** self.rng.uniform(-1, 1)
        scale = 2 ** np.round(np.log2(scale)) if self.rng.random() < 0.25 else scale
        return ([scale], self.sizes(-100, 100), 0) if self.quantized else None

    def tensor(self, shape, dtype, codes=None, data=None):
        tensor = schema.TensorT()
        tensor.name, tensor.shape, tensor.type = f"t{len(self.graph.tensors)}", list(shape), TYPES[dtype]
        if codes:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = np.float32(codes[0])
            tensor.quantization.zeroPoint = [codes[1]] * len(codes[0])
            tensor.quantization.quantizedDimension = codes[2]
        if data is not None:
            tensor.buffer = len(self.buffers)
            self.buffers.append(schema.BufferT())
            self.buffers[-1].data = np.frombuffer(np.asarray(data, dtype).tobytes(), np.uint8)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def values(self, shape, codes):
        if codes:
            return self.rng.integers(-127, 128, shape).astype(np.int8)
        return (self.rng.integers(-24, 25, shape) / 8).astype(np.float32)

    def input(self, shape, codes):
        self.inputs.append(self.values(shape, codes))
        self.graph.inputs.append(self.tensor(shape, self.inputs[-1].dtype.name, codes))
        return self.graph.inputs[-1]

    def integers(self, numbers):
        return self.tensor(np.shape(numbers), "int32", data=numbers)

    def factors(self, x_shape, w_shape, axis, has_bias):
        """The input, the weights and the bias, and codes that suit their result."""
        x_codes, outputs = self.codes(0.02), w_shape[axis]
        scales = 0.01 * 2 ** self.rng.uniform(-1, 1, outputs if self.rng.random() < 0.7 else 1)
        w_codes = (scales, 0, axis) if self.quantized else None
        weights = self.values(w_shape, w_codes)
        indices = [self.input(x_shape, x_codes), self.tensor(w_shape, weights.dtype.name, w_codes, weights)]
        if has_bias and self.quantized:
            bias_codes = (np.float32(scales) * np.float32(x_codes[0][0]), 0, 0)
            indices.append(self.tensor([outputs], "int32", bias_codes, self.sizes(-9000, 9000, outputs)))
        elif has_bias:
            indices.append(self.tensor([outputs], "float32", data=self.values(outputs, None)))
        return indices, self.codes(0.03 * np.sqrt(weights.size / outputs))

    def finish(self, name, inputs, shape, codes, options=None, **fields):
        operator, code, model = schema.OperatorT(), schema.OperatorCodeT(), schema.ModelT()
        operator.inputs, operator.outputs = inputs, [self.tensor(shape, "int8" if codes else "float32", codes)]
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")()
            vars(operator.builtinOptions).update(fields)
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name)
        self.graph.operators, self.graph.outputs = [operator], operator.outputs
        model.version, model.operatorCodes, model.subgraphs, model.buffers = 3, [code], [self.graph], self.buffers
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def activation(self):
        return {"fusedActivationFunction": int(self.rng.choice([0, 0, 1, 2, 3]))}

    def window(self, dilates):
        """The kernel's size, the input's and the output's, and the options."""
        kernel, stride = self.rng.integers(1, 5, 2), self.rng.integers(1, 4, 2)
        dilation = self.rng.integers(1, 3 if dilates else 2, 2)
        reach, is_valid = (kernel - 1) * dilation, self.sizes(0, 1)
        size = self.rng.integers(1, 7, 2) + reach * is_valid
        options = {"padding": is_valid, "strideH": stride[0], "strideW": stride[1], **self.activation()}
        options |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
        return kernel, size, -((reach * is_valid - size) // stride), options


def conv(model, name):
    kernel, size, outputs, options = model.window(dilates=True)
    batch, groups, inner, outer = model.sizes(1, 2), model.sizes(1, 3), *model.sizes(1, 4, 2)
    if name == "CONV_2D":
        indices, codes = model.factors([batch, *size, groups * inner], [groups * outer, *kernel, inner], 0, True)
        return model.finish(name, indices, [batch, *outputs, groups * outer], codes, "Conv2D", **options)
    indices, codes = model.factors([batch, *size, inner], [1, *kernel, inner * groups], 3, True)
    shape = [batch, *outputs, inner * groups]
    return model.finish(name, indices, shape, codes, "DepthwiseConv2D", depthMultiplier=groups, **options)


def transpose_conv(model, name):
    kernel, size, inputs, options = model.window(dilates=False)
    batch, inner, outer = model.sizes(1, 2), *model.sizes(1, 4, 2)
    (x, w, *bias), codes = model.factors([batch, *inputs, inner], [outer, *kernel, inner], 0, model.sizes(0, 1))
    shape = [batch, *size, outer]
    return model.finish(name, [model.integers(shape), w, x, *bias], shape, codes, "TransposeConv", **options)


def fully_connected(model, name):
    leading, (inner, outer), keeps = model.sizes(1, 3, model.sizes(1, 3)), model.sizes(1, 20, 2), model.sizes(0, 1)
    indices, codes = model.factors([*leading, inner], [outer, inner], 0, model.sizes(0, 1))
    shape = [*leading, outer] if keeps else [np.prod(leading), outer]
    return model.finish(name, indices, shape, codes, "FullyConnected", keepNumDims=keeps, **model.activation())


def arithmetic(model, name):
    shape = model.sizes(1, 5, model.sizes(1, 4))
    shapes = [np.where(model.rng.random(len(shape)) < 0.2, 1, shape)[model.sizes(0, 1) :] for _ in range(2)]
    indices = [model.input(own, model.codes(0.03)) for own in shapes]
    return model.finish(
        name, indices, np.broadcast_shapes(*shapes), model.codes(0.05), name.title(), **model.activation()
    )


def pool(model, name, scale_offset=0):
    kernel, size, outputs, options = model.window(dilates=False)
    (batch, channels), codes = model.sizes(1, 3, 2), model.codes(0.05)
    options |= {"filterHeight": kernel[0], "filterWidth": kernel[1]}
    x = model.input([batch, *size, channels], codes)
    result_codes = codes and ([codes[0][0] + scale_offset], *codes[1:])
    return model.finish(name, [x], [batch, *outputs, channels], result_codes, "Pool2D", **options)


def mean(model, name):
    is_global = model.rng.random() < 0.5
    shape, keeps = model.sizes(1, 6, 4 if is_global else model.sizes(1, 4)), bool(model.sizes(0, 1))
    axes = [1, 2] if is_global else (model.rng.permutation(len(shape))[: model.sizes(1, 3)] - len(shape)).tolist()
    codes = model.codes(0.05)
    indices = [model.input(shape, codes), model.integers(axes)]
    result = np.zeros(shape).mean(tuple(axes), keepdims=keeps).shape
    return model.finish(name, indices, result, (codes, model.codes(0.03))[model.sizes(0, 1)], "Reducer", keepDims=keeps)


def pad(model, name):
    shape, codes = model.sizes(1, 4, model.sizes(1, 4)), model.codes()
    amounts = model.rng.integers(0, 3, (len(shape), 2))
    indices = [model.input(shape, codes), model.integers(amounts)]
    if name == "PADV2":
        fill = model.values([1], codes)
        indices.append(model.tensor([1], fill.dtype.name, codes, fill))
    return model.finish(name, indices, amounts.sum(1) + shape, codes)


def concatenation(model, name):
    shape, codes = model.sizes(1, 4, model.sizes(1, 4)), model.codes()
    axis, parts = model.sizes(-len(shape), len(shape) - 1), model.sizes(1, 4, model.sizes(1, 3))

    def with_size(size):
        return np.where(np.arange(len(shape)) == axis % len(shape), size, shape)

    indices = [model.input(with_size(part), codes) for part in parts]
    return model.finish(name, indices, with_size(sum(parts)), codes, "Concatenation", axis=axis)


def reshape(model, name):
    (a, b, c), codes = model.sizes(1, 4, 3), model.codes()
    return model.finish(name, [model.input([a, b, c], codes), model.integers([c, -1])], [c, a * b], codes)


def reshape_to_scalar(model, name):
    codes = model.codes()
    return model.finish(name, [model.input([1, 1], codes), model.integers([])], [], codes)


def softmax(model, name):
    shape = [*model.sizes(1, 3, model.sizes(0, 2)), model.sizes(1, 40)]
    x = model.input(shape, model.codes(2 ** model.rng.uniform(-9, 0)))
    codes = ([1 / 256], -128, 0) if model.quantized else None
    return model.finish(name, [x], shape, codes, "Softmax", beta=model.rng.choice([1, 0.5, 1.7]))


def recode(model, name):
    source, target = model.codes(0.04), model.codes(0.04)
    if name.endswith("QUANTIZE"):
        # Here the float cases are those with a float input.
        is_float, model.quantized = not model.quantized and name == "QUANTIZE", True
        source, target = None if is_float else model.codes(0.04), model.codes(0.1) if name == "QUANTIZE" else None
    return model.finish(name, [model.input([3, 50], source)], [3, 50], target)


MAKERS = {
    conv: "CONV_2D DEPTHWISE_CONV_2D",
    transpose_conv: "TRANSPOSE_CONV",
    fully_connected: "FULLY_CONNECTED",
    arithmetic: "ADD MUL",
    pool: "AVERAGE_POOL_2D MAX_POOL_2D",
    mean: "MEAN",
    pad: "PAD PADV2",
    concatenation: "CONCATENATION",
    reshape: "RESHAPE",
    softmax: "SOFTMAX",
    recode: "QUANTIZE DEQUANTIZE RELU RELU6 RELU_N1_TO_1",
}


def keras_network(quantized):
    """With the batch size left open, for which the converter emits arithmetic on shapes."""
    tf.keras.utils.set_random_seed(0)
    layers, rng = tf.keras.layers, np.random.default_rng(0)
    network = tf.keras.Sequential(
        [
            layers.Input([3, 4, 2]),
            layers.Conv2DTranspose(3, 3, strides=2, activation="relu"),
            layers.MaxPool2D(),
            layers.Reshape([12, 3]),
            layers.Dense(5, activation="relu6"),
            layers.Flatten(),
            layers.Dense(4),
        ]
    )
    samples = rng.normal(size=(8, 1, 3, 4, 2)).astype(np.float32)
    converter = tf.lite.TFLiteConverter.from_keras_model(network)
    if quantized:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([sample] for sample in samples)
    return converter.convert(), [samples[0]]


def cases(count):
    """The name, the file and the inputs of each."""
    for maker, names in MAKERS.items():
        for name, seed in itertools.product(names.split(), range(count)):
            model = Model(np.random.default_rng([seed, *name.encode()]), quantized=seed % 3 != 2)
            yield f"{name}-{seed}", maker(model, name), model.inputs
    # TFLite lets a pool's two scales differ by 1e-6.
    near_pool = partial(pool, scale_offset=5e-7)
    for maker, name in ((near_pool, "AVERAGE_POOL_2D"), (near_pool, "MAX_POOL_2D"), (reshape_to_scalar, "RESHAPE")):
        model = Model(np.random.default_rng(0), quantized=True)
        yield f"{name}-0-corner", maker(model, name), model.inputs
    for seed in (0, 1):
        yield f"KERAS-{seed}", *keras_network(quantized=seed == 0)


def reference_output(content, inputs):
    kernels = tf.lite.experimental.OpResolverType.BUILTIN_REF
    interpreter = tf.lite.Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for detail, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], array)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=6, help="for each operator; every third is float")
    parser.add_argument("--out", default=Path(__file__).with_name("tflite_cases.npz"))
    arguments, arrays = parser.parse_args(), {}
    for case, content, inputs in cases(arguments.cases):
        arrays[f"{case}.model"] = np.frombuffer(content, np.uint8)
        arrays[f"{case}.output"] = reference_output(content, inputs)
        arrays |= {f"{case}.input{index}": array for index, array in enumerate(inputs)}
    np.savez_compressed(arguments.out, **arrays)


if __name__ == "__main__":
    main()
