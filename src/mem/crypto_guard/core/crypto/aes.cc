#include "mem/crypto_guard/core/crypto/aes.hh"

#include <algorithm>
#include <stdexcept>

#include "mem/crypto_guard/core/crypto/aes_ni.hh"

namespace cryptoguard
{

namespace
{

uint32_t
rotateRight(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

/** Derived from the field, so that no table has to be typed in. */
struct Tables
{
    std::array<uint8_t, 256> forward, inverse;
    /** One column of MixColumns, after SubBytes; and of InvMixColumns. */
    std::array<uint32_t, 256> mix, unmix;

    Tables()
    {
        // Powers of the generator 3 meet their inverses in reverse order.
        std::array<uint8_t, 255> power{1};
        for (size_t i = 1; i < power.size(); i++)
            power[i] = multiplyBytes(power[i - 1], 3);
        forward[0] = 0x63;
        for (size_t i = 0; i < power.size(); i++) {
            const unsigned twice = power[(255 - i) % 255] * 0x101;
            forward[power[i]] = 0x63 ^ twice ^ twice >> 4 ^ twice >> 5 ^
                                twice >> 6 ^ twice >> 7;
        }
        for (unsigned x = 0; x < 256; x++) {
            inverse[forward[x]] = x;
            mix[x] = column(forward[x], {2, 1, 1, 3});
            unmix[x] = column(x, {14, 9, 13, 11});
        }
    }

    static uint32_t column(uint8_t x, std::array<uint8_t, 4> factors)
    {
        uint32_t word = 0;
        for (uint8_t factor : factors)
            word = word << 8 | multiplyBytes(x, factor);
        return word;
    }
};

const Tables &
tables()
{
    static const Tables instance;
    return instance;
}

Block
shiftRows(const Block &state, unsigned stride)
{
    Block out;
    for (unsigned i = 0; i < 16; i++)
        out[i] = state[i * stride % 16];
    return out;
}

Block
substitute(Block state, const std::array<uint8_t, 256> &box)
{
    for (uint8_t &byte : state)
        byte = box[byte];
    return state;
}

Block
mixColumns(const Block &state, const std::array<uint32_t, 256> &table)
{
    Block out;
    for (unsigned i = 0; i < 16; i += 4) {
        storeBig(&out[i], 4,
                 table[state[i]] ^ rotateRight(table[state[i + 1]], 8) ^
                     rotateRight(table[state[i + 2]], 16) ^
                     rotateRight(table[state[i + 3]], 24));
    }
    return out;
}

// With the state in column order, ShiftRows takes every fifth byte.
constexpr unsigned Shift = 5, Unshift = 13;

} // anonymous namespace

uint8_t
multiplyBytes(uint8_t a, uint8_t b)
{
    uint8_t product = 0;
    for (; b; b >>= 1) {
        if (b & 1)
            product ^= a;
        a = a << 1 ^ (a & 0x80 ? 0x1b : 0);
    }
    return product;
}

const std::array<uint8_t, 256> &
sbox()
{
    return tables().forward;
}

Aes::Aes(const Key &key, CryptoPath path) : path(path)
{
    const size_t size = key.size();
    if (size != 16 && size != 24 && size != 32) {
        throw std::invalid_argument("an AES key has 16, 24 or 32 bytes, not " +
                                    std::to_string(size));
    }
    expanded.rounds = size / 4 + 6;

    Key bytes = key;
    uint8_t round_constant = 1;
    while (bytes.size() < 16 * (expanded.rounds + 1)) {
        const size_t at = bytes.size();
        std::array<uint8_t, 4> word;
        std::copy_n(&bytes[at - 4], 4, word.begin());
        if (at % size == 0 || (size == 32 && at % size == 16)) {
            for (uint8_t &byte : word)
                byte = sbox()[byte];
        }
        if (at % size == 0) {
            word = {uint8_t(word[1] ^ round_constant), word[2], word[3],
                    word[0]};
            round_constant = multiplyBytes(round_constant, 2);
        }
        for (size_t i = 0; i < 4; i++)
            bytes.push_back(word[i] ^ bytes[at - size + i]);
    }
    for (unsigned round = 0; round <= expanded.rounds; round++)
        std::copy_n(&bytes[16 * round], 16, expanded.keys[round].begin());
}

Block
Aes::encrypt(const Block &plain) const
{
    if (path == CryptoPath::AesNi)
        return aes_ni::encrypt(expanded, plain);
    const Tables &t = tables();
    Block state = xored(plain, expanded.keys[0]);
    for (unsigned round = 1; round < expanded.rounds; round++)
        state = xored(mixColumns(shiftRows(state, Shift), t.mix),
                      expanded.keys[round]);
    return xored(substitute(shiftRows(state, Shift), t.forward),
                 expanded.keys[expanded.rounds]);
}

Block
Aes::decrypt(const Block &cipher) const
{
    if (path == CryptoPath::AesNi)
        return aes_ni::decrypt(expanded, cipher);
    const Tables &t = tables();
    Block state = xored(cipher, expanded.keys[expanded.rounds]);
    for (unsigned round = expanded.rounds; round-- > 0;) {
        state = xored(substitute(shiftRows(state, Unshift), t.inverse),
                      expanded.keys[round]);
        if (round)
            state = mixColumns(state, t.unmix);
    }
    return state;
}

} // namespace cryptoguard
