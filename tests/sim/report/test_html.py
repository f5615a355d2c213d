"""The HTML pages, and the trace."""

import itertools
import json
import re
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from command import given, op, seeded, settings

HOSTILE = "</title></script><img src=x onerror=\"alert('&')\">"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = Counter(), []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        for name, value in attributes:
            assert name not in ("src", "href", "onerror")
            assert not re.search(r"nan|inf\b", value or "")

    def handle_data(self, data):
        self.texts.append(data)

    def figures(self, pattern):
        return [int(found[1].replace(",", "")) for text in self.texts if (found := re.fullmatch(pattern, text))]


def layers(tilesim, name="y"):
    tensors = {"x": seeded("float16", 1, 32, 8, 8), "w": seeded("float8_143", 32, 32, 3, 3)}
    return tilesim.workload(tensors, [op("cast", "x8", "x", to="float8_143"), op("conv", name, "x8", "w")])


@pytest.mark.parametrize("arch", ["mini", "vanilla", "hybrid"])
def test_a_page_has_the_reports_figures_and_changes_none(tilesim, arch):
    path = layers(tilesim, HOSTILE)
    run = tilesim.run(path, arch, "--html", "page.html", "--trace", "trace.json")
    plain = tilesim.run(path, arch)
    assert (run.report, run.stdout) == (plain.report, plain.stdout)
    page = Page("page.html")
    assert (page.tags["img"], page.tags["script"]) == (0, 1)
    assert HOSTILE in page.texts
    assert {"Cycles by layer and cause", "Error by layer", "Exponents"} <= set(page.texts)
    assert any(text.startswith("Roofline") for text in page.texts)
    assert sum(page.figures(r".*: \w+ ([\d,]+) of [\d,]+ cycles")) == run.total["cycles"]


def test_the_heat_maps_show_idle_tiles(tilesim):
    path = tilesim.workload({"x": seeded("float16", 4)}, [op("cast", "y", "x", to="float8_143")])
    run = tilesim.run(path, "mini", "--timing-only", "--html", "page.html")
    busy, memory = (Page("page.html").figures(rf"tile \d+: ([\d,]+) {unit}") for unit in ("cycles", "bytes"))
    assert len(busy) == len(memory) == 16
    assert np.count_nonzero(busy) == run.last_op["tiles"] < 16
    assert max(busy) == run.total["breakdown"]["compute"]
    assert 4096 <= min(memory) < max(memory) <= run.total["peak_tile_bytes"]


@pytest.mark.parametrize("values", [[0.0], [np.nan, 1e30, 1e-30]])
def test_a_page_takes_any_values(tilesim, values):
    path = tilesim.workload({"x": given(np.array(values), "float32")}, [op("cast", "y", "x", to="float8_143")])
    tilesim.run(path, "mini", "--html", "page.html")
    assert Page("page.html").tags["svg"] > 3


def test_a_sweeps_page_has_a_dot_and_a_row_for_each_point(tilesim):
    workload = layers(tilesim).rename('=<b onerror="1">.yaml')
    sweep = {"arch": "mini", "workloads": [workload.name], "vary": {"tiles.count": [2, 4, 8]}}
    tilesim.call("sweep", tilesim.text_file(json.dumps(sweep)), "--out", "out", "--html", "page.html")
    page = Page("page.html")
    assert (page.tags["circle"], page.tags["tr"], page.tags["b"]) == (2 * 3, 1 + 3, 0)
    assert Path("out/results.csv").read_text().splitlines()[1].startswith("\"'=<b")


def tracks_of(path):
    events = json.loads(Path(path).read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    return {name: [e for e in events if e["tid"] == tid and e["ph"] == "X"] for tid, name in names.items()}


@pytest.mark.parametrize("arch", ["mini", "vanilla"])
def test_a_trace_adds_up_to_the_report(tilesim, arch):
    run = tilesim.run(layers(tilesim), arch, "--timing-only", "--trace", "trace.json")
    tracks = tracks_of("trace.json")
    for spans in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in itertools.pairwise(spans))
    cycles = {name: sum(span["args"]["cycles"] for span in spans) for name, spans in tracks.items()}
    assert cycles["operators"] == run.total["cycles"] + run.total["io_cycles"]
    if arch == "vanilla":
        assert (cycles["host"] + cycles["array"], cycles["array"]) == (
            cycles["operators"],
            run.last_op["array"]["cycles"],
        )
    else:
        conv = next(span for span in tracks["operators"] if span["name"] == "y")
        matrix = next(span for span in tracks["tile 0"] if span["name"] == "matrix")
        assert conv["ts"] < matrix["ts"] < matrix["ts"] + matrix["dur"] <= conv["ts"] + conv["dur"] + 1e-9


def test_what_dram_does_has_a_roof_and_a_track(tilesim):
    path = tilesim.product("float16", 64, 2048, 2048, memory="dram")
    flags = ["--timing-only", "--weights-in", "dram", "--html", "page.html", "--trace", "trace.json"]
    total = tilesim.run(path, "hbm", *flags).total
    texts = Page("page.html").texts
    assert texts[texts.index("Roofline of the tiles against DRAM") + 1].startswith("The slope is 1.84 TB/s")
    spans = tracks_of("trace.json")["DRAM"]
    assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in itertools.pairwise(spans))
    moved = {name: sum(span["args"]["bytes"] for span in spans if span["name"] == name) for name in ("read", "write")}
    # The first read brings the input, before the run.
    assert moved == {"read": total["dram_read_bytes"] + 2 * 64 * 2048, "write": 2 * 64 * 2048}


def test_a_trace_stays_small(tilesim):
    plan = {"parallel": {"rows": 1, "columns": 64}, "serial": {"columns": 2048}}
    tensors = {"a": seeded("float16", 2**17, 16), "b": seeded("float16", 16, 16)}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b", plan=plan)])
    tilesim.run(
        path, "mini", *settings(tiles__count=64, tiles__sram_kib=4096), "--timing-only", "--trace", "trace.json"
    )
    tracks = tracks_of("trace.json")
    assert 0 < sum(name.startswith("tile") for name in tracks) < 32
    assert 40_000 < sum(map(len, tracks.values())) <= 100_003
