// GHASH on LANES multipliers, with the powers H^(2^k) alone, after Mozaffari-Kermani.
//
// A block that is e from the end of its message must be multiplied by H^e. A lane that has
// another block to come multiplies by H^LANES. After its last block it owes a smaller exponent,
// and pays one set bit of that in each cycle. The hash is the sum of the lanes once none owes.
module ghash_lanes #(
    parameter int LANES = 4,
    parameter int KARATSUBA = 2,
    parameter int COUNT_BITS = 10
) (
    input  logic                  clock,
    input  logic                  set_key,  // the powers follow in log2 LANES cycles
    input  logic [         127:0] key,
    input  logic                  clear,
    input  logic                  take,
    input  logic [ LANES*128-1:0] row,
    input  logic [COUNT_BITS-1:0] left,     // blocks from this row's first to the message's end
    output logic                  settled,
    output logic [         127:0] hash
);
  localparam int Powers = $clog2(LANES) + 1;

  logic [Powers*128-1:0] powers;
  logic [LANES*128-1:0] sums;
  logic [LANES-1:0] owes;

  always_ff @(posedge clock) if (set_key) powers[0+:128] <= key;
  for (genvar k = 1; k < Powers; k++) begin : g_square
    logic [255:0] spread;
    logic [127:0] square;
    for (genvar i = 0; i < 128; i++) begin : g_bit
      assign spread[2*i+:2] = {powers[128*(k-1)+i], 1'b0};
    end
    gf128_reducer reducer (
        .polynomial(spread),
        .remainder (square)
    );
    always_ff @(posedge clock) powers[128*k+:128] <= square;
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    logic fed;
    logic [Powers-1:0] owed, due, paid;
    logic [127:0] sum, power, product;

    assign fed = take && left > COUNT_BITS'(lane);
    assign due = !fed ? owed
        : left >= COUNT_BITS'(lane + LANES) ? Powers'(LANES) : Powers'(left - COUNT_BITS'(lane));
    assign paid = due & -due;
    always_comb begin
      power = 0;
      for (int k = 0; k < Powers; k++) if (paid[k]) power = power | powers[128*k+:128];
    end

    gf128_multiplier #(KARATSUBA) multiplier (
        .a(fed ? sum ^ row[128*lane+:128] : sum),
        .b(power),
        .product(product)
    );
    always_ff @(posedge clock)
      if (clear) {sum, owed} <= 0;
      else if (due != 0) {sum, owed} <= {product, due ^ paid};

    assign sums[128*lane+:128] = sum;
    assign owes[lane] = owed != 0;
  end

  assign settled = owes == 0;
  always_comb begin
    hash = 0;
    for (int lane = 0; lane < LANES; lane++) hash = hash ^ sums[128*lane+:128];
  end
endmodule
