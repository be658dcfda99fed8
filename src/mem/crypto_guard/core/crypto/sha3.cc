#include "mem/crypto_guard/core/crypto/sha3.hh"

#include <algorithm>

namespace cryptoguard
{

namespace
{

constexpr unsigned Rounds = 24;
/** Lane (x, y) is at x + 5y. */
using State = std::array<uint64_t, 25>;

constexpr uint64_t
rotated(uint64_t lane, unsigned by)
{
    return lane << by | lane >> (64 - by) % 64;
}

/** Algorithm 2: how far rho turns each lane. */
constexpr auto Turns = [] {
    std::array<unsigned, 25> turns{};
    for (unsigned t = 0, x = 1, y = 0; t < 24; t++) {
        turns[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
        const unsigned next = (2 * x + 3 * y) % 5;
        x = y;
        y = next;
    }
    return turns;
}();

/** Algorithms 5 and 6: what iota adds in each round. */
constexpr auto RoundConstants = [] {
    std::array<uint64_t, Rounds> constants{};
    unsigned shifted = 1;
    for (uint64_t &constant : constants) {
        for (unsigned j = 0; j < 7; j++) {
            constant |= uint64_t(shifted & 1) << ((1 << j) - 1);
            shifted = shifted << 1 ^ (shifted & 0x80 ? 0x171 : 0);
        }
    }
    return constants;
}();

void
permute(State &a)
{
    for (uint64_t constant : RoundConstants) {
        uint64_t columns[5] = {};
#pragma GCC unroll 25
        for (unsigned i = 0; i < 25; i++)
            columns[i % 5] ^= a[i];
        State b;
#pragma GCC unroll 25
        for (unsigned i = 0; i < 25; i++) {
            const unsigned x = i % 5, y = i / 5;
            const uint64_t theta =
                columns[(x + 4) % 5] ^ rotated(columns[(x + 1) % 5], 1);
            b[y + 5 * ((2 * x + 3 * y) % 5)] = rotated(a[i] ^ theta, Turns[i]);
        }
#pragma GCC unroll 25
        for (unsigned i = 0; i < 25; i++) {
            const unsigned row = i - i % 5;
            a[i] = b[i] ^ (~b[row + (i + 1) % 5] & b[row + (i + 2) % 5]);
        }
        a[0] ^= constant;
    }
}

} // anonymous namespace

std::array<uint8_t, 32>
sha3(ByteView message)
{
    State state{};
    auto absorb = [&](size_t at, uint64_t byte) {
        state[at / 8] ^= byte << at % 8 * 8;
    };
    size_t at = 0;
    for (size_t i = 0; i < message.size; i++) {
        absorb(at, message.data[i]);
        if (++at == Sha3Rate) {
            permute(state);
            at = 0;
        }
    }
    absorb(at, 0x06);
    absorb(Sha3Rate - 1, 0x80);
    permute(state);

    std::array<uint8_t, 32> digest;
    for (size_t i = 0; i < digest.size(); i++)
        digest[i] = state[i / 8] >> i % 8 * 8;
    return digest;
}

Block
Sha3Mac::of(const Block &tweak, const uint8_t *message) const
{
    constexpr size_t LongestKey = 32, LongestMessage = 4096;
    uint8_t input[LongestKey + sizeof tweak + LongestMessage];
    uint8_t *end = std::copy(key.begin(), key.end(), input);
    end = std::copy(tweak.begin(), tweak.end(), end);
    end = std::copy_n(message, size, end);
    Block mac;
    std::copy_n(sha3({input, size_t(end - input)}).begin(), mac.size(),
                mac.begin());
    return mac;
}

} // namespace cryptoguard
