// Forms the convolution's windows. Row r latches its pixel in a fold's cycle r, and terms move down one row per cycle.
module vanilla_input_skew #(
    parameter int Rows = 16
) (
    input  logic               clk_i,
    input  logic               rst_ni,
    input  logic [       31:0] rows_i,
    input  logic [       31:0] columns_i,
    input  logic [        7:0] zero_point_i,
    input  logic [       31:0] cycle_i,
    input  logic               pixel_valid_i,
    input  logic [       31:0] pixel_y_i,
    input  logic [       31:0] pixel_x_i,
    input  logic [       31:0] pixel_offset_i,
    input  logic               term_valid_i,
    input  logic [       31:0] term_y_i,
    input  logic [       31:0] term_x_i,
    input  logic [       31:0] term_offset_i,
    output logic [Rows*32-1:0] addresses_o,
    input  logic [ Rows*8-1:0] data_i,
    output logic [ Rows*9-1:0] inputs_o
);
  for (genvar r = 0; r < Rows; r++) begin : g_row
    logic pixel_valid, pixel_valid_q, term_valid, is_inside;
    logic [31:0] pixel_y, pixel_x, pixel_offset, pixel_y_q, pixel_x_q, pixel_offset_q, term_y, term_x, term_offset;
    logic [8:0] input_q;

    if (r == 0) begin : g_first
      assign {term_valid, term_y, term_x, term_offset} = {term_valid_i, term_y_i, term_x_i, term_offset_i};
    end else begin : g_later
      always_ff @(posedge clk_i or negedge rst_ni) begin
        if (!rst_ni) term_valid <= 1'b0;
        else term_valid <= g_row[r-1].term_valid;
      end
      always_ff @(posedge clk_i) begin
        term_y <= g_row[r-1].term_y;
        term_x <= g_row[r-1].term_x;
        term_offset <= g_row[r-1].term_offset;
      end
    end

    assign pixel_valid = cycle_i == r ? pixel_valid_i : pixel_valid_q;
    assign pixel_y = cycle_i == r ? pixel_y_i : pixel_y_q;
    assign pixel_x = cycle_i == r ? pixel_x_i : pixel_x_q;
    assign pixel_offset = cycle_i == r ? pixel_offset_i : pixel_offset_q;
    always_ff @(posedge clk_i) begin
      {pixel_valid_q, pixel_y_q, pixel_x_q, pixel_offset_q} <= {pixel_valid, pixel_y, pixel_x, pixel_offset};
    end

    assign is_inside = pixel_valid && term_valid && pixel_y + term_y < rows_i && pixel_x + term_x < columns_i;
    assign addresses_o[r*32+:32] = pixel_offset + term_offset;
    assign inputs_o[r*9+:9] = input_q;
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) input_q <= '0;
      else input_q <= is_inside ? 9'($signed(data_i[r*8+:8])) - 9'($signed(zero_point_i)) : '0;
    end
  end
endmodule
