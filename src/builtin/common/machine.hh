#ifndef __BUILTIN_COMMON_MACHINE_HH__
#define __BUILTIN_COMMON_MACHINE_HH__

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/memory.hh"

namespace cryptoguard::builtin
{

struct CacheShape
{
    /** With no bytes, there is no cache. */
    uint64_t bytes, ways;

    bool operator==(const CacheShape &o) const
    {
        return bytes == o.bytes && ways == o.ways;
    }
};

/** A cache below the L1s, which holds code and data. */
struct OuterShape
{
    CacheShape shape;
    /** Cycles to look a line up. */
    uint64_t latency;
    /** Whether each core has one of its own. */
    bool isPrivate = false;

    bool operator==(const OuterShape &o) const
    {
        return shape == o.shape && latency == o.latency &&
               isPrivate == o.isPrivate;
    }
};

struct CpuSpec
{
    bool out_of_order = false;
    /** Of an out-of-order core. */
    unsigned width = 8, window = 192;
    bool filters_aliases = true;
    unsigned mshrs = 1;
};

struct LinkSpec
{
    Ticks roundTrip;
    /** Bytes a second, each way. */
    uint64_t rate;
};

/** A memory behind the caches. */
struct MemorySpec
{
    std::string name;
    Extent extent;
    /** It serves one transfer at a time, unless it names a part of DRAM. */
    BusTiming bus = {0, 0, 8};
    std::string dram = {};
    unsigned channels = 1;
    /** As `memory.part` has it. */
    bool stock = false;
    /** Which of the machine's guards it lies behind, if any. */
    std::optional<size_t> guard = {};
    /** Only a DRAM with a guard of its own, or none, can lie behind one. */
    std::optional<LinkSpec> link = {};
};

struct GuardSpec
{
    Config config;
    /** Accesses in flight for one channel before it pushes back. */
    unsigned queue = 64;
    /** Whether metadata crosses the bus of the access that moves it. */
    bool metadata_beside_data = false;
    std::string dump_path = {};
};

/** A peripheral that moves one line after another, at a steady rate. */
struct DmaSpec
{
    /** Which of the machine's memories. */
    unsigned memory;
    double cyclesPerLine;
    bool writes;
    /** How many lines it can hold. */
    uint64_t buffer;
};

/** One machine to measure, on either host. settings/machine.py makes it. */
struct MachineSpec
{
    CacheShape icache, dcache;
    uint64_t line_bytes, cycle_ticks;
    /** In the order of their addresses. */
    std::vector<MemorySpec> memories;
    /** A baseline has none. */
    std::vector<GuardSpec> guards = {};
    /** The L2 first. They need both L1s. */
    std::vector<OuterShape> outer = {};
    /** Whether the L2 has a stride prefetcher. */
    bool prefetches = false;
    /** Whether a store goes to memory at once, and brings no line. */
    bool writes_through = false;
    /** Whether the D-cache holds code too. There is then no I-cache. */
    bool unified = false;
    std::vector<DmaSpec> dma = {};
    CpuSpec cpu = {};
    /** Whether first regions begin together, on a settled memory. */
    bool settles = true;
    /** If the guest touches more pages, it is left to another execution. */
    uint64_t page_limit = ~uint64_t(0);
    /** The round trip from the last cache to a memory's guard. */
    uint64_t network_cycles = 0;
    bool keeps_timeline = false;

    /** Put a guard before some memories, or before each that has none yet. */
    void protect(GuardSpec guard, const std::vector<std::string> &names = {})
    {
        for (MemorySpec &memory : memories) {
            if (names.empty() ||
                std::count(names.begin(), names.end(), memory.name))
                memory.guard = memory.guard.value_or(guards.size());
        }
        guards.push_back(std::move(guard));
    }

    /** Which memory holds an address. It is the last, if none does. */
    unsigned memoryOf(Address address) const
    {
        unsigned index = 0;
        while (index + 1 < memories.size() &&
               !memories[index].extent.contains(address))
            index++;
        return index;
    }

    bool hasDram() const
    {
        return std::any_of(
            memories.begin(), memories.end(),
            [](const MemorySpec &each) { return !each.dram.empty(); });
    }

    bool hasPrivateL2s() const { return !outer.empty() && outer[0].isPrivate; }

    bool hasCachesOf(const MachineSpec &o) const
    {
        return icache == o.icache && dcache == o.dcache &&
               line_bytes == o.line_bytes && outer == o.outer &&
               writes_through == o.writes_through && unified == o.unified;
    }
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_MACHINE_HH__
