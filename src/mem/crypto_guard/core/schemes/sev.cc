#include <algorithm>

#include "mem/crypto_guard/core/crypto/aes.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

namespace
{

/**
 * XEX in the manner of AMD SEV. A block's tweak is the sum of a constant for
 * each set bit of its address, and so takes no AES of its own.
 */
class SevScheme : public Scheme
{
  public:
    explicit SevScheme(const Context &context)
        : Scheme(context), aes(parseKey(config.key))
    {
        const Aes source(deriveKey(parseKey(config.key), KeyUse::XtsTweak));
        for (uint8_t bit = 0; bit < constants.size(); bit++)
            constants[bit] = source.encrypt({bit});
    }

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            const StepId data = plan->read(dataOf(group), Traffic::Data);
            plan->deliver(plan->aes(groupBlocks(), {data}));
        }
        if (!isWritten(group)) {
            std::fill_n(plain, layout.groupSize.count, 0);
            return;
        }
        memory.read(dataOf(group), plain);
        apply(&Aes::decrypt, group, plain, plain);
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            const StepId sealed =
                plan->sealing(plan->aes(groupBlocks(), {plan->verified()}));
            plan->write(dataOf(group), Traffic::Data, {sealed});
        }
        uint8_t cipher[MaxGroup.count];
        apply(&Aes::encrypt, group, plain, cipher);
        memory.write(dataOf(group), cipher);
        states.at(group.index).written = true;
    }

    Ageing ageing() const override { return Ageing::Nothing; }

  private:
    Block tweakOf(uint64_t address) const
    {
        Block sum{};
        for (; address; address &= address - 1)
            sum = xored(sum, constants[__builtin_ctzll(address)]);
        return sum;
    }

    void apply(Block (Aes::*way)(const Block &) const, Group group,
               const uint8_t *in, uint8_t *out) const
    {
        const Block of_line = tweakOf(group.address.value);
        for (size_t at = 0; at < layout.groupSize.count; at += 16) {
            const Block tweak = xored(of_line, tweakOf(at));
            Block block;
            xorBytes(block.data(), in + at, tweak.data(), 16);
            xorBytes(out + at, (aes.*way)(block).data(), tweak.data(), 16);
        }
    }

    const Aes aes;
    std::array<Block, 64> constants;
};

const bool registered = [] {
    SchemeType type;
    type.name = "sev";
    type.summary = "AES-XEX with no tag, in the manner of AMD SEV";
    type.engineMode = "xts";
    type.defaultEngine = "xts-4p";
    type.recovers = [](const Config &) { return true; };
    type.make = makeScheme<SevScheme>;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
