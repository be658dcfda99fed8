#include "mem/crypto_guard/core/crypto/gcm.hh"

#include <algorithm>
#include <stdexcept>

namespace cryptoguard
{

Gcm::Gcm(const Key &key, CryptoPath path)
    : aes(key, path), ghash(aes.encrypt({}), path), path(path)
{}

Block
Gcm::hashWithLengths(ByteView first, ByteView second) const
{
    Block lengths;
    storeBig(&lengths[0], 8, 8 * first.size);
    storeBig(&lengths[8], 8, 8 * second.size);
    return ghash.update(ghash.update(ghash.update({}, first), second),
                        {lengths.data(), lengths.size()});
}

Block
Gcm::general(Direction direction, ByteView iv, ByteView associated,
             ByteView in, uint8_t *out) const
{
    Block counter{};
    if (iv.size == 12) {
        std::copy_n(iv.data, 12, counter.begin());
        counter[15] = 1;
    } else {
        counter = hashWithLengths({}, iv);
    }
    const Block mask = aes.encrypt(counter);

    Block hash{};
    if (direction == Direction::Decrypt)
        hash = hashWithLengths(associated, in);
    for (size_t at = 0; at < in.size; at += 16) {
        storeBig(&counter[12], 4, loadBig(&counter[12], 4) + 1);
        xorBytes(out + at, in.data + at, aes.encrypt(counter).data(),
                 std::min<size_t>(16, in.size - at));
    }
    if (direction == Direction::Encrypt)
        hash = hashWithLengths(associated, {out, in.size});
    return xored(hash, mask);
}

Block
Gcm::apply(Direction direction, ByteView iv, ByteView associated, ByteView in,
           uint8_t *out) const
{
    if (!iv.size)
        throw std::invalid_argument("a GCM IV must not be empty");
    if (iv.size != 12 || associated.size)
        return general(direction, iv, associated, in, out);
    // This way the standard's vectors also test what the schemes call.
    return apply(direction,
                 {loadBig(iv.data, 8), uint32_t(loadBig(iv.data + 8, 4))}, in,
                 out);
}

} // namespace cryptoguard
