#include <random>

#include "builtin/common/warm_caches.hh"
#include "gtest/gtest.h"

namespace cryptoguard::test
{

using namespace builtin;

class Coherent : public testing::TestWithParam<int>
{
  protected:
    static constexpr unsigned Cores = 4;

    /** With no L2, a shared one, or one for each core. */
    static MachineSpec machine()
    {
        MachineSpec spec{{512, 2}, {512, 2}, 64, 1000, {}};
        if (GetParam())
            spec.outer = {{{1024, 4}, 10, GetParam() == 2}};
        return spec;
    }

    Coherent()
    {
        for (unsigned core = 0; core < Cores; core++)
            caches.addCore(spec, true);
        caches.shareMemory(spec);
    }

    const MachineSpec spec = machine();
    WarmCaches caches{spec};
};

TEST_P(Coherent, ALineHasOneWriterAndNoStoreIsLost)
{
    std::mt19937_64 random(1);
    std::set<Address> unwritten;
    const auto access = [&](unsigned core, uint64_t number, bool write) {
        const Address line(64 * number);
        caches.access(core, 0, line,
                      write ? Cpu::Need::Write : Cpu::Need::Read);
        for (const auto &each : std::exchange(caches.traffic, {})) {
            if (each.write)
                unwritten.erase(each.extent.address);
        }
        if (write)
            unwritten.insert(line);
        unsigned holders = 0, sole = 0;
        for (const auto &l1s : caches.cores) {
            const Tag tag = l1s->data.find(line);
            holders += !tag.empty();
            sole += !tag.empty() && !(tag.bits & Tag::Shared);
        }
        ASSERT_TRUE(write ? holders == 1 && sole : !sole || holders == 1);
    };
    for (int step = 0; step < 50000; step++)
        access(random() % Cores, random() % 40, random() % 3 == 0);
    EXPECT_FALSE(unwritten.empty());
    for (unsigned step = 0; step < 1000; step++)
        access(step % Cores, 100 + step / Cores, false);
    EXPECT_TRUE(unwritten.empty());
}

TEST_P(Coherent, ADirtyLineGoesFromCoreToCoreWithoutMemory)
{
    for (unsigned step = 0; step < 100; step++)
        caches.access(step % Cores, 0, Address(64),
                      step % 3 ? Cpu::Need::Read : Cpu::Need::Write);
    EXPECT_EQ(caches.traffic.size(), 1);
}

INSTANTIATE_TEST_SUITE_P(Caches, Coherent, testing::Values(0, 1, 2));

} // namespace cryptoguard::test
