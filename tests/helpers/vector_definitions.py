"""Seeded cases of the vector operators. Each takes a generator and x, and returns the operator and NumPy's result."""

import itertools

import numpy as np
from definitions import small_integers


def random_axis(rng, x):
    return int(rng.integers(-x.ndim, x.ndim))


def arithmetic(rng, x):
    functions = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
    kind, function = list((functions | {"min": np.minimum, "max": np.maximum}).items())[rng.integers(6)]
    shape = [size if rng.random() < 0.6 else 1 for size in x.shape][rng.integers(x.ndim + 1) :]
    if len(shape) == x.ndim and rng.random() < 0.3:
        shape = [2, *(3 if size == 1 else own for size, own in zip(x.shape, shape, strict=True))]
    other = rng.choice([-2, -1, 0.5, 4], shape).astype(np.float32)
    if kind != "div" and rng.random() < 0.5:
        return kind, [other, None], {}, function(other, x)
    return kind, [None, other], {}, function(x, other)


def curve(rng, x):
    cases = [
        ("relu", {}, np.maximum(x, 0)),
        ("clip", {"min": -1.5, "max": 2}, np.clip(x, -1.5, 2)),
        ("leaky_relu", {"alpha": 0.25}, np.where(x < 0, x / 4, x)),
        ("sigmoid", {}, 1 / (1 + np.exp(-x))),
        ("tanh", {}, np.tanh(x)),
        ("hard_sigmoid", {"alpha": 0.125, "beta": 0.25}, np.clip(x / 8 + 0.25, 0, 1)),
        ("hard_swish", {}, x * np.clip(x / 6 + 0.5, 0, 1)),
    ]
    kind, attributes, want = cases[rng.integers(len(cases))]
    return kind, [None], attributes, want


def batch_norm(rng, x):
    scale, bias, mean = (small_integers(rng, x.shape[1]) for _ in range(3))
    variance = rng.choice([0, 3, 15], x.shape[1]).astype(np.float32)
    want = (np.moveaxis(x, 1, -1) - mean) / np.sqrt(variance + 1) * scale + bias
    return "batch_norm", [None, scale, bias, mean, variance], {"epsilon": 1}, np.moveaxis(want, -1, 1)


def pool_windows(size, kernel, stride, dilation, before, after, ceil_mode):
    """For each output, the indices that it covers within the padded axis."""
    room = size + before + after - (kernel - 1) * dilation - 1
    starts = range(-before, room - before + (stride if ceil_mode else 1), stride)
    return [
        [at for at in range(start, start + kernel * dilation, dilation) if at < size + after]
        for start in starts
        if start < size or not ceil_mode
    ]


def pool(rng, x):
    sizes, averages, ceil_mode, counts = x.shape[2:], *map(bool, rng.integers(2, size=3))
    while True:
        kernel, stride, dilation = (rng.integers(1, most, len(sizes)) for most in (6, 4, 3))
        before, after = rng.integers(0, kernel, (2, len(sizes)))
        axes = zip(sizes, kernel, stride, dilation, before, after, strict=True)
        windows = [pool_windows(*axis, ceil_mode) for axis in axes]
        inside = [[[at for at in one if 0 <= at < n] for one in axis] for n, axis in zip(sizes, windows, strict=True)]
        if all(axis and all(axis) for axis in inside):
            break
    want = np.zeros((*x.shape[:2], *map(len, windows)))
    for at in itertools.product(*map(range, want.shape[2:])):
        taken = x[(..., *np.ix_(*(axis[i] for axis, i in zip(inside, at, strict=True))))].reshape(*x.shape[:2], -1)
        divisor = np.prod([len(axis[i]) for axis, i in zip(windows if counts else inside, at, strict=True)])
        want[(..., *at)] = taken.sum(-1) / divisor if averages else taken.max(-1)
    attributes = {"kernel_shape": kernel.tolist(), "stride": stride.tolist(), "dilation": dilation.tolist()}
    attributes |= {"padding": [*before.tolist(), *after.tolist()], "ceil_mode": ceil_mode}
    if averages:
        return "average_pool", [None], attributes | {"count_include_pad": counts}, want
    return "max_pool", [None], attributes, want


def reduction(rng, x):
    kind, function = (("mean", np.mean), ("reduce_max", np.max))[rng.integers(2)]
    axes, keeps = rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)].tolist(), bool(rng.integers(2))
    return kind, [None], {"axes": axes, "keepdims": keeps}, function(x, tuple(axes), keepdims=keeps)


def softmax(rng, x):
    axis = random_axis(rng, x)
    powers = np.exp(x - x.max(axis, keepdims=True))
    return "softmax", [None], {"axis": axis}, powers / powers.sum(axis, keepdims=True)


def layer_norm(rng, x):
    # The rows are short, because the error of a float32 sum grows with its length.
    axis = int(rng.choice([-1, *(axis for axis in range(-x.ndim, x.ndim) if np.prod(x.shape[axis:]) < 500)]))
    axes = tuple(range(axis % x.ndim, x.ndim))
    shapes = [[size if rng.random() < 0.8 else 1 for size in x.shape[axis:]] for _ in range(rng.integers(1, 3))]
    scale, *bias = (small_integers(rng, shape) for shape in shapes)
    want = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.25) * scale + sum(bias)
    return "layer_norm", [None, scale, *bias], {"axis": axis, "epsilon": 0.25}, want


def pad(rng, x):
    amounts = rng.integers(0, 5, (x.ndim, 2)) * (rng.random((x.ndim, 1)) < 2 / x.ndim)
    mode = ("constant", "reflect", "edge", "wrap")[rng.integers(4)]
    attributes = {"pads": amounts.T.ravel().tolist(), "mode": mode, "value": int(rng.integers(2)) * 7}
    if mode == "constant":
        return "pad", [None], attributes, np.pad(x, amounts, constant_values=attributes["value"])
    # One entry at a time, because older NumPy wraps a pad that is longer than its axis wrongly.
    indices = [
        np.arange(-ends[0], size + ends[1]) % size if mode == "wrap" else np.pad(np.arange(size), ends, mode)
        for size, ends in zip(x.shape, amounts, strict=True)
    ]
    return "pad", [None], attributes, x[np.ix_(*indices)]


def slice_(rng, x):
    axis = random_axis(rng, x)
    size, step = x.shape[axis], int(rng.choice([1, 2, 3, -1, -2]))
    start, end = int(rng.integers(-size, size)), int(rng.choice([step * 1000, rng.integers(-size, size)]))
    want = np.take(x, np.arange(size)[start:end:step], axis)
    return "slice", [None], {"starts": [start], "ends": [end], "axes": [axis], "steps": [step]}, want


def concat(rng, x):
    axis = random_axis(rng, x)
    shape = list(x.shape)
    shape[axis] = rng.integers(1, 9)
    other = small_integers(rng, shape, 9)
    return "concat", [None, other, None], {"axis": axis}, np.concatenate([x, other, x], axis)


def transpose(rng, x):
    order = rng.permutation(x.ndim).tolist()
    return "transpose", [None], {"perm": order}, x.transpose(order)


def reshape(rng, x):
    shape = [*rng.permutation(x.shape).tolist()[1:], -1]
    return "reshape", [None], {"shape": shape}, x.reshape(shape)


CASES = (arithmetic, curve, batch_norm, pool, reduction, softmax, layer_norm, pad, slice_, concat, transpose, reshape)


def attention(q, k, v, mask=None, *, scale, is_causal=0, softcap=0, past=0):
    """All are [batch, heads, tokens, size]. A row that sees no key gives zeros."""
    k, v = (np.repeat(x.astype(np.float64), q.shape[1] // x.shape[1], axis=1) for x in (k, v))
    scores = scale * q.astype(np.float64) @ k.swapaxes(2, 3)
    if softcap:
        scores = softcap * np.tanh(scores / softcap)
    if mask is not None:
        scores = scores + (mask if mask.dtype.kind == "f" else np.where(mask, 0, -np.inf))
    if is_causal:
        scores = np.where(np.tri(*scores.shape[2:], past), scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-1e300))
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300) @ v
