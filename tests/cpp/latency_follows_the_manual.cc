#include <map>

#include "mem/crypto_guard/core/sequencer.hh"
#include "support.hh"

namespace cryptoguard::test
{

namespace
{

/** A guard over ssram, which takes requests at chosen cycles. */
struct Bench : Rig
{
    explicit Bench(const Config &config)
        : Rig(config), sequencer(guard.config, guard.counters, *this)
    {}

    uint64_t request(uint64_t cycle, uint64_t address, bool is_write,
                     bool instruction = false)
    {
        Plan &p = sequencer.open(Ticks(cycle)).plan;
        Data line(guard.config.line_bytes);
        const Extent extent{Address(address), Bytes(line.size())};
        if (is_write)
            guard.write(extent, line.data(), &p);
        else
            guard.read(extent, line.data(), &p, instruction);
        sequencer.submit();
        return p.serial;
    }

    uint64_t doneAt(uint64_t serial)
    {
        while (sequencer.step(Never)) {
        }
        return responses.at(serial);
    }

    uint64_t fill(uint64_t cycle = 0, uint64_t address = 0)
    {
        return doneAt(request(cycle, address, false)) - cycle;
    }

    void issue(Transaction &t, const Transfer &transfer, size_t index, bool,
               Ticks now)
    {
        sequencer.completed(t, index, bus.reserve(now, transfer.extent.size));
    }

    void respond(Transaction &t, Ticks now)
    {
        responses[t.plan.serial] = now.count;
    }

    SerialBus bus{Ticks(1), 2, Bytes(4)};
    Sequencer<Bench> sequencer;
    std::map<uint64_t, uint64_t> responses;
};

constexpr uint64_t Line = 18, Tag = 6, Gcm = 19;

Config
with(Config config, bool Config::*flag)
{
    config.*flag = true;
    return config;
}

} // anonymous namespace

TEST(Latency, OfAFillUnderEachScheme)
{
    EXPECT_EQ(Bench(paperConfig("none")).fill(), Line);
    EXPECT_EQ(Bench(paperConfig("gcm")).fill(), Line + Tag + Gcm);
    EXPECT_EQ(Bench(paperConfig("zhang")).fill(), Line + Tag + Gcm);
    EXPECT_EQ(Bench(paperConfig("xts")).fill(), Line + 24);
    EXPECT_EQ(Bench(with(paperConfig("xts"), &Config::overlap)).fill(),
              Line + 12);
    EXPECT_EQ(Bench(with(paperConfig("gcm"), &Config::overlap)).fill(),
              Line + Tag + 3);
}

TEST(Latency, OverlapHidesOnlyAsMuchAsMemoryTakes)
{
    Config config = with(paperConfig(), &Config::overlap);
    config.aes_cycles = 100;
    EXPECT_EQ(Bench(config).fill(), 4 + 100 + 3);
}

TEST(Latency, OfATreeFillGrowsWithEachMissedLevel)
{
    // 16,384 groups have 256 blocks of split counters, under 32 and then 4
    // nodes.
    constexpr uint64_t Levels = 3, NodeHash = 3 + 12;
    Config config = paperConfig("tree");
    config.metadata_cache_bytes = 32768;
    Bench cached(config);
    EXPECT_EQ(cached.fill(), Levels * (Line + NodeHash) + 2 * Line + Gcm);
    EXPECT_EQ(cached.fill(1000, 64), Line + Gcm);

    config.metadata_cache_bytes = 0;
    EXPECT_EQ(Bench(config).fill(),
              Levels * (Line + NodeHash) + Line + 4 + Gcm);
}

TEST(Latency, InstructionFillsAreFreeUnlessAllIsProtected)
{
    Config config = paperConfig();
    Bench data(config);
    EXPECT_EQ(data.doneAt(data.request(0, 0, false, true)), Line);
    config.protect = "all";
    Bench all(config);
    EXPECT_EQ(all.doneAt(all.request(0, 0, false, true)), Line + Tag + Gcm);
}

TEST(Latency, BackToBackFillsQueueForTheEngine)
{
    Config config = paperConfig();
    config.accounting = "engine-only";
    config.aes_cycles = 43;
    for (uint64_t interval : {50, 18}) {
        Bench bench(config);
        for (uint64_t i = 0; i < 4; i++)
            bench.request(0, 64 * i, false);
        for (uint64_t i = 0; i < 4; i++)
            EXPECT_EQ(bench.doneAt(1 + i), Line + 50 + i * interval);
        config.pipelined = true;
    }
}

TEST(Latency, AFillWaitsBehindAWriteBack)
{
    auto fill_after_write = [](const Config &config, uint64_t address) {
        Bench bench(config);
        bench.request(0, 0, true);
        return bench.doneAt(bench.request(0, address, false));
    };
    constexpr uint64_t InOrder = 2 * (Gcm + Line + Tag);
    EXPECT_EQ(fill_after_write(paperConfig(), 64), InOrder);
    EXPECT_EQ(fill_after_write(with(paperConfig(), &Config::reorder), 64),
              Line + Tag + Gcm);
    EXPECT_EQ(fill_after_write(with(paperConfig(), &Config::reorder), 0),
              InOrder);
}

TEST(Latency, AWriteBackToALargerGroupReadsItFirst)
{
    Config config = paperConfig();
    config.line_bytes = 16;
    config.group_bytes = 64;
    Bench bench(config);
    bench.request(0, 0, true);
    EXPECT_EQ(bench.doneAt(bench.request(0, 64, false)),
              3 * (Line + Tag + Gcm));
    const Counters &c = bench.guard.counters;
    EXPECT_EQ(c.addedRmwCycles.count, Line + Tag + Gcm);
    EXPECT_EQ(c.addedTransferCycles.count, Line - 6 + Tag);
}

TEST(Latency, ARekeyStallsForEveryWrittenGroup)
{
    Config config = paperConfig();
    config.timestamp_bits = 1;
    Bench bench(config);
    for (uint64_t group = 0; group < 10; group++)
        bench.request(1000 * group, 64 * group, true);
    bench.request(20000, 0, true);
    EXPECT_EQ(bench.fill(20000), (2 * 10 + 1 + 1) * (Line + Tag + Gcm));
    EXPECT_EQ(bench.guard.counters.addedRekeyCycles.count,
              (2 * 10 + 1) * (Line + Tag + Gcm));
}

TEST(Latency, AnEngineOnItsOwnClockIsRoundedUpToWholeCycles)
{
    Config config = paperConfig();
    config.engine_ticks = 3;
    EXPECT_EQ(Bench(config).fill(), Line + Tag + 3 * Gcm);
    config.cycle_ticks = 10;
    EXPECT_EQ(Bench(config).sequencer.duration(Cycles(Gcm)).count, 60);
}

TEST(Latency, AHitOnMetadataWaitsForItsCheck)
{
    Config config = with(paperConfig("tree"), &Config::reorder);
    config.accounting = "engine-only";
    config.pipelined = true;
    Bench bench(config);
    const uint64_t first = bench.request(0, 0, false),
                   second = bench.request(0, 64, false);
    EXPECT_EQ(bench.doneAt(second), bench.doneAt(first) + Gcm);
}

} // namespace cryptoguard::test
