#include "bench.hh"

namespace cryptoguard::test
{

namespace
{

/** A line takes 18 cycles in this memory. */
uint64_t
added(const std::string &scheme, const Values &values = {})
{
    return Bench(paperConfig(scheme, values)).fill() - 18;
}

/** Of a line whose neighbour has brought their metadata in. */
uint64_t
addedOnAHit(const std::string &scheme, const Values &values = {})
{
    Bench bench(paperConfig(scheme, values));
    bench.fill();
    return bench.fill(10000, 64) - 18;
}

} // anonymous namespace

TEST(MacPlace, ATagInTheEccBitsTakesNoTransfer)
{
    EXPECT_EQ(added("gcm", {{"mac_place", "ecc"}}), 19);
    EXPECT_EQ(
        addedOnAHit("tree", {{"mac_place", "ecc"}, {"cache_macs", "false"}}),
        19);
    EXPECT_EQ(addedOnAHit("sgx-mee"), 4 + 19);
    EXPECT_EQ(addedOnAHit("vault"), 4 + 19);
    EXPECT_EQ(addedOnAHit("morphable"), 19);
    EXPECT_EQ(addedOnAHit("synergy"), 19);
    EXPECT_EQ(addedOnAHit("synergy", {{"mac_place", "zone"}}), 4 + 19);
}

TEST(Products, TakeTheirAesAndTheirHash)
{
    EXPECT_EQ(added("sev"), 12);
    EXPECT_EQ(added("tdx"), 24);
    EXPECT_EQ(added("tdx", {{"sha3_cycles", "50"}}), 50);
    EXPECT_EQ(added("tdx", {{"sha3_cycles", "50"}, {"verify", "speculative"}}),
              24);
}

TEST(Synergy, WritesItsParityAndNoTag)
{
    Rig rig(paperConfig("synergy"));
    rig.write(0, Data(64, 1));
    EXPECT_EQ(rig.guard.counters.parityBytes, 8);
    EXPECT_EQ(rig.guard.counters.tagBytes, 0);
}

TEST(CounterTrees, CheckTheirLevelsWhileTheRestArrive)
{
    // 1 MiB has counters and three levels of nodes in memory.
    Bench bench(paperConfig("synergy"));
    EXPECT_EQ(bench.fill(), 4 * 18 + 18 + 19 + 12);
    const Counters &counted = bench.guard.counters;
    EXPECT_EQ(counted.counterBytes, 64);
    EXPECT_EQ(counted.level1Bytes, 64);
    EXPECT_EQ(counted.level3Bytes, 64);
    EXPECT_EQ(counted.nodeBytes, 3 * 64);
}

TEST(CounterTrees, AHitOnCountersInFlightWaitsForTheirCheck)
{
    // The engine is slow and memory is not, so the nodes' checks come last.
    Bench bench(paperConfig("synergy", {{"latency", "100"},
                                        {"reorder", "true"},
                                        {"issue_cycles", "1"},
                                        {"verify", "speculative"}}),
                10);
    const uint64_t first = bench.request(0, 0, false);
    const uint64_t second = bench.request(1, 64, false);
    bench.drain();
    auto verified = [&](uint64_t serial) {
        const Transaction &t = bench.retired.at(serial);
        return t.steps[t.plan().verified()].end.tick.count;
    };
    EXPECT_GE(verified(first), 110);
    EXPECT_GE(verified(second), verified(first));
    EXPECT_EQ(bench.guard.counters.counterReads, 1);
}

TEST(Speculation, AnswersOnceDecryptedAndCountsTheTimeUntilTheCheck)
{
    Bench bench(paperConfig("gcm", {{"verify", "speculative"}}));
    EXPECT_EQ(bench.fill(), 18 + 16);
    EXPECT_EQ(bench.guard.counters.unverifiedCycles, Ticks(3));

    Bench ahead(
        paperConfig("gcm", {{"verify", "speculative"}, {"overlap", "true"}}));
    EXPECT_EQ(ahead.fill(), 18);
    EXPECT_EQ(ahead.guard.counters.unverifiedCycles, Ticks(6 + 3));
}

TEST(Speculation, WaitsForTheLastPad)
{
    // One core that is not pipelined makes four pads in 48 cycles.
    EXPECT_EQ(added("gcm", {{"verify", "speculative"},
                            {"lanes", "1"},
                            {"aes_interval", "12"},
                            {"multiply_cycles", "12"}}),
              4 + 48);
}

TEST(Speculation, InATreeWaitsForTheCounterAndNotForTheNodes)
{
    for (const char *scheme : {"tree", "sgx-mee", "vault", "morphable"}) {
        Bench bench(paperConfig(scheme, {{"verify", "speculative"}}));
        EXPECT_EQ(bench.fill(), 18 + 18 + 16) << scheme;
        EXPECT_GT(bench.guard.counters.unverifiedCycles, Ticks(3)) << scheme;
    }
}

TEST(TagCache, BringsFourTagsAtOnceAndWritesThemBackWhenTheyLeave)
{
    Bench bench(paperConfig("gcm", {{"tag_cache_bytes", "64"}}));
    EXPECT_EQ(bench.fill(), 18 + 18 + 19);
    EXPECT_EQ(bench.fill(1000, 192), 18 + 19);
    bench.request(2000, 64, true);
    bench.drain();
    EXPECT_EQ(bench.guard.counters.tagWrites, 0);
    bench.fill(3000, 256);
    EXPECT_EQ(bench.guard.counters.tagWrites, 1);
    EXPECT_EQ(bench.guard.counters.tagBytes, 3 * 64);
    EXPECT_EQ(bench.guard.counters.declared["tagCacheHits"], 2);
}

TEST(FixedLatency, IsTheTimeOfEveryJobAndLimitsNoRate)
{
    for (const char *scheme : {"gcm", "ccm", "xts", "sev", "tdx", "morphable"})
        EXPECT_EQ(
            addedOnAHit(scheme, {{"latency", "100"}, {"mac_place", "ecc"}}),
            100)
            << scheme;
    // A tick is a picosecond, and here a cycle too.
    EXPECT_EQ(added("sev", {{"latency", "0.04ns"}}), 40);
    EXPECT_EQ(added("xts", {{"latency", "100"}, {"overlap", "true"}}), 100);

    Bench bench(paperConfig("gcm", {{"latency", "100"}}), 10);
    uint64_t last = 0;
    for (uint64_t i = 0; i < 8; i++)
        last = bench.request(0, 64 * i, false);
    EXPECT_EQ(bench.doneAt(last), 10 + 7 + 100);
}

TEST(FixedLatency, IsCyclesOrNanoseconds)
{
    for (const char *wrong : {"-1", "1.5", "40us", "fast", "4 0", "2e6"})
        EXPECT_THROW(checked(paperConfig("gcm", {{"latency", wrong}})),
                     ConfigError)
            << wrong;
}

} // namespace cryptoguard::test
