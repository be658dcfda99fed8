#include "mem/crypto_guard/core/crypto/xts.hh"

#include <stdexcept>

namespace cryptoguard
{

namespace
{

Block
timesAlpha(const Block &mask)
{
    Block next;
    next[0] = mask[0] << 1 ^ (mask[15] & 0x80 ? 0x87 : 0);
    for (unsigned i = 1; i < 16; i++)
        next[i] = mask[i] << 1 | mask[i - 1] >> 7;
    return next;
}

} // anonymous namespace

void
Xts::apply(Direction direction, const Block &tweak, ByteView in,
           uint8_t *out) const
{
    if (!in.size || in.size % 16)
        throw std::invalid_argument(
            "an XTS data unit must be whole 16-byte blocks");
    Block mask = tweaks.encrypt(tweak);
    for (size_t at = 0; at < in.size; at += 16, mask = timesAlpha(mask)) {
        Block block;
        xorBytes(block.data(), in.data + at, mask.data(), 16);
        block = direction == Direction::Encrypt ? data.encrypt(block)
                                                : data.decrypt(block);
        xorBytes(out + at, block.data(), mask.data(), 16);
    }
}

} // namespace cryptoguard
