#include "mem/crypto_guard/core/tree/mac_place.hh"

#include <algorithm>

namespace cryptoguard::tree
{

namespace
{

class UncachedMacs : public MacPlace
{
  public:
    UncachedMacs(const Geometry &geometry, Memory &memory)
        : geometry(geometry), memory(memory)
    {}

    Block get(Group group, Traffic traffic, Plan *plan) override
    {
        if (plan)
            plan->read(geometry.macOf(group), traffic);
        Block mac{};
        memory.read(geometry.macOf(group), mac.data());
        return mac;
    }

    void put(Group group, const Block &mac, Traffic traffic,
             Plan *plan) override
    {
        if (plan)
            plan->write(geometry.macOf(group), traffic);
        memory.write(geometry.macOf(group), mac.data());
    }

  private:
    const Geometry geometry;
    Memory &memory;
};

class EccMacs : public UncachedMacs
{
  public:
    using UncachedMacs::UncachedMacs;

    Block get(Group group, Traffic traffic, Plan *) override
    {
        return UncachedMacs::get(group, traffic, nullptr);
    }

    void put(Group group, const Block &mac, Traffic traffic, Plan *) override
    {
        UncachedMacs::put(group, mac, traffic, nullptr);
    }
};

class CachedMacs : public MacPlace
{
  public:
    CachedMacs(const Geometry &geometry, MetadataStore &store)
        : geometry(geometry), store(store)
    {}

    Block get(Group group, Traffic, Plan *plan) override
    {
        const BlockBytes macs =
            store.read(geometry.macBlockOf(group), plan).bytes;
        Block mac{};
        std::copy_n(&macs[geometry.macOffsetOf(group)], geometry.macSize.count,
                    mac.begin());
        return mac;
    }

    void put(Group group, const Block &mac, Traffic, Plan *plan) override
    {
        store.write(geometry.macBlockOf(group), geometry.macOffsetOf(group),
                    {mac.data(), geometry.macSize.count}, plan);
    }

    void evict(Group group) override
    {
        store.evict(geometry.macBlockOf(group));
    }

  private:
    const Geometry geometry;
    MetadataStore &store;
};

} // anonymous namespace

std::unique_ptr<MacPlace>
uncachedMacs(const Geometry &geometry, Memory &memory)
{
    return std::make_unique<UncachedMacs>(geometry, memory);
}

std::unique_ptr<MacPlace>
eccMacs(const Geometry &geometry, Memory &memory)
{
    return std::make_unique<EccMacs>(geometry, memory);
}

std::unique_ptr<MacPlace>
cachedMacs(const Geometry &geometry, MetadataStore &store)
{
    return std::make_unique<CachedMacs>(geometry, store);
}

} // namespace cryptoguard::tree
