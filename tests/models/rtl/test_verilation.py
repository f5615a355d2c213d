"""How RTL is built: the cache, paths, and ways of writing a design that some Verilators have tripped over."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command import ROOT

QUICK = ("--quick", "--cases", 200)
CACHE = Path("cache/tilesim/rtl")
# 0, 0.5, 1, 1.5, 2, 3, 4 and 6.
WIDEN = """function automatic logic [7:0] widen(input logic [3:0] code);
    widen = {code[3], code[2:1] != 0 ? {4'(code[2:1]) + 4'd6, code[0], 2'b0} : code[0] ? 7'h30 : 7'h00};
    endfunction"""
CAST = "unit: cast, top: top, ports: {value: code, result: wide}, latency: 0, from: float4_e2m1fn, to: float8_e4m3fn"


@pytest.fixture
def own_cache(tilesim, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tilesim.folder / "cache"))


def cast_unit(tilesim, body="assign wide = widen(code);"):
    source = f"module top (input logic [3:0] code, output logic [7:0] wide);\n{WIDEN}\n{body}\nendmodule\n"
    return tilesim.text_file(f"{{{CAST}, sources: {tilesim.text_file(source, '.sv').name}}}")


def is_built_anew(tilesim, unit):
    return "Verilating" in tilesim.call("cosim", unit, *QUICK).stderr


def work_folders():
    return [entry for entry in CACHE.iterdir() if entry.is_dir()]


def with_a_changed_byte(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.slow
def test_a_damaged_entry_is_rebuilt(tilesim, own_cache):
    unit = cast_unit(tilesim)
    assert [is_built_anew(tilesim, unit) for _ in range(2)] == [True, False]
    (library,), (runtime,) = CACHE.glob("*.so"), CACHE.glob("*.o")
    for damage in (lambda content: content[: len(content) // 2], with_a_changed_byte):
        library.write_bytes(damage(library.read_bytes()))
        assert [is_built_anew(tilesim, unit) for _ in range(2)] == [True, False]
    for entry in (library, runtime):
        entry.write_bytes(b"")
    assert is_built_anew(tilesim, unit)
    assert set(CACHE.iterdir()) == {library, runtime, *CACHE.glob("*.files")}


def test_the_folder_of_a_killed_build_is_removed_and_that_of_a_live_one_is_not(tilesim, own_cache):
    broken = cast_unit(tilesim, "not verilog")
    words = [tilesim.binary, "cosim", cast_unit(tilesim)]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL, start_new_session=True) as build:
        while build.poll() is None and not list(CACHE.glob("*/model")):
            time.sleep(0.01)
        os.killpg(build.pid, signal.SIGSTOP)
        try:
            tilesim.call("cosim", broken, status=2)
            assert len(work_folders()) == 1
        finally:
            os.killpg(build.pid, signal.SIGKILL)
    tilesim.call("cosim", broken, status=2)
    assert work_folders() == []


def test_lists_configuration_files_and_flags_reach_verilator(tilesim):
    Path("rtl/lib").mkdir(parents=True)
    Path("rtl/all.f").write_text("// Paths count from this list.\n-y lib\n+define+IN_LIST\ntop.sv\n")
    Path("rtl/top.sv").write_text("""module top (input logic [3:0] code, output logic [7:0] wide);
        `ifdef IN_LIST found inner (.code(code ^ `IN_FLAG), .wide); `endif
        logic [1:0] mixed; assign mixed[0] = code[0]; always @(posedge code[1]) mixed[1] <= 1;
        endmodule""")
    inner = (
        f"module found (input logic [3:0] code, output logic [7:0] wide);\n{WIDEN}\nassign wide = {{}};\nendmodule\n"
    )
    Path("rtl/lib/found.sv").write_text(inner.replace("{};", "widen(code);"))
    Path("waivers.vlt").write_text("`verilator_config\nlint_off -rule BLKANDNBLK\n")
    unit = tilesim.text_file(f"{{{CAST}, sources: [rtl/all.f, waivers.vlt], verilator_flags: [-DIN_FLAG=0]}}")
    tilesim.call("cosim", unit, *QUICK)
    # No list names this file, so only Verilator knows that the design depends on it.
    Path("rtl/lib/found.sv").write_text(inner.replace("{};", "~widen(code);"))
    tilesim.call("cosim", unit, *QUICK, status=1)


def test_a_dollar_in_a_path_is_no_variable(tilesim):
    folder = Path("$HOME/${PATH}")
    (folder / "$PWD").mkdir(parents=True)
    (folder / "$PWD/widen.svh").write_text(WIDEN)
    (folder / "$HOME.sv").write_text("""module top (input logic [3:0] code, output logic [7:0] wide);
        `include "widen.svh"
        assign wide = widen(code); endmodule""")
    (folder / "unit.yaml").write_text(f"{{{CAST}, sources: $HOME.sv, include_folders: $PWD}}")
    tilesim.call("cosim", folder / "unit.yaml", *QUICK)


@pytest.mark.parametrize(
    "zero",
    [
        "wire [1:0] even = code[3] ? 33'd2 : !code[1] >> 9'd12; wire [7:0] zero = 8'(even[0]);",
        "wire [7:0] zero = (8'(code) << {1'b1, code[1:0]}) << {1'b1, code[3:2]};",
    ],
    ids=["right", "left"],
)
def test_shifts_past_the_width_are_not_miscompiled(tilesim, zero):
    """The data-flow optimiser of Verilator 5.006 gets the first wrong, and that of 5.050 the second."""
    tilesim.call("cosim", cast_unit(tilesim, f"{zero} assign wide = widen(code) ^ zero;"), *QUICK)


def test_a_design_with_public_signals_can_fail(tilesim):
    """The diagnosis makes a second model, and Verilator keeps such signals' scopes in the thread's last context."""
    body = "wire [7:0] seen /* verilator public_flat_rd */ = widen(code); assign wide = seen | 1;"
    assert "not the model's" in tilesim.call("cosim", cast_unit(tilesim, body), *QUICK, status=1).stderr


def test_unpacked_ports_are_driven(tilesim):
    folder = shutil.copytree(ROOT / "examples/cosim", tilesim.path())
    source = (folder / "kulisch4.sv").read_text().replace("[8*lane+:8]", "[lane]").replace("[8*lane+:7]", "[lane][6:0]")
    for port in ("activations", "weights"):
        assert f"[31:0] {port}," in source
        source = source.replace(f"[31:0] {port},", f"[7:0] {port}[4],")
    (folder / "kulisch4.sv").write_text(source)
    tilesim.call("cosim", folder / "kulisch4.yaml", *QUICK)
    (folder / "kulisch4.sv").write_text(source.replace("enable,", "enable, input logic spare[2], output logic out[2],"))
    assert "nothing drives the input 'spare'" in tilesim.call("cosim", folder / "kulisch4.yaml", status=2).stderr
