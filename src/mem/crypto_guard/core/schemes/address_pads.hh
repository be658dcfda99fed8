#ifndef __MEM_CRYPTO_GUARD_CORE_SCHEMES_ADDRESS_PADS_HH__
#define __MEM_CRYPTO_GUARD_CORE_SCHEMES_ADDRESS_PADS_HH__

#include <algorithm>

#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

/**
 * Counter mode with a block's number in memory as its counter, and no tag.
 *
 * A Pads is made from a Key. Its `of(counter)` returns an array of bytes, as
 * long as its cipher's block.
 */
template <typename Pads>
class AddressPadScheme : public Scheme
{
  public:
    static SchemeType type(const std::string &name, const std::string &summary)
    {
        SchemeType type;
        type.name = type.engineMode = name;
        type.summary = summary;
        type.readOnly = true;
        type.recovers = [](const Config &) { return true; };
        type.make = makeScheme<AddressPadScheme>;
        return type;
    }

    explicit AddressPadScheme(const Context &context)
        : Scheme(context), pads(parseKey(config.key)), message{groupBlocks()}
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            const StepId data = plan->read(dataOf(group), Traffic::Data);
            // The pads need only the address, whatever `overlap` says.
            const StepId key_stream = plan->keyStream(message, NoStep, {});
            plan->deliver(plan->finish(message, key_stream, {data}));
        }
        if (!isWritten(group)) {
            std::fill_n(plain, layout.groupSize.count, 0);
            return;
        }
        memory.read(dataOf(group), plain);
        addPads(group, plain, plain);
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            const StepId sealed = plan->seal(message, {plan->verified()});
            plan->write(dataOf(group), Traffic::Data, {sealed});
        }
        uint8_t cipher[MaxGroup.count];
        addPads(group, plain, cipher);
        memory.write(dataOf(group), cipher);
        states.at(group.index).written = true;
    }

    Ageing ageing() const override { return Ageing::Nothing; }

  private:
    void addPads(Group group, const uint8_t *in, uint8_t *out) const
    {
        constexpr size_t size = sizeof(pads.of(0));
        for (size_t at = 0; at < layout.groupSize.count; at += size) {
            const auto pad = pads.of((group.address.value + at) / size);
            xorBytes(out + at, in + at, pad.data(), size);
        }
    }

    const Pads pads;
    const Message message;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SCHEMES_ADDRESS_PADS_HH__
