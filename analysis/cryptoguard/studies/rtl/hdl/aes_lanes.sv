// AES-128 on a row of LANES blocks, in eleven cycles: the first key, and then a round in each.
// Pipelined lanes have ten rounds of logic and take a row in every cycle. The others loop
// through one round, and take a row in every eleventh. A note travels beside each row.
module aes_lanes #(
    parameter int LANES = 4,
    parameter int PIPELINED = 1,
    parameter int NOTE_BITS = 1
) (
    input  logic                 clock,
    input  logic                 reset,
    input  logic [   11*128-1:0] round_keys,
    input  logic                 in_valid,
    output logic                 in_ready,
    input  logic [LANES*128-1:0] in_row,
    input  logic [NOTE_BITS-1:0] in_note,
    output logic                 out_valid,
    input  logic                 out_ready,
    output logic [LANES*128-1:0] out_row,
    output logic [NOTE_BITS-1:0] out_note
);
  if (PIPELINED != 0) begin : g_pipelined
    logic [10:0] valid;
    logic [11*NOTE_BITS-1:0] notes;

    assign in_ready  = !out_valid || out_ready;
    assign out_valid = valid[10];
    assign out_note  = notes[10*NOTE_BITS+:NOTE_BITS];

    always_ff @(posedge clock) begin
      if (in_ready) begin
        valid <= {valid[9:0], in_valid};
        notes <= {notes[0+:10*NOTE_BITS], in_note};
      end
      if (reset) valid <= 0;
    end

    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      logic [11*128-1:0] states, next;
      assign next[0+:128] = in_row[128*lane+:128] ^ round_keys[0+:128];
      for (genvar r = 1; r <= 10; r++) begin : g_round
        aes_round round (
            .in  (states[128*(r-1)+:128]),
            .key (round_keys[128*r+:128]),
            .last(r == 10),
            .out (next[128*r+:128])
        );
      end
      always_ff @(posedge clock) if (in_ready) states <= next;
      assign out_row[128*lane+:128] = states[10*128+:128];
    end

  end else begin : g_looped
    // The round that comes next: 0 with no row, and 11 once the row is done.
    logic [3:0] r;
    logic [127:0] key;

    assign out_valid = r == 11;
    assign in_ready  = r == 0 || out_valid && out_ready;
    always_comb begin
      key = 0;
      for (int i = 1; i <= 10; i++) if (r == 4'(i)) key = round_keys[128*i+:128];
    end

    always_ff @(posedge clock) begin
      if (reset) r <= 0;
      else if (in_ready) r <= 4'(in_valid);
      else if (!out_valid) r <= r + 1;
      if (in_ready) out_note <= in_note;
    end

    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      logic [127:0] state, next;
      aes_round round (
          .in  (state),
          .key (key),
          .last(r == 10),
          .out (next)
      );
      always_ff @(posedge clock)
        if (in_ready) state <= in_row[128*lane+:128] ^ round_keys[0+:128];
        else if (!out_valid) state <= next;
      assign out_row[128*lane+:128] = state;
    end
  end
endmodule
