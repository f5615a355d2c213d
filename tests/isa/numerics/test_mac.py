"""MAC units, against exact arithmetic and against measured GPUs."""

import json

import numpy as np
import pytest
import rationals
from command import given, op, seeds, settings

SEEDS = seeds(30)
E4M3 = rationals.Format(4, 3, 7, "nan_at_top")
RECORD = {"terms": 4, "alignment_bits": 5, "fraction_bits": 6, "rounding": "toward_zero"}


def operands(rng, number_format, shape):
    values = np.array(number_format.values, float)[-int(rng.integers(4, 400)) :]
    return (rng.choice(np.append(values, 0), shape) * rng.choice([-1, 1], shape) for _ in range(2))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_records_on_random_formats_equal_exact_arithmetic(tilesim, seed):
    rng = np.random.default_rng(seed)
    mine, mac, log2_scale = rationals.Format.random(rng), rationals.random_mac(rng), int(rng.integers(-9, 3))
    a, b = operands(rng, mine, (8, int(rng.integers(1, 120))))
    c = (rng.normal(size=8) * float(mine.values[-1]) ** 2).astype(np.float32)
    block = 32 if 1 + mine.keys["exponent_bits"] + mine.keys["fraction_bits"] <= 8 else 16
    want = [rationals.dot(mac, *case, mine.lowest_normal, block, log2_scale) for case in zip(a, b, c, strict=True)]
    flags = [
        "--format",
        "mine",
        "--mac",
        json.dumps(mac),
        "--log2-scale",
        log2_scale,
        *tilesim.definitions(mine=mine.keys),
    ]
    np.testing.assert_array_equal(tilesim.dot(a, b, c, *flags), want, f"{mine.keys} {mac}")


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_tile_sums_as_its_record_says(tilesim, seed):
    rng = np.random.default_rng(seed)
    mac = rationals.random_mac(rng)
    a, b = operands(rng, E4M3, (5, 96))
    tensors = {"a": given(a, "float8_e4m3fn"), "b": given(b.T.copy(), "float8_e4m3fn")}
    path = tilesim.workload(tensors, [op("matmul", "y", "a", "b", partials="float32", log2_scale=-8)])
    got = tilesim.run(path, "mini", *settings(tiles__count=1, tiles__mac=json.dumps(mac))).output()
    want = [[rationals.dot(mac, row, column, 0, E4M3.lowest_normal, 32, -8) for column in b] for row in a]
    np.testing.assert_array_equal(got, np.float16(want), str(mac))


@pytest.mark.parametrize(
    "case",
    [
        "h100-float8_e4m3fn",
        "h100-float8_e5m2",
        "h100-float16",
        "ada-float8_e4m3fn",
        "ada-float8_e5m2",
        "a100-float16",
        "b200-float8_e4m3fn",
    ],
)
def test_the_presets_reproduce_the_measured_tensor_cores(tilesim, reference_dir, case):
    mac, name = case.split("-")
    a, b, c, d = (np.load(reference_dir / "tensor-cores" / case / f"{letter}.npy") for letter in "abcd")
    if a.dtype == np.uint8:
        a, b = (np.load(reference_dir / "casts" / f"{name}.values.npy")[codes] for codes in (a, b))
    assert len(d) == 2500
    np.testing.assert_array_equal(
        tilesim.dot(a, b, c, "--format", name, "--mac", mac).view(np.uint32), d.view(np.uint32)
    )


def shown_mac(tilesim, arch, *flags):
    mac = json.loads(tilesim.call("show", arch, "--json", *flags).stdout)["tiles"]["mac"]
    again = tilesim.text_file(tilesim.call("show", arch, *flags).stdout)
    assert json.loads(tilesim.call("show", again, "--json").stdout)["tiles"]["mac"] == mac
    return mac


def test_a_unit_is_a_preset_a_file_a_record_or_a_change_to_one(tilesim):
    whole = [RECORD | {"promotion_interval": "never"}]
    assert shown_mac(tilesim, "mini", *settings(tiles__mac="h100")) == "h100"
    assert shown_mac(tilesim, "mini", *settings(tiles__mac=json.dumps(RECORD))) == whole
    unit = tilesim.text_file(json.dumps({"mac": RECORD}))
    assert shown_mac(tilesim, tilesim.text_file(f"{{extends: mini, tiles.mac: {unit.name}}}")) == whole
    changed = tilesim.text_file("{extends: mini, tiles: {mac: h100}, tiles.mac.promotion_interval: 128}")
    assert [(record["terms"], record["promotion_interval"]) for record in shown_mac(tilesim, changed)] == [
        (32, 128),
        (16, 128),
    ]
    assert shown_mac(tilesim, changed, *settings(tiles__mac="exact")) == "exact"
    (tree,) = shown_mac(tilesim, "mini", *settings(tiles__mac="ieee", tiles__mac__tree_format="bf16"))
    assert (tree["sum_format"], tree["tree_format"], tree["signed_zeros"]) == ("partials", "bfloat16", True)


def test_operands_without_a_record_are_warned_of(tilesim):
    path = tilesim.workload({name: np.ones((4, 4), np.float32) for name in "ab"}, [op("matmul", "y", "a", "b")])
    run = tilesim.run(path, "mini", *settings(tiles__mac="h100"))
    assert run.report["warnings"] == [
        "tiles.mac has no record for operands of 32 bits, so their products are summed as by 'ipu'"
    ]
    assert (run.output() == 4).all()


@pytest.mark.parametrize(
    ("mac", "a", "c", "words"),
    [
        ("h200", 1, [0], "a MAC preset (a100, ada, b200, exact, h100, ieee, ipu)"),
        ("a100", 1, [0], "no record for operands of 8 bits"),
        ("{terms: 4}", 1, [0], "'alignment_bits' is missing"),
        (json.dumps(RECORD | {"terms": 0}), 1, [0], "from 1 to 16777216, or all"),
        (json.dumps(RECORD | {"rounding": "stochastic"}), 1, [0], "cannot round stochastically"),
        (json.dumps(RECORD | {"sum_format": "float16"}), 1, [0], "fraction_bits or sum_format, not both"),
        (json.dumps(RECORD | {"tree_format": "int8"}), 1, [0], "a float of at most 32 bits"),
        ("ipu", 1.1, [0], "cannot hold 1.1, which is at [0, 0]"),
        ("ipu", 1, [0.1], "float32 cannot hold 0.1"),
        ("ipu", 1, [0, 0], "expected [1]"),
    ],
)
def test_bad_dot_products_are_refused(tilesim, mac, a, c, words):
    files = map(tilesim.array_file, (np.full((1, 2), a, float), np.ones((1, 2)), np.array(c, float)))
    assert (
        words
        in tilesim.call("dot", *files, tilesim.path(".npy"), "--format", "float8_143", "--mac", mac, status=2).stderr
    )
