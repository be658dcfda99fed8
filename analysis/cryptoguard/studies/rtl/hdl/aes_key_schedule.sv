// Expands an AES-128 key in ten cycles after reset. All lanes share its round keys.
module aes_key_schedule (
    input  logic              clock,
    input  logic              reset,
    input  logic [     127:0] key,
    output logic [11*128-1:0] round_keys,  // round r is at 128 r
    output logic              ready
);
  logic [127:0] newest;
  logic [31:0] substituted, w0, w1, w2, w3;
  logic [7:0] round_constant;

  assign newest = round_keys[10*128+:128];
  for (genvar i = 0; i < 4; i++) begin : g_byte
    aes_sbox sbox (
        .in (newest[8*i+:8]),
        .out(substituted[8*((i+1)%4)+:8])
    );
  end
  assign w0 = newest[127:96] ^ substituted ^ {round_constant, 24'b0};
  assign w1 = newest[95:64] ^ w0;
  assign w2 = newest[63:32] ^ w1;
  assign w3 = newest[31:0] ^ w2;
  // The constant that would follow the tenth.
  assign ready = round_constant == 8'h6c;

  always_ff @(posedge clock)
    if (reset) begin
      round_keys[10*128+:128] <= key;
      round_constant <= 1;
    end else if (!ready) begin
      round_keys <= {w0, w1, w2, w3, round_keys[128+:10*128]};
      round_constant <= {round_constant[6:0], 1'b0} ^ (round_constant[7] ? 8'h1b : 8'h00);
    end
endmodule
