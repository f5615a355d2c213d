// Finds the input pixel under an output pixel's first tap or, with AfterLastTap, the one just after its last tap. A tap
// in the padding is clamped to the nearest end of the row or of the image.
module vanilla_window #(
    parameter bit AfterLastTap = 1'b0
) (
    /* verilator lint_off UNUSEDSIGNAL */  // Each module reads only its own fields.
    input  vanilla_pkg::job_t        job_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic              [31:0] pixel_i,
    output logic              [31:0] input_pixel_o
);
  logic [31:0] row, y, x, image_start;

  assign row = pixel_i / job_i.column_outputs;
  assign y = row % job_i.row_outputs * job_i.row_stride - job_i.row_padding +
             (AfterLastTap ? (job_i.row_taps - 32'd1) * job_i.row_dilation : '0);
  assign x = pixel_i % job_i.column_outputs * job_i.column_stride - job_i.column_padding +
             (AfterLastTap ? (job_i.column_taps - 32'd1) * job_i.column_dilation + 32'd1 : '0);
  assign image_start = row / job_i.row_outputs * job_i.row_inputs * job_i.column_inputs;

  assign input_pixel_o = image_start + (y[31] ? '0 : vanilla_pkg::lesser(y, job_i.row_inputs)) * job_i.column_inputs +
                         (y >= job_i.row_inputs || x[31] ? '0 : vanilla_pkg::lesser(x, job_i.column_inputs));
endmodule
