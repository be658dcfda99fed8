#ifndef __MACHINE_CPU_STORE_SETS_HH__
#define __MACHINE_CPU_STORE_SETS_HH__

#include <algorithm>
#include <array>
#include <cstdint>

namespace cryptoguard
{

/** gem5 compares the addresses of a load and a store so many bytes at a time.
 */
constexpr uint64_t AliasBytes = 16;

/**
 * Finds the loads that seldom read what a store within the window wrote.
 *
 * Whether such a load passes its store is a matter of timing. Store sets alone
 * would answer one such accident by running its loop one miss at a time, and
 * perhaps in only one run of a pair. These rates follow from the program's
 * order alone, so they are the same in both.
 */
class AliasRates
{
  public:
    void count(uint64_t load_pc, bool aliased)
    {
        Load &load = loads[load_pc / 2 % loads.size()];
        if (load.pc != load_pc)
            load = {load_pc, Often - Weight};
        load.score = std::clamp(load.score + (aliased ? Weight : -1), 0, Most);
    }

    /** Not a store, nor a load that is yet to be counted. */
    bool isRare(uint64_t pc) const
    {
        const Load &load = loads[pc / 2 % loads.size()];
        return load.pc == pc && load.score < Often;
    }

  private:
    /** Assumed. A score rises if more than one in five of its loads alias. */
    static constexpr int Weight = 4, Often = 16, Most = 31;

    struct Load
    {
        uint64_t pc = ~uint64_t(0);
        int score = 0;
    };

    std::array<Load, 2048> loads;
};

/**
 * Predicts which store an access must wait for (Chrysos and Emer, ISCA 1998),
 * with the sizes of gem5's O3. A load that has once passed a store to its
 * bytes joins that store's set, and waits for the set's last store from then
 * on, whatever their addresses.
 */
class StoreSets
{
  public:
    /** The number of the last store in an instruction's set, if it has one. */
    uint64_t *lastStoreFor(uint64_t pc)
    {
        const Member &member = members[placeOf(pc)];
        return member.word == pc / 4 ? &lastStores[member.set] : nullptr;
    }

    void join(uint64_t load_pc, uint64_t store_pc)
    {
        uint16_t set = Size;
        for (uint64_t pc : {load_pc, store_pc}) {
            if (lastStoreFor(pc))
                set = std::min(set, members[placeOf(pc)].set);
        }
        set = set == Size ? placeOf(load_pc) : set;
        for (uint64_t pc : {load_pc, store_pc})
            members[placeOf(pc)] = {pc / 4, set};
    }

    /** All is forgotten now and then, or the sets would only grow. */
    void countStore()
    {
        if (++stores > Memory) {
            stores = 0;
            members = {};
        }
    }

  private:
    static constexpr uint16_t Size = 1024;
    static constexpr unsigned Memory = 250000;

    struct Member
    {
        uint64_t word = ~uint64_t(0);
        uint16_t set = 0;
    };

    static uint16_t placeOf(uint64_t pc) { return pc / 4 % Size; }

    std::array<Member, Size> members;
    std::array<uint64_t, Size> lastStores{};
    unsigned stores = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_STORE_SETS_HH__
