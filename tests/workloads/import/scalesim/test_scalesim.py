"""SCALE-Sim's topologies and configuration files."""

import pytest

CONV_HEADER = "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides,\n"
CONFIG = """[general]
run_name = mine
[architecture_presets]
ArrayHeight: 12
arraywidth = 14
IfmapSramSzkB: 8
FilterSramSzkB: 16
OfmapSramSzkB: 32
Dataflow : is
Bandwidth : 10
[run_presets]
InterfaceBandwidth: USER
"""


def run_topology(tilesim, text, *flags, arch="systolic"):
    return tilesim.run(tilesim.text_file(text, ".csv"), arch, *flags)


def test_convolutions_round_their_sizes_down_and_are_int8(tilesim):
    run = run_topology(tilesim, CONV_HEADER + "first, 24, 20, 7, 5, 3, 4, 2,\nDP1, 6, 6, 3, 3, 5, 1, 1,")
    assert [(entry["name"], entry["shape"], entry["macs"]) for entry in run.report["ops"]] == [
        ("first", [1, 4, 9, 8], 4 * 9 * 8 * 3 * 7 * 5),
        ("DP1", [1, 5, 4, 4], 5 * 4 * 4 * 9),
    ]
    assert [(output["dtype"], output["sqnr_db"]) for output in run.report["outputs"]] == [("int32", None)] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Layer,M,N,K,\r\ng,4,5,6,\r\n",
        "\ufeffLayer Name, M, N, K\n\n,,,\n g , 4 , 5 , 6",
        "K;N;M;Layer\n6;5;4;g\n",
        '# Products\nLayer\tM\tN\tK\n"g"\t4\t5\t6\n',
    ],
)
def test_products_are_told_by_their_header(tilesim, text):
    entry = run_topology(tilesim, text, "--format", "float16").last_op
    assert (entry["name"], entry["shape"], entry["macs"], entry["dtype"]) == ("g", [4, 5], 120, "float16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Layer,M,N,K\ng,4,5\n", ".csv:2: 'K' is missing"),
        ("Layer,M,N,K\n\ng,4,five,6\n", ".csv:3: "),
        ("Layer,M,N,K\ng,4,0,6\n", ".csv:2: "),
        ("g,4,5,6\n", ".csv:1: expected the header"),
        ("Layer,M,N,K\n", ".csv:1: no layer follows"),
        (CONV_HEADER + "c,2,2,3,3,1,1,1\n", ".csv:2: conv 'c'"),
    ],
)
def test_a_bad_topology_names_its_line(tilesim, text, message):
    assert message in tilesim.refusal(tilesim.text_file(text, ".csv"), "systolic")


def test_sparsity_gives_a_warning_and_twin_names_are_kept_apart(tilesim):
    run = run_topology(tilesim, "Layer,M,N,K,Sparsity\ng,3,5,16,3:4\ng,1,5,16,1:4\n")
    assert [entry["name"] for entry in run.report["ops"]] == ["g", "g#2"]
    assert ["sparsity is not modelled" in warning for warning in run.report["warnings"]] == [True]


def test_a_title_row_is_skipped_and_a_second_stride_is_along_the_columns(tilesim):
    run = run_topology(tilesim, CONV_HEADER + "My network,\nc,9,9,3,3,2,4,2,1,\n")
    assert run.last_op["shape"] == [1, 4, 4, 7]
    assert [warning.split(".csv:")[1] for warning in run.report["warnings"]] == ["2: 'My network' is taken as a title"]


def test_the_first_of_several_bandwidths_counts(tilesim):
    done = tilesim.call("show", tilesim.text_file(CONFIG.replace(": 10", ": 12 ,20"), ".cfg"))
    assert "bus_bytes: 12" in done.stdout
    assert "only the first Bandwidth" in done.stderr


def test_a_configuration_is_an_architecture(tilesim):
    report = run_topology(tilesim, "Layer,M,N,K\ng,4,5,6", arch=tilesim.text_file(CONFIG, ".cfg")).report
    keys = ("rows", "cols", "dataflow", "input_buffer_kib", "filter_buffer_kib", "result_buffer_kib", "bus_bytes")
    assert [report["arch"]["vanilla"][key] for key in keys] == [12, 14, "is", 8, 16, 32, 10]
    assert (report["arch"]["name"], report["arch"]["dram"]["gb_per_s"], report["warnings"]) == ("mine", 10, [])


def test_settings_that_are_not_modelled_give_warnings(tilesim):
    config = tilesim.text_file(CONFIG + "SparsitySupport: true\nMemoryBanks: 2\n", ".cfg")
    assert run_topology(tilesim, "Layer,M,N,K\ng,4,5,6", arch=config).report["warnings"] == [
        f"{config}:13: SparsitySupport is not modelled, and is ignored",
        f"{config}: not modelled, and ignored: MemoryBanks",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (": 12", ": twelve", ".cfg:4: "),
        (": is", ": rs", ".cfg:9: "),
        ("ArrayHeight", "Height", "'ArrayHeight' is missing"),
    ],
)
def test_a_bad_configuration_names_its_line(tilesim, old, new, message):
    assert message in tilesim.refusal("fp8-conv", tilesim.text_file(CONFIG.replace(old, new), ".cfg"))


def test_scalesims_own_files_load(tilesim, reference_dir):
    folder = reference_dir / "scalesim/files"
    layers = {"Resnet18": 21, "Resnet50": 54, "mlperf_Resnet50": 54, "alexnet": 5, "mobilenet": 27}
    layers |= {"gemm_mnk_gpt2": 6, "gemm_mnk_sparsity": 2}
    for index, (name, count) in enumerate(layers.items()):
        run = tilesim.run(folder / f"{name}.csv", folder / ("scale.cfg", "eyeriss.cfg")[index % 2], "--timing-only")
        assert [entry["unit"] for entry in run.report["ops"]] == ["vanilla"] * count


def test_read_bandwidths_that_are_not_modelled_give_a_warning(tilesim):
    config = tilesim.text_file(CONFIG + "IfmapSRAMBankBandwidth: 2\nFilterSRAMBankBandwidth: 10\n", ".cfg")
    (warning,) = run_topology(tilesim, "Layer,M,N,K\ng,4,5,6", arch=config).report["warnings"]
    assert warning.startswith(f"{config}:13: SCALE-Sim 3 reads DRAM at IfmapSRAMBankBandwidth, 2 words a cycle")


def test_the_keys_of_version_1_are_read(tilesim):
    old = CONFIG.replace("SzkB", "Sz").replace("mine", '"mine"').replace(": 12", ": 12, 48")
    new, old = (tilesim.call("show", tilesim.text_file(text, ".cfg")) for text in (CONFIG, old))
    assert old.stdout == new.stdout
    assert "only the first ArrayHeight counts" in old.stderr
    grouped = tilesim.text_file(CONFIG.replace(": 32", ": 1,024"), ".cfg")
    assert ".cfg:8: OfmapSramSzkB is '1,024'" in tilesim.call("show", grouped, status=2).stderr
