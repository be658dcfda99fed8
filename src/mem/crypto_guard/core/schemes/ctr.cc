#include "mem/crypto_guard/core/crypto/aes.hh"
#include "mem/crypto_guard/core/schemes/address_pads.hh"

namespace cryptoguard
{

namespace
{

class AesPads
{
  public:
    explicit AesPads(const Key &key) : aes(key) {}

    Block of(uint64_t counter) const
    {
        Block block;
        storeBig(block.data(), block.size(), counter);
        return aes.encrypt(block);
    }

  private:
    const Aes aes;
};

const bool registered = [] {
    SchemeType type = AddressPadScheme<AesPads>::type(
        "ctr", "AES-CTR with the address as its counter, and no tag");
    type.defaultEngine = "iterative-ctr";
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
