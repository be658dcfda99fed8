#include <numeric>
#include <set>

#include "bench.hh"
#include "plain_model.hh"

namespace cryptoguard::test
{

namespace
{

/** Random traffic on a random guard, with up to 64 accesses in flight. */
struct Load
{
    Load(const std::string &scheme, unsigned seed)
        : random(seed), period(1 + random() % 3), parts(1 + random() % 3),
          flat(random() % 2 ? 0 : 5 + random() % 40),
          bench(randomConfig(scheme), flat)
    {
        uint64_t now = 0;
        const uint64_t gap = random() % 3 ? 3 : 60;
        const uint64_t line = bench.guard.config.line_bytes;
        for (int i = 0; i < 90; i++) {
            now += random() % gap;
            while (bench.scheduler.size() == 64 ||
                   bench.scheduler.next().count < now) {
                now = std::max(now, bench.scheduler.next().count);
                bench.scheduler.step(Never);
            }
            // Few lines, so that they meet; far ones, so that metadata misses.
            const uint64_t address =
                line * (random() % 6) + (random() % 4 << 15);
            const Bytes size(random() % 5 ? line : 8);
            // A write's data follows its header, so arrivals can cross.
            bench.request(now + random() % 3, {Address(address), size},
                          random() % 3 == 0);
            most = std::max(most, bench.scheduler.size());
        }
        bench.drain();
    }

    Config randomConfig(const std::string &scheme)
    {
        auto flag = [&] { return pick(random, {"true", "false"}); };
        Config config = paperConfig(
            scheme,
            {{"overlap", flag()},
             {"reorder", flag()},
             {"pipelined", flag()},
             {"shared_core", pick(random, {"false", "false", "true"})},
             {"issue_cycles", pick(random, {"0", "0", "1", "7"})},
             {"aes_cycles", pick(random, {"3", "12"})},
             {"timestamp_cycles", pick(random, {"0", "4"})},
             {"engines", pick(random, {"1", "1", "3", "per-channel"})},
             {"accounting", pick(random, {"full", "full", "engine-only"})},
             {"timestamp_bits", pick(random, {"2", "32", "32"})},
             {"metadata_cache_bytes", pick(random, {"0", "256", "4096"})},
             {"mac_place", pick(random, {"zone", "zone", "ecc"})},
             {"verify", pickVerify(random, scheme)},
             {"tag_cache_bytes", pick(random, {"0", "128"})},
             {"latency", pick(random, {"", "", "", "0", "9"})},
             {"cache_macs", flag()}});
        config.line_bytes = 32 << random() % 2;
        config.group_bytes = config.line_bytes << random() % 2;
        config.channels = 1 + random() % 2;
        config.engine_ratio = double(period) / parts;
        return config;
    }

    /** In the plain model's parts of a cycle. */
    uint64_t exact(Instant instant) const
    {
        return instant.tick.count * parts -
               instant.lead * std::gcd(period, parts);
    }

    std::mt19937_64 random;
    const uint64_t period, parts, flat;
    Bench bench;
    size_t most = 0;
};

void
expectUnitsKeepTheirIntervals(const Load &load)
{
    Engine engine(load.bench.guard.config);
    std::map<std::pair<Unit, uint32_t>, std::multimap<uint64_t, uint64_t>>
        uses;
    for (const auto &[serial, t] : load.bench.retired) {
        for (StepId id = 0; id < t.plan().steps().size(); id++) {
            const Step &step = t.plan().steps()[id];
            if (!usesEngine(step.op))
                continue;
            const Cost cost = engine.costOf(step);
            // A stated interval is spent where a job enters the engine.
            const bool entered =
                load.bench.guard.config.issue_cycles &&
                (step.op == Op::Finish || step.op == Op::NodeCipher);
            EXPECT_TRUE(cost.interval.count || !cost.latency.count ||
                        entered || step.op == Op::Pads);
            if (cost.interval.count)
                uses[{cost.unit, t.steps[id].engine}].emplace(
                    load.exact(t.steps[id].begin),
                    cost.interval.count * load.period);
        }
    }
    for (const auto &[unit, spans] : uses) {
        ASSERT_LT(unit.second, load.bench.guard.config.engineCount());
        uint64_t free = 0;
        for (auto [begin, length] : spans) {
            ASSERT_GE(begin, free);
            free = begin + length;
        }
    }
}

void
expectStepsWait(const Load &load)
{
    for (const auto &entry : load.bench.retired) {
        const Transaction &t = entry.second;
        for (StepId id = 0; id < t.plan().steps().size(); id++) {
            ASSERT_GE(t.steps[id].begin.tick, t.access.arrival);
            t.plan().forEachWaiter(id, [&](StepId waiter) {
                ASSERT_FALSE(t.steps[waiter].begin < t.steps[id].end);
            });
            const Step &step = t.plan().steps()[id];
            if (step.op != Op::Wait)
                continue;
            const Transaction &older =
                load.bench.retired.at(step.older.serial);
            const StepId awaited = step.older.step == StepRef::Verified
                                       ? older.plan().verified()
                                       : step.older.step;
            ASSERT_FALSE(t.steps[id].end < older.steps[awaited].end);
        }
    }
}

void
expectGroupsKeepTheirOrder(const Load &load)
{
    std::map<Address, uint64_t> last_read, last_write;
    std::map<unsigned, uint64_t> queues;
    const Config &config = load.bench.guard.config;
    for (auto [serial, id] : load.bench.issued) {
        const Transaction &t = load.bench.retired.at(serial);
        const Address group = t.access.span.address;
        ASSERT_GE(serial, last_write[group]);
        if (t.plan().steps()[id].op == Op::Read) {
            last_read[group] = std::max(last_read[group], serial);
            continue;
        }
        ASSERT_GE(serial, last_read[group]);
        uint64_t &any_write =
            queues[config.enginesFollowChannels() ? t.channel : 0];
        ASSERT_TRUE(config.reorder || serial >= any_write);
        any_write = last_write[group] = serial;
    }
}

void
expectCausesAddUp(const Load &load)
{
    uint64_t total = 0;
    for (auto [serial, time] : load.bench.responses)
        total += time - load.bench.retired.at(serial).access.arrival.count;
    const Counters &c = load.bench.guard.counters;
    uint64_t sum = 0;
    for (Ticks part :
         {c.lineCycles, c.addedTransferCycles, c.addedEngineCycles,
          c.addedRmwCycles, c.addedRekeyCycles, c.addedWaitCycles})
        sum += part.count;
    EXPECT_EQ(sum, total);
}

class UnderLoad : public testing::TestWithParam<std::string>
{};

/** When each of some reads that arrive together is answered. */
std::vector<uint64_t>
burst(const Config &config, uint64_t reads, uint64_t flat_cycles)
{
    Bench bench(config, flat_cycles);
    for (uint64_t i = 0; i < reads; i++)
        bench.request(0, 64 * i, false);
    std::vector<uint64_t> ends;
    for (uint64_t i = 0; i < reads; i++)
        ends.push_back(bench.doneAt(1 + i));
    return ends;
}

} // anonymous namespace

INSTANTIATE_TEST_SUITE_P(Schemes, UnderLoad,
                         testing::ValuesIn(shippedSchemes()));

TEST_P(UnderLoad, TheRulesHold)
{
    size_t most = 0;
    for (unsigned seed = 0; seed < 100; seed++) {
        SCOPED_TRACE(seed);
        const Load load(GetParam(), seed);
        ASSERT_EQ(load.bench.retired.size(), 90);
        expectUnitsKeepTheirIntervals(load);
        expectStepsWait(load);
        expectGroupsKeepTheirOrder(load);
        expectCausesAddUp(load);
        most = std::max(most, load.most);
    }
    EXPECT_EQ(most, 64);
}

TEST_P(UnderLoad, APlainModelGivesTheSameTimes)
{
    const char *seeds = std::getenv("CRYPTOGUARD_SEEDS");
    for (unsigned seed = 0; seed < (seeds ? std::stoul(seeds) : 8); seed++) {
        SCOPED_TRACE(seed);
        const Load load(GetParam(), seed);
        PlainModel model(load.bench.guard.config, load.flat, load.period,
                         load.parts);
        for (const auto &entry : load.bench.retired)
            model.add(entry.second.access);
        model.run();
        for (const auto &[serial, t] : load.bench.retired) {
            const auto &ends = model.all[serial - 1].ends;
            for (StepId id = 0; id < ends.size(); id++)
                ASSERT_EQ(load.exact(t.steps[id].end), *ends[id])
                    << "step " << id << " of access " << serial;
            if (t.access.isRead) {
                ASSERT_EQ(load.bench.responses.at(serial),
                          model.cycleOf(*ends[t.plan().goOn()]));
            }
        }
    }
}

TEST_P(UnderLoad, OverlapNeverSlowsABurst)
{
    for (const char *pipelined : {"false", "true"}) {
        for (uint64_t memory : {0, 5, 50, 150}) {
            Config config = paperConfig(
                GetParam(), {{"reorder", "true"}, {"pipelined", pipelined}});
            const std::vector<uint64_t> without = burst(config, 16, memory);
            config.overlap = true;
            const std::vector<uint64_t> with = burst(config, 16, memory);
            SCOPED_TRACE(memory);
            EXPECT_LE(std::accumulate(with.begin(), with.end(), 0),
                      std::accumulate(without.begin(), without.end(), 0));
            // A tree's first read has several turns at AES, and a key stream
            // that began between two of them is not interrupted.
            for (size_t i = GetParam() == "tree" ? 15 : 0; i < 16; i++)
                EXPECT_LE(with[i], without[i]) << i;
        }
    }
}

TEST(Burst, TheHashUnitTakesOneJobInEachInterval)
{
    const std::vector<uint64_t> ends =
        burst(paperConfig("gcm", {{"overlap", "true"}, {"pipelined", "true"}}),
              32, 150);
    for (size_t i = 0; i < ends.size(); i++)
        EXPECT_EQ(ends[i], 150 + 3 * (i + 1));
}

TEST(Burst, EnginesShareTheWork)
{
    EXPECT_EQ(burst(paperConfig(), 16, 50).back(), 50 + 16 * 19);
    EXPECT_EQ(burst(paperConfig("gcm", {{"engines", "4"}}), 16, 50).back(),
              50 + 4 * 19);
    Config config = paperConfig("gcm", {{"engines", "per-channel"}});
    config.channels = 2;
    EXPECT_EQ(burst(config, 16, 50).back(), 50 + 8 * 19);
}

TEST(Burst, WritesAreSealedSideBySideAndLeaveInOrder)
{
    Bench bench(paperConfig("gcm", {{"engines", "4"}}), 50);
    for (uint64_t i = 0; i < 8; i++)
        bench.request(0, 64 * i, true);
    bench.drain();
    EXPECT_EQ(bench.retired.at(8).end.count, 2 * 19 + 50);
    EXPECT_TRUE(std::is_sorted(bench.issued.begin(), bench.issued.end()));
}

} // namespace cryptoguard::test
