// A product of polynomials over GF(2). Each of DEPTH Karatsuba steps (Zhang's Eq. 5) makes it
// from three products of half the width. At depth 0 it is the plain sum of partial products.
module carryless_multiplier #(
    parameter int BITS  = 128,
    parameter int DEPTH = 0
) (
    input  logic [  BITS-1:0] a,
    input  logic [  BITS-1:0] b,
    output logic [2*BITS-1:0] product
);
  localparam int Half = BITS / 2;

  if (DEPTH == 0) begin : g_plain
    logic [BITS-1:0] reversed;
    logic [3*BITS-1:0] padded;
    always_comb begin
      for (int i = 0; i < BITS; i++) reversed[i] = b[BITS-1-i];
      padded = {{BITS{1'b0}}, reversed, {BITS{1'b0}}};
      // As a reduction, each bit is a balanced tree and not a chain.
      for (int k = 0; k < 2 * BITS; k++) product[k] = ^(a & padded[2*BITS-1-k+:BITS]);
    end

  end else begin : g_karatsuba
    logic [BITS-1:0] high, low, mixed;
    carryless_multiplier #(Half, DEPTH - 1) highs (
        .a(a[Half+:Half]),
        .b(b[Half+:Half]),
        .product(high)
    );
    carryless_multiplier #(Half, DEPTH - 1) lows (
        .a(a[0+:Half]),
        .b(b[0+:Half]),
        .product(low)
    );
    carryless_multiplier #(Half, DEPTH - 1) sums (
        .a(a[Half+:Half] ^ a[0+:Half]),
        .b(b[Half+:Half] ^ b[0+:Half]),
        .product(mixed)
    );
    assign product = {high, low} ^ {{Half{1'b0}}, high ^ low ^ mixed, {Half{1'b0}}};
  end
endmodule
