// Runs a job in phases. Between two phases comes a step, which advances the blocks and swaps the banks in its first
// cycle, and launches the DMA and the array in its last.
module vanilla_sequencer #(
    parameter int StepCycles = 4  // A step needs at least 2 cycles.
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    input  logic                start_i,
    input  vanilla_pkg::job_t   job_i,
    input  logic                units_idle_i,
    input  logic                stores_done_i,
    output logic                launch_o,
    output vanilla_pkg::block_t loading_o,
    output vanilla_pkg::block_t computing_o,
    output vanilla_pkg::block_t storing_o,
    // These outputs select the banks that the array uses. The DMA uses the others.
    output logic                input_side_o,
    output logic                filter_side_o,
    output logic                result_side_o,
    output logic                busy_o,
    output logic                interrupt_o
);
  vanilla_pkg::block_t next_block;
  logic running_q, phase_over, has_more, steps, finished_block;
  logic [31:0] step_cycles_left_q;

  vanilla_blocks u_blocks (.clk_i, .start_i, .next_i(steps), .job_i, .block_o(next_block));

  assign phase_over = running_q && step_cycles_left_q == '0 && units_idle_i;
  assign has_more = next_block.valid || loading_o.valid || computing_o.valid;
  assign steps = phase_over && has_more;
  assign finished_block = computing_o.valid && computing_o.finishes_sums;
  assign launch_o = step_cycles_left_q == 32'd1;
  assign interrupt_o = phase_over && !has_more && stores_done_i;
  assign busy_o = running_q && !interrupt_o;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {running_q, step_cycles_left_q, input_side_o, filter_side_o, result_side_o} <= '0;
      {loading_o, computing_o, storing_o} <= '0;
    end else begin
      running_q <= start_i || busy_o;
      if (steps) begin
        step_cycles_left_q <= 32'(StepCycles - 1);
        loading_o <= next_block;
        computing_o <= loading_o;
        storing_o <= finished_block ? computing_o : '0;
        input_side_o <= input_side_o ^ (loading_o.valid && loading_o.loads_input);
        filter_side_o <= filter_side_o ^ (loading_o.valid && loading_o.loads_filter);
        result_side_o <= result_side_o ^ finished_block;
      end else if (step_cycles_left_q != '0) begin
        step_cycles_left_q <= step_cycles_left_q - 32'd1;
      end
    end
  end
endmodule
