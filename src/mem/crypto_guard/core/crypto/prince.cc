#include "mem/crypto_guard/core/crypto/prince.hh"

#include <algorithm>
#include <stdexcept>

namespace cryptoguard
{

namespace
{

constexpr uint8_t Sbox[] = {0xb, 0xf, 0x3, 0x2, 0xa, 0xc, 0x9, 0x1,
                            0x6, 0x7, 0x8, 0x0, 0xe, 0x5, 0xd, 0x4};
/** Round 11 - i has the constant of round i, plus Alpha. */
constexpr uint64_t Constants[] = {0x0000000000000000, 0x13198a2e03707344,
                                  0xa4093822299f31d0, 0x082efa98ec4e6c89,
                                  0x452821e638d01377, 0xbe5466cf34e90c6c};
constexpr uint64_t Alpha = 0xc0ac29b7c97c50dd;

/** Nibble 0 is the most significant. */
uint64_t
placed(uint64_t nibble, unsigned at)
{
    return nibble << (60 - 4 * at);
}

/** What one nibble adds to the product with the paper's matrix M'. */
uint64_t
mixed(unsigned nibble, unsigned at)
{
    const unsigned column = at / 4, inner = column == 1 || column == 2;
    uint64_t sum = 0;
    for (unsigned row = 0; row < 4; row++)
        sum |=
            placed(nibble & ~(8 >> (row + at + inner) % 4), 4 * column + row);
    return sum;
}

/** A map of the state that is the sum of a term for each nibble. */
class Layer
{
  public:
    template <typename Term>
    explicit Layer(Term term)
    {
        for (unsigned at = 0; at < 8; at++) {
            for (unsigned byte = 0; byte < 256; byte++)
                terms[at][byte] =
                    term(byte >> 4, 2 * at) ^ term(byte & 15, 2 * at + 1);
        }
    }

    uint64_t operator()(uint64_t state) const
    {
        uint64_t sum = 0;
#pragma GCC unroll 8
        for (unsigned at = 0; at < 8; at++)
            sum ^= terms[at][uint8_t(state >> (56 - 8 * at))];
        return sum;
    }

  private:
    uint64_t terms[8][256];
};

struct Layers
{
    // Shifting the rows brings nibble 5i to place i, and 13 undoes 5 mod 16.
    const Layer shift{[](unsigned nibble, unsigned at) {
        return placed(nibble, 13 * at % 16);
    }};
    const Layer substituteAndMix{
        [](unsigned nibble, unsigned at) { return mixed(Sbox[nibble], at); }};
    const Layer unshiftAndMix{[](unsigned nibble, unsigned at) {
        return mixed(nibble, 5 * at % 16);
    }};
    const Layer unsubstitute{[](unsigned nibble, unsigned at) {
        return placed(std::find(Sbox, Sbox + 16, nibble) - Sbox, at);
    }};
};

} // anonymous namespace

Prince::Prince(const Key &key)
{
    if (key.size() != 16)
        throw std::invalid_argument("a PRINCE key has 16 bytes");
    k0 = loadBig(&key[0], 8);
    k1 = loadBig(&key[8], 8);
}

uint64_t
Prince::encrypt(uint64_t plain) const
{
    static const Layers layers;
    uint64_t state = plain ^ k0 ^ k1;
    for (unsigned round = 1; round <= 5; round++)
        state = layers.shift(layers.substituteAndMix(state)) ^
                Constants[round] ^ k1;
    state = layers.unsubstitute(layers.substituteAndMix(state));
    for (unsigned round = 5; round >= 1; round--)
        state = layers.unsubstitute(
            layers.unshiftAndMix(state ^ Constants[round] ^ Alpha ^ k1));
    return state ^ Alpha ^ k1 ^ (k0 >> 1 | k0 << 63) ^ k0 >> 63;
}

} // namespace cryptoguard
