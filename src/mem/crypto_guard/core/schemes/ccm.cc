#include "mem/crypto_guard/core/crypto/ccm.hh"

#include "mem/crypto_guard/core/schemes/timestamped.hh"

namespace cryptoguard
{

namespace
{

class CcmCipher : public Cipher
{
  public:
    explicit CcmCipher(const Key &key) : aes(key) {}

    Block apply(Direction direction, Nonce nonce, ByteView in,
                uint8_t *out) const override
    {
        const auto bytes = nonce.bytes();
        return Ccm(aes, {bytes.data(), bytes.size()}, in.size, 16)
            .apply(direction, {}, in.data, out);
    }

  private:
    const Aes aes;
};

const bool registered = [] {
    SchemeType type = TimestampedScheme::type<CcmCipher>(
        "ccm", "AES-CCM, with a timestamp on chip for each group");
    type.engineMode = "ccm";
    type.defaultEngine = "compact-ccm";
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
