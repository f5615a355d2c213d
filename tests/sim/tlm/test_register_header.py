"""The numbers in the driver's header are those of the model."""

import re

from command import ROOT

HEADER = (ROOT / "sim/tlm/tilesim_vanilla_registers.h").read_text()
JOB, _, _, _, FORMATS = (
    {name.lower(): int(value, 0) for name, value in re.findall(r"TILESIM_VANILLA_(\w+) = (\w+)", body)}
    for body in re.findall(r"^enum \{(.*?)^\};", HEADER, re.M | re.S)
)


def test_a_formats_number_is_its_place_in_the_list(tilesim):
    listed = re.search(r"^Formats\n +(.*)", tilesim.call("list").stdout, re.M)[1].split(", ")
    assert len(FORMATS) > 15
    assert {name: listed.index("int8" if name == "e8m0" else name) for name in FORMATS} == FORMATS


def test_the_jobs_registers_are_in_the_order_that_the_host_writes_them():
    slides = ("inputs", "outputs", "taps", "stride", "dilation", "padding")
    image = ("format", "address", "group_stride", "image_stride", "channel_stride", "pixel_stride")
    names = [
        *("control", "groups", "batch", "channels", "filters"),
        *(f"{axis}_{field}" for axis in ("row", "column") for field in slides),
        *(f"input_{field}" for field in image),
        *(f"filter_{field}" for field in (*image[:3], "filter_stride", "term_stride")),
        *(f"result_{field}" for field in image),
        *("input_zero_point", "log2_scale", "block_pixels", "block_filters", "block_terms", "filters_outermost"),
        "input_encoding",
    ]
    assert {name: 8 * index for index, name in enumerate(names)} | {"filter_encoding": 8 * 62} == JOB
