"""The operators in NumPy float64, and seeded cases whose results every format holds exactly."""

import itertools

import numpy as np

AXES = ("groups", "batch", "rows", "columns", "in_channels", "out_channels")


def taps(kernel, size, stride, dilation):
    """For each kernel position, the slices of the larger plane that a plane of `size` meets."""
    for y, x in itertools.product(*map(range, kernel)):
        starts = (y * dilation[0], x * dilation[1])
        yield (
            y,
            x,
            *(slice(at, at + (n - 1) * step + 1, step) for at, n, step in zip(starts, size, stride, strict=True)),
        )


def conv(x, w, stride=(1, 1), padding=(0, 0, 0, 0), dilation=(1, 1), groups=1):
    x = np.pad(x.astype(np.float64), ((0, 0), (0, 0), padding[0::2], padding[1::2]))
    size = (np.array(x.shape[2:]) - (np.array(w.shape[2:]) - 1) * dilation - 1) // stride + 1
    x, w = x.reshape(len(x), groups, -1, *x.shape[2:]), w.reshape(groups, -1, *w.shape[1:])
    result = sum(
        np.einsum("ngchw,goc->ngohw", x[..., rows, columns], w[..., i, j])
        for i, j, rows, columns in taps(w.shape[3:], size, stride, dilation)
    )
    return result.reshape(len(x), -1, *size)


def conv_transpose(x, w, stride=(1, 1), padding=(0, 0, 0, 0), dilation=(1, 1), groups=1, output_padding=(0, 0)):
    full = (np.array(x.shape[2:]) - 1) * stride + (np.array(w.shape[2:]) - 1) * dilation + 1 + output_padding
    x, w = x.astype(np.float64).reshape(len(x), groups, -1, *x.shape[2:]), w.reshape(groups, -1, *w.shape[1:])
    result = np.zeros((len(x), groups, w.shape[2], *full))
    for i, j, rows, columns in taps(w.shape[3:], x.shape[3:], stride, dilation):
        result[..., rows, columns] += np.einsum("ngchw,gco->ngohw", x, w[..., i, j])
    return result.reshape(len(x), -1, *full)[..., padding[0] : full[0] - padding[2], padding[1] : full[1] - padding[3]]


def sqnr_db(got, want):
    return 10 * np.log10((want.astype(np.float64) ** 2).sum() / ((got - want.astype(np.float64)) ** 2).sum())


def small_integers(rng, shape, largest=2):
    return rng.integers(-largest, largest + 1, shape).astype(np.float32)


def random_conv(rng, transposed):
    """Returns the operands, the attributes and the result."""
    groups = int(rng.choice([1, 1, 1, 2, 5]))
    pointwise = rng.random() < 0.2
    kernel, stride, dilation = (rng.integers(1, 2 if pointwise else most, 2) for most in (5, 4, 4))
    inner, outer = (int(rng.choice([1, 3, 16, 32, rng.integers(1, 70 // groups)])) for _ in range(2))
    size = rng.integers(1, 12, 2) + (0 if transposed else (kernel - 1) * dilation)
    x = small_integers(rng, (rng.integers(1, 4), groups * inner, *size))
    w = small_integers(rng, (groups * inner, outer, *kernel) if transposed else (groups * outer, inner, *kernel), 1)
    padding = rng.integers(0, 1 if pointwise else 4, 4)
    attributes = {"stride": stride.tolist(), "dilation": dilation.tolist(), "groups": groups}
    if transposed:
        padding = np.minimum(padding, np.tile(((size - 1) * stride + (kernel - 1) * dilation) // 2, 2))
        attributes["output_padding"] = rng.integers(0, np.maximum(stride, dilation)).tolist()
    attributes["padding"] = padding.tolist()
    result = (conv_transpose if transposed else conv)(x, w, **attributes)
    if rng.random() < 0.5:
        return [x, w], attributes, result
    bias = small_integers(rng, groups * outer, 9)
    return [x, w, bias], attributes, result + bias[:, None, None]


def random_matmul(rng):
    m, k, n = (int(rng.choice([1, 16, 64, rng.integers(1, 100)])) for _ in range(3))
    leading = rng.integers(1, 4, rng.integers(0, 4))
    a_leading, b_leading = (
        np.where(rng.random(len(leading)) < 0.3, 1, leading)[rng.integers(0, 2) :] for _ in range(2)
    )
    a, b = small_integers(rng, (*a_leading, m, k)), small_integers(rng, (*b_leading, k, n), 1)
    return [a, b], {}, a.astype(np.float64) @ b


def random_operator(rng, kind):
    return random_matmul(rng) if kind == "matmul" else random_conv(rng, kind == "conv_transpose")


def random_plan(rng, kind, tiles):
    parallel = {}
    for axis in rng.permutation(AXES):
        parallel[str(axis)] = int(rng.integers(1, min(tiles, 4) + 1))
        tiles //= parallel[str(axis)]
    serial = {axis: int(rng.choice([1, 1, 2, 3])) for axis in AXES}
    pack_kernel = bool(rng.integers(2))
    if not pack_kernel:
        serial |= {axis: int(rng.choice([1, 1, 2, 4])) for axis in ("kernel_rows", "kernel_columns")}
    return {
        "parallel": parallel,
        "serial": serial,
        "swap_operands": kind == "matmul" and bool(rng.integers(2)),
        "pack_kernel": pack_kernel,
    }
