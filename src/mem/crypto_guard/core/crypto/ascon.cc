#include "mem/crypto_guard/core/crypto/ascon.hh"

#include <stdexcept>

namespace cryptoguard
{

namespace
{

constexpr uint64_t InitialValue = 0x00001000808c0001;
constexpr size_t Rate = 16;

uint64_t
loadLittle(const uint8_t *bytes)
{
    return __builtin_bswap64(loadBig(bytes, 8));
}

uint64_t
diffused(uint64_t x, unsigned a, unsigned b)
{
    return x ^ (x >> a | x << (64 - a)) ^ (x >> b | x << (64 - b));
}

struct Duplex
{
    /** A shorter permutation is the last rounds of the longest. */
    void permute(unsigned rounds)
    {
        for (unsigned round = 12 - rounds; round < 12; round++) {
            // The S-box is Keccak's chi between two affine layers.
            const uint64_t a = words[0] ^ words[4], b = words[1],
                           c = words[2] ^ words[1] ^ (0xf0 - 15 * round),
                           d = words[3], e = words[4] ^ words[3];
            const uint64_t chi[] = {a ^ (~b & c), b ^ (~c & d), c ^ (~d & e),
                                    d ^ (~e & a), e ^ (~a & b)};
            words = {
                diffused(chi[0] ^ chi[4], 19, 28),
                diffused(chi[1] ^ chi[0], 61, 39), diffused(~chi[2], 1, 6),
                diffused(chi[3] ^ chi[2], 10, 17), diffused(chi[4], 7, 41)};
        }
    }

    uint8_t byte(size_t at) const { return words[at / 8] >> at % 8 * 8; }
    void add(size_t at, uint64_t byte) { words[at / 8] ^= byte << at % 8 * 8; }

    /**
     * Take in and pad a string. Its last block, which may be all padding, is
     * not permuted.
     *
     * @param next Given a byte's place and its pad, returns its plaintext.
     */
    template <typename Next>
    void absorb(size_t size, Next next)
    {
        for (size_t at = 0; at < size; at++) {
            add(at % Rate, next(at, byte(at % Rate)));
            if (at % Rate == Rate - 1)
                permute(8);
        }
        add(size % Rate, 1);
    }

    std::array<uint64_t, 5> words;
};

} // anonymous namespace

Ascon::Ascon(const Key &key)
{
    if (key.size() != 16)
        throw std::invalid_argument("an Ascon key has 16 bytes");
    k0 = loadLittle(&key[0]);
    k1 = loadLittle(&key[8]);
}

Block
Ascon::apply(Direction direction, const Block &nonce, ByteView associated,
             ByteView in, uint8_t *out) const
{
    Duplex state{
        {InitialValue, k0, k1, loadLittle(&nonce[0]), loadLittle(&nonce[8])}};
    auto add_key = [&](size_t word) {
        state.words[word] ^= k0;
        state.words[word + 1] ^= k1;
    };
    state.permute(12);
    add_key(3);

    if (associated.size) {
        state.absorb(associated.size,
                     [&](size_t at, uint8_t) { return associated.data[at]; });
        state.permute(8);
    }
    state.words[4] ^= uint64_t(1) << 63;

    state.absorb(in.size, [&](size_t at, uint8_t pad) {
        const uint8_t given = in.data[at];
        out[at] = given ^ pad;
        return direction == Direction::Encrypt ? given : out[at];
    });

    add_key(2);
    state.permute(12);
    add_key(3);
    Block tag;
    for (size_t at = 0; at < tag.size(); at++)
        tag[at] = state.byte(3 * 8 + at);
    return tag;
}

} // namespace cryptoguard
