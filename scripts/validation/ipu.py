"""The cases on Graphcore's IPUs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from cases import Case, Chip, Fit, Group, Json, Prediction, Simulator, cycles_at_peak, dram_cycles, measurements

DATA = measurements("ipu")
BOW_HZ, C600_HZ, GC2_HZ = 1.85e9, 1.5e9, 1.6e9


def product(dtype: str, a: Sequence[int], b: Sequence[int], constant: str, **attributes: object) -> Json:
    roles = {name: "constant" if name == constant else "input" for name in "ab"}
    tensors = {name: {"shape": shape, "dtype": dtype, "role": roles[name]} for name, shape in (("a", a), ("b", b))}
    partials = "float32" if dtype == "float32" else "float16"
    return {
        "tensors": tensors,
        "ops": [{"name": "y", "op": "matmul", "inputs": ["a", "b"], "partials": partials, **attributes}],
    }


def total_cycles(workload: Json, arch: str, flags: Sequence[str], simulator: Simulator) -> Prediction:
    report = simulator.run(workload, arch, *flags)
    total = report["total"]
    return Prediction(
        total["cycles"], max(cycles_at_peak(report), dram_cycles(report, total["dram_read_bytes"])) or None
    )


def one_tile_cycles(workload: Json, arch: str, simulator: Simulator) -> Prediction:
    """Both sources say that their kernels load 128 bits of weights at a time."""
    report = simulator.changed("tiles.count=1", "tiles.weight_load_bytes=16").run(workload, arch)
    return Prediction(report["total"]["breakdown"]["compute"], cycles_at_peak(report) or None)


def matrix_phase_cycles(workload: Json, simulator: Simulator) -> Prediction:
    """Returns the compute cycles of the chosen plan, run again with its reduction made free."""
    plan = simulator.run(workload, "c600")["ops"][0]["plan"]
    free = [f"tiles.vector.reduce_{key}=0" for key in ("launch_cycles", "vector_slots", "term_slots")]
    report = simulator.changed(*free).run(workload | {"ops": [workload["ops"][0] | {"plan": plan}]}, "c600")
    return Prediction(report["total"]["breakdown"]["compute"], cycles_at_peak(report))


def exchange_cycles(axes: Sequence[Sequence[str]], with_sync: bool, simulator: Simulator) -> Prediction:
    """Each piece of an axis is SOURCE_TILE@OFFSET>TILE@OFFSET."""
    fields = " ".join("axis=4>4," + ",".join(f"{piece}*1" for piece in axis) for axis in axes)
    total = simulator.run_transfer("gc2", f"transfer live=0 element_bytes=4 source=0 destination=8192 {fields}", 1216)
    return Prediction(total["cycles"] if with_sync else total["breakdown"]["exchange"])


def one_tile() -> Iterator[Case]:
    for index, cycles in enumerate(DATA["one_tile"]):
        rows = 16 * (index + 1)
        yield Case(
            f"m = {rows}",
            cycles,
            partial(one_tile_cycles, product("float16", [rows, 16], [16, 16], "b"), "bow"),
            rows <= 1024,
        )


def products() -> Iterator[Case]:
    for dtype, rows in DATA["products"].items():
        for index, (m, n, tflops) in enumerate(rows):
            predict = partial(total_cycles, product(dtype, [m, m], [m, n], "a"), "bow", [])
            yield Case(f"{dtype}, m = {m}, n = {n}", 2 * m * m * n / (tflops * 1e12) * BOW_HZ, predict, index % 2 == 0)


def resnet50() -> Iterator[Case]:
    for mode, rows in DATA["resnet50"].items():
        dtype, _, wide = mode.partition(" but ")
        workload = {
            "model": "resnet50",
            "overrides": [{"match": name, "format": "float16"} for name in wide.split(", ") if name],
        }
        for batch, per_second in rows:
            flags = ["--batch", str(batch), "--format", dtype, "--partials", dtype if dtype == "float32" else "float16"]
            is_in_fit = batch in (1, 32) and mode in ("float32", "float16", "float8_143 but conv1")
            yield Case(
                f"{mode}, batch {batch}",
                batch / per_second * C600_HZ,
                partial(total_cycles, workload, "c600", flags),
                is_in_fit,
            )


def matrix_phases() -> Iterator[Case]:
    for dtype, rows in DATA["matrix_phases"].items():
        for count, m, k, n, cycles in rows:
            workload = product(dtype, [count, m, k], [count, k, n], "b" if count == 1 else "")
            yield Case(f"{dtype}, {count} x [{m}, {k}] x [{k}, {n}]", cycles, partial(matrix_phase_cycles, workload))


def custom_kernels() -> Iterator[Case]:
    for dtype, rows in DATA["custom_kernels"].items():
        for m, k, n, cycles in rows:
            yield Case(
                f"{dtype}, [{m}, {k}] x [{k}, {n}]",
                cycles,
                partial(one_tile_cycles, product(dtype, [m, k], [k, n], "b"), "c600"),
            )


def exchanges() -> Iterator[Case]:
    def gathering(tiles: int) -> list[str]:
        return [f"{tile}@0>0@{4 * tile}" for tile in range(tiles)]

    patterns = {
        "a tile to itself": [["0@0>0@0"]],
        "one to one, on all tiles at once": [[f"{tile}@0>{(tile + 608) % 1216}@0" for tile in range(1216)]],
        "1216 to one": [gathering(1216)],
    }
    patterns |= {f"one to {tiles}": [[f"0@0>{tile}@0" for tile in range(tiles)]] for tiles in (16, 1216)}
    patterns |= {
        f"each of {tiles} to each": [gathering(tiles), [f"0@{4 * tile}>{tile}@0" for tile in range(tiles)]]
        for tiles in (2, 608)
    }
    for label, cycles in DATA["exchange_cycles_without_sync"].items():
        yield Case(
            f"{label}, without sync", cycles, partial(exchange_cycles, patterns.get(label, [["0@0>1@0"]]), False)
        )
    for label, ns in DATA["exchange_ns"].items():
        yield Case(label, ns * 1e-9 * GC2_HZ, partial(exchange_cycles, patterns.get(label, [["0@0>1@0"]]), True))
    for terms, ns in DATA["sums"]["gc2"]:
        workload = {"tensors": {"x": {"shape": [terms]}}, "ops": [{"name": "y", "op": "mean"}]}
        yield Case(f"sum of {terms}", ns * 1e-9 * GC2_HZ, partial(total_cycles, workload, "gc2", []))


def encoders() -> Iterator[Case]:
    for model, rows in DATA["encoders"].items():
        for tokens, batch, dtype, load_bytes, per_second in rows:
            flags = ["--batch", str(batch), "--format", dtype, "--partials", "float16"]
            flags += ["--set", f"tiles.weight_load_bytes={load_bytes}"]
            flags += ["--tokens", str(tokens)] if model.startswith("bert") else []
            predict = partial(total_cycles, {"model": model}, "c600", flags)
            yield Case(f"{model}, {tokens} tokens, {dtype}, batch {batch}", batch / per_second * C600_HZ, predict)


def vector_kernel(steps: Sequence[str], rows: int, width: int) -> Json:
    entries: dict[str, Json] = {
        "softmax": {"op": "softmax"},
        "cast to FP8": {"op": "cast", "to": "float8_143"},
        "add": {"op": "add", "inputs": ["x", "other"]},
        "bias": {"op": "add", "inputs": ["x", "other"]},
        "layer norm": {"op": "layer_norm"},
        "GELU": {"op": "gelu", "approximate": "tanh"},
    }
    shapes = {"x": [rows, width]} | {"add": {"other": [rows, width]}, "bias": {"other": [width]}}.get(steps[0], {})
    return {
        "tensors": {name: {"shape": shape, "dtype": "float16"} for name, shape in shapes.items()},
        "ops": [{"name": step, **entries[step]} for step in steps],
    }


def vector_kernels() -> Iterator[Case]:
    for author, kernels in DATA["vector_kernels"].items():
        for kernel, cases in kernels.items():
            for rows, width, cycles in cases:
                predict = partial(one_tile_cycles, vector_kernel(kernel.split(", "), rows, width), "c600")
                yield Case(f"{author}: {kernel}, [{rows}, {width}]", cycles, predict)


def decoding_step(tokens: int, batch: int, **cache: str) -> Json:
    """Returns one query for each of 32 heads. `cache` has further keys for the tensors of keys and values."""
    ops = [
        {"name": "keys", "op": "transpose", "inputs": ["k"], "perm": [0, 2, 1]},
        {"name": "scores", "op": "matmul", "inputs": ["q", "keys"]},
        {"name": "weights", "op": "softmax", "axis": -1},
        {"name": "y", "op": "matmul", "inputs": ["weights", "v"]},
    ]
    stored = {"shape": [32 * batch, tokens, 128], "dtype": "float16", **cache}
    return {"tensors": {"q": {"shape": [32 * batch, 1, 128], "dtype": "float16"}, "k": stored, "v": stored}, "ops": ops}


def cycles_with_the_cache_as_weights(tokens: int, batch: int, simulator: Simulator) -> Prediction:
    """As constants, the keys and values go through the weight loads. They start in place, so one exchange is added."""
    workload = decoding_step(tokens, batch, role="constant")
    workload["tensors"]["keys"] = workload["tensors"].pop("k") | {"shape": [32 * batch, 128, tokens]}
    report = simulator.run(workload | {"ops": workload["ops"][1:]}, "bow")
    tile_bytes = 2 * 32 * batch * tokens * 128 * 2 // report["arch"]["tiles"]["count"]
    return Prediction(report["total"]["cycles"] + tile_bytes // report["arch"]["exchange"]["bytes_per_cycle"])


def decoding(memory: str, as_weights: bool = False) -> Iterator[Case]:
    for tokens, batch, microseconds in DATA["attention"][memory]:
        predict = partial(total_cycles, decoding_step(tokens, batch, role="input", memory=memory), "bow", [])
        if as_weights:
            predict = partial(cycles_with_the_cache_as_weights, tokens, batch)
        yield Case(f"{tokens} tokens, batch {batch}", microseconds * 1e-6 * BOW_HZ, predict, memory == "dram")


FITTED = (
    Group("One tile", list(one_tile()), (0.02, 0.08)),
    Group("Whole-chip products", list(products()), (0.12, 0.35)),
    Group("ResNet-50", list(resnet50()), (0.15, 0.30)),
)
IPU = Chip(
    "IPU",
    (
        *FITTED,
        Group("BERT and ViT", list(encoders()), (0.20, 0.45)),
        Group("Vector kernels", list(vector_kernels())),
        Group("Decoding in SRAM", list(decoding("sram"))),
        Group("Decoding with the cache as weights", list(decoding("sram", as_weights=True))),
        Group("Matrix phases", list(matrix_phases())),
        Group("Custom kernels", list(custom_kernels())),
        Group("Exchange", [replace(case, is_in_fit=True) for case in exchanges()]),
        Group("Streaming Memory", list(decoding("dram"))),
    ),
    (
        Fit("tiles.dispatch_cycles", (0, 15, 30, 45, 60), FITTED),
        Fit("tiles.stationary_constants", ("false", "true"), FITTED),
        Fit("exchange.sync_cycles", (200, 300, 400, 500, 600, 700, 800, 1000, 1500), FITTED),
    ),
)
