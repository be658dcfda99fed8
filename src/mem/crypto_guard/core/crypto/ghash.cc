#include "mem/crypto_guard/core/crypto/ghash.hh"

#include <algorithm>

#include "mem/crypto_guard/core/crypto/aes_ni.hh"

namespace cryptoguard
{

Ghash::Element
Ghash::timesX(Element e)
{
    // GCM puts x^0 in the top bit, so multiplying by x shifts right.
    return {e.high >> 1 ^ (e.low & 1 ? uint64_t(0xe1) << 56 : 0),
            e.low >> 1 | e.high << 63};
}

Ghash::Ghash(const Block &subkey, CryptoPath path) : path(path)
{
    if (path == CryptoPath::AesNi) {
        fast = aes_ni::powers(subkey);
        return;
    }
    Element h{loadBig(&subkey[0], 8), loadBig(&subkey[8], 8)};
    for (unsigned bit = 8; bit; bit >>= 1, h = timesX(h)) {
        for (unsigned nibble = 0; nibble < 16; nibble++) {
            if (nibble & bit) {
                multiples[nibble].high ^= h.high;
                multiples[nibble].low ^= h.low;
            }
        }
    }
    for (unsigned nibble = 0; nibble < 16; nibble++)
        folds[nibble] = timesX(timesX(timesX(timesX({0, nibble})))).high;
}

Block
Ghash::multiply(const Block &x) const
{
    Element z{0, 0};
    for (unsigned i = 32; i-- > 0;) {
        const Element &term = multiples[i % 2 ? x[i / 2] & 15 : x[i / 2] >> 4];
        z = {z.high >> 4 ^ folds[z.low & 15] ^ term.high,
             (z.low >> 4 | z.high << 60) ^ term.low};
    }
    Block product;
    storeBig(&product[0], 8, z.high);
    storeBig(&product[8], 8, z.low);
    return product;
}

Block
Ghash::update(Block state, ByteView bytes) const
{
    const size_t whole = bytes.size / 16 * 16;
    if (path == CryptoPath::AesNi) {
        state = aes_ni::ghash(fast, state, {bytes.data, whole});
    } else {
        for (size_t at = 0; at < whole; at += 16) {
            xorBytes(state.data(), state.data(), bytes.data + at, 16);
            state = multiply(state);
        }
    }
    if (whole == bytes.size)
        return state;
    Block last{};
    std::copy(bytes.data + whole, bytes.data + bytes.size, last.begin());
    return update(state, {last.data(), last.size()});
}

} // namespace cryptoguard
