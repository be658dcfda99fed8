#ifndef __TESTS_CPP_SUPPORT_HH__
#define __TESTS_CPP_SUPPORT_HH__

#include <gtest/gtest.h>

#include <random>

#include "builtin/host_memory.hh"
#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/guard.hh"

namespace cryptoguard::test
{

using Data = std::vector<uint8_t>;

constexpr uint64_t DataBytes = 1 << 20;

/** The default platform's guard, over 1 MiB and with one tick to a cycle. */
inline Config
paperConfig(const std::string &scheme = "gcm")
{
    Config c;
    c.scheme = scheme;
    c.key = "000102030405060708090a0b0c0d0e0f";
    c.protect = "data";
    c.accounting = "full";
    c.timestamp_bits = 32;
    c.on_overflow = "rekey";
    c.bus_bytes = c.lanes = c.timestamp_cycles = 4;
    c.aes_cycles = 12;
    c.aes_interval = c.multiply_cycles = 1;
    c.ghash_schedule = "logarithmic";
    c.tree_arity = c.mac_bytes = 8;
    c.counters = "split";
    c.metadata_cache_bytes = 1024;
    c.metadata_cache_assoc = 2;
    c.cache_macs = c.attack_undo = true;
    c.attack_age = c.cycle_ticks = 1;
    c.line_bytes = 64;
    c.metadata_base = DataBytes;
    c.protected_ranges = {{0, DataBytes}};
    return c;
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

    Plan *timed()
    {
        plan.reset(plan.serial + 1, {});
        return &plan;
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
    Plan plan;
};

} // namespace cryptoguard::test

#endif // __TESTS_CPP_SUPPORT_HH__
