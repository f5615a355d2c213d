"""The timed matrix unit of a tile: its bits and cycles against the model's, and that both checks can fail."""

import re
from pathlib import Path

import definitions
import numpy as np
import pytest
from command import given, op, seeded, seeds, settings
from rtl import change, cycle_warnings

RTL = settings(tiles__rtl_count=2)
# A unit with one lane builds in seconds.
NARROW = settings(tiles__count=2, tiles__matrix_units=4)


def layer(tilesim, **attributes):
    tensors = {"x": seeded("float8_143", 1, 40, 6, 6), "w": seeded("float8_152", 8, 40, 3, 3)}
    return tilesim.workload(tensors, [op("conv", "layer", "x", "w", **attributes)])


def percent_apart(counts):
    return 100 * abs(counts["rtl_cycles"] / counts["model_cycles"] - 1)


@pytest.mark.parametrize(
    ("dtype", "chip"),
    [
        pytest.param("float8_143", settings(tiles__count=2), id="preset"),
        pytest.param(
            "float8_e5m2", [*NARROW, *settings(tiles__workers=3, tiles__weight_load_bytes=24)], id="few workers"
        ),
        pytest.param(
            "float16",
            [
                *NARROW,
                *settings(tiles__matrix_units=8, tiles__workers=8, tiles__sram_latency_cycles=2, tiles__mac="ieee"),
            ],
            id="ieee",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_random_layers_give_the_models_bits_and_cycles(tilesim, dtype, chip):
    timed = []
    for seed in seeds(12):
        kind = ("conv", "conv_transpose", "matmul")[seed % 3]
        arrays, attributes, _ = definitions.random_operator(np.random.default_rng(seed), kind)
        tensors = {name: seeded(dtype, *values.shape) for name, values in zip("xw", arrays, strict=False)}
        path = tilesim.workload(tensors, [op(kind, "y", *tensors, **attributes)])
        model, rtl = (tilesim.run(path, "mini", *chip, *flags) for flags in ([], RTL))
        assert rtl.output().tobytes() == model.output().tobytes()
        assert rtl.total == model.total
        timed += [percent_apart(rtl.report["cosim"])] if rtl.report["cosim"]["model_cycles"] else []
    assert len(timed) > len(seeds(12)) // 2
    assert max(timed) == 0


def test_the_cycles_of_a_pass_by_hand(tilesim):
    """A block of 32 x 4 bytes loads in 16 cycles. Each of 6 workers has 10 positions, of 4 slots of 6 cycles."""
    tensors = {"x": seeded("float8_143", 1, 32, 6, 10), "w": seeded("float8_143", 4, 32, 1, 1)}
    path = tilesim.workload(tensors, [op("conv", "y", "x", "w")])
    chip = settings(tiles__count=1, tiles__matrix_units=4, tiles__rtl_count=1)
    for flags in ([], ["--timing-only"]):
        counts = tilesim.run(path, "mini", *chip, *flags).report["cosim"]
        assert (counts["model_cycles"], counts["rtl_cycles"]) == (16 + 10 * 4 * 6,) * 2


@pytest.mark.parametrize(
    "stall",
    [
        (
            "pipeline_control.sv",
            "assign in_ready_o  = !out_valid_o || out_ready_i;",
            "logic [2:0] turn_q = 0; always_ff @(posedge clk_i) turn_q <= turn_q + 1;\n"
            "assign in_ready_o = turn_q == 0 && (!valid_q[Stages-1] || out_ready_i);",
        ),
        (
            "matrix_weights.sv",
            "assign loads_o = block_valid_i",
            "logic odd_q = 0; always_ff @(posedge clk_i) odd_q <= !odd_q;\nassign loads_o = odd_q && block_valid_i",
        ),
    ],
    ids=["an eighth of the dot unit's rate", "half the rate of the load"],
)
def test_a_planted_stall_is_reported(tilesim, stall):
    flags = tilesim.changed_rtl(*stall)
    if stall[0] == "pipeline_control.sv":
        change(flags[1] / stall[0], "out_valid_o = valid_q", "out_valid_o = turn_q == 0 && valid_q")
    good, slow = (tilesim.run(layer(tilesim), "mini", *NARROW, *RTL, *more) for more in ([], flags))
    assert slow.output().tobytes() == good.output().tobytes()
    assert slow.total == good.total
    assert slow.report["cosim"]["model_cycles"] == good.report["cosim"]["model_cycles"]
    assert cycle_warnings(good) == []
    assert re.search(r"'layer': the RTL takes [\d,]+ cycles .*% more", cycle_warnings(slow)[0])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        pytest.param(("matrix_unit.sv", "log2_scales[row*6+:6]", "6'd0"), "is not the model's", id="scale"),
        pytest.param(
            ("matrix_unit.sv", "c_i(arrived_accumulates", "c_i(1'b0"),
            "is not the model's",
            id="partials",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            ("matrix_weights.sv", "word % RowWords * WordBytes", "0"),
            "is not the model's",
            id="weights",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            ("matrix_slots.sv", "32'(slice_o) * PartialsBytes", "0"),
            "not the model's|no partial is due",
            id="address",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            ("matrix_unit.sv", "lanes_done == '1", "1'b0"), "no partial has come", id="hang", marks=pytest.mark.slow
        ),
    ],
)
def test_a_planted_fault_is_caught_and_its_instruction_replays(tilesim, fault, cause):
    flags = [*NARROW, *RTL, *tilesim.changed_rtl(*fault)]
    message = tilesim.refusal(layer(tilesim, log2_scale=-1), "mini", *flags, status=1)
    assert re.search(rf"'layer'.*tile 0(?s:.*)({cause})", message)
    assert "$enddefinitions" in Path("cosim-failure/waveform.vcd").read_text()
    assert re.search(cause, tilesim.call("cosim", "cosim-failure/case.yaml", status=1).stderr)
    tilesim.call("cosim", "--export", "mended")
    assert "all equal" in tilesim.call("cosim", "cosim-failure/case.yaml", "--rtl-sources", "mended").stdout


def test_the_unit_raises_the_range_fault_and_must(tilesim):
    def workload(scale):
        tensors = {
            "x": seeded("float8_143", 8, 32),
            "w": seeded("float8_143", 32, 4),
            "s": given(np.array(scale, np.int32), "int32"),
        }
        return tilesim.workload(tensors, [op("matmul", "y", "x", "w", log2_scale="s")])

    tilesim.run(workload(-32), "mini", *NARROW, *RTL)
    assert tilesim.refusal(workload(32), "mini", *NARROW, *RTL, status=3) == tilesim.refusal(
        workload(32), "mini", *NARROW, status=3
    )
    deaf = tilesim.changed_rtl("matrix_weights.sv", "check_i && faults != '0", "1'b0")
    assert "raises no range fault" in tilesim.refusal(workload(32), "mini", *NARROW, *RTL, *deaf, status=1)


def test_what_the_unit_lacks_is_checked_without_cycles_and_says_so(tilesim):
    flags = [*NARROW, *settings(tiles__mac__promotion_interval=8)]
    report = tilesim.run(layer(tilesim), "mini", *flags, *RTL).report
    assert report["cosim"]["compared"] > 0
    assert report["cosim"]["rtl_cycles"] == 0
    assert any(re.search("not in rtl_cycles.*promotion interval", text) for text in report["warnings"])
