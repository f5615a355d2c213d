// The DMA has one bus, which serves the input, the filter and the result in that order. vanilla_top describes the bus.
module vanilla_dma #(
    parameter int BusBytes = 16,
    parameter int ResultLanes = 4,
    parameter int DrainCycles = 16
) (
    input  logic                                  clk_i,
    input  logic                                  rst_ni,
    input  logic                                  launch_i,
    input  vanilla_pkg::job_t                     job_i,
    input  vanilla_pkg::block_t                   loading_i,
    input  vanilla_pkg::block_t                   storing_i,
    output logic                                  idle_o,
    output logic                                  stores_done_o,
    output logic                                  mem_valid_o,
    input  logic                                  mem_ready_i,
    output logic                [            1:0] mem_operand_o,
    output logic                                  mem_last_o,
    output logic                [           31:0] mem_address_o,
    output logic                [           31:0] mem_bytes_o,
    input  logic                                  mem_read_valid_i,
    input  logic                                  mem_write_done_i,
    output logic                [   BusBytes-1:0] input_writes_o,
    output logic                [BusBytes*32-1:0] input_addresses_o,
    output logic                [   BusBytes-1:0] filter_writes_o,
    output logic                [BusBytes*32-1:0] filter_addresses_o,
    output logic                [ResultLanes*32-1:0] result_addresses_o
);
  vanilla_pkg::burst_t input_burst, filter_burst, result_burst;
  logic input_asks, input_waits, filter_asks, filter_waits, result_asks, result_last, granted, stores;
  logic [64:0] input_request, filter_request, result_request;
  logic [31:0] result_address, result_count, drain_left_q, open_stores_q;

  vanilla_bursts u_bursts (
      .job_i, .loading_i, .storing_i, .input_o(input_burst), .filter_o(filter_burst), .result_o(result_burst));

  vanilla_loader #(.BusBytes(BusBytes)) u_input (
      .clk_i, .rst_ni, .launch_i, .burst_i(input_burst), .asks_o(input_asks),
      .granted_i(granted && mem_operand_o == 2'd0), .request_o(input_request), .waits_o(input_waits),
      .answered_i(mem_read_valid_i && input_waits), .writes_o(input_writes_o), .bank_addresses_o(input_addresses_o));

  vanilla_loader #(.BusBytes(BusBytes)) u_filter (
      .clk_i, .rst_ni, .launch_i, .burst_i(filter_burst), .asks_o(filter_asks),
      .granted_i(granted && mem_operand_o == 2'd1), .request_o(filter_request), .waits_o(filter_waits),
      .answered_i(mem_read_valid_i && !input_waits), .writes_o(filter_writes_o),
      .bank_addresses_o(filter_addresses_o));

  vanilla_walker #(.BusBytes(BusBytes), .Lanes(ResultLanes)) u_result (
      .clk_i, .rst_ni, .start_i(launch_i), .next_i(stores), .burst_i(result_burst), .active_o(result_asks),
      .last_o(result_last), .address_o(result_address), .count_o(result_count),
      .bank_addresses_o(result_addresses_o));

  assign result_request = {result_last, result_address, result_count << result_burst.log2_bytes};
  assign mem_valid_o = input_asks || filter_asks || (result_asks && drain_left_q == '0);
  assign mem_operand_o = input_asks ? 2'd0 : filter_asks ? 2'd1 : 2'd2;
  assign {mem_last_o, mem_address_o, mem_bytes_o} =
      input_asks ? input_request : filter_asks ? filter_request : result_request;
  assign granted = mem_valid_o && mem_ready_i;
  assign stores = granted && mem_operand_o == 2'd2;
  assign idle_o = !input_waits && !filter_waits && !result_asks;
  assign stores_done_o = open_stores_q == '0;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {drain_left_q, open_stores_q} <= '0;
    end else begin
      drain_left_q  <= launch_i ? 32'(DrainCycles) : drain_left_q - 32'(drain_left_q != '0);
      open_stores_q <= open_stores_q + 32'(stores) - 32'(mem_write_done_i);
    end
  end

`ifndef SYNTHESIS
  NoAnswerUnasked :
  assert property (@(posedge clk_i) mem_read_valid_i |-> input_waits || filter_waits);
  NoConfirmationUnasked :
  assert property (@(posedge clk_i) mem_write_done_i |-> !stores_done_o || stores);
  NoLaunchWhileBusy :
  assert property (@(posedge clk_i) launch_i |-> idle_o);
`endif
endmodule
