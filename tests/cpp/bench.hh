#ifndef __TESTS_CPP_BENCH_HH__
#define __TESTS_CPP_BENCH_HH__

#include <map>

#include "mem/crypto_guard/core/timing/scheduler.hh"
#include "support.hh"

namespace cryptoguard::test
{

/**
 * A guard that takes requests at chosen cycles. Each of its channels is an
 * ssram, or with `flat_cycles` a memory that answers everything in that time.
 */
struct Bench : Rig, Host
{
    explicit Bench(const Config &config, uint64_t flat_cycles = 0)
        : Rig(config), flat(flat_cycles),
          buses(config.channels, {Ticks(1), 2, Bytes(4)}),
          scheduler(guard.config, guard.counters, *this)
    {}

    uint64_t request(uint64_t cycle, Extent extent, bool is_write,
                     bool instruction = false)
    {
        Access &access = scheduler.open(Ticks(cycle));
        access.acknowledged = is_write && acknowledges;
        Data bytes(extent.size.count);
        if (is_write)
            guard.write(extent, bytes.data(), &access);
        else
            guard.read(extent, bytes.data(), &access, instruction);
        scheduler.submit();
        return access.plan.serial();
    }

    uint64_t request(uint64_t cycle, uint64_t address, bool is_write,
                     bool instruction = false)
    {
        return request(cycle,
                       {Address(address), Bytes(guard.config.line_bytes)},
                       is_write, instruction);
    }

    void drain()
    {
        while (scheduler.step(Never)) {
        }
    }

    uint64_t doneAt(uint64_t serial)
    {
        drain();
        return responses.at(serial);
    }

    uint64_t fill(uint64_t cycle = 0, uint64_t address = 0)
    {
        return doneAt(request(cycle, address, false)) - cycle;
    }

    Ticks issue(Transaction &t, StepId step, Ticks now) override
    {
        const Extent extent = t.plan().steps()[step].extent;
        issued.emplace_back(t.serial(), step);
        if (flat.count)
            return now + flat;
        return buses[channelOf(extent.address)].reserve(now, extent.size);
    }

    void respond(Transaction &t, Ticks now) override
    {
        responses[t.serial()] = now.count;
    }

    void retire(const Transaction &t) override { retired[t.serial()] = t; }

    unsigned channelOf(Address address) const override
    {
        return address.value / 128 % buses.size();
    }

    Ticks turnOf(Extent extent) const override
    {
        return flat.count ? Ticks() : buses[0].duration(extent.size);
    }

    const Ticks flat;
    bool acknowledges = false;
    std::vector<SerialBus> buses;
    Scheduler scheduler;

    /** By serial. */
    std::map<uint64_t, uint64_t> responses;
    std::map<uint64_t, Transaction> retired;
    /** The serial and the step of each transfer, as memory saw them. */
    std::vector<std::pair<uint64_t, StepId>> issued;
};

} // namespace cryptoguard::test

#endif // __TESTS_CPP_BENCH_HH__
