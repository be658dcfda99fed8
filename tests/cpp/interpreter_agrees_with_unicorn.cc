#include <unicorn/unicorn.h>

#include <cstring>

#include "builtin/riscv/interpreter.hh"
#include "support.hh"
#include "unicorn_floats.hh"

namespace cryptoguard::test
{

using namespace builtin;

namespace
{

constexpr uint64_t CodeAt = 0x10000, DataAt = 0x20000, DataSize = 0x2000;

uint64_t
awkwardInteger(std::mt19937_64 &random)
{
    const uint64_t edges[] = {0,          1,           ~0ull,     1ull << 63,
                              1ull << 31, ~0ull << 31, 0xffffffff};
    return random() % 3 ? random() >> random() % 64 ^ -(random() % 2)
                        : edges[random() % std::size(edges)];
}

/** Often at the ends of the exponent's range, and often with few bits. */
uint64_t
awkwardFloat(std::mt19937_64 &random, bool single)
{
    const unsigned digits = single ? 23 : 52, top = single ? 255 : 2047;
    const uint64_t exponents[] = {0,
                                  1,
                                  top,
                                  top - 1,
                                  random() % top,
                                  top / 2 + random() % 66,
                                  top / 2 + random() % 4,
                                  top / 2 - random() % 4};
    const uint64_t all = (1ull << digits) - 1;
    const uint64_t fractions[] = {0, all, random(), random() << (digits - 3)};
    const uint64_t bits = (random() % 2 * (top + 1) | exponents[random() % 8])
                              << digits |
                          (fractions[random() % 4] & all);
    return single && random() % 50 ? NanBox | bits : bits;
}

/** Unicorn has the rules of an older ISA for these. QEMU tests them. */
bool
isOutdated(uint32_t word, FloatOperands in)
{
    const bool single = !bitsOf(word, 26, 25);
    const uint64_t infinity = single ? 0x7f800000 : 0x7ffull << 52;
    auto size = [&](uint64_t bits) {
        return !single         ? bits << 1 >> 1
               : bits < NanBox ? ~0ull
                               : bits & 0x7fffffff;
    };
    const uint64_t most = std::max(size(in.a), size(in.b));
    if ((word & 0x7f) == 0x53)
        return word >> 27 == 5 && most > infinity;
    return most == infinity && !(size(in.a) && size(in.b)) &&
           size(in.c) > infinity;
}

} // anonymous namespace

TEST(Floats, TheHostAndSoftwareGiveUnicornsResultsAndFlags)
{
    std::mt19937_64 random(1);
    UnicornFloats unicorn;
    const uint32_t functions[] = {0,   1,    2,    3,    4,    5,   8,
                                  0xb, 0x14, 0x18, 0x1a, 0x1c, 0x1e};
    unsigned executed = 0;
    for (int trial = 0; trial < 300000; trial++) {
        const bool single = random() % 2, fused = random() % 4 == 0;
        const uint32_t function = functions[random() % std::size(functions)];
        const uint32_t word = function << 27 | !single << 25 |
                              random() % 4 << 20 |
                              (random() % 2 ? random() % 8 : 0) << 12 |
                              (fused ? 0x43 + 4 * (random() % 4) : 0x53);
        const bool reads_single = single != (!fused && function == 8);
        FloatOperands in{awkwardFloat(random, reads_single),
                         awkwardFloat(random, single),
                         awkwardFloat(random, single)};
        if (!fused && readsInteger(word))
            in.a = awkwardInteger(random);
        // A move takes the low half as it is, box or none.
        if (!fused && function == 0x1c && single)
            in.a |= NanBox;
        if (isOutdated(word, in))
            continue;
        uint32_t fcsr = (random() % 4 ? 0 : random() % 5 << 5) | random() % 2;

        uint32_t soft_fcsr = fcsr, our_fcsr = fcsr;
        const std::optional<uint64_t> soft =
            executeInSoftware(word, in, soft_fcsr);
        uint64_t ours = 0;
        const std::optional<uint64_t> theirs = unicorn.execute(word, in, fcsr);
        ASSERT_EQ(floatResultOf(word)(our_fcsr, word, in.a, in.b, in.c, ours),
                  theirs.has_value())
            << hex(word);
        if (!theirs)
            continue;
        executed++;
        ASSERT_EQ(std::pair(ours, our_fcsr), std::pair(*theirs, fcsr))
            << hex(word) << " " << hex(in.a) << " " << hex(in.b) << " "
            << hex(in.c);
        if (soft) {
            ASSERT_EQ(std::pair(*soft, soft_fcsr), std::pair(ours, fcsr))
                << hex(word);
        }
    }
    EXPECT_GT(executed, 150000u);
}

/** Every compressed word, and random ones of RV64IMA, each for one step. */
TEST(Interpreter, GivesUnicornsRegistersAndMemory)
{
    std::mt19937_64 random(2);
    uc_engine *uc;
    ASSERT_EQ(uc_open(UC_ARCH_RISCV, UC_MODE_RISCV64, &uc), UC_ERR_OK);
    uc_mem_map(uc, 0, 0x400000, UC_PROT_ALL);
    const uint64_t floats_on = 3 << 13;
    uc_reg_write(uc, UC_RISCV_REG_MSTATUS, &floats_on);

    HostMemory memory{Bytes(DataBytes)};
    Interpreter cpu(memory, [](Extent) {});
    const Data bytes = randomData(random, DataSize);
    cpu.space.load(CodeAt, "", PageSize);
    cpu.space.load(DataAt, std::string(bytes.begin(), bytes.end()), DataSize);
    uc_mem_write(uc, DataAt, bytes.data(), DataSize);

    const uint32_t opcodes[] = {0x03, 0x13, 0x17, 0x1b, 0x23, 0x2f,
                                0x33, 0x37, 0x3b, 0x63, 0x67, 0x6f};
    unsigned compared = 0;
    for (uint32_t trial = 0; trial < 0x18000; trial++) {
        uint32_t word = trial;
        if (trial > 0xffff || (trial & 3) == 3) {
            word = (random() & ~0x7f) | opcodes[random() % std::size(opcodes)];
            // Few values of the high bits make an arithmetic instruction.
            if (random() % 2)
                word &= random() % 2 ? 0x41ffffff : 0x03ffffff;
        }
        const Operation op = decode(word);
        const bool reserves = op.kind == Operation::Atomic && word >> 28 == 1;
        const bool in_zcb = isShortByteAccess(word) && op.length() == 2;
        if (op.kind == Operation::Trap || op.kind == Operation::Extension ||
            reserves || in_zcb)
            continue;

        for (unsigned i = 1; i < Operation::Nowhere; i++)
            cpu.registers[i] = awkwardInteger(random);
        if (op.isLoadOrStore() || op.kind == Operation::Atomic) {
            if (!op.rs1)
                continue;
            cpu.registers[op.rs1] = DataAt + 0xf00 + random() % 512;
            cpu.registers[op.rs1] &= op.kind == Operation::Atomic ? ~7 : ~0;
        }
        auto name = [](unsigned i) {
            return i < 32 ? UC_RISCV_REG_X0 + i : UC_RISCV_REG_F0 + i - 32;
        };
        for (unsigned i = 1; i < Operation::Nowhere; i++)
            uc_reg_write(uc, name(i), &cpu.registers[i]);

        // Far from both ends of memory, for a jump to land in it.
        const uint64_t place = 0x100000 + 8 * trial;
        uc_mem_write(uc, place, &word, 4);
        uc_ctl_remove_cache(uc, place, place + 8);
        cpu.space.write(CodeAt,
                        std::string(reinterpret_cast<char *>(&word), 4));
        cpu.pc = CodeAt;
        cpu.limit = cpu.instructions + 1;
        if (cpu.skip())
            continue;
        uc_emu_start(uc, place, ~0ull, 0, 1);

        SCOPED_TRACE(hex(word));
        compared++;
        const uint64_t moved = place - CodeAt;
        const bool links = op.kind == Operation::Jal ||
                           op.kind == Operation::Jalr ||
                           op.kind == Operation::Auipc;
        for (unsigned i = 1; i < Operation::Nowhere; i++) {
            uint64_t theirs;
            uc_reg_read(uc, name(i), &theirs);
            const uint64_t ours =
                cpu.registers[i] + (links && i == op.rd ? moved : 0);
            ASSERT_EQ(ours, theirs) << "register " << i;
        }
        uint64_t pc;
        uc_reg_read(uc, UC_RISCV_REG_PC, &pc);
        ASSERT_EQ(cpu.pc + (op.kind == Operation::Jalr ? 0 : moved), pc);
    }
    std::string theirs(DataSize, 0);
    uc_mem_read(uc, DataAt, theirs.data(), DataSize);
    EXPECT_TRUE(cpu.space.read(DataAt, DataSize) == theirs);
    EXPECT_GT(compared, 70000u);
    uc_close(uc);
}

} // namespace cryptoguard::test
