#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/schemes/timestamped.hh"

namespace cryptoguard
{

namespace
{

/** Algorithms 1 and 2 of Zhang et al. 2021. */
class ZhangCipher : public Cipher
{
  public:
    /** The first pad is also the mask, which is what makes it forgeable. */
    static constexpr bool Masked = false;

    explicit ZhangCipher(const Key &key) : aes(key), ghash(aes.encrypt({})) {}

    Block apply(Direction direction, Nonce nonce, ByteView in,
                uint8_t *out) const override
    {
        Block hash{};
        if (direction == Direction::Decrypt)
            hash = ghash.update({}, in);
        const Block first_pad = pad(nonce.high, nonce.low);
        xorBytes(out, in.data, first_pad.data(), 16);
        for (size_t at = 16; at < in.size; at += 16)
            xorBytes(out + at, in.data + at,
                     pad(nonce.high + at, nonce.low).data(), 16);
        if (direction == Direction::Encrypt)
            hash = ghash.update({}, {out, in.size});
        return xored(hash, first_pad);
    }

  private:
    Block pad(uint64_t block_address, uint32_t timestamp) const
    {
        Block seed{};
        storeBig(&seed[0], 4, block_address);
        storeBig(&seed[12], 4, timestamp);
        return aes.encrypt(seed);
    }

    const Aes aes;
    const Ghash ghash;
};

const bool registered = [] {
    SchemeType type = TimestampedScheme::type<ZhangCipher>(
        "zhang", "The scheme of Zhang et al. 2021, as published");
    type.warning = "the zhang scheme is insecure: known plaintext lets an "
                   "attacker forge its tags";
    type.check = [](const Config &config) {
        TimestampedScheme::check(config);
        require(config.protected_ranges.back().second <= uint64_t(1) << 32,
                "the zhang scheme has 32-bit addresses, so it cannot protect "
                "memory above 4 GiB");
    };
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
