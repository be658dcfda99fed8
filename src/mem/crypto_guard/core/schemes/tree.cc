#include <algorithm>

#include "mem/crypto_guard/core/crypto/gcm.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/tree/counter_block.hh"
#include "mem/crypto_guard/core/tree/merkle_tree.hh"

namespace cryptoguard::tree
{

namespace
{

/** GCM with short tags, and its counters under a Bonsai Merkle tree. */
class TreeScheme : public Scheme
{
  public:
    explicit TreeScheme(const Context &context)
        : Scheme(context), geometry(config), metadata(context, geometry),
          gcm(parseKey(config.key)),
          job(Engine(config).message(groupBlocks())),
          split(config.counters == "split"),
          // Whole blocks of MACs are worth moving only if they can be kept.
          cacheMacs(config.cache_macs && config.metadata_cache_bytes)
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        const size_t earlier_reads = plan ? plan->reads.size() : 0;
        const uint64_t counter = countersOf(group, plan).get(slotOf(group));
        if (plan) {
            // The key stream needs the counter, but not yet its check.
            if (plan->reads.size() > earlier_reads)
                plan->readsBeforeEarly = earlier_reads + 1;
            plan->open(job);
        }
        open(group, counter, plain, plan, Traffic::Data);
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        const CounterBlock before = countersOf(group, plan);
        CounterBlock after = before;
        const unsigned slot = slotOf(group);
        if (plan || !before.get(slot)) {
            const bool overflowed = after.advance(slot);
            if (after.get(slot) >> CounterBlock::Bits)
                throw Overflow(group.address, CounterBlock::Bits);
            metadata.write(geometry.counterBlockOf(group), 0,
                           {after.bytes.data(), after.bytes.size()}, plan);
            if (overflowed)
                reencryptPage(group, before, after, *plan);
        }
        if (plan)
            plan->seal(job);
        seal(group, after.get(slot), plain, plan, Traffic::Data);
        states.at(group.index).written = true;
    }

    void settle(Plan &plan) override { metadata.settle(plan); }
    void flush() override { metadata.flush(); }

    Footprint footprint(Group group) const override
    {
        return {dataOf(group), geometry.macOf(group),
                geometry.extentOf(geometry.counterBlockOf(group))};
    }

    uint64_t timestamp(Group group) override
    {
        return countersOf(group, nullptr).get(slotOf(group));
    }

    void save(std::ostream &out) const override
    {
        metadata.save(out);
        Scheme::save(out);
    }

    void restore(std::istream &in) override
    {
        metadata.restore(in);
        Scheme::restore(in);
    }

  private:
    unsigned slotOf(Group group) const
    {
        return group.index % geometry.groupsPerBlock;
    }

    CounterBlock countersOf(Group group, Plan *plan)
    {
        return {metadata.read(geometry.counterBlockOf(group), plan), split};
    }

    /** The group's index in 40 bits, then its counter in 56. */
    static Nonce nonceOf(Group group, uint64_t counter)
    {
        return {group.index << 24 | counter >> 32, uint32_t(counter)};
    }

    static Traffic macTraffic(Traffic data)
    {
        return data == Traffic::Data ? Traffic::Tag : data;
    }

    void open(Group group, uint64_t counter, uint8_t *plain, Plan *plan,
              Traffic kind)
    {
        if (plan)
            plan->reads.push_back({dataOf(group), kind});
        Block stored{};
        if (cacheMacs) {
            const BlockBytes macs =
                metadata.read(geometry.macBlockOf(group), plan);
            std::copy_n(&macs[geometry.macOffsetOf(group)],
                        geometry.macSize.count, stored.begin());
        } else {
            memory.read(geometry.macOf(group), stored.data());
            if (plan)
                plan->reads.push_back(
                    {geometry.macOf(group), macTraffic(kind)});
        }
        if (!counter) {
            std::fill_n(plain, layout.groupSize.count, 0);
            return;
        }
        memory.read(dataOf(group), plain);
        const Block mac =
            gcm.apply(Direction::Decrypt, nonceOf(group, counter),
                      {plain, layout.groupSize.count}, plain);
        if (!std::equal(mac.begin(), mac.begin() + geometry.macSize.count,
                        stored.begin())) {
            throw Violation(
                group.address,
                "the MAC does not match the data, its address and counter " +
                    std::to_string(counter));
        }
    }

    void seal(Group group, uint64_t counter, const uint8_t *plain, Plan *plan,
              Traffic kind)
    {
        uint8_t sealed[MaxGroup.count];
        const Block mac =
            gcm.apply(Direction::Encrypt, nonceOf(group, counter),
                      {plain, layout.groupSize.count}, sealed);
        memory.write(dataOf(group), sealed);
        if (plan)
            plan->writes.push_back({dataOf(group), kind});
        if (cacheMacs) {
            metadata.update(geometry.macBlockOf(group),
                            geometry.macOffsetOf(group),
                            {mac.data(), geometry.macSize.count}, plan);
        } else {
            memory.write(geometry.macOf(group), mac.data());
            if (plan)
                plan->writes.push_back(
                    {geometry.macOf(group), macTraffic(kind)});
        }
    }

    void reencryptPage(Group cause, const CounterBlock &before,
                       const CounterBlock &after, Plan &plan)
    {
        counters.pageReencryptions++;
        for (unsigned slot = 0; slot < geometry.groupsPerBlock; slot++) {
            if (slot == slotOf(cause) || !before.get(slot))
                continue;
            const Group group = layout.at(cause.index - slotOf(cause) + slot);
            uint8_t plain[MaxGroup.count];
            open(group, before.get(slot), plain, &plan, Traffic::Reencryption);
            seal(group, after.get(slot), plain, &plan, Traffic::Reencryption);
            plan.reencrypt(job);
        }
    }

    const Geometry geometry;
    MerkleTree metadata;
    const Gcm gcm;
    const Job job;
    const bool split, cacheMacs;
};

void
check(const Config &config)
{
    require(isPowerOfTwo(config.tree_arity) && config.tree_arity >= 2 &&
                config.tree_arity <= 16,
            "the tree's arity must be 2, 4, 8 or 16");
    require(config.mac_bytes == 4 || config.mac_bytes == 8 ||
                config.mac_bytes == 16,
            "a MAC has 4, 8 or 16 bytes");
    require(
        config.metadata_cache_assoc >= 1 &&
            config.metadata_cache_bytes %
                    (BlockSize.count * config.metadata_cache_assoc) ==
                0,
        "the metadata cache (" + std::to_string(config.metadata_cache_bytes) +
            " bytes) must be whole sets of " +
            std::to_string(config.metadata_cache_assoc) + " ways of 64 bytes");
    require(Layout(config).groups() >> 40 == 0,
            "the tree covers fewer than 2^40 groups");
}

const bool registered = [] {
    SchemeType type;
    type.name = "tree";
    type.engineMode = "gcm";
    type.defaultEngine = "zhang-4p";
    type.authenticates = true;
    type.make = [](const Scheme::Context &context) {
        return std::make_unique<TreeScheme>(context);
    };
    type.storage = [](const Config &config) {
        const Geometry geometry(config);
        return Storage{{},
                       Bytes(config.metadata_cache_bytes) + BlockSize,
                       geometry.macZone,
                       geometry.total};
    };
    type.check = check;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
