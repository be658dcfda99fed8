// The model of a core, on instructions whose cycles can be worked out on
// paper.

#include <map>
#include <set>

#include "machine/cpu/miss_stream.hh"
#include "support.hh"

namespace cryptoguard::test
{

namespace
{

using I = Instruction;
using Code = std::vector<Instruction>;

constexpr uint64_t Latency = 300, Count = 2400;

/** A core whose L1s keep all that they get, on a memory of one latency. */
class Machine final : Cpu::Port, InstructionSource
{
  public:
    explicit Machine(Code given, CpuShape shape = outOfOrder(16))
        : code(std::move(given)), shape(shape)
    {
        code.push_back(I::of(I::Serial, 0));
        code.push_back(I::of(I::Marker, uint64_t(Mark::Done)));
    }

    static CpuShape outOfOrder(unsigned mshrs = 16)
    {
        CpuShape shape;
        shape.blocking = false;
        shape.mshrs = mshrs;
        return shape;
    }

    uint64_t cycles()
    {
        const auto core = Cpu::make(shape, *this, *this);
        while (!end) {
            if (answers.empty() || core->next() < answers.begin()->first) {
                if (core->next() == Cpu::Unknown)
                    throw std::logic_error("the core waits for nothing");
                core->advance(now = core->next());
                continue;
            }
            const auto answer = answers.extract(answers.begin());
            cached.insert(answer.mapped().second);
            core->filled(answer.mapped().first, now = answer.key());
            core->advance(now);
        }
        return end;
    }

    /** It is given after each fault or misprediction. */
    Code strays;
    std::set<Address> cached;
    uint64_t reads = 0, writes = 0;
    size_t mostInFlight = 0;

  private:
    Run next() override
    {
        const I *first = code.data() + at;
        while (at < code.size()) {
            const I &in = code[at++];
            if (in.flags & I::Mispredicted || in.kind == I::Fault)
                break;
        }
        strayed = false;
        return {first, code.data() + at};
    }
    Run wrongPath(bool) override
    {
        const bool again = std::exchange(strayed, true);
        return {strays.data(), strays.data() + (again ? 0 : strays.size())};
    }

    bool holds(Address line, Cpu::Need) override
    {
        return shape.hasCaches && cached.count(line);
    }
    void request(unsigned number, Address line, Cpu::Need, uint64_t,
                 uint64_t cycle) override
    {
        EXPECT_GE(cycle, now);
        reads++;
        answers.insert({cycle + Latency, {number, line}});
        mostInFlight = std::max(mostInFlight, answers.size());
    }
    void writeBack(int number, Extent written, uint64_t cycle) override
    {
        writes++;
        if (number >= 0)
            answers.insert({cycle + Latency, {number, written.address}});
    }
    void reached(Mark, uint64_t cycle) override { end = cycle; }

    Code code;
    const CpuShape shape;
    size_t at = 0;
    bool strayed = false;
    uint64_t now = 0, end = 0;
    std::multimap<uint64_t, std::pair<unsigned, Address>> answers;
};

I
make(I::Kind kind, uint8_t output = I::Unused, uint8_t input = 0,
     uint64_t address = 0, uint64_t pc = 0)
{
    I in = I::of(kind, address, 0);
    in.outputs[0] = output;
    in.inputs[0] = input;
    in.size = kind == I::Load || kind == I::Store ? 8 : 0;
    in.pc = pc;
    return in;
}

template <typename Body>
Code
repeat(uint64_t count, Body body)
{
    Code code;
    for (uint64_t i = 0; i < count; i++) {
        const Code more = body(i);
        code.insert(code.end(), more.begin(), more.end());
    }
    return code;
}

/** A miss, and then so many instructions that need nothing. */
Code
missesApart(uint64_t others, I::Kind kind = I::Load)
{
    return repeat(Count, [&](uint64_t i) {
        Code code(1 + others, make(I::Integer));
        code[0] = make(kind, I::Unused, 0, 64 * i);
        return code;
    });
}

double
inFlight(const Code &code, CpuShape shape)
{
    return double(Count * Latency) / Machine(code, shape).cycles();
}

} // anonymous namespace

TEST(OutOfOrderCpu, IsBoundByItsWidthAndItsUnits)
{
    const Code additions(Count, make(I::Integer));
    for (auto [width, rate] : {std::pair(1, 1), {4, 4}, {8, 6}}) {
        CpuShape shape = Machine::outOfOrder();
        shape.width = width;
        EXPECT_NEAR(Machine(additions, shape).cycles(), Count / rate, 16);
    }
    // Two dividers, neither of them pipelined.
    EXPECT_NEAR(Machine(Code(Count, make(I::Divide))).cycles(), Count * 10,
                32);
}

TEST(OutOfOrderCpu, TakesTheLatencyOfEachLinkInAChain)
{
    for (auto [kind, latency] :
         {std::pair(I::Integer, 1), {I::Multiply, 3}, {I::FloatFused, 5}})
        EXPECT_NEAR(Machine(Code(Count, make(kind, 1, 1))).cycles(),
                    Count * latency, 16);

    Machine hits(Code(Count, make(I::Load, 1, 1)));
    hits.cached = {Address(0)};
    EXPECT_NEAR(hits.cycles(), Count * 2, 16);
    Machine misses(repeat(
        Count, [](uint64_t i) { return Code{make(I::Load, 1, 1, 64 * i)}; }));
    EXPECT_NEAR(misses.cycles(), Count * (Latency + 2), 16);
}

TEST(OutOfOrderCpu, OverlapsAsManyMissesAsItsTightestLimitAllows)
{
    EXPECT_NEAR(inFlight(missesApart(0), Machine::outOfOrder(4)), 4, 0.1);
    // The load queue and the store queue have 32 entries.
    EXPECT_NEAR(inFlight(missesApart(0), Machine::outOfOrder(64)), 32, 1.5);
    EXPECT_NEAR(inFlight(missesApart(0, I::Store), Machine::outOfOrder(64)),
                32, 1.5);
    for (unsigned window : {96, 192, 384}) {
        CpuShape shape = Machine::outOfOrder(64);
        shape.window = window;
        EXPECT_NEAR(inFlight(missesApart(47), shape), window / 48,
                    window / 1000.);
    }
    // Fifteen instructions wait for each miss, among 64 that may.
    const Code dependent = repeat(Count, [](uint64_t i) {
        Code code(16, make(I::Integer, I::Unused, 1));
        code[0] = make(I::Load, 1, 0, 64 * i);
        return code;
    });
    EXPECT_NEAR(inFlight(dependent, Machine::outOfOrder(64)), 4, 0.2);
}

TEST(OutOfOrderCpu, StopsOverlappingUpdatesOnlyIfTheyOftenAlias)
{
    // The update that comes so often is of the line before it.
    auto updates = [](uint64_t period) {
        return repeat(Count, [=](uint64_t i) {
            const uint64_t address = 64 * (i - (i % period == 1));
            return Code{make(I::Load, 1, 0, address, 0x100),
                        make(I::Store, I::Unused, 1, address, 0x104)};
        });
    };
    CpuShape filtered = Machine::outOfOrder(), stock = filtered;
    stock.filtersAliases = false;
    EXPECT_GT(inFlight(updates(Count), filtered), 15);
    EXPECT_NEAR(inFlight(updates(Count), stock), 1, 0.05);
    EXPECT_LT(inFlight(updates(3), filtered), 2);
}

TEST(OutOfOrderCpu, SendsTheWrongPathsMissesUntilItsBranchIsKnown)
{
    I branch = make(I::Integer, I::Unused, 1);
    branch.flags = I::Mispredicted;
    const Code code{make(I::Load, 1, 0, 0), branch, make(I::Load, 2, 0, 64)};
    Machine blind(code), prefetching(code);
    // The second waits for the first, and so comes too late.
    prefetching.strays = {make(I::Load, 2, 0, 64), make(I::Divide, 3, 2),
                          make(I::Load, 4, 3, 128)};
    EXPECT_NEAR(blind.cycles(), 2 * Latency, 32);
    EXPECT_NEAR(prefetching.cycles(), Latency, 32);
    EXPECT_EQ(prefetching.reads, 2);
}

TEST(OutOfOrderCpu, EndsAnyCodeWithinItsLimits)
{
    std::mt19937_64 random(5);
    auto any = [&](uint64_t) {
        const I::Kind kinds[] = {I::Integer, I::Integer, I::Divide, I::Load,
                                 I::Load,    I::Store,   I::Fault,  I::Fetch};
        I in = make(kinds[random() % (random() % 8 ? 6 : 8)], 1 + random() % 6,
                    random() % 7, 8 * (random() % 16384), 4 * (random() % 64));
        in.inputs[1] = random() % 7;
        if (in.kind == I::Integer && random() % 8 == 0)
            in.flags = I::Mispredicted;
        return Code{in};
    };
    for (int round = 0; round < 60; round++) {
        CpuShape shape = Machine::outOfOrder(1 + random() % 8);
        shape.width = 1 + random() % 16;
        shape.window = 16 + random() % 300;
        const Code code = repeat(1500, any);
        Machine machine(code, shape);
        machine.strays = repeat(random() % 400, any);
        EXPECT_GE(machine.cycles(), code.size() / shape.width);
        // Fetches have MSHRs of their own.
        EXPECT_LE(machine.mostInFlight, shape.mshrs + 8);
        for (const I &in : code) {
            if (in.kind == I::Load || in.kind == I::Store) {
                ASSERT_TRUE(machine.cached.count(
                    Address(in.address).alignedDown(shape.line)));
            }
        }
    }
}

TEST(MissStream, SendsEachRecordOnceOnEitherCore)
{
    std::mt19937_64 random(6);
    for (bool blocking : {true, false}) {
        CpuShape shape = Machine::outOfOrder(blocking ? 1 : 8);
        shape.blocking = blocking;
        shape.hasCaches = false;
        Code code;
        MissStream stream(shape, false, code);
        uint64_t reads = 0, instructions = 0;
        for (uint64_t i = 0; i < Count; i++) {
            const Miss::Kind kinds[] = {Miss::Load, Miss::Store, Miss::Fetch,
                                        Miss::WriteBack, Miss::WriteBack};
            const uint64_t gap = random() % (random() % 50 ? 20 : 100000);
            const Miss miss{kinds[random() % 5],
                            64 * (random() % 50),
                            gap,
                            gap,
                            gap / 3,
                            gap / 9,
                            random() % 4};
            stream.approach(miss);
            stream.access(miss);
            reads += miss.isRead();
            instructions += gap;
        }
        Machine machine(code, shape);
        EXPECT_GE(machine.cycles(), instructions / (blocking ? 1 : 8));
        EXPECT_EQ(machine.reads, reads);
        EXPECT_EQ(machine.writes, Count - reads);
    }
}

} // namespace cryptoguard::test
