// Loads one operand. DRAM answers in order, so a second walker can find each answer's place in the bank, however many
// requests are in flight.
module vanilla_loader #(
    parameter int BusBytes = 16
) (
    input  logic                                  clk_i,
    input  logic                                  rst_ni,
    input  logic                                  launch_i,
    input  vanilla_pkg::burst_t                   burst_i,
    output logic                                  asks_o,
    input  logic                                  granted_i,
    output logic                [           64:0] request_o,  // The fields are {last, address, bytes}.
    output logic                                  waits_o,
    input  logic                                  answered_i,
    output logic                [   BusBytes-1:0] writes_o,
    output logic                [BusBytes*32-1:0] bank_addresses_o
);
  logic [BusBytes*32-1:0] unused_bank_addresses;
  logic [31:0] unused_address, count;
  logic unused_last;

  vanilla_walker #(.BusBytes(BusBytes)) u_requests (
      .clk_i, .rst_ni, .start_i(launch_i), .next_i(granted_i), .burst_i, .active_o(asks_o), .last_o(request_o[64]),
      .address_o(request_o[63:32]), .count_o(request_o[31:0]), .bank_addresses_o(unused_bank_addresses));

  vanilla_walker #(.BusBytes(BusBytes)) u_answers (
      .clk_i, .rst_ni, .start_i(launch_i), .next_i(answered_i), .burst_i, .active_o(waits_o), .last_o(unused_last),
      .address_o(unused_address), .count_o(count), .bank_addresses_o);

  assign writes_o = answered_i ? ~({BusBytes{1'b1}} << count) : '0;
endmodule
