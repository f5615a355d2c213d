"""The manual's examples are what the command does."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import ROOT, given, op, seeded, settings
from onnx import TensorProto, helper, numpy_helper


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)[1]


def test_the_readme_shows_the_demos_cycles_and_memory(tilesim):
    table = tilesim.call("run", "resnet50", "--arch", "c600", "--format", "float8_143", "--timing-only").stdout
    summary = table.split("\n\n")[-1].splitlines()
    assert len(summary) > 4
    assert [line for line in summary if line not in example("README.md", "text")] == []


def test_the_example_files_run(tilesim):
    workload = tilesim.text_file(example("docs/workload-files.md", "yaml"))
    run = tilesim.run(workload, tilesim.text_file(example("docs/architecture-files.md", "yaml")))
    assert run.report["outputs"][0]["sqnr_db"] > 25


def test_the_examples_of_blocks_and_overrides_run(tilesim):
    _, layer, blocks, *_ = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/workload-files.md").read_text(), re.S)
    assert tilesim.run(tilesim.text_file(layer), "hbm", "--timing-only").last_op["bound"] == "memory"
    assert tilesim.run(tilesim.text_file(blocks), "mini").output().shape == (1, 10)
    run = tilesim.run(tilesim.text_file(example("docs/networks.md", "yaml")), "c600", "--timing-only")
    assert (run.report["ops"][0]["format"], run.last_op["scales"]["log2_scale"]) == ("float16", -15)


def test_the_table_of_operators_is_todays(tilesim):
    assert (ROOT / "docs/operators.md").read_text().endswith("\n\n" + tilesim.call("list", "--operators").stdout)


def test_the_examples_of_transformers_run(tilesim):
    for text in re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/transformers.md").read_text(), re.S):
        assert tilesim.run(tilesim.text_file(text), "hbm", "--timing-only").total["macs"] > 0


def test_the_example_program_multiplies(tilesim):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, shape).astype(np.float32) for shape in ((12, 64), (64, 16)))
    tensors = {"a": given(a, "float8_143"), "b": given(b, "float8_143")}
    workload = tilesim.workload(tensors, [op("matmul", "y", "a", "b", log2_scale=-2)])
    program = tilesim.text_file(example("docs/instruction-set.md", "text"), ".txt")
    run = tilesim.run(workload, "mini", "--program", program, *settings(tiles__count=2))
    np.testing.assert_array_equal(run.output(), a @ b / 4)


def test_the_compiler_page_shows_what_its_command_prints(tilesim):
    page = (ROOT / "docs/compiler.md").read_text()
    Path("examples").symlink_to(ROOT / "examples")
    done = tilesim.call(*example("docs/compiler.md", "sh").split()[1:])
    printed = done.stderr + done.stdout + Path("matmul.txt").read_text()
    blocks = re.findall(r"```text\n(.*?)```", page, re.S)
    assert len(blocks) == 5
    for block in blocks:
        assert re.search(".*".join(map(re.escape, block.split("..."))), printed), block
    passes = re.findall(r"^== after (\w+)", done.stderr, re.M)
    assert passes[1:] == [row[0] for row in table_rows("docs/compiler.md", r"\w+` \|")]


def test_the_paths_and_the_rows_in_the_development_guide_exist():
    page = (ROOT / "docs/development.md").read_text()
    paths = re.findall(r"`((?:support|isa|models|workloads|sim|tests|scripts)/[\w/.-]+)", page)
    assert len(paths) > 30
    assert [path for path in paths if not (ROOT / path).exists()] == []
    sources = [(ROOT / path).read_text() for path in paths if path.endswith(".cpp")]
    assert [sum(row in text for text in sources) for row in re.findall(r"^ {7}([\w{].*)", page, re.M)] == [1, 1]


def table_rows(page, first_cell):
    lines = (ROOT / page).read_text().splitlines()
    return [
        [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if re.match(rf"\| `{first_cell}", line)
    ]


def test_the_winograd_table_has_todays_cycles(tilesim):
    rows = table_rows("docs/winograd.md", r"n\d")
    assert len(rows) == 13
    for layer, *figures in rows[2:9:3]:
        flags = [*example("docs/winograd.md", "sh").split()[1:], "--layer", layer, "--timing-only", "--csv"]
        cycles = [int(cell["cycles"]) for cell in csv.DictReader(tilesim.call(*flags).stdout.splitlines())]
        assert figures == [
            f"{count / cycles[index - index % 3]:.2f}" if index % 3 else f"{count:,}"
            for index, count in enumerate(cycles)
        ]


def test_the_hbc_page_has_a_running_example_and_todays_cycles(tilesim):
    assert tilesim.run(tilesim.text_file(example("docs/hbc.md", "yaml")), "mini").last_op["op"] == "hbc"
    ops = tilesim.run("hbc", "c600", "--timing-only").report["ops"]
    assert [row[:2] for row in table_rows("docs/hbc.md", "(plain|by_feature|generic)`")] == [
        [entry["name"], f"{entry['cycles']:,}"] for entry in ops
    ]


def test_the_validation_page_has_todays_cycles_and_meets_its_goals(tilesim):
    command = [sys.executable, "-B", ROOT / "scripts/validation/report.py", tilesim.binary, "--check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_tables_of_formats_and_accumulators_are_todays(tilesim):
    command = [sys.executable, "-B", ROOT / "scripts/format_tables.py", tilesim.binary, "--check"]
    assert subprocess.run(command, check=False).returncode == 0


def test_the_cifar_table_has_every_format_and_todays_figures(tilesim, reference_dir):
    rows = {row[0]: row[1:5] for row in table_rows("docs/choosing-a-format.md", r"\w+` \| \d+ \| \d+ \| \S+ dB")}
    listed = [row["format"] for row in csv.DictReader(tilesim.call("formats", "--csv").stdout.splitlines())]
    assert list(rows) == listed[1:]
    folder = reference_dir / "mlperf-tiny/ic"
    flags = ["--arch", "mini", "--data", folder / "eval.npz", "--format", "float8_143", "--json", "-"]
    (got,) = json.loads(tilesim.call("eval", folder / "pretrainedResnet.tflite", *flags).stdout)["results"]
    assert rows["float8_143"] == [
        str(got["correct"]),
        str(got["agreeing"]),
        f"{got['sqnr_db']:.1f} dB",
        f"{got['cycles']:,}",
    ]


def test_the_example_sweep_runs(tilesim):
    assert (
        "12 points: 12 ok"
        in tilesim.call("sweep", tilesim.text_file(example("docs/sweeps.md", "yaml")), "--out", "out").stdout
    )


def test_the_study_has_todays_figures(tilesim):
    rows = re.findall(
        r"^\| (\d+) \| (\d+) \| (\d+) \| `(\w+)` \| (.*) \|$", (ROOT / "docs/sweeps.md").read_text(), re.M
    )
    assert len(rows) == 12
    for count, kib, width, name, figures in rows[2::5]:
        keys = settings(tiles__count=count, tiles__sram_kib=kib, exchange__bytes_per_cycle=width)
        total = tilesim.run("resnet50", "c600", "--timing-only", "--batch", 4, "--format", name, *keys).total
        assert figures == f"{total['seconds'] * 1e6:.0f} | {total['energy_joules'] * 1e3:.1f} | {total['area_mm2']:.0f}"


@pytest.mark.slow
def test_the_study_of_a_language_model_has_todays_rates(tilesim):
    sizes = {"vocab_size": 49_152, "hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30}
    heads = {"num_attention_heads": 9, "num_key_value_heads": 3, "tie_word_embeddings": True}
    smollm2 = tilesim.text_file(json.dumps({"model_type": "llama", "dtype": "bfloat16", **sizes, **heads}), ".json")
    flags = [*settings(tiles__count=8, dram__gb_per_s=64, dram__channels=4), "--tokens", 9, "--new-tokens", 24]
    page = (ROOT / "docs/language-models.md").read_text()
    rows = re.findall(r"^\| (\w+)( weights)? \| .*% \| (.*) \|$", page, re.M)
    assert len(rows) == 8
    for name, weights, figures in rows:
        run = tilesim.run(smollm2, "hbm", "--timing-only", *flags, "--weight-format" if weights else "--format", name)
        rates = run.report["generation"]
        assert figures == f"{rates['tokens_per_second']:.0f} | {1e3 * rates['joules_per_token']:.1f}"


def test_the_energy_page_has_todays_figures(tilesim):
    page = (ROOT / "docs/energy-and-area.md").read_text()
    for dtype, partials, row in (
        ("float16", "float16", "float16 partials"),
        ("float16", "float32", "float32 partials"),
        ("float32", "float32", "float32"),
    ):
        path = tilesim.workload(
            {name: seeded(dtype, 4096, 4096) for name in "ab"}, [op("matmul", "y", "a", "b", partials=partials)]
        )
        total = tilesim.run(path, "gc200", "--timing-only").total
        assert f"{row} | {total['energy_joules'] * 1e12 / (2 * 4096**3):.2f} |" in page
        assert f"Area | {total['area_mm2']:.0f} mm2" in page


def put_a_classifier_here():
    rng = np.random.default_rng(0)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size]) for name, size in (("x", 16), ("y", 4)))
    weights = numpy_helper.from_array(np.eye(16, 4, dtype=np.float32), "w")
    graph = helper.make_graph([helper.make_node("MatMul", ["x", "w"], ["y"])], "classifier", [x], [y], [weights])
    Path("model.onnx").write_bytes(helper.make_model(graph).SerializeToString())
    samples = rng.normal(size=(20, 16)).astype(np.float32)
    np.savez("samples.npz", x=samples, labels=samples[:, :4].argmax(1))
    np.save("image.npy", samples[:1])


@pytest.mark.parametrize(
    "page", ["README.md", "docs/sweeps.md", "docs/choosing-a-format.md", "docs/cosimulation.md", "docs/rtl.md"]
)
def test_the_guides_commands_run(tilesim, monkeypatch, page):
    text = (ROOT / page).read_text()
    commands = re.findall(r"\| `(tilesim .*)` \|", text) if page == "README.md" else example(page, "sh").splitlines()
    assert len(commands) >= 3
    put_a_classifier_here()
    Path("examples").symlink_to(ROOT / "examples")
    monkeypatch.setenv("PATH", str(tilesim.binary.parent), prepend=":")
    subprocess.run(["bash", "-e", "-c", "\n".join(commands)], check=True)


def keys_in(tree):
    children = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else []
    return {*(tree if isinstance(tree, dict) else ()), *(key for child in children for key in keys_in(child))}


def test_every_reported_figure_is_in_the_manual(tilesim):
    put_a_classifier_here()
    reports = [
        tilesim.run("model.onnx", arch, "--format", "float8_143", "--diagnose", "--save-all").report
        for arch in ("hybrid", "vanilla")
    ]
    reports += [tilesim.run(name, "c600", "--timing-only").report for name in ("winograd", "mobilenet")]
    reports.append(tilesim.run("hbc", "c600").report)
    decoder = tilesim.text_file(example("docs/language-models.md", "yaml"))
    reports.append(tilesim.run(decoder, "hbm", "--timing-only", "--new-tokens", 2, "--kv-format", "nvfp4").report)
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in ROOT.glob("docs/*.md"))))
    assert keys_in([{**report, "arch": {}, "input_hashes": {}} for report in reports]) - words == set()


def test_every_link_of_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"(?<!\[)\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], (
                page,
                name,
            )


def test_the_examples_of_records_and_modes_run(tilesim):
    mode = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/architecture-files.md").read_text(), re.S)[1]
    arch = tilesim.text_file(mode + example("docs/scaled-formats.md", "yaml"))
    flags = ["--format", "mxfp8_e4m3", "--weight-format", "fp4_64", "--timing-only"]
    tensors = {"a": seeded("float32", 4096, 4096), "b": seeded("float32", 4096, 4096) | {"role": "constant"}}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b")])
    with_mode = tilesim.run(path, arch, *flags).last_op["breakdown"]["compute"]
    without = tilesim.run(path, arch, *flags, "--set", "tiles.modes.w4a8=null").last_op["breakdown"]["compute"]
    assert with_mode < 0.6 * without
