#include "mem/crypto_guard/core/schemes/timestamped.hh"

namespace cryptoguard
{

namespace
{

class GcmCipher : public Cipher
{
  public:
    explicit GcmCipher(const Key &key) : gcm(key) {}

    Block apply(Direction direction, Nonce nonce, ByteView in,
                uint8_t *out) const override
    {
        return gcm.apply(direction, nonce, in, out);
    }

  private:
    const Gcm gcm;
};

const bool registered = registerScheme(TimestampedScheme::type<GcmCipher>(
    "gcm", "AES-GCM, with a timestamp on chip for each group"));

} // anonymous namespace

} // namespace cryptoguard
