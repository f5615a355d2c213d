// Steps through a job's blocks: K (terms) innermost, then M (pixels) and N (filters) in the job's order, then groups.
module vanilla_blocks (
    input  logic                clk_i,
    input  logic                start_i,
    input  logic                next_i,
    /* verilator lint_off UNUSEDSIGNAL */  // Each module reads only its own fields.
    input  vanilla_pkg::job_t   job_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output vanilla_pkg::block_t block_o
);
  logic [31:0] group_q, pixel_q, filter_q, term_q;
  logic [31:0] taps, all_pixels, all_terms, pixels, filters, terms, window_begin, window_end;
  logic last_pixels, last_filters, last_terms, splits_terms, filters_outermost;

  assign taps = job_i.row_taps * job_i.column_taps;
  assign all_pixels = job_i.batch * job_i.row_outputs * job_i.column_outputs;
  assign all_terms = job_i.channels * taps;
  assign pixels = vanilla_pkg::lesser(job_i.block_pixels, all_pixels - pixel_q);
  assign filters = vanilla_pkg::lesser(job_i.block_filters, job_i.filters - filter_q);
  assign terms = vanilla_pkg::lesser(job_i.block_terms, all_terms - term_q);
  assign last_pixels = pixel_q + pixels == all_pixels;
  assign last_filters = filter_q + filters == job_i.filters;
  assign last_terms = term_q + terms == all_terms;
  assign splits_terms = job_i.block_terms < all_terms;
  assign filters_outermost = job_i.filters_outermost != '0;

  vanilla_window u_begin (.job_i, .pixel_i(pixel_q), .input_pixel_o(window_begin));
  vanilla_window #(.AfterLastTap(1'b1)) u_end (.job_i, .pixel_i(pixel_q + pixels - 32'd1), .input_pixel_o(window_end));

  assign block_o.valid = group_q != job_i.groups;
  // An operand that stays the same is not loaded again.
  assign block_o.loads_input = splits_terms || filter_q == '0 || (filters_outermost && pixels != all_pixels);
  assign block_o.loads_filter = splits_terms || pixel_q == '0 || (!filters_outermost && filters != job_i.filters);
  assign block_o.finishes_sums = last_terms;
  assign block_o.group = group_q;
  assign block_o.pixel = pixel_q;
  assign block_o.pixels = pixels;
  assign block_o.filter = filter_q;
  assign block_o.filters = filters;
  assign block_o.term = term_q;
  assign block_o.terms = terms;
  assign block_o.input_pixel = window_begin;
  assign block_o.input_pixels = window_end > window_begin ? window_end - window_begin : '0;
  assign block_o.channel = term_q / taps;
  assign block_o.channels = (term_q + terms - 32'd1) / taps + 32'd1 - term_q / taps;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {group_q, pixel_q, filter_q, term_q} <= '0;
    end else if (next_i && block_o.valid) begin
      term_q <= last_terms ? '0 : term_q + terms;
      if (last_terms && (filters_outermost || last_filters)) pixel_q <= last_pixels ? '0 : pixel_q + pixels;
      if (last_terms && (!filters_outermost || last_pixels)) filter_q <= last_filters ? '0 : filter_q + filters;
      if (last_terms && last_pixels && last_filters) group_q <= group_q + 32'd1;
    end
  end
endmodule
