"""The cast and dot-product units in RTL, tilesim's and a user's; and that their checker can fail."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import ROOT, given, op, seeded, settings
from rtl import QUICK, change, checked, example_copy

TIE_RULE = ("float_pack.sv", "guard && (sticky || truncated[0])", "guard")


@pytest.fixture
def example(tilesim):
    return example_copy(tilesim, "kulisch4")


@pytest.mark.slow
def test_every_input_of_the_cast_unit(tilesim):
    unit = checked(tilesim, "cast", "--cases", 4000)
    # Four 8-bit formats and float16, to six formats, by five roundings and two overflow modes.
    assert unit["suites"]["every input"] == (4 * 256 + 65536) * 6 * 5 * 2
    assert (unit["compared"], unit["mismatches"]) == (sum(unit["suites"].values()), 0)
    assert min(*unit["coverage"].values(), *unit["cycles"].values()) > 0


@pytest.mark.slow
def test_every_pair_of_operands_of_the_dot_unit(tilesim):
    unit = checked(tilesim, "dot", "--mac", "h100", "--cases", 4000)
    assert (unit["suites"]["every pair"], unit["mismatches"]) == (4 * 4 * 65536, 0)
    assert min(*unit["coverage"].values(), *unit["cycles"].values()) > 0


@pytest.mark.parametrize(
    ("mac", "operands"),
    [
        ("ipu", "float8_143"),
        ("ipu", "float16"),
        ("ipu", "float32"),
        ("a100", "float16"),
        ("ieee", "float16"),
        ("{terms: 3, alignment_bits: 7, fraction_bits: 9, rounding: up, promotion_interval: 12}", "float8_152"),
    ],
)
def test_other_records(tilesim, mac, operands):
    unit = checked(tilesim, "dot", "--mac", mac, "--format", operands, *QUICK)
    assert (unit["compared"], unit["mismatches"]) == (8000, 0)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_the_dot_unit_reproduces_a_measured_h100(tilesim, reference_dir, name):
    a, b, c, d = (np.load(reference_dir / "tensor-cores" / f"h100-{name}" / f"{letter}.npy") for letter in "abcd")
    a, b = (np.load(reference_dir / "casts" / f"{name}.values.npy")[codes] for codes in (a, b))
    out = tilesim.path(".npy")
    done = tilesim.call("dot", *map(tilesim.array_file, (a, b, c)), out, "--format", name, "--mac", "h100", "--rtl")
    assert done.stdout.startswith("2,500 results of the RTL")
    np.testing.assert_array_equal(np.load(out).view(np.uint32), d.view(np.uint32))


@pytest.mark.parametrize(
    ("unit", "fault", "cause"),
    [
        (["cast"], TIE_RULE, "not the model's"),
        (["cast"], ("float_format.sv", "7'd16", "7'd15"), "not the model's"),
        (["cast"], ("float_pack.sv", "rounded > 33'(largest)", "rounded >= 33'(largest)"), "not the model's"),
        (["cast"], ("cast_unit.sv", "log2_scale_i[31:5] != '0", "log2_scale_i[31:6] != '0"), "a range fault"),
        (["cast"], ("float_pack.sv", "shifted[KeptWidth:0] != '0", "shifted[KeptWidth]"), "not the model's"),
        (["dot", "--mac", "h100"], ("aligned_adder.sv", "whole >> distance", "whole >> distance[5:0]"), "not the"),
        (["cast"], ("pipeline_control.sv", "!out_valid_o || out_ready_i", "1'b1"), "changed a result before"),
        (["cast"], ("pipeline_control.sv", "else if (in_ready_o)", "else if (out_ready_i)"), "not the model's"),
    ],
    ids=["tie rule", "bias", "overflow", "range", "sticky bit", "alignment", "ignored ready", "dropped handshake"],
)
def test_a_planted_fault_is_caught_and_its_case_replays(tilesim, unit, fault, cause):
    done = tilesim.call("cosim", *unit, *QUICK, *tilesim.changed_rtl(*fault), status=1)
    assert re.search(cause, done.stderr)
    assert "$enddefinitions" in Path("cosim-failure/waveform.vcd").read_text()
    assert checked(tilesim, "cosim-failure/case.yaml", status=1)["mismatches"] == 1
    tilesim.call("cosim", "--export", "mended")
    assert checked(tilesim, "cosim-failure/case.yaml", "--rtl-sources", "mended")["mismatches"] == 0


def cast_and_conv(tilesim, **cast):
    ops = [op("cast", "x8", "x", to="float8_143", **cast), op("conv", "y", "x8", "w", padding=1, log2_scale=-1)]
    return tilesim.workload({"x": seeded("float16", 1, 40, 6, 6), "w": seeded("float8_152", 24, 40, 3, 3)}, ops)


@pytest.mark.parametrize("mac", ["ipu", "h100"])
def test_tiles_in_rtl_give_the_models_bits_and_cycles(tilesim, mac):
    path = cast_and_conv(tilesim)
    model, one, every = (
        tilesim.run(path, "mini", *settings(tiles__mac=mac, tiles__rtl_count=count)) for count in (0, 1, 16)
    )
    np.testing.assert_array_equal(every.output(), model.output())
    assert every.total == one.total == model.total
    assert every.report["cosim"]["rtl_cycles"] == every.report["cosim"]["model_cycles"] > 0
    assert "cosim" not in model.report
    assert 0 < one.report["cosim"]["compared"] < 40 * 36 + 24 * 36 <= every.report["cosim"]["compared"]


def test_a_mismatch_on_a_tile_says_where_and_what(tilesim):
    # 1.0625 lies between the codes of 1 and 1.125, of which the first is even.
    path = tilesim.workload({"x": given(np.array([1.0625]), "float16")}, [op("cast", "narrow", "x", to="float8_143")])
    flags = [*settings(tiles__rtl_count=16), *tilesim.changed_rtl(*TIE_RULE), "--failure-dir", "here"]
    message = tilesim.refusal(path, "mini", *flags, "--json", "report.json", status=1)
    assert re.search(r"'narrow'.*tile 0.*cycle \d+", message)
    for part in ("float16 1.0625 (0x3C40)", "model: float8_143 1 (0x40)", "RTL: float8_143 1.125 (0x41)", "here/case"):
        assert part in message
    assert json.loads(Path("report.json").read_text())["cosim"]["mismatches"] == 1


def test_what_the_units_lack_is_refused_by_name(tilesim):
    rtl = settings(tiles__rtl_count=1)
    assert "not implement stochastic" in tilesim.refusal(cast_and_conv(tilesim, rounding="stochastic"), "mini", *rtl)
    assert "exact alignment" in tilesim.refusal(cast_and_conv(tilesim), "mini", *rtl, *settings(tiles__mac="b200"))
    assert "not implement bfloat16" in tilesim.call("cosim", "dot", "--format", "bfloat16", status=2).stderr
    assert "own dot unit" in tilesim.call("cosim", "cast", "--mac", "h100", status=2).stderr
    assert "at most tiles.count" in tilesim.refusal("fp8-conv", "mini", *settings(tiles__rtl_count=17))


def test_the_example_passes_and_fails_with_another_rule_or_latency(tilesim, example):
    assert checked(tilesim, example, "--cases", 4000)["compared"] == 8000 + 65536
    for old, new in (("nearest_even", "nearest_away"), ("latency: 2", "latency: 3")):
        change(example, old, new)
        assert checked(tilesim, example, *QUICK, status=1)["mismatches"] == 1
        tilesim.call("cosim", "cosim-failure/case.yaml", status=1)
        change(example, new, old)
        tilesim.call("cosim", "cosim-failure/case.yaml")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("b: weights", "b: weigths", r"yaml:5: .*'weigths'.*weights"),
        ("constants: {enable: 1}", "", "nothing drives the input 'enable'"),
        ("depth: 4", "depth: 5", "'activations' has 32 bits, and a needs at least 40"),
        ("latency: 2", "", "either 'latency' or the port out_valid"),
        ("[kulisch4.sv]", "[gone.sv]", "yaml:3: .*gone.sv' does not exist"),
        ("top: kulisch4", "top: other", "verilator cannot build 'other'"),
    ],
)
def test_a_wrong_description_is_refused(tilesim, example, old, new, cause):
    change(example, old, new)
    assert re.search(cause, tilesim.call("cosim", example, status=2).stderr)


@pytest.mark.slow
def test_the_vectors_check_the_example_in_another_simulator(tilesim, example):
    def passes_in_icarus():
        subprocess.run(["iverilog", "-g2012", "-o", "bench", *sorted(example.parent.glob("*.sv"))], check=True)
        return subprocess.run(["vvp", "bench"], capture_output=True, check=False).returncode == 0

    tilesim.call("cosim", example, "--vectors", "vectors.hex", "--quick", "--cases", 500)
    assert passes_in_icarus()
    change(example.with_suffix(".sv"), "guard && (sticky || magnitude[14])", "guard")
    assert not passes_in_icarus()


@pytest.mark.slow
def test_yosys_gives_the_manuals_first_cell_count(tilesim):
    assert (
        subprocess.run([sys.executable, "-B", ROOT / "scripts/cell_counts.py", tilesim.binary, "--check"]).returncode
        == 0
    )


def test_a_table_is_read_beside_the_units_file(tilesim):
    folder = tilesim.path()
    folder.mkdir()
    (folder / "rom.sv").write_text("""module rom (input logic [3:0] code, output logic [7:0] wide);
        logic [7:0] entries[16]; initial $readmemh("rom.hex", entries); assign wide = entries[code]; endmodule""")
    (folder / "rom.yaml").write_text(
        "{unit: cast, sources: rom.sv, top: rom, ports: {value: code, result: wide}, latency: 0,"
        " from: float4_e2m1fn, to: float8_e4m3fn}"
    )
    assert "rom.hex" in tilesim.call("cosim", folder / "rom.yaml", *QUICK, status=1).stderr
    # 0, 0.5, 1, 1.5, 2, 3, 4 and 6, and their negatives.
    (folder / "rom.hex").write_text("00 30 38 3c 40 44 48 4c 80 b0 b8 bc c0 c4 c8 cc\n")
    assert checked(tilesim, folder / "rom.yaml", *QUICK)["mismatches"] == 0


def test_an_unpacked_port_needs_an_element_for_each_operand(tilesim, example):
    example.with_suffix(".sv").write_text("""module kulisch4 (input logic clock, enable, output logic [31:0] total,
        input logic [15:0] activations[2], input logic [15:0] weights[2]); assign total = 0; endmodule""")
    assert "activations" in tilesim.call("cosim", example, status=2).stderr
