#include "builtin/riscv/spinning.hh"

#include "builtin/riscv/execute.hh"

namespace cryptoguard::builtin
{

namespace
{

constexpr uint64_t LongestRound = 24;

/** What one round of a loop does to memory. */
struct Round
{
    uint64_t addresses = 0;
    bool works = false;
};

struct Probe : Watcher
{
    static constexpr bool Speculates = true;

    bool pretend(const Operation &op, uint64_t address, uint64_t &value)
    {
        const unsigned size = op.accessSize();
        round.works |= op.isStore() || address % size;
        const std::optional<Address> physical =
            round.works ? std::nullopt : space.peek(address);
        round.works |= !physical;
        if (round.works)
            return false;
        round.addresses += address;
        std::memcpy(&value, space.memory.at(*physical), size);
        return true;
    }

    AddressSpace &space;
    Round &round;
};

/** Up to the next jump. Returns false if that is more than a spin does. */
bool
goOn(Interpreter &cpu, Context &copy, Round &round)
{
    return cpu.canDecodeAt(copy.pc) &&
           !cpu.execute(Probe{{}, cpu.space, round}, cpu.code.blockAt(copy.pc),
                        &copy) &&
           !round.works;
}

/** Returns the sum of the addresses that it reads, or 0 if it is no spin. */
uint64_t
goRound(Interpreter &cpu, Context &copy)
{
    const uint64_t start = copy.pc, end = copy.instructions + LongestRound;
    Round round;
    do {
        if (copy.instructions >= end || !goOn(cpu, copy, round))
            return 0;
    } while (copy.pc != start);
    return round.addresses;
}

} // anonymous namespace

Spin
spin(Interpreter &cpu, uint64_t instructions)
{
    Context copy = cpu;
    Round partial;
    const uint64_t addresses =
        goOn(cpu, copy, partial) ? goRound(cpu, copy) : 0;
    if (!addresses)
        return {};
    const auto settled = copy.registers;
    if (goRound(cpu, copy) != addresses)
        return {};
    bool counts = false;
    for (unsigned i = 0; i < Operation::Nowhere; i++) {
        const int64_t change = copy.registers[i] - settled[i];
        if (change &&
            (std::exchange(counts, true) || uint64_t(change) + 1 > 2))
            return {};
    }
    while (counts && copy.instructions < cpu.instructions + instructions) {
        if (goRound(cpu, copy) != addresses)
            return {};
    }
    const uint64_t spun = copy.instructions - cpu.instructions;
    copy.instructions = cpu.instructions;
    static_cast<Context &>(cpu) = copy;
    return {std::max(spun, instructions), counts};
}

} // namespace cryptoguard::builtin
