"""TFLite models against the reference kernels of TensorFlow 2.19.1."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from command import seeds, settings

CASES = np.load(os.environ.get("TILESIM_TFLITE_CASES", Path(__file__).with_name("tflite_cases.npz")))
NAMES = [key.removesuffix(".model") for key in CASES.files if key.endswith(".model")]
TASKS = ("vww", "ic", "kws", "ad")


def model_file(tilesim, content):
    path = tilesim.path(".tflite")
    path.write_bytes(bytes(content))
    return path


def run_case(tilesim, name, arch, *flags):
    inputs = [CASES[key] for index in range(3) if (key := f"{name}.input{index}") in CASES]
    return tilesim.run(model_file(tilesim, CASES[f"{name}.model"]), arch, *tilesim.inputs(*inputs), *flags)


@pytest.mark.parametrize("name", NAMES)
def test_each_operator_equals_the_reference_kernel(tilesim, name):
    seed = int(name.split("-")[1])
    run = run_case(tilesim, name, ("vanilla", "systolic", "hybrid", "mini")[seed % 4])
    want = CASES[f"{name}.output"]
    assert (run.output().dtype, run.output().shape) == (want.dtype, want.shape)
    if want.dtype == np.float32 and name.startswith("SOFTMAX"):
        np.testing.assert_allclose(run.output(), want, rtol=1e-6)  # The two have other exp functions.
    elif name == "KERAS-1":
        np.testing.assert_allclose(run.output(), want, atol=1e-6)  # TFLite sums a transposed convolution otherwise.
    else:
        np.testing.assert_array_equal(run.output(), want)


@pytest.mark.parametrize("name", NAMES)
def test_every_operator_runs_on_the_tiles(tilesim, name):
    run, want = run_case(tilesim, name, "hbm"), CASES[f"{name}.output"]
    np.testing.assert_allclose(run.output(), want, 1e-5, 1e-5)
    assert {entry["unit"] for entry in run.report["ops"]} == {"tiles"}


@pytest.mark.parametrize("name", NAMES)
def test_the_float64_reference_has_the_same_meaning(tilesim, name):
    entry = run_case(tilesim, name, "vanilla").last_op
    if entry["numerics"]["saturated"] == 0:
        step = entry["quantization"]["scale"] if "quantization" in entry else 1e-5
        assert entry["numerics"]["max_abs_error"] <= 1.01 * step


def tiny(reference_dir, task):
    folder = reference_dir / "mlperf-tiny" / task
    return folder, json.loads((folder / "model.json").read_text())


@pytest.mark.parametrize("arch", ["vanilla", "hybrid", "hbm", "mini"])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_mlperf_tiny_is_exact_in_every_tensor(tilesim, reference_dir, task, arch):
    folder, facts = tiny(reference_dir, task)
    want = np.load(folder / "intermediates_input0.npz")
    run = tilesim.run(folder / facts["model"], arch, "--save-all", *tilesim.inputs(*np.load(folder / "inputs.npy")[:1]))
    for entry, operator in zip(run.report["ops"], facts["ops"], strict=True):
        np.testing.assert_array_equal(np.load(run.folder / entry["file"]), want[f"t{operator['output']}"])
        assert entry["macs"] == operator.get("macs", 0)
        assert entry["unit"] == "tiles" or arch not in ("hbm", "mini")


@pytest.mark.parametrize(("arch", "unit"), [("vanilla", None), ("c600", "tiles")])
@pytest.mark.parametrize("task", TASKS)
def test_mlperf_tinys_float_models_agree(tilesim, reference_dir, task, arch, unit):
    folder, facts = tiny(reference_dir, task)
    codes = tilesim.run(folder / facts["model"], "vanilla", "--timing-only").report["inputs"][0]["quantization"]
    x = (np.load(folder / "inputs.npy")[0].astype(np.float32) - codes["zero_point"]) * np.float32(codes["scale"])
    model = folder / facts["float_model"]
    run = tilesim.run(model, arch, *tilesim.inputs(x))
    assert unit is None or {entry["unit"] for entry in run.report["ops"]} == {unit}
    want = np.load(folder / "float_outputs.npy")[0]
    if task == "kws":
        assert "int8 weights of float operators are widened" in run.report["warnings"][0]
        assert run.output().argmax() == want.argmax()
    else:
        np.testing.assert_allclose(run.output(), want, rtol=1e-4, atol=1e-6)


def test_floats_for_a_quantized_tensor_are_real_values(tilesim):
    first = run_case(tilesim, "RELU-0", "vanilla")

    def real(array, entry):
        return (array.astype(np.float64) - entry["quantization"]["zero_point"]) * entry["quantization"]["scale"]

    x, y = real(CASES["RELU-0.input0"], first.report["inputs"][0]), real(first.output(), first.report["outputs"][0])
    flags = (*tilesim.inputs(x), "--expect", tilesim.array_file(y))
    second = tilesim.run(model_file(tilesim, CASES["RELU-0.model"]), "vanilla", *flags)
    assert second.report["outputs"][0]["expect"]["passed"]
    assert "taken as real values" in second.report["warnings"][0]


def test_a_dumped_program_replays(tilesim):
    program = tilesim.path(".txt")
    for name in ("CONV_2D-0", "SOFTMAX-0"):
        compiled = run_case(tilesim, name, "vanilla", "--dump-program", program)
        replayed = run_case(tilesim, name, "vanilla", "--program", program)
        np.testing.assert_array_equal(replayed.output(), CASES[f"{name}.output"])
        assert replayed.total == compiled.total


def test_a_layer_that_the_array_lacks_gives_the_same_bits_on_the_host(tilesim):
    run = run_case(tilesim, "DEPTHWISE_CONV_2D-0", "vanilla", *settings(vanilla__patterns="[matmul]"))
    assert (run.last_op["unit"], run.last_op["fallback"]) == ("host", "the array's patterns lack 'conv'")
    np.testing.assert_array_equal(run.output(), CASES["DEPTHWISE_CONV_2D-0.output"])


def test_compare_takes_the_matrix_layers(tilesim, reference_dir):
    folder, facts = tiny(reference_dir, "ic")
    for flags, lowest_db in (((), 15), (("--format", "float16"), 55)):
        table = tilesim.call("compare", folder / facts["model"], "--arch", "vanilla", "--csv", *flags).stdout
        rows = list(csv.DictReader(table.splitlines()))
        assert len(rows) == 10
        assert min(float(row["sqnr_db"]) for row in rows) > lowest_db


def test_files_that_are_no_model_are_refused(tilesim):
    content = CASES["CONV_2D-0.model"].tobytes()
    for damaged, cause in (
        (b"", "not a TFLite model"),
        (content[: len(content) // 2], "damaged or cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ):
        path = model_file(tilesim, damaged)
        assert f"{path}: " in (message := tilesim.refusal(path, "vanilla"))
        assert cause in message


@pytest.mark.parametrize("name", [*NAMES[::12], "KERAS-0"])
def test_damaged_bytes_never_crash(tilesim, name):
    rng = np.random.default_rng(0)
    for _ in seeds(15):
        content = CASES[f"{name}.model"].copy()
        content[rng.integers(8, len(content), 2)] = rng.choice([0, 1, 2, 3, 127, 255], 2)
        tilesim.call("run", model_file(tilesim, content), "--arch", "vanilla", "--timing-only", status=(0, 2, 4))
