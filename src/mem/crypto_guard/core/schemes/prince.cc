#include "mem/crypto_guard/core/crypto/prince.hh"

#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/schemes/address_pads.hh"

namespace cryptoguard
{

namespace
{

class PrincePads
{
  public:
    explicit PrincePads(const Key &key) : prince(key) {}

    std::array<uint8_t, 8> of(uint64_t counter) const
    {
        std::array<uint8_t, 8> pad;
        storeBig(pad.data(), pad.size(), prince.encrypt(counter));
        return pad;
    }

  private:
    const Prince prince;
};

const bool registered = [] {
    SchemeType type = AddressPadScheme<PrincePads>::type(
        "prince", "PRINCE with the address as its counter, and no tag");
    type.defaultEngine = "unrolled-prince";
    type.check = [](const Config &config) {
        require(parseKey(config.key).size() == 16,
                "PRINCE takes only a 128-bit key, of 32 hex digits");
    };
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
