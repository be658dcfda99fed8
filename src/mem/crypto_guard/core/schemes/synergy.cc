#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

constexpr Bytes ParitySize{8};

Design
synergy(const Config &)
{
    return {{&wholeCounters()}};
}

/** The MAC has taken the ECC chip, so errors need a parity somewhere else. */
class SynergyScheme : public TreeScheme
{
  public:
    explicit SynergyScheme(const Context &context)
        : TreeScheme(context, synergy(context.config))
    {}

    Ageing ageing() const override { return Ageing::LoadsAndStores; }

  private:
    /** The sum over nine chips, of which each has one byte of every beat. */
    void stored(Group group, const uint8_t *sealed, const Block &mac,
                StepId ready, Plan *plan) override
    {
        Block parity = mac;
        xorBytes(&parity[0], &parity[0], &mac[8], ParitySize.count);
        for (size_t at = 0; at < layout.groupSize.count; at++)
            parity[at / 8 % ParitySize.count] ^= sealed[at];
        const Extent extent{Address(config.metadata_base) + geometry.total +
                                ParitySize * group.index,
                            ParitySize};
        memory.write(extent, parity.data());
        if (plan)
            plan->write(extent, Traffic::Parity, {ready});
    }
};

const bool registered = [] {
    SchemeType type = TreeScheme::type(
        "synergy",
        "Synergy: SGX's tree, with MACs in the ECC chip and a parity",
        synergy);
    type.own[TagPlace.name] = std::string("ecc");
    type.make = makeScheme<SynergyScheme>;
    type.storage = [of_tree = type.storage](const Config &config) {
        Storage storage = of_tree(config);
        storage.offChip += ParitySize * Layout(config).groups();
        return storage;
    };
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
