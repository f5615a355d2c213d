"""The cases on Tenstorrent's Wormhole. Its clock is 1 GHz, so a nanosecond is a cycle."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from cases import Case, Chip, Fit, Group, Json, Prediction, Simulator, cycles_at_peak, dram_cycles, measurements

DATA = measurements("wormhole")
BYTES_AN_ELEMENT = {"bfloat16": 2, "bfp8": 17 / 16, "bfp4": 9 / 16}
EXACT_MODES = {"bfloat16": ("hifi4", 4), "bfp8": ("hifi2", 2), "bfp4": ("lofi", 1)}
ONE_CHANNEL = ("dram.channels=1", "dram.gb_per_s=24", "exchange.grid.dram_ports=[[5, 5]]")
MIB = 1 << 20


def product(dtype: str, shape: Sequence[int], memory: str, plan: Json, simulator: Simulator) -> Prediction:
    """B is in DRAM, and A and the result are in `memory`."""
    m, k, n = shape
    tensors = {
        "a": {"shape": [m, k], "dtype": dtype, "memory": memory},
        "b": {"shape": [k, n], "dtype": dtype, "memory": "dram"},
    }
    ops: list[Json] = [{"name": "product", "op": "matmul", "inputs": ["a", "b"], **plan}]
    ops += [] if dtype == "bfloat16" else [{"name": "y", "op": "cast", "to": dtype}]
    ops[-1]["memory"] = memory
    report = simulator.run({"tensors": tensors, "ops": ops}, "wormhole")
    size_bytes = BYTES_AN_ELEMENT[dtype] * (k * n + (m * k + m * n if memory == "dram" else 0))
    return Prediction(report["total"]["cycles"], max(cycles_at_peak(report), dram_cycles(report, size_bytes)))


def vendors_plan(shape: Sequence[int], blocks: Sequence[int]) -> Json:
    """`blocks` has the sizes of a tile's step along m, k and n, in blocks of 32."""
    shards = (shape[0] // 8, shape[1], shape[2] // 8)
    axes = ("columns", "in_channels", "out_channels")
    serial = {axis: shard // (32 * size) for axis, shard, size in zip(axes, shards, blocks, strict=True)}
    return {"plan": {"parallel": {"columns": 8, "out_channels": 8}, "serial": serial}}


def with_settings(settings: Sequence[str], case: Case) -> Case:
    return replace(case, predict=lambda simulator: case.predict(simulator.changed(*settings)))


def products(are_exact: bool, is_pinned: bool = False) -> Iterator[Case]:
    for entry in DATA["products"]:
        dtype, passes = entry["format"], entry["passes"]
        mode, exact_passes = EXACT_MODES[dtype]
        for m, k, n, memory, blocks, ns in entry["rows"] if (passes == exact_passes) == are_exact else []:
            plan = vendors_plan((m, k, n), blocks) if is_pinned else {}
            predict = partial(product, dtype, (m, k, n), memory, plan)
            label = f"{dtype}, {m} x {k} x {n}" + (", all in DRAM" if memory == "dram" else "")
            settings = [f"tiles.modes.{mode}.slots_per_position={passes}"]
            # The vendor's kernels keep partial sums in 16 bits or less, and so their plans need more room here.
            settings += ["tiles.sram_kib=2928"] if is_pinned else []
            yield with_settings(settings, Case(label, ns, predict, are_exact and not is_pinned))


def generation(preset: str, figure: str, simulator: Simulator) -> Prediction:
    workload = {"model": preset, "overrides": [{"match": "*", "format": "bfloat16", "weight_format": "bfp8"}]}
    report = simulator.run(workload, "wormhole", "--tokens", "128", "--new-tokens", "16", "--kv-format", "bfp8")
    phases = report["generation"]
    # Each phase is bound by reading the weights once.
    weight_bytes = phases["decode"]["dram_read_bytes"] / 15
    return Prediction(phases[figure] * 1e9, dram_cycles(report, weight_bytes))


def decoding() -> Iterator[Case]:
    for preset, figures in DATA["generation"].items():
        yield Case(preset, 1e9 / figures["tokens_per_second"], partial(generation, preset, "seconds_per_token"))


def first_tokens() -> Iterator[Case]:
    for preset, figures in DATA["generation"].items():
        yield Case(preset, 1e6 * figures["first_token_ms"], partial(generation, preset, "first_token_seconds"))


def transfer(kind: str, pieces: Sequence[str], size_bytes: int, peak: float, simulator: Simulator) -> Prediction:
    """Each piece is SOURCE_TILE@OFFSET>TILE@OFFSET, and moves `size_bytes`. `peak` is in bytes a cycle."""
    axis = ",".join(f"{piece}*{size_bytes}" for piece in pieces)
    line = f"{kind} live=0 element_bytes=1 source=0 destination=0 axis=1>1,{axis}"
    breakdown = simulator.run_transfer("wormhole", line, 64, len(pieces) * size_bytes)["breakdown"]
    return Prediction(breakdown["exchange"] + breakdown["memory"], len(pieces) * size_bytes / peak)


def bursts() -> Iterator[Case]:
    receivers = {"write, same column": 8, "write, other row and column": 9, "read, other row and column": 9}
    for way, rows in DATA["bursts"].items():
        for count, size_bytes, cycles in rows:
            pieces = [f"0@{index * size_bytes}>{receivers.get(way, 0)}@{index * size_bytes}" for index in range(count)]
            kind, peak, settings = ("transfer", 32, ()) if way in receivers else ("load", 24, ONE_CHANNEL)
            predict = partial(transfer, kind, pieces, size_bytes, peak)
            yield with_settings(settings, Case(f"{way}, {count} x {size_bytes} B", cycles, predict, True))


def on_second_network(predict: partial[Prediction], simulator: Simulator) -> Prediction:
    """The second network is the first one's mirror image, with the other routing."""
    grid = simulator.architecture("wormhole")["exchange"]["grid"]
    last_column, last_row = grid["columns"] - 1, grid["rows"] - 1
    mirrored = {
        "routing": "yx",
        "tile_columns": [last_column - column for column in grid["tile_columns"]],
        "tile_rows": [last_row - row for row in grid["tile_rows"]],
        "dram_ports": [[last_column - column, last_row - row] for column, row in grid["dram_ports"]],
    }
    return predict(simulator.changed(*(f"exchange.grid.{key}={value}" for key, value in mirrored.items())))


def dram_rates() -> Iterator[Case]:
    settings = {
        "one channel": ONE_CHANNEL,
        "paired with care": ("exchange.topology=crossbar",),
        "at random, network 0": ("exchange.grid.networks=1",),
        "at random, network 1": ("exchange.grid.networks=1",),
    }
    for way, rows in DATA["dram"].items():
        for kind, tiles, gb_per_s in rows:
            # The source does not say which tiles it used, so they are spread over the rows and the columns.
            ends = [(f"0@{index * MIB}", f"{index * 5 % 64}@0") for index in range(tiles)]
            pieces = [">".join(pair if kind == "load" else pair[::-1]) for pair in ends]
            predict = partial(transfer, kind, pieces, MIB, 24 if way == "one channel" else 288)
            if way.endswith("network 1"):
                predict = partial(on_second_network, predict)
            case = Case(f"{way}: {tiles} x {kind}", tiles * MIB / gb_per_s, predict, True)
            yield with_settings(settings[way], case)


PRODUCTS = Group("Products", list(products(are_exact=True)), (0.10, 0.30))
BURSTS = Group("Bursts on the network", list(bursts()))
DRAM = Group("DRAM", list(dram_rates()))
WORMHOLE = Chip(
    "Wormhole",
    (
        PRODUCTS,
        Group("Products with the vendor's plans", list(products(are_exact=True, is_pinned=True))),
        Group("Products in fewer passes", list(products(are_exact=False))),
        Group("Decoding", list(decoding()), (0.20, 0.25)),
        Group("First token", list(first_tokens())),
        BURSTS,
        DRAM,
    ),
    (
        Fit("tiles.operator_launch_cycles", (0, 4000, 5000, 5500, 6000, 7000, 8000), [PRODUCTS]),
        Fit("tiles.pass_positions", (32, 64, 96, 128, 256), [PRODUCTS]),
        Fit("exchange.bytes_per_cycle", (27, 28, 29, 30, 32), [BURSTS]),
        Fit("exchange.latency_cycles", (40, 60, 80, 100, 120), [BURSTS]),
        Fit("exchange.message_interval_cycles", (0, 20, 22, 24, 26), [BURSTS]),
        Fit("dram.latency_ns", (70, 100, 130, 160, 190), [BURSTS]),
        Fit("dram.efficiency", (0.9, 0.915, 0.925, 0.94, 1), [DRAM]),
        Fit("exchange.grid.shared_link_efficiency", (0.6, 0.65, 0.7, 0.75, 0.8, 1), [DRAM]),
    ),
)
