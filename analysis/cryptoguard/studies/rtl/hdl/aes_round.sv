// One round of the cipher. A block's first byte is in its top bits, here and everywhere.
module aes_round (
    input  logic [127:0] in,
    input  logic [127:0] key,
    input  logic         last,  // leaves out MixColumns
    output logic [127:0] out
);
  for (genvar column = 0; column < 4; column++) begin : g_column
    logic [31:0] word, turned, pairs, carries, doubled, mixed;
    for (genvar row = 0; row < 4; row++) begin : g_row
      // ShiftRows is the choice of this byte.
      aes_sbox sbox (
          .in (in[127-32*((column+row)%4)-8*row-:8]),
          .out(word[31-8*row-:8])
      );
    end
    // Each byte becomes 2 (a + b) + b + (c + d), where b, c and d are the three below it.
    assign turned = {word[23:0], word[31:24]};
    assign pairs = word ^ turned;
    assign carries = pairs >> 7 & 32'h01010101;
    assign doubled =
        (pairs << 1 & 32'hfefefefe) ^ carries ^ (carries << 1) ^ (carries << 3) ^ (carries << 4);
    assign mixed = doubled ^ turned ^ {pairs[15:0], pairs[31:16]};
    assign out[127-32*column-:32] = (last ? word : mixed) ^ key[127-32*column-:32];
  end
endmodule
