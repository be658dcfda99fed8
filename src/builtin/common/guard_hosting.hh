#ifndef __BUILTIN_COMMON_GUARD_HOSTING_HH__
#define __BUILTIN_COMMON_GUARD_HOSTING_HH__

// What the batched and the event-driven host both do for a guard.

#include <fstream>
#include <memory>

#include "builtin/common/host_memory.hh"
#include "builtin/common/machine.hh"
#include "builtin/common/measurement.hh"
#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::builtin
{

/** For the ciphertext of so many bytes, and the tag zone. */
inline std::unique_ptr<HostMemory>
offChipMemory(const Config &config, Bytes data, size_t nth)
{
    const Bytes zone = schemeType(config.scheme).storage(config).offChip;
    return std::make_unique<HostMemory>(
        std::max(data, Bytes(config.metadata_base) + zone), nth);
}

inline Failure
dataMismatch(Address line)
{
    return {"data-mismatch", "the line at " + toString(line) +
                                 " came back from memory with other bytes "
                                 "than the program had put there"};
}

inline void
addCounters(Figures &figures, const CommonCounters &counters, Ticks period)
{
#define CRYPTOGUARD_ADD_COUNT(name, ...) figures[#name] += counters.name;
#define CRYPTOGUARD_ADD_TIME(name, ...)                                       \
    figures[#name] += double(counters.name.count) / period.count;
    CRYPTOGUARD_COUNTS(CRYPTOGUARD_ADD_COUNT)
    CRYPTOGUARD_TIMES(CRYPTOGUARD_ADD_TIME)
}

/** @param traffic Where the guard's transfers were counted. */
inline void
addCounters(Figures &figures, const Counters &counters,
            const CommonCounters &traffic, Ticks period)
{
    addCounters(figures, static_cast<const CommonCounters &>(counters),
                period);
    for (const auto &[name, count] : counters.named(traffic))
        figures.emplace(name, count);
}

/** Nothing is written if the path is empty. */
inline void
dumpTo(const std::string &path, Guard &guard)
{
    if (path.empty())
        return;
    std::ofstream out(path);
    guard.dump(out);
    if (!out.flush())
        throw Failure("error", "cannot write " + path);
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_GUARD_HOSTING_HH__
