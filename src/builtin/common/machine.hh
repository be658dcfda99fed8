#ifndef __BUILTIN_COMMON_MACHINE_HH__
#define __BUILTIN_COMMON_MACHINE_HH__

#include <map>
#include <optional>
#include <set>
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

    bool operator==(const OuterShape &o) const
    {
        return shape == o.shape && latency == o.latency;
    }
};

/** One of a chip's memories that lie off it. Each has a bus of its own. */
struct OffChipMemory
{
    std::string name;
    Extent extent;
    BusTiming timing;
};

/** One configuration to measure. */
struct MachineSpec
{
    CacheShape icache, dcache;
    uint64_t line_bytes, cycle_ticks, setup_cycles, bus_bytes;
    /** A baseline has none. */
    std::optional<Config> guard;
    std::string dump_path;
    /** If the guest touches more pages, it is left to another execution. */
    uint64_t page_limit = ~uint64_t(0);
    /** The L2 first. They need both L1s. */
    std::vector<OuterShape> outer = {};
    /** If there are any, they stand in for the one memory above. */
    std::vector<OffChipMemory> memories = {};
    /** Whether a store goes to memory at once, and brings no line. */
    bool writes_through = false;

    /** Which of the memories holds an address. It is the last, if none does.
     */
    unsigned channelOf(Address address) const
    {
        unsigned channel = 0;
        while (channel + 1 < memories.size() &&
               !memories[channel].extent.contains(address))
            channel++;
        return channel;
    }

    bool hasCachesOf(const MachineSpec &o) const
    {
        return icache == o.icache && dcache == o.dcache &&
               line_bytes == o.line_bytes && outer == o.outer &&
               writes_through == o.writes_through;
    }
};

using Figures = std::map<std::string, double>;

/** The cycles that a guard added, by virtual address. */
struct Profile
{
    /** Of the instruction that waited, and of what it waited for. */
    std::map<uint64_t, int64_t> code, data;
    /** The part of `code` that waited for the instruction itself. */
    std::map<uint64_t, int64_t> fetches;
    /** Each page, with each frame that it ever had. */
    std::set<std::pair<uint64_t, uint64_t>> frames;
};

struct Measurement
{
    /** "ok", or the kind of failure. */
    std::string status = "ok";
    std::string message;
    int exit_status = 0;
    Figures figures;
    Profile profile = {};
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_MACHINE_HH__
