#include <filesystem>
#include <fstream>
#include <set>

#include "builtin/batched/execution.hh"
#include "builtin/events/sampling.hh"
#include "builtin/events/simulation.hh"
#include "builtin/firmware/bare_metal.hh"
#include "builtin/process/system_calls.hh"
#include "support.hh"

namespace cryptoguard::test
{

using namespace builtin;
namespace fs = std::filesystem;

namespace
{

constexpr uint64_t CodeAt = 0x10000, DataAt = 0x20000;
constexpr uint32_t Ecall = 0x73;

uint32_t
addImmediate(unsigned rd, unsigned rs, int value)
{
    return uint32_t(value) << 20 | rs << 15 | rd << 7 | 0x13;
}

/** Loads and stores, aligned or not, all over 16 KiB; then exit(7). */
std::vector<uint32_t>
randomAccesses(std::mt19937_64 &random)
{
    std::vector<uint32_t> code;
    for (int i = 0; i < 4000; i++) {
        const uint32_t offset = random() % 2048, width = random() % 4;
        code.push_back((DataAt + 4096 * (random() % 4)) | 5 << 7 | 0x37);
        code.push_back(addImmediate(6, 6, 1));
        code.push_back(
            random() % 2 ? offset << 20 | 5 << 15 | width << 12 | 7 << 7 | 0x03
                         : offset >> 5 << 25 | 6 << 20 | 5 << 15 |
                               width << 12 | offset % 32 << 7 | 0x23);
    }
    code.insert(code.end(),
                {addImmediate(10, 0, 7), addImmediate(17, 0, 93), Ecall});
    return code;
}

MachineSpec
outOfOrder(std::optional<Config> guard)
{
    MachineSpec spec = machine(guard);
    spec.cpu.out_of_order = true;
    spec.cpu.mshrs = 16;
    return spec;
}

/** Stores a line with its first byte changed, and sees nothing wrong. */
class BrokenScheme : public Scheme
{
  public:
    using Scheme::Scheme;

    Ageing ageing() const override { return Ageing::Nothing; }

    void load(Group group, uint8_t *plain, Plan *) override
    {
        memory.read(dataOf(group), plain);
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        Data bytes(plain, plain + layout.groupSize.count);
        bytes[0] ^= plan != nullptr;
        memory.write(dataOf(group), bytes.data());
    }
};

const bool registered = [] {
    SchemeType type = {};
    type.name = "broken";
    type.engineMode = "none";
    type.make = makeScheme<BrokenScheme>;
    return registerScheme(type);
}();

class Builtin : public testing::Test
{
  protected:
    Builtin()
    {
        std::string name =
            fs::temp_directory_path() / "cryptoguard-test-XXXXXX";
        root = mkdtemp(name.data());
        fs::create_directory(root / "guest");
        std::ofstream(root / "stdin") << "some input";
    }
    ~Builtin() override { fs::remove_all(root); }

    LinuxGuest guest(const std::vector<uint32_t> &code) const
    {
        const std::string text(reinterpret_cast<const char *>(code.data()),
                               4 * code.size());
        LinuxGuest made;
        made.segments = {{CodeAt, text, text.size()},
                         {DataAt, "data", 5 * 4096}};
        made.entry = CodeAt;
        made.header_size = 56;
        made.arguments = {"./guest", "argument"};
        made.directory = root / "guest";
        made.shown_directory = "/shown";
        made.stdin_path = root / "stdin";
        made.stdout_path = root / "stdout";
        made.stderr_path = root / "stderr";
        made.memory_bytes = DataBytes;
        made.max_instructions = 100000;
        return made;
    }

    fs::path root;
    std::mt19937_64 random{1};
};

} // anonymous namespace

TEST_F(Builtin, ABrokenSchemeFailsItsPointAndNoOther)
{
    const auto results = execute(guest(randomAccesses(random)),
                                 {{machine({}), machine(paperConfig("broken")),
                                   machine(paperConfig())}});
    EXPECT_EQ(results[0].status, "ok");
    EXPECT_EQ(results[1].status, "data-mismatch");
    EXPECT_TRUE(results[1].figures.empty());
    EXPECT_EQ(results[2].status, "ok");
    EXPECT_EQ(results[2].exit_status, 7);
}

TEST_F(Builtin, SharingAnExecutionChangesNoFigure)
{
    std::vector<MachineSpec> specs;
    for (const std::string &scheme : shippedSchemes()) {
        for (int i = 0; i < 3; i++) {
            const CacheShape dcache{uint64_t(512) << random() % 5,
                                    uint64_t(1) << random() % 3};
            specs.push_back(
                machine(paperConfig(scheme), dcache, 16 << random() % 4));
            if (i)
                specs.back().outer = {{{4096, 2}, 10}};
            if (i > 1)
                specs.back().outer.push_back({{8192, 4}, 30});
            // The same bytes, in another time.
            MachineSpec twin = specs.back();
            twin.memories[0].bus.readSetup = random() % 50;
            twin.guards[0].config.aes_cycles = random() % 50;
            twin.guards[0].config.accounting =
                pick(random, {"full", "engine-only"});
            specs.push_back(twin);
        }
    }
    const LinuxGuest program = guest(randomAccesses(random));
    const auto together = execute(program, {specs});
    for (size_t i = 0; i < specs.size(); i++) {
        ASSERT_EQ(together[i].status, "ok") << together[i].message;
        EXPECT_EQ(together[i].figures,
                  execute(program, {{specs[i]}})[0].figures)
            << i;
    }
}

TEST_F(Builtin, TheEventDrivenHostChecksEveryFill)
{
    const LinuxGuest program = guest(randomAccesses(random));
    EXPECT_EQ(simulate({&program}, outOfOrder(paperConfig("broken"))).status,
              "data-mismatch");
}

TEST_F(Builtin, AWindowChecksItsFillsAndFailsOnlyItsOwnMachine)
{
    LinuxGuest program = guest(randomAccesses(random));
    program.region.loop = true;
    program.region.measure = 200000;
    program.max_instructions = 0;
    program.expected_exit = 7;
    const std::vector<Measurement> results =
        sample({&program},
               {outOfOrder({}), outOfOrder(paperConfig("broken")),
                outOfOrder(paperConfig())},
               {});
    EXPECT_EQ(results[1].status, "data-mismatch");
    ASSERT_EQ(results[2].status, "ok") << results[2].message;
    EXPECT_GT(results[2].figures.at("cycles"),
              results[0].figures.at("cycles"));
}

TEST_F(Builtin, BothHostsTimeAnInOrderCoreAlike)
{
    const LinuxGuest program = guest(randomAccesses(random));
    for (const std::string &scheme : shippedSchemes()) {
        const MachineSpec spec = machine(paperConfig(scheme));
        const Figures batched = execute(program, {{spec}})[0].figures;
        const Figures events = simulate({&program}, spec).figures;
        EXPECT_EQ(events.at("instructions"), batched.at("instructions"));
        // They differ in the order of an access that lies in two lines.
        for (const char *name : {"cycles", "fills", "writebacks"})
            EXPECT_NEAR(events.at(name), batched.at(name),
                        batched.at(name) / 50)
                << scheme << " " << name;
    }
}

TEST_F(Builtin, RandomFirmwareEndsWithAStatus)
{
    // wfi, mret, ecall, rdcycle, and writes to mstatus, mie and PMP.
    const std::vector<uint32_t> rare = {0x10500073, 0x30200073, Ecall,
                                        0xc00022f3, 0x30029073, 0x30429073,
                                        0x3a029073, 0x3b029073};
    std::set<std::string> seen;
    for (int trial = 0; trial < 300; trial++) {
        // Its handler, which comes next, goes on after whatever has trapped.
        std::vector<uint32_t> code = {
            0x00000297, addImmediate(5, 5, 16), 0x30529073, 0x0140006f,
            0x341022f3, addImmediate(5, 5, 4),  0x34129073, 0x30200073};
        while (code.size() < 200)
            code.push_back(random() % 3   ? (random() & ~0x7f) | 0x13
                           : random() % 4 ? rare[random() % rare.size()]
                                          : random());
        FirmwareGuest program;
        program.memory_bytes = DataBytes;
        program.max_instructions = 20000;
        Firmware &chip = program.firmware;
        chip.bits = random() % 2 ? 32 : 64;
        chip.hasZcmp = random() % 2;
        chip.entry = CodeAt;
        chip.image = {{CodeAt, guest(code).segments[0].bytes}};
        chip.memories = {
            {"sram", {Address(0), Bytes(0x3000)}, false, 2, 3, 0},
            {"ram", {Address(CodeAt), Bytes(0x3000)}, false, 0, 0, CodeAt}};
        chip.coreHertz = 16;
        chip.timerHertz = 1;
        chip.measureCycles = random() % 2 * 50000;
        chip.stdinPath = chip.stdoutPath = chip.stderrPath = root / "stdin";
        chip.noticesPath = chip.endingPath = root / "stdin";

        MachineSpec spec = machine(paperConfig());
        spec.unified = random() % 2;
        spec.icache.bytes *= !spec.unified;
        const Measurement result = execute(program, {{spec}})[0];
        EXPECT_NE(result.status, "error") << trial << ": " << result.message;
        seen.insert(result.status);
    }
    EXPECT_GE(seen.size(), 3);
}

TEST_F(Builtin, AnyMachineUnderLoadKeepsItsDataAndItsControl)
{
    LinuxGuest program = guest(randomAccesses(random));
    for (const std::string &scheme : shippedSchemes()) {
        MachineSpec spec = machine({}, {1024, 2});
        MemorySpec &memory = spec.memories[0];
        spec.cycle_ticks = 333;
        spec.outer.resize(random() % 3, {{4096, 4}, 10});
        spec.cpu.out_of_order = random() % 4;
        spec.cpu.width = 1 + random() % 8;
        spec.cpu.window = 16 + random() % 400;
        spec.cpu.mshrs = 1 + random() % 32;
        memory.dram = pick(random, {"", "ddr3", "ddr5", "lpddr5", "hbm2"});
        memory.channels = memory.dram.empty() ? 1 : 1 << random() % 3;
        spec.prefetches = random() % 2;
        const unsigned queue = 1 + random() % 16;
        program.region.fast_forward = random() % 2 * 3000;
        const std::vector<const Work *> work(1 + random() % 4, &program);
        auto under = [&](const std::string &name) {
            Config config = paperConfig(
                name, {{"reorder", pick(random, {"true", "false"})}});
            config.cycle_ticks = spec.cycle_ticks;
            config.channels = memory.channels;
            config.engine_mode = name == "none" ? name : config.engine_mode;
            MachineSpec guarded = spec;
            guarded.protect({config, queue});
            return simulate(work, guarded);
        };

        const Measurement plain = simulate(work, spec),
                          guarded = under(scheme);
        ASSERT_EQ(guarded.status, "ok") << scheme << ": " << guarded.message;
        EXPECT_EQ(guarded.exit_status, 7);
        EXPECT_EQ(guarded.figures.at("instructions"),
                  plain.figures.at("instructions"));
        EXPECT_EQ(under("none").figures.at("cycles"),
                  plain.figures.at("cycles"))
            << memory.dram;
    }
}

TEST_F(Builtin, EachMemoryHasItsOwnGuardOrNone)
{
    const LinuxGuest program = guest(randomAccesses(random));
    // Frames go in order. The code takes 12, so each memory has some data.
    auto split = [](std::optional<Config> near, std::optional<Config> far) {
        MachineSpec spec = outOfOrder({});
        const Bytes size(14 * PageSize);
        spec.memories = {{"near", {Address(0), size}, {2, 2, 32}},
                         {"far",
                          {Address(0) + size, Bytes(DataBytes) - size},
                          {0, 0, 8},
                          "ddr4"}};
        spec.cycle_ticks = 1000;
        for (auto [memory, guard] : {std::pair(0, near), {1, far}}) {
            if (!guard)
                continue;
            guard->cycle_ticks = spec.cycle_ticks;
            spec.memories[memory].guard = spec.guards.size();
            spec.guards.push_back({*guard});
        }
        return spec;
    };
    const Config gcm = paperConfig(), broken = paperConfig("broken");
    auto figures = [&](const MachineSpec &spec) {
        return simulate({&program}, spec).figures;
    };

    Figures one = figures(split({}, gcm)),
            both = figures(split(paperConfig("tree"), gcm));
    EXPECT_GT(one["reads.near"] * one["reads.far"], 0);
    EXPECT_NEAR(one["fills"] + one["freeFills"], one["reads.far"], 16);
    EXPECT_NEAR(both["fills"] + both["freeFills"],
                both["reads.near"] + both["reads.far"], 16);
    EXPECT_EQ(one["counterReads"], 0);
    EXPECT_GT(both["counterReads"], 0);
    for (const MachineSpec &spec : {split(broken, gcm), split({}, broken)})
        EXPECT_EQ(simulate({&program}, spec).status, "data-mismatch");
    EXPECT_EQ(execute(program, {{split(gcm, gcm)}})[0].status, "error");
}

TEST_F(Builtin, TimeThatWouldWrapIsRefused)
{
    std::vector<MachineSpec> specs{machine({}), machine(paperConfig())};
    for (MachineSpec &spec : specs)
        spec.cycle_ticks = uint64_t(1) << 52;
    specs[1].guards[0].config.cycle_ticks = specs[1].cycle_ticks;
    for (const Measurement &result :
         execute(guest(randomAccesses(random)), {specs}))
        EXPECT_EQ(result.status, "time-overflow");
}

TEST_F(Builtin, RandomCodeEndsWithAStatus)
{
    std::set<std::string> seen;
    for (int trial = 0; trial < 300; trial++) {
        std::vector<uint32_t> code(64);
        for (uint32_t &word : code)
            word = random();
        const Measurement result =
            execute(guest(code), {{machine(paperConfig())}})[0];
        EXPECT_NE(result.status, "error") << trial << ": " << result.message;
        seen.insert(result.status);

        const LinuxGuest program = guest(code);
        const Measurement stepped = simulate({&program}, outOfOrder({}));
        EXPECT_EQ(stepped.status, result.status) << trial;
        EXPECT_EQ(stepped.message, result.message) << trial;
    }
    EXPECT_TRUE(seen.count("segfault") && seen.count("illegal-instruction"));
}

TEST_F(Builtin, RandomSystemCallsStayInTheirDirectory)
{
    const std::vector<std::string> paths = {"a",
                                            "d",
                                            "d/b",
                                            "..",
                                            "../escaped",
                                            "d/../../escaped",
                                            root / "escaped",
                                            "/shown/c",
                                            "/shown/../escaped",
                                            ""};
    // mkdirat, unlinkat, renameat and openat, which chance alone rarely forms.
    const uint64_t path_calls[] = {34, 35, 38, 56};
    int creations = 0;
    for (int round = 0; round < 20; round++) {
        const LinuxGuest program = guest({Ecall});
        HostMemory memory{Bytes(DataBytes)};
        AddressSpace space(memory, [](Extent) {});
        startProcess(program, space);
        SystemCalls system(program, space);
        for (int call = 0; call < 1500; call++) {
            const uint64_t page = 4096 * (random() % 8);
            const uint64_t choices[] = {
                random() % 8, uint64_t(-100),
                DataAt,       DataAt,
                0102,         0x22,
                page,         0x4000000000000000 + page,
                ~page,        uint64_t(1) << 63};
            SystemCalls::Arguments arguments;
            for (uint64_t &argument : arguments)
                argument = choices[random() % std::size(choices)];
            uint64_t number = random() % 300;
            if (random() % 8 == 0) {
                number = path_calls[random() % std::size(path_calls)];
                arguments[0] = uint64_t(-100);
                arguments[1] = DataAt;
                arguments[3] = DataAt + 2048;
            }
            try {
                for (uint64_t at : {DataAt, DataAt + 2048})
                    space.write(at, paths[random() % paths.size()] + '\0');
                const int64_t result = system.call(number, arguments, 0);
                creations += number == path_calls[0] && result == 0;
                ASSERT_FALSE(fs::exists(root / "escaped")) << number;
            } catch (const Failure &) {
            } catch (const BadAddress &) {
                break; // It has unmapped its own data.
            }
        }
    }
    EXPECT_GT(creations, 10);
    EXPECT_EQ(std::distance(fs::directory_iterator(root), {}), 4);
}

TEST_F(Builtin, RandomCallsOfThreadsLeaveEachInOnePlace)
{
    // clone, futex, sched_yield, nanosleep, exit, and those of an eventfd.
    const uint64_t numbers[] = {220, 220, 98, 98, 124, 101, 93,
                                19,  20,  21, 22, 63,  64,  57};
    const uint64_t choices[] = {0, 1, 3, 4, 10, 0x10000, DataAt, DataAt + 8};
    size_t most = 0;
    for (int round = 0; round < 200; round++) {
        LinuxGuest program = guest({Ecall});
        program.cores = 1 + random() % 4;
        HostMemory memory{Bytes(DataBytes)};
        AddressSpace space(memory, [](Extent) {});
        startProcess(program, space);
        SystemCalls system(program, space);
        Threads &threads = system.threads;
        for (int call = 0; call < 300 && !system.exitStatus; call++) {
            threads.now += random() % 100000;
            system.keepTime();
            Thread *const caller = threads.on(random() % program.cores);
            if (!caller)
                continue;
            auto &x = caller->context.registers;
            for (unsigned i = 10; i < 16; i++)
                x[i] = choices[random() % std::size(choices)];
            x[17] = numbers[random() % std::size(numbers)];
            x[10] = x[17] == 220 ? 0x10000 : x[10];
            try {
                system.call(*caller, call);
            } catch (const Failure &failure) {
                ASSERT_EQ(failure.status, "deadlock");
                ASSERT_TRUE(threads.isIdle());
                break;
            }
            // No core is idle while a thread is ready.
            std::set<Thread *> running;
            for (unsigned core = 0; core < program.cores; core++) {
                Thread *const each = threads.on(core);
                ASSERT_TRUE(!each ||
                            (running.insert(each).second && !each->wait));
            }
            ASSERT_EQ(
                running.size(),
                std::min<size_t>(program.cores,
                                 threads.all.size() - threads.waiting.size()));
            most = std::max(most, threads.all.size());
        }
    }
    EXPECT_GT(most, 10);
}

} // namespace cryptoguard::test
