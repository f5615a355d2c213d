"""The HTML report of a run, in a browser. Opening it and each click also check for errors and for network requests."""

import re
from pathlib import Path

import numpy as np
import pytest
from browser import HOSTILE
from command import given, op, seeded, settings
from language_models import LLAMA, write_model

CYCLES = "Cycles by layer and cause"


@pytest.fixture
def show(tilesim, browser):
    def run_and_open(workload, arch, *flags):
        run = tilesim.run(workload, arch, "--html", "page.html", *flags)
        browser.open("page.html")
        return run

    return run_and_open


def number(text):
    return int(text.replace(",", ""))


def cast_and_conv(tilesim):
    tensors = {"x": seeded("float16", 1, 32, 8, 8), "w": seeded("float8_143", 32, 32, 3, 3)}
    return tilesim.workload(tensors, [op("cast", "x8", "x", to="float8_143"), op("conv", "y", "x8", "w")])


def like_layers(tilesim, count, **last):
    tensors = {"x": seeded("float16", 64, 64)} | {f"w{i}": seeded("float16", 64, 64) for i in range(count)}
    names = ["x", *(f"block.{i}.fc" for i in range(count))]
    ops = [op("matmul", names[i + 1], names[i], f"w{i}") for i in range(count)]
    return tilesim.workload(tensors, [*ops[:-1], ops[-1] | last, op("softmax", "scores", names[-1])])


@pytest.mark.parametrize("arch", ["mini", "vanilla", "hybrid"])
def test_the_marks_are_the_reports_figures_and_the_page_changes_none(tilesim, browser, show, arch):
    path = cast_and_conv(tilesim)
    run, plain = show(path, arch), tilesim.run(path, arch)
    assert (run.report, run.stdout) == (plain.report, plain.stdout)
    ops = run.report["ops"]
    for cause, cycles in run.total["breakdown"].items():
        assert sum(mark["y"] for mark in browser.marks(CYCLES, cause)) == cycles
    assert {row["layer"]: number(row["cycles"]) for row in browser.rows()} == {o["name"]: o["cycles"] for o in ops}
    assert [mark["y"] for mark in browser.marks("Error by layer", "own")] == [o["numerics"]["sqnr_db"] for o in ops]
    zeros = tilesim.run(path, arch, "--diagnose").last_op["diagnosis"]["weights"]["zeros"]
    assert sum(mark["y"] for mark in browser.marks("y: weights", "values")) == 32 * 32 * 9 - zeros
    assert f"{run.total['cycles']:,} cycles" in browser.texts(".card")[0]


def test_names_stay_text(tilesim, browser, show):
    tensors = {HOSTILE + "w": seeded("float16", 8, 8, memory="dram"), "x": seeded("float16", 8, 8)}
    path = tilesim.workload(tensors, [op("exp", "e", "x"), op("matmul", HOSTILE, "e", HOSTILE + "w")], name=HOSTILE)
    show(path, "mini")
    assert browser.driver.title == browser.texts("h1")[0] == f"{HOSTILE} on mini"
    assert browser.tooltip(CYCLES, browser.marks(CYCLES, "compute")[-1])[0] == HOSTILE
    browser.click("td button", "\u2026")
    assert browser.details()["name"] == HOSTILE
    assert HOSTILE + "w" in browser.details().values()
    assert (len(browser.texts("img")), len(browser.texts("script"))) == (0, 3)


def test_like_layers_are_grouped_and_open_and_sort_by_clicks(tilesim, browser, show):
    plan = {"parallel": {"columns": 2}, "serial": {"out_channels": 4}}
    ops = show(like_layers(tilesim, 3, plan=plan, memory="dram"), "mini", "--timing-only").report["ops"]
    group, softmax = browser.rows()
    assert (group["layer"], group["count"], softmax["layer"]) == ("block.*.fc", "3\u00d7", "scores")
    assert number(group["cycles"]) == sum(each["cycles"] for each in ops[:3])
    assert re.fullmatch(r"differ [\d.]+.1 spilled1 in steps", group["notes"])
    browser.click("td button", "block.*.fc")
    cycles = sorted(each["cycles"] for each in ops[:3])
    assert [number(row["cycles"]) for row in browser.rows(".member")] == cycles[::-1]
    browser.click("th button", "cycles")
    assert [number(row["cycles"]) for row in browser.rows()] == [ops[3]["cycles"], sum(cycles), *cycles]
    browser.click("td button", "block.2.fc")
    details = browser.details()
    assert details["plan"].startswith("in parallel columns 2; in series out_channels 4")
    assert (details["in steps"], details["spilled"]) == ("4 steps", "block.2.fc")
    assert "written to DRAM 8 KiB" in details["bytes"]
    browser.click("label", "Group like layers")
    browser.click("th button", "layer")
    assert [row["layer"] for row in browser.rows()] == [each["name"] for each in ops]
    browser.find("input[type=search]", "").send_keys("SOFT")
    assert [row["layer"] for row in browser.rows()] == ["scores"]


def test_attention_and_vector_operators_show_how_they_are_divided(tilesim, browser, show):
    tensors = {name: seeded("float16", 1, 2, 512, 32) for name in "qkv"}
    path = tilesim.workload(tensors, [op("attention", "mixed", *"qkv"), op("exp", "grown", "mixed")])
    ops = show(path, "mini", "--timing-only", *settings(tiles__count=2, tiles__sram_kib=24)).report["ops"]
    browser.click("td button", "mixed")
    assert re.fullmatch(r"in parallel \w+ 2; blocks of queries \d+ . keys \d+", browser.details()["plan"])
    assert browser.details()["in steps"] == f"{ops[0]['division']['steps']} steps"
    assert [row["notes"].endswith("in steps") for row in browser.rows()] == [True, True]


def percentage(text):
    return float(text.replace("\u2212", "-").rstrip("%"))


def test_only_explain_names_a_resource_and_its_table_has_each_change(tilesim, browser, show):
    path = tilesim.product("float16", 1, 1024, 1024)
    flags = ["--timing-only", "--weights-in", "dram", *settings(dram__gb_per_s=20)]
    show(path, "hbm", *flags)
    assert "Run again with --explain" in browser.text
    assert "bound by" not in browser.text
    run = show(path, "hbm", *flags, "--explain")
    assert browser.texts(".verdict") == run.report["explanation"][:1]
    *rows, _ = browser.rows(table=0)
    for row, change in zip(rows, run.report["what_if"], strict=True):
        assert row["--set"] == f"{change['key']}={change['value']}"
        assert percentage(row["time"]) == pytest.approx(100 * (change["seconds"] / run.total["seconds"] - 1), abs=0.5)
        if change["area_mm2"] is None:
            assert row["area"] == "not modelled"
        else:
            added = 100 * (change["area_mm2"] / run.total["area_mm2"] - 1)
            assert percentage(row["area"]) == pytest.approx(added, abs=0.5)
    assert browser.rows()[0]["bound by"].startswith("DRAM bandwidth (2 \u00d7 saves")
    browser.click("td button", "y")
    assert browser.details()["what if"].startswith(f"{rows[0]['change']} {rows[0]['time']}")


def test_a_slow_path_has_its_reason(tilesim, browser, show):
    run = show(tilesim.product("int8", 16, 32, 16), "bow", "--timing-only")
    assert browser.texts(".warnings li") == run.report["warnings"] != []
    assert "1 operator with 100.0% of the cycles took a slow path: y." in browser.texts("li")
    browser.click("td button", "y")
    assert browser.details()["slow path"] == run.last_op["slow_path"]
    assert browser.details()["fallback"] == run.last_op["fallback"]


def test_a_generation_shows_both_phases(tilesim, browser, show):
    folder = write_model(tilesim.path(), LLAMA)
    report = show(folder, "hbm", "--timing-only", "--tokens", 8, "--new-tokens", 3, "--explain").report
    generation, best = report["generation"], browser.rows(table=0)[0]
    for phase, key in (("prefill", "first_token_seconds"), ("decode", "seconds_per_token")):
        assert percentage(best[phase]) == pytest.approx(
            100 * (report["what_if"][0][key] / generation[key] - 1), abs=0.5
        )
    assert browser.texts(".card b")[2] == f"{float(format(generation['tokens_per_second'], '.4g')):g} tokens/s"
    assert len([title for title in browser.texts("h3") if title.startswith("Critical path of")]) == 2
    assert "in decode" in browser.rows()[0]
    show(folder, "hbm", "--timing-only", "--tokens", 8, "--new-tokens", 1)
    assert "to the first token" in browser.text
    assert "tokens/s" not in browser.text


def test_a_roofline_has_the_chips_bandwidth_and_peak(tilesim, browser, show):
    run = show(tilesim.product("float16", 64, 2048, 2048), "hbm", "--timing-only", "--weights-in", "dram")
    chart, operations = "Roofline of the tiles against DRAM", 2 * 64 * 2048 * 2048
    (dot,), (left, ridge, right) = browser.marks(chart, "operators"), browser.marks(chart, "roof")
    assert dot["x"] == operations / run.total["dram_read_bytes"]
    assert dot["y"] == pytest.approx(operations / run.total["seconds"] / 1e12)
    # DRAM sustains 92% of 2 TB/s, and each of 128 tiles does 2,048 MACs a cycle at 1.5 GHz.
    assert [left["y"] / left["x"], ridge["y"] / ridge["x"]] == pytest.approx([1.84, 1.84])
    assert right["y"] == round(128 * 2048 * 2 * 1.5e-3, 1)


def squares(browser, title):
    """Each tile's amount, and the brightness of its colour."""
    script = "return [...document.querySelectorAll(arguments[0])].map((r) => [r.textContent, r.getAttribute('fill')])"
    pairs = browser.script(script, f"svg[aria-label='{title}'] rect")
    return np.array([(number(tip.split()[2]), sum(map(int, re.findall(r"\d+", fill)))) for tip, fill in pairs]).T


def test_the_heat_maps_show_idle_tiles_on_an_absolute_scale(tilesim, browser, show):
    path = tilesim.workload({"x": seeded("float16", 4)}, [op("cast", "y", "x", to="float8_143")])
    run = show(path, "mini", "--timing-only", *settings(tiles__sram_kib=8))
    (busy, _), (memory, brightness) = squares(browser, "Busy time by tile"), squares(browser, "Memory by tile")
    assert len(busy) == len(memory) == 16
    assert np.count_nonzero(busy) == run.last_op["tiles"] < 16
    assert max(busy) == run.total["breakdown"]["compute"]
    assert 4096 <= min(memory) < max(memory) <= run.total["peak_tile_bytes"]
    show(path, "mini", "--timing-only", *settings(tiles__sram_kib=512))
    assert min(squares(browser, "Memory by tile")[1]) > max(brightness) + 200


def test_each_link_has_its_load(tilesim, browser, show):
    path = tilesim.workload({"x": seeded("float32", 64, 4096, memory="dram")}, [op("relu", "y", "x")])
    grid = "{columns: 3, rows: 1, tile_columns: [2], dram_ports: [[0, 0]], link_bytes_per_cycle: 1}"
    flags = settings(tiles__count=1, exchange__topology="mesh", exchange__grid=grid, tiles__sram_kib=4096)
    share = 64 * 4096 * 4 / show(path, "hbm", "--timing-only", *flags).total["cycles"]
    links = [f"right from column {column}, row 0: busy {share:.1%}" for column in (0, 1)]
    assert browser.texts("svg[aria-label=Links] title") == [*links, "tile 0", "DRAM port"]


@pytest.mark.parametrize(
    ("values", "sqnr"), [([0.0], "exact"), ([1.0], "exact"), ([np.nan, np.inf, 1e30, 1e-30], "-inf dB")]
)
def test_a_page_takes_any_values(tilesim, browser, show, values, sqnr):
    path = tilesim.workload({"x": given(np.array(values), "float32")}, [op("cast", "y", "x", to="float8_143")])
    show(path, "mini")
    browser.click("td button", "y")
    assert browser.rows()[0]["own SQNR"] == sqnr


def test_a_run_may_take_no_time(tilesim, browser, show):
    path = tilesim.workload({"x": seeded("float16", 4, 4)}, [op("reshape", "y", "x", shape=[16])])
    assert show(path, "mini", "--explain").total["cycles"] == number(browser.rows()[0]["cycles"]) == 0


@pytest.mark.slow
def test_thousands_of_operators_and_tiles_are_merged_and_none_is_lost(tilesim, browser, show):
    ops = [op("softmax", f"y{i + 1}", f"y{i}") for i in range(1000)]
    path = tilesim.workload({"y0": seeded("float16", 2, 8)}, ops)
    run = show(path, "c600", "--timing-only", *settings(tiles__count=14720))
    assert [mark["y"] for mark in browser.marks(CYCLES, "compute")] == [run.total["breakdown"]["compute"]]
    browser.click("label", "Sum like layers")
    assert 300 < len(browser.marks(CYCLES, "compute")) <= 400
    assert sum(mark["y"] for mark in browser.marks(CYCLES)) == run.total["cycles"]
    assert len(squares(browser, "Busy time by tile")[0]) == 14720 / 4
    browser.click("td button", "y*")
    browser.click("button", "Show more (100 of 1,000")
    assert len(browser.rows(".member")) == 500
    browser.click("label", "Group like layers")
    browser.click("button", "Show more (12 of 1,000")
    assert len(browser.rows()) == 60


def test_the_page_follows_the_colour_scheme_and_fits_a_narrow_window(tilesim, browser, show):
    show(cast_and_conv(tilesim), "mini")
    ink = "return Chart.getChart(document.querySelector('canvas')).scales.x.options.ticks.color"
    light = browser.script(ink)
    browser.set_scheme("dark")
    browser.next_frame()
    assert browser.script(ink) > light
    assert browser.script("return Object.keys(Chart.instances).length") == len(browser.texts("canvas"))
    browser.open("page.html", width=360)
    assert browser.script("return document.documentElement.scrollWidth") == 360


def test_without_javascript_the_page_says_so_and_has_the_librarys_licence(tilesim, browser):
    tilesim.run(cast_and_conv(tilesim), "mini", "--timing-only", "--html", "page.html")
    browser.emulate("setScriptExecutionDisabled", value=True)
    try:
        browser.driver.get(Path("page.html").resolve().as_uri())
        assert "needs JavaScript" in browser.text
        assert "Permission is hereby granted" in browser.texts("footer pre")[0]
    finally:
        browser.emulate("setScriptExecutionDisabled", value=False)
