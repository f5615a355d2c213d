// This is the top module of the vanilla accelerator.
module vanilla_top #(
    parameter int Rows = 16,
    parameter int Cols = 16,
    parameter bit WeightStationary = 1'b0,  // If clear, the outputs are stationary.
    parameter bit Floats = 1'b0,  // If set, operands are FP8 and sums float32. If clear, they are int8 and int32.
    parameter int InputBankBytes = 16384,
    parameter int FilterBankBytes = 16384,
    parameter int ResultBankBytes = 8192,
    parameter int BusBytes = 16,  // The width must be a multiple of 4.
    parameter int StepCycles = 4  // A step needs at least 2 cycles.
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    // The register port carries the low 32 bits of each register.
    input  logic                  reg_write_i,
    input  logic [           5:0] reg_index_i,
    input  logic [          31:0] reg_data_i,
    output logic [          31:0] reg_data_o,
    output logic                  interrupt_o,
    // A request is one beat, which may start at any byte. Operands 0 (input) and 1 (filter) are read, and 2 is written.
    output logic                  mem_valid_o,
    input  logic                  mem_ready_i,
    output logic [           1:0] mem_operand_o,
    output logic                  mem_last_o,        // It marks the last beat of a burst.
    output logic [          31:0] mem_address_o,
    output logic [          31:0] mem_bytes_o,
    output logic [BusBytes*8-1:0] mem_write_data_o,
    // Each request gets one answer, in order. The accelerator always accepts an answer.
    input  logic                  mem_read_valid_i,
    input  logic [BusBytes*8-1:0] mem_read_data_i,
    input  logic                  mem_write_done_i,
    // These outputs feed counters. They say that a phase is about to begin, a fold runs, and operands enter the array.
    output logic                  launch_o,
    output logic                  folding_o,
    output logic                  streaming_o
);
  localparam int ResultLanes = Floats ? BusBytes : BusBytes / 4;

  vanilla_pkg::job_t job;
  vanilla_pkg::block_t loading, computing, storing;
  vanilla_pkg::sums_t pixel, sum_reads[Cols], sum_writes[Cols];
  logic start, busy, dma_idle, stores_done, input_side, filter_side, result_side, ends_fold;
  logic [BusBytes-1:0] input_writes, filter_writes;
  logic [BusBytes*32-1:0] input_write_addresses, filter_write_addresses;
  logic [ResultLanes*32-1:0] result_addresses, results;
  logic [Rows*32-1:0] input_addresses;
  logic [Rows*8-1:0] input_data;
  logic [Rows*9-1:0] inputs;
  logic [Cols*32-1:0] filter_addresses;
  logic [Cols*8-1:0] filter_data, weights;
  logic [31:0] cycle, first_sums[Cols], sums[Cols];
  logic [3:0] formats;

  vanilla_registers u_registers (
      .clk_i, .write_i(reg_write_i), .index_i(reg_index_i), .data_i(reg_data_i), .data_o(reg_data_o), .busy_i(busy),
      .start_o(start), .job_o(job));

  vanilla_sequencer #(.StepCycles(StepCycles)) u_sequencer (
      .clk_i, .rst_ni, .start_i(start), .job_i(job), .units_idle_i(dma_idle && !folding_o),
      .stores_done_i(stores_done), .launch_o, .loading_o(loading), .computing_o(computing), .storing_o(storing),
      .input_side_o(input_side), .filter_side_o(filter_side), .result_side_o(result_side), .busy_o(busy),
      .interrupt_o);

  vanilla_dma #(.BusBytes(BusBytes), .ResultLanes(ResultLanes), .DrainCycles(WeightStationary ? 0 : Rows)) u_dma (
      .clk_i, .rst_ni, .launch_i(launch_o), .job_i(job), .loading_i(loading), .storing_i(storing), .idle_o(dma_idle),
      .stores_done_o(stores_done), .mem_valid_o, .mem_ready_i, .mem_operand_o, .mem_last_o, .mem_address_o,
      .mem_bytes_o, .mem_read_valid_i, .mem_write_done_i, .input_writes_o(input_writes),
      .input_addresses_o(input_write_addresses), .filter_writes_o(filter_writes),
      .filter_addresses_o(filter_write_addresses), .result_addresses_o(result_addresses));

  vanilla_operand_buffer #(.BankBytes(InputBankBytes), .Writers(BusBytes), .Readers(Rows)) u_input_buffer (
      .clk_i, .side_i(input_side), .writes_i(input_writes), .write_addresses_i(input_write_addresses),
      .write_data_i(mem_read_data_i), .read_addresses_i(input_addresses), .read_data_o(input_data));

  vanilla_operand_buffer #(.BankBytes(FilterBankBytes), .Writers(BusBytes), .Readers(Cols)) u_filter_buffer (
      .clk_i, .side_i(filter_side), .writes_i(filter_writes), .write_addresses_i(filter_write_addresses),
      .write_data_i(mem_read_data_i), .read_addresses_i(filter_addresses), .read_data_o(filter_data));

  vanilla_feeder #(.Rows(Rows), .Cols(Cols), .WeightStationary(WeightStationary)) u_feeder (
      .clk_i, .rst_ni, .launch_i(launch_o), .job_i(job), .block_i(computing), .result_side_i(result_side), .folding_o,
      .streaming_o, .cycle_o(cycle), .ends_fold_o(ends_fold), .input_addresses_o(input_addresses),
      .input_data_i(input_data), .filter_addresses_o(filter_addresses), .filter_data_i(filter_data),
      .inputs_o(inputs), .weights_o(weights), .pixel_o(pixel));

  assign formats = {2'(vanilla_pkg::float_format(job.input_format)), 2'(vanilla_pkg::float_format(job.filter_format))};

  if (WeightStationary) begin : g_ws
    logic unused_ends_fold;

    assign unused_ends_fold = ends_fold;
    vanilla_ws_array #(.Rows(Rows), .Cols(Cols), .Floats(Floats)) u_array (
        .clk_i, .rst_ni, .formats_i(formats), .folding_i(folding_o), .cycle_i(cycle), .inputs_i(inputs),
        .weights_i(weights), .pixel_i(pixel), .reads_o(sum_reads), .first_sums_i(first_sums), .writes_o(sum_writes),
        .sums_o(sums));
  end else begin : g_os
    vanilla_os_array #(.Rows(Rows), .Cols(Cols), .Floats(Floats)) u_array (
        .clk_i, .rst_ni, .formats_i(formats), .folding_i(folding_o), .cycle_i(cycle), .ends_fold_i(ends_fold),
        .inputs_i(inputs), .weights_i(weights), .pixel_i(pixel), .reads_o(sum_reads), .first_sums_i(first_sums),
        .writes_o(sum_writes), .sums_o(sums));
  end

  vanilla_result_buffer #(.BankSums(ResultBankBytes / 4), .Cols(Cols), .Readers(ResultLanes)) u_result_buffer (
      .clk_i, .reads_i(sum_reads), .first_sums_o(first_sums), .writes_i(sum_writes), .sums_i(sums),
      .side_i(result_side), .read_addresses_i(result_addresses), .read_data_o(results));

  if (Floats) begin : g_rounded
    vanilla_rounding #(.BusBytes(BusBytes)) u_rounding (.job_i(job), .sums_i(results), .data_o(mem_write_data_o));
  end else begin : g_whole
    assign mem_write_data_o = results;
  end

  // Only the bytes that a store carries have to stay stable.
  handshake_checker #(.Width(67 + BusBytes * 8)) u_request_checker (
      .clk_i, .rst_ni, .valid_i(mem_valid_o), .ready_i(mem_ready_i),
      .data_i({
        mem_operand_o, mem_last_o, mem_address_o, mem_bytes_o,
        mem_operand_o == 2'd2 ? mem_write_data_o & ~({BusBytes * 8{1'b1}} << (mem_bytes_o << 3)) : (BusBytes * 8)'(0)
      }));
endmodule
