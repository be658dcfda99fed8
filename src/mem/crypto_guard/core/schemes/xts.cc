#include "mem/crypto_guard/core/crypto/xts.hh"

#include <algorithm>

#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

namespace
{

/** Each line is an XTS data unit, numbered by its physical address. */
class XtsScheme : public Scheme
{
  public:
    explicit XtsScheme(const Context &context)
        : Scheme(context),
          xts(parseKey(config.key),
              deriveKey(parseKey(config.key), KeyUse::XtsTweak)),
          message{groupBlocks()}
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            const StepId data = plan->read(dataOf(group), Traffic::Data);
            plan->deliver(plan->open(message, NoStep, {data}));
        }
        if (!isWritten(group)) {
            std::fill_n(plain, layout.groupSize.count, 0);
            return;
        }
        memory.read(dataOf(group), plain);
        xts.apply(Direction::Decrypt, tweakOf(group),
                  {plain, layout.groupSize.count}, plain);
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            const StepId sealed = plan->seal(message, {plan->verified()});
            plan->write(dataOf(group), Traffic::Data, {sealed});
        }
        uint8_t cipher[MaxGroup.count];
        xts.apply(Direction::Encrypt, tweakOf(group),
                  {plain, layout.groupSize.count}, cipher);
        memory.write(dataOf(group), cipher);
        states.at(group.index).written = true;
    }

    Ageing ageing() const override { return Ageing::Nothing; }

  private:
    static Block tweakOf(Group group)
    {
        return Xts::tweakOf(group.address.value);
    }

    const Xts xts;
    const Message message;
};

const bool registered = [] {
    SchemeType type;
    type.name = type.engineMode = "xts";
    type.defaultEngine = "xts-4p";
    type.summary = "AES-XTS, with no tag";
    type.recovers = [](const Config &) { return true; };
    type.make = makeScheme<XtsScheme>;
    type.caution = [](const Config &config) {
        return parseKey(config.key).size() == 24
                   ? "xts with a 192-bit key is outside NIST SP 800-38E, "
                     "which has 128 and 256"
                   : "";
    };
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
