"""Files as people type and save them, the limits on them, and outputs that cannot be written."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import op, seeded, settings
from onnx import TensorProto, helper

WORKLOAD = """name: case
tensors:
  x: &image {shape: [1, 10, 8, 8], dtype: float16, init: normal}
  w: {<<: *image, shape: [4, 10, 3, 3], role: constant}
ops:
  - {name: x8, op: cast, inputs: [x], to: float8_143, rounding: up}
  - {name: w8, op: cast, inputs: [w], to: float8_143}
  - {name: y, op: conv, inputs: [x8, w8], padding: same, unit: tiles}
  - {name: z, block: b, sides: [0, 0, 1, 2, 0, 0, 2, 1]}
blocks:
  b:
    - {name: padded, op: pad, pads: $sides, mode: reflect}
    - {name: means, op: mean, axes: [2, 3], keepdims: false}
    - {name: $name, op: gemm, inputs: [means, means], transA: true}
overrides: [{match: means, unit: tiles}]
outputs: [y, z]
"""
ARCH = "name: chip\nextends: mini\nclock_mhz: 1000\ntiles:\n  sram_kib: 1472\n"
SWEEP = "name: s\narch: chip.yaml\nworkloads: [case.yaml]\nvary: {clock_mhz: [1000, 1472]}\n"


def results(tilesim, spell):
    folder = tilesim.path(" with blanks")
    folder.mkdir()
    for name, text in (("case.yaml", WORKLOAD), ("chip.yaml", ARCH), ("sweep.yaml", SWEEP)):
        (folder / name).write_bytes(spell(text).encode())
    tilesim.call("sweep", folder / "sweep.yaml", "--out", folder)
    return tilesim.run(folder / "case.yaml", folder / "chip.yaml").report, (folder / "results.csv").read_text()


def in_other_case(text):
    for word in (
        "float16",
        "float8_143",
        "normal",
        "constant",
        "op: conv",
        ": up",
        "same",
        "unit: tiles",
        "mini",
        "_mhz",
        "_kib",
    ):
        key, colon, value = word.rpartition(":")
        text = text.replace(word, key + colon + value.upper())
    return text


def with_capital_keys(text):
    """Names of one letter are the user's."""
    return re.sub(r"\b\w{2,}:", lambda key: key[0].upper(), text)


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# A title\n---\n" + text.replace("\n", "  \n\n"),
        lambda text: text.replace("1000", "1e3").replace("1472", "1_472").replace("10,", "10.0,").replace(", 8", ",8"),
        lambda text: text.replace("1000", "0x3E8").replace("1472", "0o2700"),
        in_other_case,
        with_capital_keys,
    ],
)
def test_ordinary_spellings_give_the_same_results(tilesim, spell):
    assert results(tilesim, spell) == results(tilesim, str)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("clock_mhz: 1,5", "decimal point"),
        ("dram: {gb_per_s: 1,5}", "gb_per_s is '1,5'"),
        ("tiles: {count: 1 472}", "without commas or blanks"),
        ("tiles: {count: 1.000}", "may mean 1 or 1000"),
        ("vary: [736, 1,472]", "'1,472' may be one number or two"),
        ("vary: [1,024]", "'1,024' may be one number or two"),
        ("clock_mhz: 1\nClock_MHz: 2", "duplicate key 'clock_mhz'"),
        ("Extends: c600", "duplicate key 'extends'"),
    ],
)
def test_what_is_ambiguous_is_named(tilesim, text, cause):
    path = tilesim.text_file(f"extends: mini\n{text}\n")
    message = tilesim.call("show", path, status=2).stderr
    assert f"{path}:{len(text.splitlines()) + 1}:" in message
    assert cause in message


@pytest.mark.parametrize("key", ["padding: same", "sides: [0, 0, 1, 2, 0, 0, 2, 1]", "role: constant"])
def test_a_key_in_two_spellings_is_refused(tilesim, key):
    path = tilesim.text_file(WORKLOAD.replace(key, f"{key}, {key.capitalize()}"))
    assert f"duplicate key '{key.split(':')[0]}'" in tilesim.refusal(path, "mini")


def test_a_quote_that_is_never_closed_swallows_no_keys(tilesim):
    path = tilesim.text_file('extends: mini\ndescription: "half a chip\ntiles: {count: 8}\n')
    assert re.search(f"{path}:2: .*a quote is never closed", tilesim.call("show", path, status=2).stderr)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
def test_wide_characters_are_read_in_yaml_and_named_elsewhere(tilesim, encoding):
    for name, text in (("chip.yaml", ARCH), ("layers.csv", "Layer,M,N,K\ng,4,5,6\n"), ("chip.cfg", "[general]\n")):
        Path(name).write_text(text, encoding)
    assert tilesim.call("show", "chip.yaml").stdout == tilesim.call("show", tilesim.text_file(ARCH)).stdout
    assert "layers.csv: the file is not UTF-8" in tilesim.refusal("layers.csv", "vanilla")
    assert "chip.cfg: the file is not UTF-8" in tilesim.refusal("fp8-conv", "chip.cfg")


@pytest.mark.parametrize("arch", ["mini", "vanilla"])
def test_infinity_and_nan_are_values_and_bounds(tilesim, arch):
    path = tilesim.text_file("""
        tensors: {x: {value: [-.inf, 0x10, .inf]}}
        ops:
          - {name: clipped, op: clip, min: -.inf, max: 20}
          - {name: tail, op: slice, starts: [0], ends: [.inf]}
          - {name: low, op: pad, pads: [0, 1], value: -.inf}
          - {name: y, op: pad, pads: [1, 0], value: .nan}""")
    for flag in ("--dump-program", "--program"):
        got = tilesim.run(path, arch, flag, "program.txt").output()
        np.testing.assert_array_equal(got, [np.nan, -np.inf, 16, 20, -np.inf])
    assert "a finite number" in tilesim.refusal(path, arch, *settings(clock_mhz=".inf"))


def test_a_mac_record_takes_keys_in_any_case(tilesim):
    record = "{terms: 4, alignment_bits: 9, fraction_bits: 7, rounding: up, promotion_interval: 8}"
    shown = []
    for spell in (str, with_capital_keys):
        Path("chip.yaml").write_text(spell(f"extends: mini\ntiles: {{mac: [{record}]}}\n"))
        shown.append(tilesim.call("show", "chip.yaml").stdout)
    assert shown[0] == shown[1]
    assert "alignment_bits: 9" in shown[0]


def test_a_topologys_totals_are_no_layer_and_its_batch_multiplies(tilesim):
    path = tilesim.text_file("Layer,M,N,K\na,4,5,6\nb,4,5,6\nTOTAL,8,10,12\n", ".csv")
    for batch in (1, 3):
        run = tilesim.run(path, "systolic", "--timing-only", "--batch", batch)
        assert run.total["macs"] == 240 * batch
        assert "row of totals" in run.report["warnings"][0]


@pytest.mark.parametrize(
    ("suffix", "limit"), [(".yaml", "16"), (".csv", "16"), (".onnx", "2,048"), (".tflite", "2,048")]
)
def test_a_huge_file_is_not_read(tilesim, suffix, limit):
    path = tilesim.text_file("", suffix)
    os.truncate(path, 1 << 36)
    assert f"larger than {limit} MiB" in tilesim.refusal(path, "mini")


def test_other_limits(tilesim):
    assert "outside any list" in tilesim.refusal(tilesim.text_file("{name: a},\n"), "mini")
    assert "larger than 16 MiB" in tilesim.refusal("/dev/zero", "mini")
    assert "more than 500,000 values" in tilesim.refusal(tilesim.text_file(f"ops: [{'1,' * 500_001}]"), "mini")
    tensors = {name: seeded("int8", 2**19, 2**19) for name in "ab"}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b")])
    assert "the limit is 268,435,456" in tilesim.refusal(path, "vanilla", "--timing-only")


@pytest.mark.parametrize("mode", ["reflect", "wrap"])
def test_endless_padding_is_refused(tilesim, mode):
    path = tilesim.workload({"x": seeded("float32", 2)}, [op("pad", "y", "x", pads=[0, 2**36], mode=mode)])
    assert "more than 10,000 times" in tilesim.refusal(path, "vanilla", "--timing-only")


def test_time_does_not_wrap(tilesim):
    """At 100,000 cycles a byte, each relu reads and writes 2^40 bytes in a tenth of 2^60 cycles."""

    def relus(count):
        ops = [op("relu", f"x{i + 1}", f"x{i}") for i in range(count)]
        return tilesim.workload({"x0": seeded("float32", 2**37)}, ops, options={"fusion": False})

    flags = ["--timing-only", *settings(clock_mhz=1e5, dram__gb_per_s=0.001)]
    assert tilesim.run(relus(10), "vanilla", *flags).total["cycles"] == pytest.approx(10 * 2**40 * 1e5, rel=1e-9)
    for count in (11, 50, 100):
        assert "too large for 64 bits" in tilesim.refusal(relus(count), "vanilla", *flags)


def test_an_empty_hbc_is_refused_and_a_long_pool_is_timed(tilesim):
    ops = [op("slice", "none", "x", starts=[0], ends=[0]), op("hbc", "y", "none", "x", "x")]
    assert "at least one logit" in tilesim.refusal(tilesim.workload({"x": seeded("float32", 4)}, ops), "mini")
    path = tilesim.workload({"x": seeded("float32", 1, 1, 1, 2**36)}, [op("max_pool", "y", "x", kernel_shape=1)])
    assert tilesim.run(path, "vanilla", "--timing-only").total["dram_read_bytes"] == 2**38


def with_little_room():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


@pytest.mark.parametrize("flag", ["--json", "--html", "--trace", "--dump-program", "--save"])
def test_a_full_disk_is_an_error_and_leaves_the_old_file(tilesim, flag):
    old = Path("out/y.npy")
    old.parent.mkdir()
    old.write_text("old")
    words = [
        "run",
        tilesim.text_file(WORKLOAD),
        "--arch",
        "mini",
        *settings(tiles__count=2),
        flag,
        "out" if flag == "--save" else old,
    ]
    done = subprocess.run([tilesim.binary, *words], capture_output=True, text=True, preexec_fn=with_little_room)
    assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert [file.read_text() for file in old.parent.iterdir()] == ["old"]


def test_an_onnx_node_without_a_type_is_refused(tilesim):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    path = tilesim.path(".onnx")
    path.write_bytes(
        helper.make_model(helper.make_graph([helper.make_node("", ["x"], ["y"])], "g", [x], [y])).SerializeToString()
    )
    assert "a node without a type" in tilesim.refusal(path, "mini")
