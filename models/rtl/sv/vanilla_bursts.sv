// Describes the bursts that the DMA moves in a phase. A bank holds the input as [channel][pixel], the filter as
// [filter][term], and the result as [pixel][filter].
module vanilla_bursts (
    /* verilator lint_off UNUSEDSIGNAL */  // Each module reads only its own fields.
    input  vanilla_pkg::job_t   job_i,
    input  vanilla_pkg::block_t loading_i,
    input  vanilla_pkg::block_t storing_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output vanilla_pkg::burst_t input_o,
    output vanilla_pkg::burst_t filter_o,
    output vanilla_pkg::burst_t result_o
);
  assign input_o.log2_bytes = 2'd0;
  assign input_o.address = job_i.input_address + loading_i.group * job_i.input_group_stride +
                           loading_i.channel * job_i.input_channel_stride;
  assign input_o.image_stride = job_i.input_image_stride;
  assign input_o.line_stride = job_i.input_channel_stride;
  assign input_o.element_stride = job_i.input_pixel_stride;
  assign input_o.lines = loading_i.channels;
  assign input_o.first = loading_i.input_pixel;
  assign input_o.elements = loading_i.valid && loading_i.loads_input ? loading_i.input_pixels : '0;
  assign input_o.plane = job_i.row_inputs * job_i.column_inputs;
  assign input_o.bank_line_stride = loading_i.input_pixels;
  assign input_o.bank_element_stride = 32'd1;

  assign filter_o.log2_bytes = 2'd0;
  assign filter_o.address = job_i.filter_address + loading_i.group * job_i.filter_group_stride +
                            loading_i.filter * job_i.filter_filter_stride;
  assign filter_o.image_stride = '0;
  assign filter_o.line_stride = job_i.filter_filter_stride;
  assign filter_o.element_stride = job_i.filter_term_stride;
  assign filter_o.lines = loading_i.filters;
  assign filter_o.first = loading_i.term;
  assign filter_o.elements = loading_i.valid && loading_i.loads_filter ? loading_i.terms : '0;
  assign filter_o.plane = job_i.channels * job_i.row_taps * job_i.column_taps;
  assign filter_o.bank_line_stride = loading_i.terms;
  assign filter_o.bank_element_stride = 32'd1;

  assign result_o.log2_bytes = vanilla_pkg::log2_bytes(job_i.result_format);
  assign result_o.address = job_i.result_address + storing_i.group * job_i.result_group_stride +
                            storing_i.filter * job_i.result_filter_stride;
  assign result_o.image_stride = job_i.result_image_stride;
  assign result_o.line_stride = job_i.result_filter_stride;
  assign result_o.element_stride = job_i.result_pixel_stride;
  assign result_o.lines = storing_i.filters;
  assign result_o.first = storing_i.pixel;
  assign result_o.elements = storing_i.valid ? storing_i.pixels : '0;
  assign result_o.plane = job_i.row_outputs * job_i.column_outputs;
  assign result_o.bank_line_stride = 32'd1;
  assign result_o.bank_element_stride = storing_i.filters;
endmodule
