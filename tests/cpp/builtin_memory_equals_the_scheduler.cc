#include <deque>

#include "bench.hh"
#include "builtin/batched/memories.hh"

namespace cryptoguard::test
{

namespace
{

/** One machine's guard of its own on the plain scheduler, with a core above.
 */
struct Reference
{
    explicit Reference(const Config &config) : bench(config) {}

    void access(uint64_t cycle, uint64_t address, bool write, bool instruction,
                bool acknowledged)
    {
        bench.acknowledges = acknowledged;
        arrival = cycle + stall;
        runTo(arrival);
        const uint64_t serial =
            bench.request(arrival, address, write, instruction);
        if (!write || acknowledged)
            read = serial;
    }

    void await()
    {
        while (!bench.responses.count(read))
            bench.scheduler.step(Never);
        stall += std::max(arrival, bench.responses[read]) - arrival;
    }

    void runTo(uint64_t time)
    {
        while (bench.scheduler.step(Ticks(time))) {
        }
    }

    Bench bench;
    uint64_t stall = 0, arrival = 0, read = 0;
};

} // anonymous namespace

/** Machines share bytes and plans, and time each episode once. None of it may
 * show. */
TEST(BuiltinMemory, GivesTheTimesAndCountsOfThePlainScheduler)
{
    const builtin::HostMemory zeros{Bytes(DataBytes)};
    const std::vector<std::string> schemes = shippedSchemes();
    for (unsigned seed = 0; seed < 10 * schemes.size(); seed++) {
        const std::string &scheme = schemes[seed % schemes.size()];
        SCOPED_TRACE(scheme + " " + std::to_string(seed));
        std::mt19937_64 random(seed);
        auto flag = [&] { return pick(random, {"true", "false"}); };
        Values values{{"overlap", flag()},
                      {"verify", pick(random, {"blocking", "speculative"})},
                      {"tag_cache_bytes", pick(random, {"0", "128"})},
                      {"timestamp_bits", pick(random, {"4", "32", "32"})}};
        const uint64_t group = 64 << random() % 2;

        std::deque<builtin::MachineSpec> specs;
        std::deque<builtin::Tally> tallies;
        std::vector<builtin::Machine> machines;
        std::deque<Reference> references;
        for (int i = 0; i < 3; i++) {
            values["reorder"] = flag();
            values["pipelined"] = flag();
            values["engines"] = pick(random, {"1", "1", "2"});
            values["issue_cycles"] = pick(random, {"0", "0", "70"});
            values["accounting"] = pick(random, {"full", "engine-only"});
            Config config = paperConfig(scheme, values);
            config.group_bytes = group;
            config.engine_ratio = (1 + random() % 3) / 2.0;
            try {
                references.emplace_back(config);
            } catch (const ConfigError &) {
                values["verify"] = "blocking";
                values["tag_cache_bytes"] = "0";
                i--;
                continue;
            }
            specs.push_back(machine(config));
            machines.push_back({specs.back(), tallies.emplace_back()});
        }
        builtin::Memories memories(machines, {zeros, seed % 7 ? 4096u : 8u});

        // Few gaps and few lines, so that episodes come again.
        uint64_t now = 100, uncounted[3] = {};
        auto access = [&](bool write, bool acknowledged = false,
                          uint64_t early = 0) {
            const uint64_t gaps[] = {0, 1, 3, 3, 20, 60, 400};
            const uint64_t gap = gaps[random() % std::size(gaps)] *
                                 (1 + (seed % 5 == 0) * random() % 4);
            now = early ? now - early : now + gap;
            const uint64_t line = random() % 4 * 64 + (random() % 6 << 15);
            const bool instruction = random() % 4 == 0;
            if (write)
                memories.write(now, {Address(line), Bytes(64)}, acknowledged);
            else
                memories.request(now, {Address(line), Bytes(64)}, instruction,
                                 true);
            for (Reference &reference : references)
                reference.access(now, line, write, instruction, acknowledged);
        };
        for (int i = 0; i < 900; i++) {
            if (i == 200 && seed % 2) {
                memories.startCounting(now);
                for (size_t each = 0; each < references.size(); each++) {
                    Reference &reference = references[each];
                    reference.runTo(uncounted[each] = now + reference.stall);
                    reference.bench.guard.counters.reset();
                }
            }
            bool wrote = false;
            for (; random() % 3 == 0; wrote = true)
                access(true);
            // A fetch that no cache takes comes before a write-back.
            if (wrote && random() % 4 == 0)
                access(false, false, 1);
            else
                access(random() % 8 == 0, true);
            // As when an access spans two lines.
            if (random() % 8 == 0)
                access(true);
            memories.await();
            for (Reference &reference : references)
                reference.await();
        }

        memories.keepCounts(now, {});
        for (size_t i = 0; i < machines.size(); i++) {
            builtin::Figures figures = tallies[i].measurement().figures;
            references[i].runTo(now + references[i].stall);
            ASSERT_EQ(figures["cycles"],
                      now + references[i].stall - uncounted[i])
                << i;
            const Counters &counters = references[i].bench.guard.counters;
#define EXPECT_COUNT(name, ...) EXPECT_EQ(figures[#name], counters.name);
#define EXPECT_TIME(name, ...) EXPECT_EQ(figures[#name], counters.name.count);
            CRYPTOGUARD_COUNTS(EXPECT_COUNT)
            CRYPTOGUARD_TIMES(EXPECT_TIME)
        }
    }
}

TEST(BuiltinMemory, FailsARunWhoseAccessesGoBackFurther)
{
    const builtin::HostMemory zeros{Bytes(DataBytes)};
    const builtin::MachineSpec spec = machine(paperConfig());
    builtin::Tally tally;
    builtin::Memories memories({{spec, tally}}, {zeros});
    memories.write(10, {Address(0), Bytes(64)});
    memories.request(9, {Address(64), Bytes(64)}, true, true);
    EXPECT_EQ(tally.measurement().status, "ok");
    memories.request(7, {Address(128), Bytes(64)}, true, true);
    EXPECT_EQ(tally.measurement().status, "error");
}

} // namespace cryptoguard::test
