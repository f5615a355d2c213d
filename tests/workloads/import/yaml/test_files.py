"""Architecture and workload files, `list`, `show`, and mistakes on the command line."""

import json
import re

import numpy as np
import pytest

WORKLOAD = """\
tensors:
  x: {shape: [1, 4, 8, 8]}
  w: {shape: [6, 4, 3, 3]}
ops:
  - name: y
    op: conv
    inputs: [x, w]
    stride: 1
"""


def shown(tilesim, *words):
    return json.loads(tilesim.call("show", *words, "--json").stdout)


def presets(tilesim, heading):
    return re.findall(r"^  (\S+)", tilesim.call("list").stdout.split(f"{heading}\n")[1].split("\n\n")[0], re.M)


@pytest.mark.slow
def test_every_workload_runs_on_every_chip(tilesim):
    chips = presets(tilesim, "Architectures")
    assert {"c600", "bow", "gc200", "gc2", "mini"} <= set(chips)
    for workload in presets(tilesim, "Workloads"):
        for chip in set(chips) - {"mini"}:
            # The thirteen layers are independent, and too large for gc2 and hbm together.
            is_too_large = workload == "winograd" and chip in ("gc2", "hbm")
            if workload in ("llama3_8b", "llama3_70b") and chip == "wormhole":
                assert "bytes of DRAM" in tilesim.refusal(workload, chip, "--timing-only", status=4)
                continue
            command = ["compare", "--layer", "n1_c64_s56_k64"] if is_too_large else ["run"]
            assert "cycles" in tilesim.call(*command, workload, "--arch", chip, "--timing-only").stdout


def test_every_sweep_has_its_points(tilesim):
    for sweep in presets(tilesim, "Sweeps"):
        assert len(json.loads(tilesim.call("sweep", sweep, "--out", sweep, "--pending").stdout)["points"]) >= 200


def test_every_mac_unit_sums(tilesim):
    for mac in presets(tilesim, "MAC units"):
        name = "float16" if mac == "a100" else "float8_e4m3fn"
        assert tilesim.dot(np.ones((1, 40)), np.ones((1, 40)), np.ones(1), "--format", name, "--mac", mac) == [41]


def test_what_show_prints_is_a_complete_architecture_file(tilesim):
    for chip in presets(tilesim, "Architectures"):
        text = tilesim.call("show", chip).stdout
        assert shown(tilesim, tilesim.text_file(text)) == shown(tilesim, chip)
        assert shown(tilesim, tilesim.text_file(json.dumps(shown(tilesim, chip)))) == shown(tilesim, chip)
        assert re.findall(r"^ *(?!version)\w+: [\d.]+ *$", text, re.M) == [], "a key without unit and meaning"
    assert re.search(r"^# fp8 +32 x 16 +128 +565.2 +float16$", tilesim.call("show", "c600").stdout, re.M)


def test_files_extend_one_another_and_flags_come_last(tilesim):
    base = tilesim.text_file("extends: c600\nclock_mhz: 1e3\ntiles: {count: 1_000, modes: {fp8: null}}\n")
    derived = tilesim.text_file(f"\ufeffextends: {base.name}\r\ntiles.count: 8\rtiles.workers: 4\r\n")
    arch = shown(tilesim, derived, "--set", "tiles.workers=2")
    assert (arch["clock_mhz"], arch["tiles"]["count"], arch["tiles"]["workers"], arch["tiles"]["sram_kib"]) == (
        1000,
        8,
        2,
        624,
    )
    assert "fp8" not in arch["tiles"]["modes"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("extends: mini\ntiles:\n  cuont: 4\n", ":3: unknown key 'tiles.cuont'; did you mean 'tiles.count'?"),
        ("extend: mini\n", ":1: unknown key 'extend'; did you mean 'extends'?"),
        ("extends: mini\ntiles: {modes: {fp9: {block_inputs: 4}}}\n", "did you mean 'tiles.modes.fp8.block_inputs'?"),
        ("extends: mini\nclock_mhz: 1,5\n", ":2: clock_mhz is '1,5'; expected a number"),
        ("extends: mini\ntiles.count: 0\n", ":2: tiles.count is '0'; expected a whole number from 1 to"),
        ("extends: mini\ntiles.count: 1\ntiles: {count: 2}\n", ":3: duplicate key 'tiles.count'"),
        ("extends: mini\ntiles: 4\n", ":2: tiles is '4'; expected a map"),
        ("extends: mini\ntiles.mac: gpu\n", "gpu' is neither a file nor a MAC preset"),
        ("extends: mini\ntiles.matrix_units: 3\n", ":2: tiles.matrix_units is '3'; expected a multiple of"),
        ("extends: mini\ntiles.modes.fp32.operands: [float16]\n", ":2: the modes 'fp16_fp32' and 'fp32' both take"),
        ("extends: maxi\n", "maxi' is neither a file nor an architecture preset"),
        ("extends: file0.yaml\n", "extend one another in a circle"),
        ("version: 2\n", ":1: version is '2'"),
        ("clock_mhz: 100\n", "the key 'dram.gb_per_s' is missing"),
        ("", "the file is empty"),
    ],
)
def test_mistakes_in_an_architecture_are_named(tilesim, text, words):
    path = tilesim.text_file(text)
    message = tilesim.call("show", path, status=2).stderr
    assert path.name in message
    assert words in message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("stride: 1", "strid: 1", ":8: unknown key 'strid'; did you mean 'stride'?"),
        ("stride: 1", "stride: [1, 0]", ":8: stride is '0'"),
        ("stride: 1", "padding: [1, 2, 3]", ":8: padding is a list of 3"),
        ("stride: 1", "dilation: 4", ":5: conv 'y': the kernel spans 9 rows, and the input with its padding has 8"),
        ("stride: 1", "groups: 2", "'x' has 4 channels, and 'w' [6, 4, 3, 3] with groups 2 takes 8"),
        ("stride: 1", "algorithm: fft", "unknown algorithm 'fft'"),
        ("stride: 1", "plan: {parallel: {rows: 6, columns: 6}}", "more parallel parts than the 16 tiles"),
        ("stride: 1", "plan: {swap_operands: true}", "the plan swaps the operands"),
        ("op: conv", "op: conv2d", ":6: unknown operator 'conv2d'; did you mean 'conv'?"),
        ("[x, w]", "[x, v]", ":7: unknown tensor or earlier result 'v'"),
        ("[x, w]", "[x]", ":7: inputs is a list of 1; expected 2 or 3 for conv"),
        ("[x, w]", "[x, w, w]", "the bias must have shape [6]"),
        ("name: y", "name: x", ":5: the name 'x' is taken already, on line 2"),
        ("8, 8]", "8]", "must both have 4 axes"),
        ("8, 8]", "8, 1e12]", ":2: 'x' has shape"),
        ("8, 8]", "8, 8], init: ones", ":2: unknown init 'ones'"),
        ("8, 8]", "8, 8], std: 2", ":2: std goes with 'init: normal'"),
        ("8, 8]", "8, 8], value: 1.5, dtype: int8", ":2: 'x' is int8, which cannot hold 1.5"),
        ("8, 8]", "8, 8], file: absent.npy", "absent.npy: cannot read"),
        ("ops:", "outputs: [z]\nops:", ":4: unknown tensor or earlier result 'z'"),
        ("ops:", "ops: [", "not valid YAML"),
    ],
)
def test_mistakes_in_a_workload_are_named(tilesim, old, new, words):
    path = tilesim.text_file(WORKLOAD.replace(old, new))
    message = tilesim.refusal(path, "mini")
    assert f"{path.name}:" in message
    assert words in message


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--timing"], "unknown flag '--timing'"),
        (["--threads", "0"], "--threads is '0'"),
        (["--set", "tiles.count"], "expected KEY=VALUE"),
        (["--save-all"], "--save-all needs --save"),
        (["--timing-only", "--expect", "y.npy"], "--expect does not go with --timing-only"),
        (["--arch", "bow"], "option '--arch' cannot be specified more than once"),
        (["--json", "--timing-only"], "json"),
        (["--json", "/dev/null/report.json"], "cannot write"),
        (["extra"], "unexpected 'extra'"),
    ],
)
def test_mistakes_on_the_command_line_are_named(tilesim, flags, words):
    assert words in tilesim.refusal(tilesim.text_file(WORKLOAD), "mini", *flags)


def test_help_describes_every_command(tilesim):
    commands = re.findall(r"^  (\w+)  ", tilesim.call("--help").stdout, re.M)
    assert {"run", "cast", "list", "show"} <= set(commands)
    for command in commands:
        assert tilesim.call(command, "--help").stdout.startswith(f"usage: tilesim {command}")
    assert "did you mean 'run'" in tilesim.call("rum", status=2).stderr
