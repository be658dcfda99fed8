#ifndef __TESTS_CPP_SUPPORT_HH__
#define __TESTS_CPP_SUPPORT_HH__

#include <gtest/gtest.h>

#include <random>

#include "builtin/common/host_memory.hh"
#include "builtin/common/machine.hh"
#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::test
{

using Data = std::vector<uint8_t>;

constexpr uint64_t DataBytes = 1 << 20;

/** The default platform's guard, over 1 MiB and with one tick to a cycle. */
inline Config
paperConfig(const std::string &scheme = "gcm", const Values &changes = {})
{
    Values values = defaultValues();
    values["scheme"] = scheme;
    values["bus_bytes"] = "4";
    values["metadata_cache_bytes"] = "1024";
    values["metadata_cache_assoc"] = "2";
    for (const auto &[name, value] : changes)
        values[name] = value;
    return {values, {64, 1, 1, 1, DataBytes, {{0, DataBytes}}}};
}

/** Small caches on the default platform's memory, which has that guard. */
inline builtin::MachineSpec
machine(std::optional<Config> guard, builtin::CacheShape dcache = {1024, 1},
        uint64_t line = 64)
{
    const builtin::MemorySpec memory{
        "memory", {Address(0), Bytes(DataBytes)}, {2, 2, 32}};
    builtin::MachineSpec spec{{1024, 1}, dcache, line, 1, {memory}};
    if (guard) {
        guard->line_bytes = line;
        spec.protect({*guard});
    }
    return spec;
}

/** The schemes that ship, and none that a test registers. */
inline std::vector<std::string>
shippedSchemes()
{
    std::vector<std::string> names;
    for (const SchemeType &type : schemeTypes()) {
        if (!type.summary.empty())
            names.push_back(type.name);
    }
    return names;
}

/** One of some values of a parameter, as text. */
inline std::string
pick(std::mt19937_64 &random, const std::vector<std::string> &choices)
{
    return choices[random() % choices.size()];
}

/** A value of `verify` that the scheme takes. */
inline std::string
pickVerify(std::mt19937_64 &random, const std::string &scheme)
{
    const std::string verify = pick(random, {"blocking", "speculative"});
    return scheme == "ascon" ? "blocking" : verify;
}

inline Data
randomData(std::mt19937_64 &random, size_t size)
{
    Data data(size);
    for (uint8_t &byte : data)
        byte = random();
    return data;
}

struct Rig
{
    explicit Rig(const Config &config) : guard(config, memory) {}

    Access *timed()
    {
        const uint64_t serial = access.plan.serial() + 1;
        access.reset({}, serial, serial);
        return &access;
    }

    Data read(uint64_t address, size_t size = 64, bool functional = false)
    {
        Data data(size);
        guard.read({Address(address), Bytes(size)}, data.data(),
                   functional ? nullptr : timed());
        return data;
    }

    void write(uint64_t address, const Data &data, bool functional = false)
    {
        guard.write({Address(address), Bytes(data.size())}, data.data(),
                    functional ? nullptr : timed());
    }

    uint8_t *at(uint64_t address) { return memory.at(Address(address)); }

    builtin::HostMemory memory{Bytes(4 * DataBytes)};
    Guard guard;
    Access access;
};

} // namespace cryptoguard::test

#endif // __TESTS_CPP_SUPPORT_HH__
