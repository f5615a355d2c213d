// Gives each worker its cycle of every slot. A round lasts Slots slots, in which the workers multiply the positions of
// the round before, and read the inputs of the round on offer. So the inputs of a pass's first positions are read
// during the last round of the pass before. matrix_unit describes the ports that have its names.
module matrix_slots #(
    parameter int Workers = 6,
    parameter int SlotCycles = 6,
    parameter int Slots = 4,
    parameter int InputBytes = 8,
    parameter int PartialsBytes = 8,
    localparam int WorkerWidth = $clog2(Workers + 1),
    localparam int SliceWidth = $clog2(Slots + 1)
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   hold_i,
    input  logic                   has_block_i,
    input  logic                   must_wait_i,         // The partials at partials_address_o cannot be taken yet.
    input  logic                   round_valid_i,
    output logic                   round_ready_o,
    input  logic [    Workers-1:0] round_workers_i,
    input  logic [ Workers*32-1:0] round_inputs_i,
    input  logic [ Workers*32-1:0] round_partials_i,
    input  logic                   round_ends_pass_i,
    output logic                   steps_o,
    output logic [WorkerWidth-1:0] worker_o,
    output logic [ SliceWidth-1:0] slice_o,
    output logic                   input_read_o,
    output logic [           31:0] input_address_o,
    output logic                   multiplies_o,
    output logic [           31:0] partials_address_o,
    output logic                   pass_done_o
);
  localparam int TurnWidth = $clog2(SlotCycles + 1);

  logic [TurnWidth-1:0] turn_q;
  logic gathers_q, gathers, is_a_turn, has_position, ends_slot, ends_round;
  // These registers hold the round whose inputs have been read.
  logic [Workers-1:0] workers_q;
  logic [Workers*32-1:0] partials_q;
  logic ends_pass_q;

  // With fewer workers than cycles of latency, the last cycles of a slot are nobody's turn.
  assign is_a_turn = turn_q < TurnWidth'(Workers);
  assign worker_o = is_a_turn ? WorkerWidth'(turn_q) : '0;
  assign gathers = turn_q == '0 && slice_o == '0 ? round_valid_i : gathers_q;
  assign has_position = is_a_turn && 1'(workers_q >> worker_o);
  assign steps_o = !hold_i && (workers_q != '0 ? has_block_i : gathers) && !(has_position && must_wait_i);
  assign ends_slot = steps_o && turn_q == TurnWidth'(SlotCycles - 1);
  assign ends_round = ends_slot && slice_o == SliceWidth'(Slots - 1);

  assign input_read_o = steps_o && gathers && is_a_turn && 1'(round_workers_i >> worker_o);
  assign input_address_o = round_inputs_i[32'(worker_o)*32+:32] + 32'(slice_o) * InputBytes;
  assign multiplies_o = steps_o && has_position;
  assign partials_address_o = partials_q[32'(worker_o)*32+:32] + 32'(slice_o) * PartialsBytes;
  assign round_ready_o = ends_round && gathers;
  assign pass_done_o = ends_round && ends_pass_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {turn_q, slice_o, gathers_q, workers_q, ends_pass_q} <= '0;
    end else if (steps_o) begin
      turn_q <= ends_slot ? '0 : turn_q + TurnWidth'(1);
      slice_o <= ends_round ? '0 : slice_o + SliceWidth'(ends_slot);
      gathers_q <= gathers;
      if (ends_round) workers_q <= gathers ? round_workers_i : '0;
      if (ends_round) ends_pass_q <= gathers && round_ends_pass_i;
    end
  end

  always_ff @(posedge clk_i) if (ends_round) partials_q <= round_partials_i;
endmodule
