// Goes through a burst beat by beat, image by image. A beat has elements of one contiguous run.
module vanilla_walker #(
    parameter int BusBytes = 16,
    parameter int Lanes = BusBytes  // The bus must hold no more elements than this.
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    input  logic                               start_i,
    input  logic                               next_i,
    input  vanilla_pkg::burst_t                burst_i,
    output logic                               active_o,
    output logic                               last_o,
    output logic                [        31:0] address_o,
    output logic                [        31:0] count_o,
    output logic                [Lanes*32-1:0] bank_addresses_o
);
  // These registers hold the part of one image that is being walked, and the position within that part.
  logic [31:0] image_address_q, first_q, elements_left_q, bank_address_q, inner_q, outer_q;
  logic [31:0] elements, inners, outers, inner_stride, outer_stride, inner_bank_stride, outer_bank_stride, run_left;
  logic [31:0] element_bytes;
  logic lines_are_inner;

  assign element_bytes = 32'd1 << burst_i.log2_bytes;
  assign elements = vanilla_pkg::lesser(elements_left_q, burst_i.plane - first_q);
  assign lines_are_inner = burst_i.line_stride == element_bytes;
  assign {inners, outers} = lines_are_inner ? {burst_i.lines, elements} : {elements, burst_i.lines};
  assign {inner_stride, outer_stride} = lines_are_inner ? {burst_i.line_stride, burst_i.element_stride}
                                                        : {burst_i.element_stride, burst_i.line_stride};
  assign {inner_bank_stride, outer_bank_stride} =
      lines_are_inner ? {burst_i.bank_line_stride, burst_i.bank_element_stride}
                      : {burst_i.bank_element_stride, burst_i.bank_line_stride};

  always_comb begin
    if (inner_stride != element_bytes) run_left = 32'd1;
    else if (outer_stride != inners * element_bytes) run_left = inners - inner_q;
    else run_left = (outers - outer_q) * inners - inner_q;
  end

  assign count_o = vanilla_pkg::lesser(run_left, BusBytes >> burst_i.log2_bytes);
  assign address_o = image_address_q + first_q * burst_i.element_stride + inner_q * inner_stride +
                     outer_q * outer_stride;

  logic [31:0] inner_d, outer_d, line_address, lane_address;
  logic ends_image;

  always_comb begin
    inner_d = inner_q;
    outer_d = outer_q;
    line_address = bank_address_q + outer_q * outer_bank_stride;
    lane_address = line_address + inner_q * inner_bank_stride;
    for (int lane = 0; lane < Lanes; lane++) begin
      bank_addresses_o[lane*32+:32] = lane_address;
      if (32'(lane) < count_o) begin
        inner_d = inner_d + 32'd1;
        lane_address = lane_address + inner_bank_stride;
        if (inner_d == inners) begin
          inner_d = '0;
          outer_d = outer_d + 32'd1;
          line_address = line_address + outer_bank_stride;
          lane_address = line_address;
        end
      end
    end
  end

  assign ends_image = outer_d == outers;
  assign last_o = ends_image && elements == elements_left_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) active_o <= 1'b0;
    else if (start_i) active_o <= burst_i.elements != '0;
    else if (next_i && last_o) active_o <= 1'b0;
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      image_address_q <= burst_i.address + burst_i.first / burst_i.plane * burst_i.image_stride;
      first_q <= burst_i.first % burst_i.plane;
      elements_left_q <= burst_i.elements;
      {bank_address_q, inner_q, outer_q} <= '0;
    end else if (next_i && ends_image) begin
      image_address_q <= image_address_q + burst_i.image_stride;
      elements_left_q <= elements_left_q - elements;
      bank_address_q <= bank_address_q + elements * burst_i.bank_element_stride;
      {first_q, inner_q, outer_q} <= '0;
    end else if (next_i) begin
      {inner_q, outer_q} <= {inner_d, outer_d};
    end
  end
endmodule
