"""Quantized models run in their own formats, and give what ONNX's formulas give in NumPy."""

import numpy as np
import pytest
from command import seeds, settings
from definitions import conv, sqnr_db
from onnx import TensorProto
from onnx_models import E4M3FN, E8M0, FLOAT4, INT4, UINT4, model, node, saved
from scaled import float_format

INT8, UINT8 = TensorProto.INT8, TensorProto.UINT8
RANGES = {INT8: (-128, 127), UINT8: (0, 255), INT4: (-8, 7), UINT4: (0, 15)}
NAMES = {INT8: "int8", UINT8: "int8", INT4: "int4", UINT4: "int4", E4M3FN: "float8_e4m3fn", FLOAT4: "float4_e2m1fn"}


def tensor(name, kind, values):
    """Floats are given as values, and E8M0 as codes."""
    codes = np.asarray(values)
    if kind in (E4M3FN, FLOAT4):
        ladder = [float(value) for value in float_format(NAMES[kind]).values]
        codes = np.searchsorted(ladder, abs(codes)) + (codes < 0) * (8 if kind == FLOAT4 else 128)
    data = codes.astype(np.int64).ravel().astype(np.uint8)
    if kind in (INT4, UINT4, FLOAT4):
        data = np.append(data, np.zeros(data.size % 2, np.uint8)) & 15
        data = data[::2] | data[1::2] << 4
    return TensorProto(name=name, data_type=kind, dims=np.shape(values), raw_data=data.tobytes())


class Quantizer:
    """Random scales and zero points for one tensor: for all of it, along an axis, or in blocks along one."""

    def __init__(self, rng, name, kind, shape, axis=None, block=0, symmetric=False):
        own = () if axis is None else (shape[axis],)
        if block:
            own = tuple(-(-size // block) if index == axis % len(shape) else size for index, size in enumerate(shape))
        low, high = RANGES.get(kind, (0, 0))
        scales = (rng.uniform(2, 4, own) / (high - low or 6)).astype(np.float32)
        points = rng.integers(low // 2, high // 2 + 1, own) if not symmetric else np.full(own, (low + high + 1) // 2)
        self.name, self.kind = name, kind
        self.constants = {f"{name}s": scales, f"{name}z": tensor(f"{name}z", kind, points)}
        self.keys = {} if axis is None else {"axis": axis, **({"block_size": block} if block else {})}

        def spread(table):
            if block:
                return np.take(table, np.arange(shape[axis]) // block, axis)
            return (
                table
                if axis is None
                else np.expand_dims(table, [own for own in range(len(shape)) if own != axis % len(shape)])
            )

        self.scales, self.points = spread(scales), spread(points)

    def codes(self, x):
        if self.kind in RANGES:
            return np.clip(np.rint(x / self.scales) + self.points, *RANGES[self.kind])
        return np.vectorize(float_format(NAMES[self.kind]).round)((x / self.scales).astype(float), "nearest_even", True)

    def rounded(self, x):
        return (self.codes(x) - self.points) * self.scales.astype(np.float64)

    def node(self, kind, source, result):
        return node(kind, f"{source},{self.name}s,{self.name}z", result, **self.keys)

    def there_and_back(self):
        return [
            self.node("QuantizeLinear", self.name, f"{self.name}q"),
            self.node("DequantizeLinear", f"{self.name}q", f"{self.name}d"),
        ]


def products(run):
    return [
        (entry["format"], entry.get("weight_format", entry["format"]), entry["unit"])
        for entry in run.report["ops"]
        if entry["macs"]
    ]


def random_model(tilesim, rng, is_conv):
    """Returns the file, its input, its result and the formats of its product."""
    kinds = [int(kind) for kind in rng.choice(list(NAMES), 2)]
    groups = int(rng.choice([1, 1, 2, 12]))
    shapes = ((2, 12, 6, 5), (24, 12 // groups, 3, 2)) if is_conv else ((2, 9, 70), (70, 20))
    x, w = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    of_x = ((), (), (1,), (2, 32))[0 if is_conv else rng.integers(4)]
    of_w = (((), (0,), (1, 4)) if is_conv else ((), (1,), (0, 32)))[rng.integers(3)]
    qx, qw = (
        Quantizer(rng, "x", kinds[0], x.shape, *of_x, symmetric=rng.random() < 0.3),
        Quantizer(rng, "w", kinds[1], w.shape, *of_w, symmetric=bool(of_x) or rng.random() < 0.3),
    )
    if rng.random() < 0.5:
        nodes, constants = qw.there_and_back(), {"w": w}
    else:
        nodes, constants = qw.there_and_back()[1:], {"wq": tensor("wq", kinds[1], qw.codes(w))}
    is_weight_only = rng.random() < 0.2
    nodes += [node("Identity", "x", "xd")] if is_weight_only else qx.there_and_back()
    real = x.astype(np.float64) if is_weight_only else qx.rounded(x)
    nodes += [node("Conv", "xd,wd", "y", pads=[1, 1, 1, 0], group=groups) if is_conv else node("MatMul", "xd,wd", "y")]
    want = conv(real, qw.rounded(w), padding=(1, 1, 1, 0), groups=groups) if is_conv else real @ qw.rounded(w)
    proto = model(nodes, {"x": list(x.shape)}, opset=23, **constants, **qx.constants, **qw.constants)
    return saved(tilesim, proto), x, want, ("float32" if is_weight_only else NAMES[kinds[0]], NAMES[kinds[1]])


@pytest.mark.parametrize("seed", seeds(30))
def test_a_product_runs_on_the_codes_with_the_models_scales(tilesim, seed):
    path, x, want, formats = random_model(tilesim, np.random.default_rng(seed), seed % 2)
    for arch, unit, flags in (("hbm", "tiles", settings(tiles__count=1 + seed % 7)), ("systolic", "vanilla", [])):
        run = tilesim.run(path, arch, *tilesim.inputs(x), *flags)
        assert sqnr_db(run.output(), want) > 115
        assert run.last_op["numerics"]["sqnr_db"] > 115
        assert products(run) == [(*formats, unit)]


@pytest.mark.parametrize("arch", ["hbm", "vanilla", "c600"])
@pytest.mark.parametrize("kind", ["QLinearConv", "QLinearMatMul"])
def test_the_operators_on_codes(tilesim, kind, arch):
    rng = np.random.default_rng(0)
    shapes = ((1, 4, 6, 6), (8, 4, 3, 3)) if kind == "QLinearConv" else ((3, 5, 16), (16, 7))
    x, w = (rng.normal(0, 0.3, shape).astype(np.float32) for shape in shapes)
    qx, qw = Quantizer(rng, "x", UINT8, x.shape), Quantizer(rng, "w", INT8, w.shape, 0 if w.ndim == 4 else 1)
    constants = {"w": tensor("w", INT8, qw.codes(w)), **qx.constants, **qw.constants}
    if kind == "QLinearConv":
        constants["b"] = rng.integers(-999, 999, 8).astype(np.int32)
        real = conv(qx.rounded(x), qw.rounded(w), padding=(1, 1, 1, 1)) + constants["b"][:, None, None] * (
            qx.scales * qw.scales[:, 0]
        )
        entry = node(kind, "x,xs,xz,w,ws,wz,ys,yz,b", "y", pads=[1, 1, 1, 1])
    else:
        real, entry = qx.rounded(x) @ qw.rounded(w), node(kind, "x,xs,xz,w,ws,wz,ys,yz", "y")
    qy = Quantizer(rng, "y", UINT8, real.shape)
    path = saved(tilesim, model([entry], {"x": (UINT8, list(x.shape))}, **constants, **qy.constants))
    run = tilesim.run(path, arch, *tilesim.inputs(qx.codes(x).astype(np.uint8)))
    np.testing.assert_array_equal(run.output(), qy.codes(real))
    assert products(run)[0][:2] == ("int8", "int8")


@pytest.mark.parametrize(("scales", "bits"), [("nvfp4", 4.5), ("e8m0", 4.25)])
def test_scales_keep_their_own_format_through_a_transpose(tilesim, scales, bits):
    rng, block = np.random.default_rng(0), 16 if scales == "nvfp4" else 32
    codes = rng.choice([-6, -1.5, 0, 0.5, 2, 4], (128, 256))
    powers = rng.integers(-3, 3, (128, 256 // block))
    nodes = [
        node("DequantizeLinear", "w,s", "wide", axis=1, block_size=block, output_dtype=TensorProto.FLOAT),
        node("Transpose", "wide", "t"),
        node("MatMul", "x,t", "y"),
    ]
    constants = {"w": tensor("w", FLOAT4, codes), "s": tensor("s", E8M0, powers + 127)}
    if scales == "nvfp4":
        nodes.insert(0, node("DequantizeLinear", "s8,common", "s"))
        constants = {"w": constants["w"], "s8": tensor("s8", E4M3FN, 2.0 ** (powers + 2)), "common": np.float32(0.25)}
    x = rng.normal(size=(2, 256)).astype(np.float32)
    path = saved(tilesim, model(nodes, {"x": [2, 256]}, opset=24, **constants))
    run = tilesim.run(path, "hbm", *tilesim.inputs(x), "--weights-in", "dram", *settings(tiles__count=2))
    assert sqnr_db(run.output(), x @ (codes * 2.0 ** powers.repeat(block, 1)).T) > 115
    assert 0 <= run.total["dram_read_bytes"] - codes.size * bits / 8 <= 4


def test_scales_that_the_matrix_unit_cannot_apply_are_reported(tilesim):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(1, 4, 5, 5)).astype(np.float32), rng.normal(size=(4, 4, 3, 3)).astype(np.float32)
    qx = Quantizer(rng, "x", INT8, x.shape, 3, 2)
    path = saved(
        tilesim,
        model([*qx.there_and_back(), node("Conv", "xd,w", "y")], {"x": list(x.shape)}, opset=21, w=w, **qx.constants),
    )
    run = tilesim.run(path, "hbm", *tilesim.inputs(x))
    assert sqnr_db(run.output(), conv(qx.rounded(x), w)) > 115
    assert "cannot apply the model's scales to its input" in run.report["warnings"][0]


def test_the_flags_leave_a_models_own_codes_alone(tilesim):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(2, 64, 64)).astype(np.float32)
    qw = Quantizer(rng, "w", INT4, w.shape, 0, 32)
    path = saved(
        tilesim,
        model([*qw.there_and_back(), node("MatMul", "x,wd", "y")], {"x": [64, 64]}, opset=21, w=w, **qw.constants),
    )
    for name, least_db in (("bfloat16", 40), ("int8_row", 35), ("float8_e4m3fn", 28)):
        run = tilesim.run(path, "hbm", *tilesim.inputs(x), "--format", name)
        assert products(run) == [(name, "int4", "tiles")]
        assert sqnr_db(run.output(), x @ qw.rounded(w)) > least_db
    table = tilesim.call(
        "compare", path, "--arch", "hbm", "--format", "float32,fp8_row", "--input", tilesim.array_file(x)
    ).stdout
    assert "fp8_row" in table


def quantized_conv(tilesim, rng, domain=""):
    x, w = rng.normal(size=(3, 4, 5, 5)).astype(np.float32), rng.normal(size=(4, 4, 3, 3)).astype(np.float32)
    qx, qw = Quantizer(rng, "x", INT8, x.shape), Quantizer(rng, "w", INT8, w.shape, 0, symmetric=True)
    qx.constants["xz"], qx.points = np.int8(-9), -9
    nodes = [*qx.there_and_back(), *qw.there_and_back()]
    for entry in nodes:
        entry.domain = domain
    nodes.append(node("Conv", "xd,wd", "y", pads=[1, 1, 1, 1]))
    path = saved(tilesim, model(nodes, {"x": [1, 4, 5, 5]}, w=w, **qx.constants, **qw.constants))
    return path, x, conv(qx.rounded(x), qw.rounded(w), padding=(1, 1, 1, 1))


@pytest.mark.parametrize(("arch", "domain"), [("hbm", ""), ("vanilla", "com.microsoft")])
def test_a_larger_batch_keeps_the_scales_and_runs_again_from_its_text(tilesim, arch, domain):
    path, x, want = quantized_conv(tilesim, np.random.default_rng(0), domain)
    flags, program = ["--batch", 3, *tilesim.inputs(x)], tilesim.path(".txt")
    for more in (["--dump-program", program], ["--program", program]):
        assert sqnr_db(tilesim.run(path, arch, *flags, *more).output(), want) > 115


def test_a_format_does_not_pass_for_that_of_a_quantized_product(tilesim):
    path, *_ = quantized_conv(tilesim, np.random.default_rng(0))
    assert "none can be converted to nvfp4" in tilesim.refusal(path, "hbm", "--format", "nvfp4")
    run = tilesim.run(path, "hbm", "--format", "float16", "--timing-only")
    assert "keep their formats, and only the rest is in float16" in run.report["warnings"][0]


@pytest.mark.parametrize(("kind", "dtype"), [(UINT8, np.uint8), (INT8, np.int8)])
def test_the_maximum_of_codes(tilesim, kind, dtype):
    x = np.random.default_rng(0).integers(0, 256, (1, 2, 4, 4)).astype(dtype)
    pool = node("MaxPool", "x", "y", kernel_shape=[2, 2], strides=[2, 2])
    run = tilesim.run(saved(tilesim, model([pool], {"x": (kind, list(x.shape))})), "mini", *tilesim.inputs(x))
    np.testing.assert_array_equal(run.output(), x.reshape(1, 2, 2, 2, 2, 2).max((3, 5)))
