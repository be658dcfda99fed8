#include <algorithm>

#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/crypto/sha3.hh"
#include "mem/crypto_guard/core/crypto/xts.hh"
#include "mem/crypto_guard/core/macs/mac_store.hh"

namespace cryptoguard
{

namespace
{

constexpr MacWidth TdxMac{Bytes(4), 28};

/** XTS and a short MAC, with no counter: an old copy is as good as the new. */
class TdxScheme : public Scheme
{
  public:
    explicit TdxScheme(const Context &context)
        : Scheme(context),
          xts(parseKey(config.key),
              deriveKey(parseKey(config.key), KeyUse::XtsTweak)),
          sha3(deriveKey(parseKey(config.key), KeyUse::Sha3Mac),
               layout.groupSize.count),
          message{groupBlocks()}, speculative(speculates(config)),
          width(TdxMac.under(config)), tags(context, width.slot)
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            // The MAC is of the ciphertext, so it is made beside the
            // decryption.
            const StepId data = plan->read(dataOf(group), Traffic::Data);
            const StepId tag = tags.fetch(group, *plan);
            const StepId decrypted = plan->open(message, NoStep, {data});
            const StepId checked = plan->join(
                {decrypted, tag, plan->sha3(sha3.permutations, {data})});
            plan->deliver(speculative ? decrypted : checked, checked);
        }
        if (!isWritten(group)) {
            std::fill_n(plain, layout.groupSize.count, 0);
            return;
        }
        memory.read(dataOf(group), plain);
        if (tags.get(group) != macOf(group, plain))
            throw Violation(group.address,
                            "the MAC does not match the data and its address");
        xts.apply(Direction::Decrypt, Xts::tweakOf(group.address.value),
                  {plain, layout.groupSize.count}, plain);
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            const StepId encrypted = plan->seal(message, {plan->verified()});
            const StepId sealed =
                plan->sealing(plan->sha3(sha3.permutations, {encrypted}));
            plan->write(dataOf(group), Traffic::Data, {sealed});
            tags.send(group, sealed, *plan);
        }
        uint8_t cipher[MaxGroup.count];
        xts.apply(Direction::Encrypt, Xts::tweakOf(group.address.value),
                  {plain, layout.groupSize.count}, cipher);
        memory.write(dataOf(group), cipher);
        tags.put(group, macOf(group, cipher));
        states.at(group.index).written = true;
    }

    Ageing ageing() const override
    {
        return tags.isCached() ? Ageing::LoadsAndStores : Ageing::Nothing;
    }
    void age(Group group, bool stores, Plan *plan) override
    {
        tags.age(group, stores, plan);
    }

    void flush() override { tags.flush(); }
    void evict(Group group) override { tags.evict(group); }

    Footprint footprint(Group group) const override
    {
        return {dataOf(group), tags.of(group), {}};
    }

    void save(std::ostream &out) const override
    {
        tags.requireFlushed();
        Scheme::save(out);
    }

  private:
    Block macOf(Group group, const uint8_t *cipher) const
    {
        const Block tweak = Xts::tweakOf(group.address.value);
        return truncated(sha3.of(tweak, cipher), width.bits);
    }

    const Xts xts;
    const Sha3Mac sha3;
    const Message message;
    const bool speculative;
    const MacWidth width;
    MacStore tags;
};

const bool registered = [] {
    SchemeType type;
    type.name = "tdx";
    type.summary = "AES-XTS and a 28-bit MAC, in the manner of Intel TDX";
    type.engineMode = "xts";
    type.defaultEngine = "xts-4p";
    type.authenticates = true;
    type.catches = {true, true, false};
    type.recovers = MacStore::keepsNothingBack;
    MacStore::declare(type, TdxMac.slot);
    type.own[TagPlace.name] = std::string("ecc");
    type.make = makeScheme<TdxScheme>;
    type.storage = [](const Config &config) {
        return MacStore::storage(config, TdxMac.under(config).slot);
    };
    type.check = MacStore::check;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
