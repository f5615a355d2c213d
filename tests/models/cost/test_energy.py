"""Energy and area: by hand, against their sources, and in how they respond."""

import json
import math

import pytest
from command import settings


def total(tilesim, workload, arch, **values):
    return tilesim.run(workload, arch, "--timing-only", *settings(**values)).total


def test_the_fitted_constants_give_the_published_energies(tilesim):
    table = json.loads(tilesim.call("show", "c600", "--json").stdout)["energy"]
    for bits, multiply, add in ((8, 0.21, 0.11), (11, 0.34, 0.16), (24, 1.31, 0.38)):
        assert table["multiply_pj"] + bits**2 * table["multiply_pj_per_bit_pair"] == pytest.approx(multiply, rel=0.03)
        assert bits * table["add_pj_per_bit"] == pytest.approx(add, rel=0.14)
    for kib, word in ((8, 7.5), (32, 8.5), (1024, 14)):
        byte = table["sram_pj_per_byte"] + math.sqrt(kib) * table["sram_pj_per_byte_root_kib"]
        assert 8 * byte == pytest.approx(word, rel=0.05)


def test_one_fold_of_the_array_by_hand(tilesim):
    prices = {"energy__sram_pj_per_byte": 1, "energy__sram_pj_per_byte_root_kib": 0}
    got = total(tilesim, tilesim.product("int8", 16, 40, 16), "vanilla", **prices)
    # A datapath each for one, two and four bytes. Of the first, int8 needs the most.
    unit_um2 = (8 * 8 + 320) + (11 * 11 + 240) + (24 * 24 + 240)
    area = {"mac": 256 * unit_um2 / 1e6, "core": 0, "sram": 80 / 1024 * 0.44, "exchange": 0, "io": 6.4 * 0.25}
    assert got["area"] == pytest.approx(area)
    moved_bytes = 2 * 16 * 40 + 16 * 16 * 4
    picojoules = {
        "mac": 16 * 40 * 16 * 0.1,
        "sram": 2 * moved_bytes,
        "dram": moved_bytes * 162.5,
        "host": (50 + 41 * 4) * 100,
        "idle": got["seconds"] * sum(area.values()) * 60e9,
    }
    assert {part: 1e12 * joules for part, joules in got["energy"].items() if joules} == pytest.approx(picojoules)
    assert got["power_watts"] == pytest.approx(1e-12 * sum(picojoules.values()) / got["seconds"])


def test_one_tile_by_hand(tilesim):
    got = total(tilesim, tilesim.product("float16", 12, 16, 16, partials="float16"), "gc200", tiles__count=1)
    assert got["issued_macs"] == 12 * 16 * 16
    each_pj = 0.0725 + 11 * 11 * 0.00215 + 24 * 0.0156 + 11 * 0.0156 / 16
    assert got["energy"]["mac"] == pytest.approx(12 * 16 * 16 * each_pj * 1e-12)
    assert got["energy"]["control"] == pytest.approx(
        25e-12 * (got["breakdown"]["compute"] + got["breakdown"]["rearrange"])
    )
    macs_um2 = 64 * (11 * 11 + 240 + 110 / 16) + 16 * (24 * 24 + 240 + 240 / 8)
    assert got["area"] == pytest.approx(
        {"mac": macs_um2 / 1e6, "core": 0.06 + 0.032, "sram": 624 / 1024 * 0.44, "exchange": 0.06, "io": 8}
    )


@pytest.mark.parametrize("arch", ["mini", "systolic"])
def test_narrower_formats_take_less_energy(tilesim, arch):
    runs = [total(tilesim, tilesim.product(name, 128, 128, 128), arch) for name in ("float8_143", "float16", "float32")]
    for part in ("mac", "sram"):
        assert runs[0]["energy"][part] < runs[1]["energy"][part] < runs[2]["energy"][part]


def test_they_respond_to_the_hardware(tilesim):
    path = tilesim.product("float8_143", 64, 64, 64)
    base = total(tilesim, path, "mini", tiles__mac="h100")
    changes = {
        "tiles__count": (32, "exchange"),
        "tiles__sram_kib": (1024, "sram"),
        "tiles__mac__alignment_bits": (30, "mac"),
    }
    for key, (value, part) in changes.items():
        changed = total(tilesim, path, "mini", tiles__mac="h100", **{key: value})
        assert changed["area"][part] > base["area"][part]
        assert changed["energy"][part] > base["energy"][part]
    assert total(tilesim, path, "c600")["area"]["mac"] > total(tilesim, path, "gc200")["area"]["mac"]


@pytest.mark.slow
def test_the_operators_add_up_and_need_no_values(tilesim):
    run = tilesim.run("hbc", "hybrid", "--no-reference")
    assert sum(entry["energy_joules"] for entry in run.report["ops"]) == pytest.approx(run.total["energy_joules"])
    assert total(tilesim, "hbc", "hybrid") == run.total


def test_a_format_of_19_bits_shares_the_datapath_of_float32(tilesim):
    flags = tilesim.definitions(tf32={"exponent_bits": 8, "fraction_bits": 10, "nonfinite": "ieee"})
    path = tilesim.product("float32", 64, 64, 64)
    run = tilesim.run(path, "gc200", "--timing-only", *flags, *settings(tiles__modes__fp32__operands="[float32, tf32]"))
    assert run.total["area"] == total(tilesim, path, "gc200")["area"]
