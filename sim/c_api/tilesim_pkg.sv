// Bit-exact casts and dot products, as a golden model for a test bench. The simulator must load libtilesim.so, whose
// header tilesim.h says what the codes and the descriptions are. Any error is fatal, so it cannot pass for a result.
package tilesim_pkg;
  // DPI's open arrays would tie the library to one simulator, so rows cross in arrays of this size.
  localparam int MaxCodes = 1024;

  typedef logic [63:0] code_t;
  typedef code_t row_t[];

  // These are IEEE 754's exception flags, in the order of RISC-V's fflags.
  typedef struct packed {
    logic invalid;
    logic divide_by_zero;
    logic overflow;
    logic underflow;
    logic inexact;
  } flags_t;

  typedef struct packed {
    flags_t flags;
    code_t  code;
  } result_t;

  import "DPI-C" function string tilesim_error();
  import "DPI-C" function chandle tilesim_cast_open(input string description);
  import "DPI-C" function void tilesim_cast_close(input chandle unit);
  import "DPI-C" function int tilesim_cast(
    input chandle unit, input longint unsigned code, input int log2_scale, input longint index,
    output longint unsigned result, output int unsigned flags);
  import "DPI-C" function int tilesim_cast_row(
    input chandle unit, input longint unsigned codes[MaxCodes], input longint count, input int log2_scale,
    input longint index, output longint unsigned results[MaxCodes]);
  import "DPI-C" function chandle tilesim_dot_open(input string description);
  import "DPI-C" function void tilesim_dot_close(input chandle unit);
  import "DPI-C" function int tilesim_dot(
    input chandle unit, input longint unsigned a[MaxCodes], input longint unsigned b[MaxCodes], input longint count,
    input longint unsigned c, input int log2_scale, output longint unsigned result, output int unsigned flags);

  function automatic void tilesim_require(input bit has_worked);
    if (!has_worked) $fatal(1, "%s", tilesim_error());
  endfunction

  // C would see an unknown bit as 0.
  function automatic longint unsigned tilesim_known(input code_t code);
    if ($isunknown(code)) $fatal(1, "tilesim: the code %h has unknown bits", code);
    return code;
  endfunction

  function automatic void tilesim_fill(input row_t row, output longint unsigned codes[MaxCodes]);
    if (row.size() > MaxCodes) $fatal(1, "tilesim: a row has %0d codes, and the limit is %0d", row.size(), MaxCodes);
    foreach (row[i]) codes[i] = tilesim_known(row[i]);
  endfunction

  // The upper bits of the flags are always zero.
  // verilator lint_off UNUSEDSIGNAL
  function automatic result_t tilesim_result(input longint unsigned code, input int unsigned flags);
    return {flags[4:0], code};
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  function automatic chandle open_cast(input string description);
    chandle unit = tilesim_cast_open(description);
    tilesim_require(unit != null);
    return unit;
  endfunction

  function automatic chandle open_dot(input string description);
    chandle unit = tilesim_dot_open(description);
    tilesim_require(unit != null);
    return unit;
  endfunction

  // Returns the code of an element of a format with block scales. Only some have a scale for the tensor.
  function automatic code_t scaled_code(input logic [7:0] element, input logic [31:0] scale,
                                        input logic [31:0] tensor_scale = 0);
    return {tensor_scale, 24'b0, element} | {24'b0, scale, 8'b0};
  endfunction

  // Rounds code * 2^log2_scale once. `index` selects the random bits of stochastic rounding.
  function automatic result_t cast_code(input chandle unit, input code_t code, input int log2_scale = 0,
                                        input longint index = 0);
    longint unsigned result;
    int unsigned flags;
    tilesim_require(tilesim_cast(unit, tilesim_known(code), log2_scale, index, result, flags) == 0);
    return tilesim_result(result, flags);
  endfunction

  // Only this function casts to a format with block scales.
  function automatic row_t cast_row(input chandle unit, input row_t row, input int log2_scale = 0,
                                    input longint index = 0);
    longint unsigned codes[MaxCodes], results[MaxCodes];
    row_t rounded = new[row.size()];
    tilesim_fill(row, codes);
    tilesim_require(tilesim_cast_row(unit, codes, 64'(row.size()), log2_scale, index, results) == 0);
    foreach (rounded[i]) rounded[i] = results[i];
    return rounded;
  endfunction

  // Returns c + 2^log2_scale * (a . b).
  function automatic result_t dot(input chandle unit, input row_t a, input row_t b, input code_t c = 0,
                                  input int log2_scale = 0);
    longint unsigned a_codes[MaxCodes], b_codes[MaxCodes], result;
    int unsigned flags;
    if (a.size() != b.size()) $fatal(1, "tilesim: a has %0d codes, and b has %0d", a.size(), b.size());
    tilesim_fill(a, a_codes);
    tilesim_fill(b, b_codes);
    tilesim_require(tilesim_dot(unit, a_codes, b_codes, 64'(a.size()), tilesim_known(c), log2_scale, result, flags) == 0);
    return tilesim_result(result, flags);
  endfunction
endpackage
