#include <algorithm>
#include <numeric>

#include "mem/crypto_guard/core/crypto/ccm.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/schemes/timestamped.hh"

namespace cryptoguard
{

namespace
{

/** Pammu et al. 2019: CCM over a MAC input that is compressed 16 to 1. */
class AmpMpCipher : public Cipher
{
  public:
    explicit AmpMpCipher(const Key &key) : aes(key)
    {
        // The paper draws this order from a TRNG. Ours comes from the key.
        const Key ranks = deriveKey(key, KeyUse::MatrixOrder);
        std::array<uint8_t, 16> coefficients;
        std::iota(coefficients.begin(), coefficients.end(), 0);
        std::stable_sort(
            coefficients.begin(), coefficients.end(),
            [&](uint8_t a, uint8_t b) { return ranks[a] < ranks[b]; });
        for (size_t k = 0; k < 16; k++) {
            for (unsigned byte = 0; byte < 256; byte++)
                products[k][byte] = multiplyBytes(byte, coefficients[k]);
        }
    }

    static Key adjust(Key next, const Key &last, const Key &before_last)
    {
        return adjustKey(std::move(next), last, before_last);
    }

    Block apply(Direction direction, Nonce nonce, ByteView in,
                uint8_t *out) const override
    {
        const auto bytes = nonce.bytes();
        const Ccm ccm(aes, {bytes.data(), bytes.size()}, in.size, 16);
        if (direction == Direction::Decrypt) {
            ccm.counterMode(in.data, out);
            return compressedTag(ccm, {out, in.size});
        }
        const Block tag = compressedTag(ccm, in);
        ccm.counterMode(in.data, out);
        return tag;
    }

  private:
    /** Eq. 6: of m sums, sum j takes blocks j, j + m, j + 2m and so on. */
    Block compressedTag(const Ccm &ccm, ByteView plain) const
    {
        const size_t size = 16 * divideUp(plain.size, 256);
        uint8_t sums[MaxGroup.count / 16] = {};
        for (size_t k = 0; k * size < plain.size; k++) {
            for (size_t i = 0; i < size; i++)
                sums[i] ^= products[k][plain.data[k * size + i]];
        }
        return ccm.tag({}, {sums, size});
    }

    const Aes aes;
    std::array<std::array<uint8_t, 256>, 16> products;
};

const bool registered = [] {
    SchemeType type = TimestampedScheme::type<AmpMpCipher>(
        "amp-mp", "The matrix-compressed CCM of Pammu et al. 2019");
    type.engineMode = type.defaultEngine = "amp-mp";
    type.catches.spoof = false;
    type.warning = "the amp-mp scheme is insecure: its matrix compression has "
                   "easy collisions";
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
