#include <algorithm>

#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

namespace
{

/** The control: plaintext in memory, and the baseline's timing. */
class NoProtection : public Scheme
{
  public:
    using Scheme::Scheme;

    void load(Group group, uint8_t *plain, Plan *) override
    {
        if (isWritten(group))
            memory.read(dataOf(group), plain);
        else
            std::fill_n(plain, layout.groupSize.count, 0);
    }

    void store(Group group, const uint8_t *plain, Plan *) override
    {
        states.at(group.index).written = true;
        memory.write(dataOf(group), plain);
    }

    Ageing ageing() const override { return Ageing::Nothing; }
};

const bool registered = [] {
    SchemeType type;
    type.name = type.engineMode = type.defaultEngine = "none";
    type.summary = "The control: plaintext, and the baseline's timing";
    type.encrypts = false;
    type.recovers = [](const Config &) { return true; };
    type.make = makeScheme<NoProtection>;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
