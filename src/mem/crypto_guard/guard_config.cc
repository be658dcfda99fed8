#include "mem/crypto_guard/guard_config.hh"

#include <algorithm>

#include "mem/crypto_guard/core/errors.hh"
#include "sim/system.hh"

namespace gem5
{

namespace cg = cryptoguard;

namespace
{

cg::RangeList
protectedRanges(const CryptoGuardParams &p)
{
    cg::RangeList list;
    for (const AddrRange &range :
         p.protected_ranges.empty() ? p.ranges : p.protected_ranges) {
        cg::require(!range.interleaved(),
                    "its ranges must not be interleaved; connect each "
                    "channel to one guard");
        cg::require(
            std::any_of(p.ranges.begin(), p.ranges.end(),
                        [&](const AddrRange &r) { return range.isSubset(r); }),
            "the protected range " + range.to_string() +
                " is outside its ranges");
        list.emplace_back(range.start(), range.end());
    }
    return list;
}

} // anonymous namespace

cg::Config
configOf(const CryptoGuardParams &p, Tick cycle)
{
    cg::require(p.queue_entries > 0, "queue_entries must be at least 1");
    cg::require(p.port_mem_side_port_connection_count > 0,
                "both sides of the guard must be connected");
    const size_t ports = p.port_cpu_side_ports_connection_count;
    cg::require(p.cpu_side_ranges.size() == ports ||
                    (p.cpu_side_ranges.empty() &&
                     ports == p.port_mem_side_port_connection_count),
                "it needs one of cpu_side_ranges for each of cpu_side_ports");

    cg::Values values;
    for (const std::string &entry : p.declared_values) {
        const size_t equals = entry.find('=');
        values[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
    Addr top = 0;
    for (const AddrRange &range : p.ranges)
        top = std::max(top, range.end());
    return {values,
            {p.system->cacheLineSize(), cycle, p.engine_ratio,
             p.port_mem_side_port_connection_count,
             p.metadata_base == MaxAddr ? top : p.metadata_base,
             protectedRanges(p)}};
}

} // namespace gem5
