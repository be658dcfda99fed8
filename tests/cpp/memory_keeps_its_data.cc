#include <algorithm>
#include <set>
#include <sstream>

#include "conformance/conformance.hh"
#include "support.hh"

namespace cryptoguard::test
{

namespace
{

/** Counters are narrow, and the traffic has a hot line, so that they overflow.
 */
Config
randomConfig(const std::string &scheme, std::mt19937_64 &random)
{
    Config c = paperConfig(
        scheme, {{"timestamp_bits", "7"},
                 {"accounting", pick(random, {"full", "engine-only"})},
                 {"tree_arity", pick(random, {"2", "4", "8", "16"})},
                 {"mac_bytes", pick(random, {"4", "8", "16"})},
                 {"counters", pick(random, {"split", "split", "monolithic"})},
                 {"metadata_cache_assoc", pick(random, {"1", "2"})},
                 {"metadata_cache_bytes", std::to_string(random() % 5 * 128)},
                 {"mac_place", pick(random, {"own", "zone", "ecc"})},
                 {"verify", pickVerify(random, scheme)},
                 {"tag_cache_bytes", pick(random, {"0", "64", "1024"})},
                 {"vault_nodes", pick(random, {"tapered", "uniform"})},
                 {"scatter_pages", pick(random, {"true", "false"})},
                 {"cache_macs", pick(random, {"true", "false"})}});
    c.key = toHex({randomData(random, 32).data(), 16 + 8 * (random() % 3)});
    if (scheme == "ascon" || scheme == "prince")
        c.key.resize(32);
    c.line_bytes = 16 << random() % 4;
    c.group_bytes = c.line_bytes << random() % 3;
    c.protected_ranges = {{0, 8192}, {12288, DataBytes}};
    return c;
}

void
runTraffic(Rig &rig, Data &shadow, std::mt19937_64 &random, int accesses)
{
    const uint64_t line = rig.guard.config.line_bytes;
    for (int i = 0; i < accesses; i++) {
        const bool functional = random() % 4 == 0;
        uint64_t address =
            random() % 3 ? random() % (shadow.size() - 512) : 4096;
        size_t size =
            1 + random() % (functional ? 300 : line - address % line);
        if (random() % 2) {
            address -= address % line;
            size = line;
        }
        if (random() % 2) {
            const Data data = randomData(random, size);
            rig.write(address, data, functional);
            std::copy(data.begin(), data.end(), &shadow[address]);
        } else {
            ASSERT_EQ(rig.read(address, size, functional),
                      Data(&shadow[address], &shadow[address + size]));
        }
    }
}

class EachScheme : public testing::TestWithParam<std::string>
{};

} // anonymous namespace

INSTANTIATE_TEST_SUITE_P(Schemes, EachScheme,
                         testing::ValuesIn(shippedSchemes()));

TEST_P(EachScheme, RandomTrafficMatchesAShadowMemory)
{
    uint64_t overflows = 0;
    for (unsigned seed = 0; seed < 12; seed++) {
        SCOPED_TRACE(seed);
        std::mt19937_64 random(seed);
        Rig rig(randomConfig(GetParam(), random));
        Data shadow(32768);
        runTraffic(rig, shadow, random, 2500);
        overflows += rig.guard.counters.reencryptionBytes;
    }
    // The rest have no counters, or none that this could use up.
    const std::set<std::string> narrow{"amp-mp",        "ascon", "ccm",
                                       "counter-light", "gcm",   "morphable",
                                       "tree",          "vault", "zhang"};
    EXPECT_EQ(overflows > 0, narrow.count(GetParam()));
}

TEST_P(EachScheme, ACheckpointRestoresToTheSameData)
{
    for (unsigned seed = 0; seed < 4; seed++) {
        std::mt19937_64 random(seed);
        Config config = randomConfig(GetParam(), random);
        Rig before(config);
        Data shadow(32768);
        runTraffic(before, shadow, random, 2000);
        before.guard.flush();
        std::stringstream state;
        before.guard.save(state);

        config.options["metadata_cache_bytes"] = uint64_t(4096);
        Rig after(config);
        std::copy_n(before.at(0), before.memory.size.count, after.at(0));
        after.guard.restore(state);
        runTraffic(after, shadow, random, 2000);
    }
}

TEST_P(EachScheme, OnlyNoneLeavesPlaintextInMemory)
{
    Rig rig(paperConfig(GetParam()));
    const Data secret(64, 'S');
    rig.write(640, secret);
    rig.write(1280, secret, true);
    const uint8_t *begin = rig.at(0), *end = begin + rig.memory.size.count;
    EXPECT_EQ(std::search_n(begin, end, 8, 'S') != end,
              std::string(GetParam()) == "none");
}

TEST_P(EachScheme, Conforms)
{
    std::mt19937_64 random(1);
    for (unsigned seed = 0; seed < 2; seed++) {
        const Config config = randomConfig(GetParam(), random);
        for (const auto &verdict : conformance::check(config, seed))
            EXPECT_EQ(verdict.fault, "") << verdict.check << ", " << seed;
    }
}

TEST(Checkpoint, IsNotTakenWhileMetadataIsDirty)
{
    Rig rig(paperConfig("tree"));
    rig.write(0, Data(64, 1));
    std::stringstream state;
    EXPECT_THROW(rig.guard.save(state), ConfigError);
}

/** gem5 may write its caches back after the guard has written back its own. */
TEST(Checkpoint, HoldsFunctionalWritesThatFollowTheFlush)
{
    Rig before(paperConfig("tree")), after(paperConfig("tree"));
    before.write(0, Data(64, 1));
    before.guard.flush();
    before.write(0, Data(64, 2), true);
    before.write(64, Data(64, 3), true);
    std::stringstream state;
    before.guard.save(state);
    std::copy_n(before.at(0), before.memory.size.count, after.at(0));
    after.guard.restore(state);
    EXPECT_EQ(after.read(0), Data(64, 2));
    EXPECT_EQ(after.read(64), Data(64, 3));
}

TEST(Checkpoint, OfAnotherGuardOrCutShortIsRefused)
{
    Rig rig(paperConfig());
    rig.write(0, Data(64, 1));
    std::stringstream saved;
    rig.guard.save(saved);
    auto restore = [](const Config &config, const std::string &bytes) {
        std::stringstream state(bytes);
        Rig(config).guard.restore(state);
    };

    Config other_key = paperConfig();
    other_key.key[0] = 'f';
    EXPECT_THROW(restore(other_key, saved.str()), ConfigError);
    EXPECT_THROW(restore(paperConfig("zhang"), saved.str()), ConfigError);
    EXPECT_THROW(
        restore(paperConfig("gcm", {{"timestamp_bits", "8"}}), saved.str()),
        ConfigError);
    for (size_t size = 0; size < saved.str().size(); size++)
        EXPECT_THROW(restore(paperConfig(), saved.str().substr(0, size)),
                     ConfigError);
}

/** Users keep checkpoints, so these bytes must restore in every later version.
 */
TEST(Checkpoint, Format1StillRestores)
{
    auto word = [](uint64_t value) {
        std::string bytes(8, 0);
        storeBig(reinterpret_cast<uint8_t *>(bytes.data()), 8, value);
        return bytes;
    };
    std::stringstream state(
        word(1) +
        "gcm\n9589da2ceed4e325\n64\n0x0:0x100000\n0x100000\n32\n\n\n\n" +
        word(0) + word(2) + word(1) + word(~uint64_t(0)));
    Rig writer(paperConfig()), reader(paperConfig());
    writer.write(128, Data(64, 7));
    std::copy_n(writer.at(0), writer.memory.size.count, reader.at(0));
    reader.guard.restore(state);
    EXPECT_EQ(reader.read(128), Data(64, 7));
}

} // namespace cryptoguard::test
