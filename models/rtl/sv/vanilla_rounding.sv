// Scales float32 sums, rounds them to the result's format, and packs as many as fit the bus.
module vanilla_rounding #(
    parameter int BusBytes = 16
) (
    /* verilator lint_off UNUSEDSIGNAL */  // Each module reads only its own fields.
    input  vanilla_pkg::job_t                   job_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic              [BusBytes*32-1:0] sums_i,
    output logic              [ BusBytes*8-1:0] data_o
);
  logic [BusBytes*32-1:0] codes;
  logic [1:0] log2_bytes;

  assign log2_bytes = vanilla_pkg::log2_bytes(job_i.result_format);

  for (genvar i = 0; i < BusBytes; i++) begin : g_byte
    float_convert u_convert (
        .from_i(float_pkg::Float32), .to_i(vanilla_pkg::float_format(job_i.result_format)),
        .rounding_i(float_pkg::NearestEven), .saturate_i(1'b0), .log2_scale_i(job_i.log2_scale[5:0]),
        .code_i(sums_i[i*32+:32]), .code_o(codes[i*32+:32]));

    assign data_o[i*8+:8] = codes[(i>>log2_bytes)*32+(i&~(-1<<log2_bytes))*8+:8];
  end
endmodule
