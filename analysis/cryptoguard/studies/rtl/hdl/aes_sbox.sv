// SubBytes on one byte (FIPS 197, section 5.1.1), as a table, which suits six-input LUTs.
(* keep_hierarchy *)
module aes_sbox (
    input  logic [7:0] in,
    output logic [7:0] out
);
  // 3 generates the field's nonzero elements, so the inverse of 3^i is 3^(255 - i).
  function automatic [2047:0] substitutions(input [7:0] offset);
    reg [2047:0] powers;
    reg [7:0] x;
    integer i;
    begin
      x = 1;
      powers = 0;
      for (i = 0; i < 256; i = i + 1) begin
        powers[8*i+:8] = x;
        x = x ^ {x[6:0], 1'b0} ^ (x[7] ? 8'h1b : 8'h00);
      end
      substitutions = {256{offset}};
      for (i = 0; i < 255; i = i + 1) begin
        x = powers[8*(255-i)+:8];
        substitutions[8*powers[8*i+:8]+:8] =
            offset ^ x ^ {x[6:0], x[7]} ^ {x[5:0], x[7:6]} ^ {x[4:0], x[7:5]} ^ {x[3:0], x[7:4]};
      end
    end
  endfunction

  localparam logic [2047:0] Table = substitutions(8'h63);

  logic [7:0] rom[256];
  initial for (int i = 0; i < 256; i++) rom[i] = Table[8*i+:8];
  assign out = rom[in];
endmodule
