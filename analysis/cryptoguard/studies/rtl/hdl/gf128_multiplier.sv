// A product in GHASH's field, in one cycle.
(* keep_hierarchy *)
module gf128_multiplier #(
    parameter int KARATSUBA = 2
) (
    input  logic [127:0] a,
    input  logic [127:0] b,
    output logic [127:0] product
);
  logic [255:0] wide;

  carryless_multiplier #(128, KARATSUBA) multiplier (
      .a(a),
      .b(b),
      .product(wide)
  );
  // The product of two reflected operands is reflected in 255 bits.
  gf128_reducer reducer (
      .polynomial(wide << 1),
      .remainder (product)
  );
endmodule
