#include "bench.hh"
#include "builtin/memory/memory_system.hh"

namespace cryptoguard::test
{

/** The built-in memory times each shape of plan once. That must not show. */
TEST(BuiltinMemory, GivesTheTimesAndCountsOfThePlainScheduler)
{
    const builtin::HostMemory zeros{Bytes(DataBytes)};
    const std::vector<std::string> schemes = shippedSchemes();
    for (unsigned seed = 0; seed < 140; seed++) {
        SCOPED_TRACE(seed);
        std::mt19937_64 random(seed);
        auto flag = [&] { return pick(random, {"true", "false"}); };
        Config config =
            paperConfig(schemes[seed % schemes.size()],
                        {{"overlap", flag()},
                         {"reorder", flag()},
                         {"pipelined", flag()},
                         {"issue_cycles", pick(random, {"0", "0", "70"})},
                         {"accounting", pick(random, {"full", "engine-only"})},
                         {"timestamp_bits", pick(random, {"3", "32"})}});
        config.group_bytes = 64 << random() % 2;
        config.engine_ratio = (1 + random() % 3) / 2.0;
        Bench bench(config);
        builtin::MemorySystem memory({{}, {}, 64, 1, 2, 4, config, ""}, zeros);

        uint64_t now = 0;
        auto line = [&] { return random() % 8 * 64 + (random() % 3 << 15); };
        auto maybe_write_back = [&] {
            now += random() % (random() % 2 ? 20 : 300);
            if (random() % 3)
                return;
            const uint64_t address = line();
            memory.writeBack(Ticks(now), Address(address));
            bench.request(now, address, true);
        };
        for (int i = 0; i < 200; i++) {
            maybe_write_back();
            now += random() % (random() % 2 ? 20 : 300);
            const uint64_t address = line();
            const bool instruction = random() % 4 == 0;
            memory.request(Ticks(now),
                           {Address(address), Bytes(config.line_bytes)},
                           instruction, true);
            const uint64_t serial =
                bench.request(now, address, false, instruction);
            // As when an access spans two lines.
            if (random() % 8 == 0)
                maybe_write_back();
            while (!bench.responses.count(serial))
                bench.scheduler.step(Never);
            ASSERT_EQ(memory.awaitAnswers().count, bench.responses[serial])
                << i;
            now = std::max(now, bench.responses[serial]);
        }

        builtin::Figures figures;
        memory.addFigures(figures);
        const Counters &counters = bench.guard.counters;
#define EXPECT_COUNT(name, ...) EXPECT_EQ(figures[#name], counters.name);
#define EXPECT_TIME(name, ...) EXPECT_EQ(figures[#name], counters.name.count);
        CRYPTOGUARD_COUNTS(EXPECT_COUNT)
        CRYPTOGUARD_TIMES(EXPECT_TIME)
    }
}

} // namespace cryptoguard::test
