// AES-128-GCM with 96-bit IVs (NIST SP 800-38D), on LANES blocks at a time.
//
// A message is a list of 16-byte slots, cut into rows with the first slot in the lowest lane:
//
//   zero slots | associated data | text | the tag
//
// The zeros make the text start a row, and do not change the hash. The caller fills the last
// slot of associated data with zeros. The tag's slot takes the first counter through AES, for
// the mask, and the lengths through GHASH. To decrypt, it holds the tag to be checked.
//
// Jobs follow each other through the engine. Text leaves before its tag has been checked.
module gcm_engine #(
    parameter int LANES = 4,  // a power of two
    parameter int PIPELINED = 1,  // 0 for looped AES cores
    parameter int KARATSUBA = 2,  // 0 for the plain multiplier
    parameter int LENGTH_BITS = 13
) (
    input  logic                   clock,
    input  logic                   reset,       // drops every job, and takes the key
    input  logic [          127:0] key,
    output logic                   keyed,
    // A job is held until it is ready. Its pads are made before its data is needed.
    input  logic                   job_valid,
    output logic                   job_ready,
    input  logic                   decrypt,
    input  logic [           95:0] iv,
    input  logic [LENGTH_BITS-1:0] aad_bytes,
    input  logic [LENGTH_BITS-1:0] text_bytes,
    input  logic [            3:0] tag_bytes,   // modulo 16
    // Each row that goes in comes out a cycle later, with zeros outside its text.
    input  logic                   in_valid,
    output logic                   in_ready,
    input  logic [  LANES*128-1:0] in_row,
    output logic                   out_valid,
    output logic [  LANES*128-1:0] out_row,
    // For one cycle: the tag of an encryption, or the verdict of a decryption.
    output logic                   done,
    output logic [          127:0] tag,
    output logic                   authentic
);
  localparam int CountBits = LENGTH_BITS - 2;

  typedef struct packed {
    logic decrypt;
    logic [LENGTH_BITS-1:0] aad_bytes;
    logic [LENGTH_BITS-1:0] text_bytes;
    logic [3:0] tag_bytes;
    logic [CountBits-1:0] left;  // slots from this row's first to the message's end
  } note_t;

  function automatic [CountBits-1:0] slots(input [LENGTH_BITS-1:0] bytes);
    slots = CountBits'(bytes >> 4) + CountBits'(bytes[3:0] != 0);
  endfunction

  function automatic [127:0] first_bytes(input [3:0] modulo_16);
    integer i;
    for (i = 0; i < 16; i = i + 1)
    first_bytes[127-8*i-:8] = {8{modulo_16 == 0 || 4'(i) < modulo_16}};
  endfunction

  // Counters into AES. Before any job, a row of zeros goes in, which makes the hash key.

  logic [11*128-1:0] round_keys;
  logic expanded, zeros_sent, aes_ready, pads_valid, take;
  logic [CountBits-1:0] all_slots, unsent;
  logic [LANES*128-1:0] counters, pads;
  note_t sent, arrived;

  // Without its brackets, Yosys 0.23 would take ~ as part of the cast's width.
  assign all_slots = ((slots(aad_bytes) + CountBits'(LANES - 1)) & ~(CountBits'(LANES - 1))) +
      slots(text_bytes) + 1;
  assign sent = {decrypt, aad_bytes, text_bytes, tag_bytes, unsent != 0 ? unsent : all_slots};
  assign job_ready = keyed && aes_ready && sent.left <= CountBits'(LANES);

  for (genvar lane = 0; lane < LANES; lane++) begin : g_counter
    logic [CountBits-1:0] place, count;
    assign place = sent.left - CountBits'(lane);
    assign count = place == 1 ? 1 : slots(text_bytes) + 3 - place;
    assign counters[128*lane+:128] = keyed || lane != 0 ? {iv, 32'(count)} : 0;
  end

  always_ff @(posedge clock)
    if (reset) {zeros_sent, keyed, unsent} <= 0;
    else begin
      zeros_sent <= expanded;
      if (pads_valid) keyed <= 1;
      if (keyed && job_valid && aes_ready) unsent <= job_ready ? 0 : sent.left - CountBits'(LANES);
    end

  aes_key_schedule schedule (
      .clock,
      .reset,
      .key,
      .round_keys,
      .ready(expanded)
  );
  aes_lanes #(LANES, PIPELINED, 5 + 2 * LENGTH_BITS + CountBits) aes (
      .clock,
      .reset,
      .round_keys,
      .in_valid (keyed ? job_valid : expanded && !zeros_sent),
      .in_ready (aes_ready),
      .in_row   (counters),
      .in_note  (sent),
      .out_valid(pads_valid),
      .out_ready(take || !keyed),
      .out_row  (pads),
      .out_note (arrived)
  );

  // Pads and data into GHASH.

  logic closing, settled, checking;
  logic [3:0] tag_size;
  logic [127:0] hash, mask, next_mask, result;
  logic [LANES*128-1:0] masks, texts, hashed;

  assign in_ready = keyed && pads_valid && !closing;
  assign take = in_ready && in_valid;

  for (genvar lane = 0; lane < LANES; lane++) begin : g_slot
    logic [CountBits-1:0] place;
    logic [127:0] data, pad, in_text;
    logic is_text;

    assign data = in_row[128*lane+:128];
    assign pad = pads[128*lane+:128];
    // 1 for the tag's slot. Past the end it wraps, to more than any text has.
    assign place = arrived.left - CountBits'(lane);
    assign is_text = place > 1 && place <= slots(arrived.text_bytes) + 1;
    assign in_text = !is_text ? 0 : first_bytes(place == 2 ? arrived.text_bytes[3:0] : 0);

    assign texts[128*lane+:128] = (data ^ pad) & in_text;
    assign masks[128*lane+:128] = place != 1 ? 0 : arrived.decrypt ? pad ^ data : pad;
    assign hashed[128*lane+:128] =
        place == 1 ? {64'({arrived.aad_bytes, 3'b0}), 64'({arrived.text_bytes, 3'b0})}
        : !is_text ? data : (arrived.decrypt ? data : data ^ pad) & in_text;
  end
  always_comb begin
    next_mask = 0;
    for (int lane = 0; lane < LANES; lane++) next_mask = next_mask | masks[128*lane+:128];
  end

  ghash_lanes #(LANES, KARATSUBA, CountBits) ghash (
      .clock,
      .set_key(!keyed),
      .key    (pads[0+:128]),
      .clear  (reset || closing && settled),
      .take,
      .row    (hashed),
      .left   (arrived.left),
      .settled,
      .hash
  );

  // In a decryption this is the difference from the right tag, which must stay inside.
  assign result = (hash ^ mask) & first_bytes(tag_size);

  always_ff @(posedge clock) begin
    out_valid <= take;
    out_row <= texts;
    done <= closing && settled;
    tag <= closing && settled && !checking ? result : 0;
    authentic <= closing && settled && checking && result == 0;
    if (take) begin
      closing <= arrived.left <= CountBits'(LANES);
      {mask, checking, tag_size} <= {next_mask, arrived.decrypt, arrived.tag_bytes};
    end else if (settled) closing <= 0;
    if (reset) {closing, out_valid, done, authentic} <= 0;
  end
endmodule
