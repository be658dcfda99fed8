// The remainder modulo x^128 + x^7 + x^2 + x + 1. In GCM's order the top bit is x^0, so a
// shift to the right multiplies by x.
module gf128_reducer (
    input  logic [255:0] polynomial,
    output logic [127:0] remainder
);
  logic [127:0] over, folded;

  assign over = polynomial[127:0];
  // What the shifts below push past x^127 must be reduced too.
  assign folded = over ^ (over << 127) ^ (over << 126) ^ (over << 121);
  assign remainder = polynomial[255:128] ^ folded ^ (folded >> 1) ^ (folded >> 2) ^ (folded >> 7);
endmodule
