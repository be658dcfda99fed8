#include "support.hh"

namespace cryptoguard::test
{

TEST(Tampering, EveryFlippedBitOfDataOrTagIsCaught)
{
    for (const char *scheme : {"gcm", "zhang", "ccm", "ascon", "tree"}) {
        Rig rig(paperConfig(
            scheme, {{"metadata_cache_bytes", "0"}, {"mac_bytes", "16"}}));
        rig.write(64, Data(64, 9));
        for (unsigned bit = 0; bit < 8 * 80; bit++) {
            uint8_t *byte = bit < 512 ? rig.at(64 + bit / 8)
                                      : rig.at(DataBytes + 16 + bit / 8 - 64);
            *byte ^= 1 << bit % 8;
            EXPECT_THROW(rig.read(64, 64, true), Violation)
                << scheme << " " << bit;
            *byte ^= 1 << bit % 8;
        }
        EXPECT_EQ(rig.read(64), Data(64, 9));
    }
}

TEST(Tampering, APartialWriteDoesNotLaunderAChangedGroup)
{
    Rig rig(paperConfig());
    rig.write(0, Data(64, 9));
    *rig.at(63) ^= 1;
    EXPECT_THROW(rig.write(0, Data(1, 5)), Violation);
}

TEST(Tampering, TheTreeCatchesAReplayOfAllMemory)
{
    for (const char *bytes : {"0", "1024"}) {
        Rig rig(paperConfig("tree", {{"metadata_cache_bytes", bytes}}));
        rig.write(0, Data(64, 1));
        rig.guard.flush();
        const Data old(rig.at(0), rig.at(0) + rig.memory.size.count);
        rig.write(0, Data(64, 2));
        std::copy(old.begin(), old.end(), rig.at(0));
        EXPECT_THROW(rig.read(0), Violation);
    }
}

TEST(Campaign, GoesOnAfterItsCountersAreReset)
{
    Rig rig(paperConfig(
        "gcm",
        {{"attack", "spoof"}, {"attack_trials", "10"}, {"attack_rate", "1"}}));
    uint64_t detected = 0;
    rig.write(0, Data(64, 1));
    for (int i = 0; i < 100; i++) {
        rig.read(0);
        detected += rig.guard.counters.attacksDetected;
        rig.guard.counters.reset();
    }
    EXPECT_EQ(detected, 10);
}

TEST(Timestamps, NeverWrapSilently)
{
    auto after_256_writes = [](const char *policy) {
        Rig rig(paperConfig(
            "gcm", {{"timestamp_bits", "8"}, {"on_overflow", policy}}));
        for (int i = 0; i < 256; i++)
            rig.write(0, Data(64, i));
        return rig.guard.counters;
    };
    EXPECT_THROW(after_256_writes("halt"), Overflow);
    EXPECT_EQ(after_256_writes("wrap").declared["timestampWraps"], 1);
    EXPECT_EQ(after_256_writes("rekey").declared["rekeys"], 1);
    EXPECT_EQ(after_256_writes("rekey").reencryptionBytes, 2 * (64 + 16));
}

} // namespace cryptoguard::test
