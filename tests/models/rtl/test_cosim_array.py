"""The vanilla accelerator in RTL: its results against NumPy and TFLite, and the model's cycles against its own."""

import re
from pathlib import Path

import definitions
import numpy as np
import pytest
from command import given_operands, op, seeded, seeds, settings
from rtl import cycle_warnings

SEEDS = seeds(30)
FP8 = ["float8_143", "float8_152", "float8_e4m3fn", "float8_e5m2"]
RTL = settings(vanilla__impl="rtl")
SMALL = settings(
    vanilla__rows=5,
    vanilla__cols=3,
    vanilla__bus_bytes=12,
    vanilla__step_cycles=2,
    **{f"vanilla__{name}_buffer_kib": 1 for name in ("input", "filter", "result")},
)
DRAMS = {
    "slow": settings(dram__gb_per_s=0.7, dram__latency_ns=300),
    "fast": settings(dram__gb_per_s=500, dram__latency_ns=2),
}


def cycle_errors(model, rtl):
    pairs = zip(model.report["ops"], rtl.report["ops"], strict=True)
    return [abs(ours["array"]["cycles"] / theirs["array"]["cycles"] - 1) for ours, theirs in pairs if "array" in theirs]


def layer(tilesim, dtype="int8"):
    tensors = {"x": seeded(dtype, 1, 8, 9, 9), "w": seeded(dtype, 7, 8, 3, 3)}
    return tilesim.workload(tensors, [op("conv", "layer", "x", "w", padding=1)])


@pytest.mark.parametrize("dram", DRAMS)
@pytest.mark.parametrize("array", [[], SMALL], ids=["preset", "small"])
def test_random_layers_are_exact_and_take_the_models_cycles(tilesim, array, dram):
    errors = []
    for seed in SEEDS[::2]:
        kind = ("conv", "conv_transpose", "matmul")[seed % 3]
        arrays, attributes, want = definitions.random_operator(np.random.default_rng(seed), kind)
        tensors = given_operands(arrays, ("int8", "int8", "int32"))
        path = tilesim.workload(tensors, [op(kind, "y", *tensors, **attributes)])
        model, rtl = (tilesim.run(path, "vanilla", *array, *DRAMS[dram], *flags) for flags in ([], RTL))
        np.testing.assert_array_equal(rtl.output(), want)
        assert rtl.last_op.get("array") == model.last_op.get("array")
        errors += cycle_errors(model, rtl)
    assert len(errors) > len(SEEDS) // 3
    assert max(errors) == 0


@pytest.mark.parametrize(("dataflow", "floats"), [("ws", False), ("os", True), ("ws", True)])
def test_fp8_and_ws_give_the_models_bits_and_cycles(tilesim, dataflow, floats):
    for seed in SEEDS[::3]:
        rng = np.random.default_rng(seed)
        kind = ("conv", "conv_transpose", "matmul")[seed // 3 % 3]
        arrays, attributes, _ = definitions.random_operator(rng, kind)
        dtypes = rng.choice(FP8, 2) if floats else ["int8"] * 2
        tensors = {name: seeded(str(dtype), *x.shape) for name, x, dtype in zip("xw", arrays, dtypes, strict=False)}
        attributes |= {"log2_scale": int(rng.integers(-3, 4))} if floats else {}
        path = tilesim.workload(tensors, [op(kind, "y", *tensors, **attributes)])
        array = [*SMALL, *settings(vanilla__dataflow=dataflow), *DRAMS[("slow", "fast")[seed % 2]]]
        model, rtl = (tilesim.run(path, "vanilla", *array, *flags) for flags in ([], RTL))
        assert rtl.output().tobytes() == model.output().tobytes()
        assert rtl.last_op.get("array") == model.last_op.get("array")
        if "array" in model.last_op:
            assert rtl.report["cosim"]["rtl_cycles"] == rtl.report["cosim"]["model_cycles"] > 0


def test_a_dram_with_bursts_and_channels_gives_no_false_warning(tilesim):
    dram = [*DRAMS["slow"], *settings(dram__burst_bytes=64, dram__channels=2)]
    counts = tilesim.run(layer(tilesim), "vanilla", *SMALL, *dram, *RTL).report["cosim"]
    assert counts["rtl_cycles"] == counts["model_cycles"]


def test_person_detection(tilesim, reference_dir):
    folder = reference_dir / "mlperf-tiny/vww"
    image = ["--input", tilesim.array_file(np.load(folder / "inputs.npy")[0]), "--no-reference"]
    model, rtl = (tilesim.run(folder / "vww_96_int8.tflite", "vanilla", *image, *flags) for flags in ([], RTL))
    np.testing.assert_array_equal(rtl.output(), model.output())
    assert cycle_errors(model, rtl) == [0] * 28
    cycles = sum(entry["array"]["cycles"] for entry in model.report["ops"] if "array" in entry)
    assert rtl.report["cosim"] == {"compared": 231_554, "mismatches": 0, "model_cycles": cycles, "rtl_cycles": cycles}


def test_a_stall_in_the_rtl_moves_only_its_cycles_and_is_reported(tilesim):
    path = layer(tilesim)
    stalled = tilesim.changed_rtl("vanilla_sequencer.sv", "32'(StepCycles - 1)", "32'(StepCycles + 6)")
    model, rtl = (tilesim.run(path, "vanilla", *SMALL, *flags) for flags in ([], RTL))
    same, slower = (tilesim.run(path, "vanilla", *SMALL, *stalled, *flags) for flags in ([], RTL))
    assert same.total == model.total == rtl.total
    assert "--rtl-sources has no effect" in same.report["warnings"][0]
    # Seven cycles before each phase, of which there are two more than blocks.
    assert slower.total["cycles"] == rtl.total["cycles"] + 7 * (rtl.last_op["array"]["steps"] + 2)
    np.testing.assert_array_equal(slower.output(), model.output())
    assert tilesim.run(path, "vanilla", *SMALL, *stalled, *RTL, "--timing-only").total == slower.total
    counts = slower.report["cosim"]
    assert (counts["model_cycles"], counts["rtl_cycles"]) == (
        rtl.last_op["array"]["cycles"],
        slower.last_op["array"]["cycles"],
    )
    assert cycle_warnings(rtl) == []
    assert (
        f"the RTL takes {counts['rtl_cycles']:,} cycles and the model {counts['model_cycles']:,}"
        in cycle_warnings(slower)[0]
    )
    assert cycle_warnings(tilesim.run(path, "vanilla", *SMALL, *stalled, *RTL, "--cycle-tolerance", 50)) == []


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (
            ("vanilla_mac.sv", "32'($signed(weight_i))", "32'(weight_i)"),
            r"inputs: .*\n  weights: .*\n  model: .*\n  RTL:",
        ),
        (("vanilla_dma.sv", "mem_valid_o && mem_ready_i", "mem_valid_o"), "stopped itself|withdrew"),
    ],
    ids=["sign", "dropped handshake"],
)
def test_a_planted_fault_is_caught_and_its_job_replays(tilesim, fault, cause):
    flags = [*SMALL, *DRAMS["slow"], *RTL, *tilesim.changed_rtl(*fault)]
    message = tilesim.refusal(layer(tilesim), "vanilla", *flags, status=1)
    assert re.search(rf"'layer'.*cycle \d+(?s:.*)({cause})", message)
    assert "$enddefinitions" in Path("cosim-failure/waveform.vcd").read_text()
    assert re.search(cause, tilesim.call("cosim", "cosim-failure/case.yaml", status=1).stderr)
    tilesim.call("cosim", "--export", "mended")
    assert "567 results" in tilesim.call("cosim", "cosim-failure/case.yaml", "--rtl-sources", "mended").stdout


@pytest.mark.parametrize(
    ("dtype", "flags", "cause"),
    [
        ("float16", [], "not implement float16"),
        ("float8_e4m3fn", settings(vanilla__mac="h100"), "not implement vanilla.mac"),
        ("int8", settings(vanilla__dataflow="is"), "the dataflow is"),
        ("int8", settings(vanilla__bus_bytes=6), "bus_bytes 6"),
    ],
)
def test_what_the_rtl_lacks_is_refused_before_verilator_starts(tilesim, monkeypatch, dtype, flags, cause):
    # The first layer is one that the RTL could run, and Verilator cannot be found.
    monkeypatch.setenv("PATH", "")
    tensors = {"a": seeded("int8", 8, 8), "b": seeded("int8", 8, 8), "x": seeded(dtype, 8, 8), "w": seeded(dtype, 8, 8)}
    path = tilesim.workload(tensors, [op("matmul", "first", "a", "b"), op("matmul", "second", "x", "w")])
    assert cause in tilesim.refusal(path, "vanilla", *RTL, *flags)


def test_a_stop_outside_a_job_is_a_mismatch(tilesim):
    stops = tilesim.changed_rtl("vanilla_registers.sv", "endmodule", "always @(posedge clk_i) $stop;\nendmodule")
    assert "stopped itself" in tilesim.refusal(layer(tilesim), "vanilla", *SMALL, *RTL, *stops, status=1)
