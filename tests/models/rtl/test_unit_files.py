"""What a unit file can describe, on units written for the purpose, and how their mismatches are judged."""

import re
from pathlib import Path

import pytest
import yaml
from rtl import QUICK, change, checked, example_copy

INTEGER_DOT = """module top #(parameter bit Saturates = 0) (input logic [7:0] a0, a1, input logic [15:0] weights,
    input logic [15:0] c, input logic [99:0] key, output logic [31:0] d, output logic too_large);
  int sum;
  assign sum = int'($signed(c)) + int'(a0) * int'($signed(weights[7:0])) + int'(a1) * int'($signed(weights[15:8]));
  assign too_large = sum > 32767 || sum < -32768;
  assign d = key != 100'h8_0000_0000_0000_0000_0000_00c1 ? 0
           : Saturates && too_large ? (sum < 0 ? -32768 : 32767) : int'($signed(sum[15:0]));
endmodule"""
INTEGER_UNIT = {
    "unit": "dot",
    "ports": {"a": ["a0", "a1"], "b": "weights", "c": "c", "result": "d", "overflow": "too_large"},
    "constants": {"key[99:8]": "0x800_0000_0000_0000_0000_0000", "key[7:0]": "8'hC1"},
    "depth": 2,
    "format": "uint8",
    "weight_format": "int8",
    "partials": "int16",
}
# Twice the value of each E2M1 code is an integer.
DOUBLED = """function automatic int doubled(input logic [3:0] code);
    int size = code[2:1] == 0 ? int'(code[0]) : int'({1'b1, code[0]}) << (code[2:1] - 1);
    return code[3] ? -size : size;
  endfunction"""
SCALED_DOT = f"""module top (input logic [127:0] a, b, input logic [7:0] a_scale, b_scale, output logic [31:0] d);
  {DOUBLED}
  int sum;
  always_comb begin
    sum = 0;
    for (int i = 0; i < 32; i++) sum += doubled(a[4*i+:4]) * doubled(b[4*i+:4]);
  end
  float_pack pack (.format_i(float_pkg::Float32), .rounding_i(float_pkg::NearestEven), .saturate_i(1'b0),
      .sign_i(sum < 0), .nan_i(a_scale == 255 || b_scale == 255), .infinite_i(1'b0),
      .exponent_i(11'(int'(a_scale) + int'(b_scale) - 256)), .magnitude_i(24'(sum < 0 ? -sum : sum)), .code_o(d));
endmodule"""
# It follows section 6.3 of the OCP's Microscaling Formats, for inputs that have no NaN or infinity.
SCALED_CAST = f"""module top (input logic [5:0] x[32], output logic [127:0] y, output logic [7:0] scale);
  {DOUBLED}
  int eighths[32], largest, top_bit;
  always_comb begin
    largest = 0;
    foreach (x[i]) begin
      eighths[i] = x[i][4:3] == 0 ? int'(x[i][2:0]) : int'({{1'b1, x[i][2:0]}}) << (x[i][4:3] - 1);
      largest |= eighths[i];
    end
    top_bit = $clog2(largest + 1) - 1;
    scale = largest == 0 ? 0 : 8'(127 + top_bit - 5);
    foreach (x[i]) begin
      y[4*i+:4] = {{x[i][5], 3'd0}};
      for (int code = 1; code < 8 && largest != 0; code++) begin
        int midpoint = (doubled(4'(code)) + doubled(4'(code - 1))) << top_bit;
        if (16 * eighths[i] + 1 - code % 2 > midpoint) y[4*i+:3] = 3'(code);
      end
    end
  end
endmodule"""


def unit_file(tilesim, source, keys, *other_sources):
    sources = [*other_sources, tilesim.text_file(source, ".sv").name]
    return tilesim.text_file(yaml.safe_dump({"sources": sources, "top": "top", "latency": 0, **keys}))


@pytest.fixture
def fma(tilesim):
    return example_copy(tilesim, "fma16")


def test_an_ieee_fma_passes_with_its_flags_in_every_mode(tilesim, fma):
    unit = checked(tilesim, fma, "--cases", 30_000)
    assert (unit["compared"], unit["mismatches"], unit["waived"]) == (60_000, 0, 0)
    assert min(unit["coverage"].values()) > 0
    assert unit["model_cycles"] == unit["rtl_cycles"] > 0


@pytest.mark.parametrize(
    ("suffix", "old", "new", "difference"),
    [
        (".yaml", "mac: ieee", "mac: ieee\ntininess: before_rounding", "underflow_flag"),
        (".sv", "addend_sign : rounding_i == 3'd2", "addend_sign : 1'b0", "zero_sign"),
        (".sv", "{16'hffff, result", "{16'h0, result", "padding"),
    ],
)
def test_mismatches_are_counted_by_class_and_a_class_can_be_waived(tilesim, fma, suffix, old, new, difference):
    change(fma.with_suffix(suffix), old, new)
    assert checked(tilesim, fma, status=1)["mismatches"] == 1
    wrong = checked(tilesim, fma, "--keep-going", status=1)
    assert wrong["compared"] == 100_000
    assert wrong["mismatches"] == wrong["mismatch_classes"][difference] > 1
    change(fma, "depth: 1", f"depth: 1\nwaive: [{difference}]")
    waived = checked(tilesim, fma)
    assert (waived["mismatches"], waived["waived_classes"]) == (0, {difference: wrong["mismatches"]})


def test_a_waiver_hides_nothing_else(tilesim, fma):
    change(fma, "depth: 1", "depth: 1\nwaive: [zero_sign, inexact_flag, nan_operand]")
    change(fma, "down: 2, up: 3", "down: 3, up: 2")
    assert "last_place" in checked(tilesim, fma, *QUICK, "--keep-going", status=1)["mismatch_classes"]


def test_a_mismatch_has_the_exact_value_and_the_distance(tilesim, fma):
    """Rounded to float32 first, -3675 + 2^-13 becomes a tie between -3674 and -3676."""
    change(fma, "mac: ieee", "mac: ipu")
    case = "{format: float16, weight_format: float16, partials: float16, result_format: float16, log2_scale: 0,"
    case += " rounding: nearest_even, overflow: nonfinite, a: [0xf178], b: [0x3540], c: 0x800}"
    message = tilesim.call("cosim", tilesim.text_file(f"unit_file: {fma}\ncase: {case}"), status=1).stderr
    for part in ("model: float16 -3676", "RTL: float16 -3674", "exact: -3674.9998779296875", "distance: 1 in the last"):
        assert part in message


def test_a_mismatch_is_shrunk_to_its_fewest_terms(tilesim):
    unit = example_copy(tilesim, "kulisch4")
    change(unit, "alignment_bits: exact", "alignment_bits: 10")
    messages = ""
    for seed in range(6):
        messages += tilesim.call("cosim", unit, *QUICK, "--seed", seed, status=1).stderr
        # Alignment loses bits only beside a larger product.
        case = yaml.safe_load(Path("cosim-failure/case.yaml").read_text())["case"]
        assert sum(bool(a or b) for a, b in zip(case["a"], case["b"], strict=True)) == 2
        tilesim.call("cosim", "cosim-failure/case.yaml", status=1)
    assert "shrunk to 2 of 4 products" in messages


@pytest.mark.parametrize("latency", [1, 5])
def test_a_wrong_latency_gets_a_hint(tilesim, latency):
    unit = example_copy(tilesim, "kulisch4")
    change(unit, "latency: 2", f"latency: {latency}")
    assert "fit 'latency: 2' better" in tilesim.call("cosim", unit, *QUICK, status=1).stderr


def test_a_unit_that_is_slower_than_it_should_be_gets_a_warning(tilesim, fma):
    change(fma.with_suffix(".sv"), "!out_valid_o || out_ready_i;", "!out_valid_o;")
    change(
        fma.with_suffix(".sv"),
        "else if (in_ready_o) out_valid_o <= in_valid_i",
        "else out_valid_o <= in_ready_o ? in_valid_i : !out_ready_i",
    )
    assert re.search(r"warning: fma16: .*100\.0% more", tilesim.call("cosim", fma, *QUICK).stderr)


def test_integers_wrap_or_saturate(tilesim):
    def mismatches(saturates, **keys):
        keys = INTEGER_UNIT | keys | {"parameters": {"Saturates": f"1'b{saturates}"}}
        return checked(tilesim, unit_file(tilesim, INTEGER_DOT, keys), *QUICK, status=(0, 1))["mismatches"]

    assert [mismatches(0), mismatches(1, overflow="saturate")] == [0, 0]
    assert [mismatches(1), mismatches(0, overflow="saturate"), mismatches(0, format="int8")] == [1, 1, 1]


def test_an_adder_that_is_one_bit_too_narrow_is_caught(tilesim):
    """Only four products of -128 x -128 need the 18th bit."""
    source = """module top (input logic [31:0] a, b, output logic [31:0] d);
      logic signed [16:0] sum;
      always_comb begin
        sum = 0;
        for (int i = 0; i < 4; i++) sum += 17'($signed(a[8*i+:8])) * 17'($signed(b[8*i+:8]));
      end
      assign d = 32'(sum); endmodule"""
    keys = {"unit": "dot", "ports": {"a": "a", "b": "b", "result": "d"}, "depth": 4}
    unit = unit_file(tilesim, source, keys | {"format": "int8", "partials": "int32"})
    assert "model: int32 65536" in tilesim.call("cosim", unit, *QUICK, status=1).stderr


def test_a_nan_with_the_lowest_payload_is_tried(tilesim):
    source = """module top (input logic [31:0] x, output logic [15:0] y);
      assign y = x[30:0] > 31'h7f800001 ? 16'h7fc0 : x[31:16]; endmodule"""
    keys = {"unit": "cast", "ports": {"value": "x", "result": "y"}, "rounding": "toward_zero"}
    unit = unit_file(tilesim, source, keys | {"from": "float32", "to": "bfloat16"})
    assert "F800001)" in tilesim.call("cosim", unit, status=1).stderr


def test_an_infinity_is_not_the_next_value(tilesim, fma):
    change(fma, "depth: 1", "depth: 1\noverflow: saturate\nwaive: [last_place]")
    assert "value" in checked(tilesim, fma, *QUICK, status=1)["mismatch_classes"]


def test_a_dot_product_with_block_scales(tilesim):
    tilesim.call("cosim", "--export", "own")
    keys = {
        "unit": "dot",
        "ports": {"a": "a", "b": "b", "a_scale": "a_scale", "b_scale": "b_scale", "result": "d"},
        "depth": 32,
        "format": "mxfp4_e2m1",
        "partials": "float32",
        "mac": {
            "terms": 32,
            "alignment_bits": "exact",
            "fraction_bits": 23,
            "rounding": "nearest_even",
            "block_scales": "products",
        },
    }
    own = [f"own/float_{name}.sv" for name in ("pkg", "format", "pack")]
    unit = checked(tilesim, unit_file(tilesim, SCALED_DOT, keys, *own), *QUICK)
    assert min(unit["coverage"][name] for name in ("nan_operand", "overflow", "subnormal_result")) > 0
    checked(tilesim, unit_file(tilesim, SCALED_DOT.replace("- 256", "- 255"), keys, *own), *QUICK, status=1)
    tilesim.call("cosim", "cosim-failure/case.yaml", status=1)


def test_a_cast_to_block_scales(tilesim):
    keys = {"unit": "cast", "ports": {"value": "x", "result": "y", "result_scale": "scale"}, "depth": 32}
    keys |= {"from": "float6_e2m3fn", "to": "mxfp4_e2m1"}
    assert checked(tilesim, unit_file(tilesim, SCALED_CAST, keys), *QUICK)["coverage"]["tie"] > 0
    wrong = unit_file(tilesim, SCALED_CAST.replace("top_bit - 5", "top_bit - 4"), keys)
    assert "block_scale" in checked(tilesim, wrong, *QUICK, status=1)["mismatch_classes"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[95:64]", "[96:65]", r"yaml:14: .*reaches past the port, whose bits are 0 to 95"),
        ("[95:64]", "[2]", "driven twice"),
        ("[95:64]", "[79:64]", r"nothing drives the input 'operands_i\[95:80\]'"),
        ("[95:64]", "[64:95]", r"yaml:14: .*a slice such as"),
        ("0x0", "0x4", "'negates_i' has 2 bits, and the constant needs at least 3"),
        ("0x0", "0xg", r"yaml:17: .*a number such as"),
        ("depth: 1", "depth: 1\nwaive: [value]", "would let almost any wrong result pass"),
        ("depth: 1", "depth: 1\nwaive: [zero_sing]", "zero_sign"),
        ("format: float16", "format: mxfp4_e2m1\npartials: float16", "a_scale"),
    ],
)
def test_a_wrong_description_is_refused(tilesim, fma, old, new, cause):
    change(fma, old, new)
    assert re.search(cause, tilesim.call("cosim", fma, status=2).stderr)
