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
          job(Engine(config).message(groupBlocks()))
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        if (plan) {
            plan->reads.push_back({dataOf(group), Traffic::Data});
            plan->open(job);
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
            plan->seal(job);
            plan->writes.push_back({dataOf(group), Traffic::Data});
        }
        uint8_t cipher[MaxGroup.count];
        xts.apply(Direction::Encrypt, tweakOf(group),
                  {plain, layout.groupSize.count}, cipher);
        memory.write(dataOf(group), cipher);
        states.at(group.index).written = true;
    }

  private:
    static Block tweakOf(Group group)
    {
        Block little_endian{};
        for (unsigned i = 0; i < 8; i++)
            little_endian[i] = group.address.value >> 8 * i;
        return little_endian;
    }

    const Xts xts;
    const Job job;
};

const bool registered = [] {
    SchemeType type;
    type.name = type.engineMode = "xts";
    type.defaultEngine = "xts-4p";
    type.make = [](const Scheme::Context &context) {
        return std::make_unique<XtsScheme>(context);
    };
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard
