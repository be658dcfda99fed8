#include "mem/crypto_guard/core/crypto/ccm.hh"

#include <algorithm>
#include <stdexcept>

namespace cryptoguard
{

Ccm::Ccm(const Aes &aes, ByteView nonce, size_t message_size, size_t tag_size)
    : aes(aes), nonce(nonce), messageSize(message_size), tagSize(tag_size)
{
    if (nonce.size < 7 || nonce.size > 13)
        throw std::invalid_argument("a CCM nonce has 7 to 13 bytes");
    if (tag_size < 4 || tag_size > 16 || tag_size % 2)
        throw std::invalid_argument(
            "a CCM tag has 4, 6, 8, 10, 12, 14 or 16 bytes");
    if (nonce.size > 7 && uint64_t(message_size) >> 8 * (15 - nonce.size))
        throw std::invalid_argument(
            "the message is too long for a CCM nonce of this size");
}

Block
Ccm::formatted(uint8_t flags, uint64_t number) const
{
    Block block{uint8_t(flags | (14 - nonce.size))};
    storeBig(&block[8], 8, number);
    std::copy_n(nonce.data, nonce.size, &block[1]);
    return block;
}

Block
Ccm::chain(Block state, ByteView bytes) const
{
    for (size_t at = 0; at < bytes.size; at += 16) {
        xorBytes(state.data(), state.data(), bytes.data + at,
                 std::min<size_t>(16, bytes.size - at));
        state = aes.encrypt(state);
    }
    return state;
}

void
Ccm::counterMode(const uint8_t *in, uint8_t *out) const
{
    for (size_t at = 0; at < messageSize; at += 16) {
        xorBytes(out + at, in + at,
                 aes.encrypt(formatted(0, 1 + at / 16)).data(),
                 std::min<size_t>(16, messageSize - at));
    }
}

Block
Ccm::tag(ByteView associated, ByteView plain) const
{
    const uint8_t flags = (associated.size ? 0x40 : 0) | (tagSize - 2) / 2
                                                             << 3;
    Block state = aes.encrypt(formatted(flags, messageSize));
    if (associated.size) {
        // Appendix A.2.2: a length of 2, 4 or 8 bytes; the last two have a
        // marker.
        const uint64_t size = associated.size;
        const size_t width = size < 0xff00 ? 2 : size >> 32 ? 8 : 4;
        std::vector<uint8_t> encoded(width == 2 ? 2 : 2 + width, 0xff);
        encoded[1] = width == 4 ? 0xfe : 0xff;
        storeBig(&encoded[encoded.size() - width], width, size);
        encoded.insert(encoded.end(), associated.data, associated.data + size);
        state = chain(state, {encoded.data(), encoded.size()});
    }
    return xored(chain(state, plain), aes.encrypt(formatted(0, 0)));
}

Block
Ccm::apply(Direction direction, ByteView associated, const uint8_t *in,
           uint8_t *out) const
{
    if (direction == Direction::Decrypt) {
        counterMode(in, out);
        return tag(associated, {out, messageSize});
    }
    const Block result = tag(associated, {in, messageSize});
    counterMode(in, out);
    return result;
}

} // namespace cryptoguard
