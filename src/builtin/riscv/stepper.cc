#include "builtin/riscv/stepper.hh"

#include "builtin/riscv/execute.hh"

namespace cryptoguard::builtin
{

namespace
{

using I = Instruction;

/** About so many instructions make a run of a wrong path, which is often
 * short. */
constexpr size_t WrongRun = 8;
/** As the pc of a wrong path: it goes no further. */
constexpr uint64_t DeadEnd = 0;

/** From the last retirement before a fence, until a load after it may start.
 */
constexpr uint64_t FenceCycles = 3;
/** gem5's O3 takes a system call as a trap, with its latency of 13. */
constexpr uint64_t TrapCycles = 13;

I::Kind
floatUnitOf(uint32_t word)
{
    if ((word & 0x7f) != 0x53)
        return I::FloatFused;
    switch (word >> 27) {
    case 0x02:
        return I::FloatMultiply;
    case 0x03:
        return I::FloatDivide;
    case 0x04:
        return I::FloatOther;
    case 0x0b:
        return I::FloatRoot;
    default:
        return I::FloatAdd;
    }
}

/** By convention, a jump that writes one is a call. */
bool
isLink(unsigned reg)
{
    return reg == 1 || reg == 5;
}

} // anonymous namespace

[[gnu::always_inline]] inline Instruction &
Stepper::describe(const Operation &op, I::Kind kind)
{
    Instruction &in = out.emplace_back();
    in.kind = kind;
    in.flags = op.pc & 2 && op.length() == 4 ? I::Straddles : 0;
    in.outputs[0] = op.rd;
    in.inputs = {op.rs1, op.rs2, 0};
    in.pc = op.pc;
    return in;
}

template <bool Wrong>
inline uint64_t
Stepper::predictJump(const Operation &op, uint64_t target)
{
    BranchPredictor::History &history = histories[Wrong];
    uint64_t predicted = target;
    if (op.kind == Operation::Jalr && isLink(op.rs1) && !isLink(op.rd)) {
        predicted = history.popReturn();
    } else if (op.kind == Operation::Jalr) {
        predicted = predictor.targetOf(op.pc, history);
        if (!Wrong)
            predictor.learnTarget(op.pc, history, target);
        history.jumpTo(target);
    }
    if (isLink(op.rd))
        history.call(op.nextPc());
    history.branch(true);
    return predicted;
}

template <bool Trains>
struct Stepper::Warming : Watcher
{
    using Need = Cpu::Need;

    [[gnu::always_inline]] void touch(const Operation &op, Address address,
                                      Need need)
    {
        const Cache &own = need == Need::Code ? l1s.code : l1s.data;
        if (!own.absorbs(address, need == Need::Write))
            caches.access(core, op.pc, address.alignedDown(s.shape.line),
                          need);
    }

    [[gnu::always_inline]] bool fetch(const Operation &op)
    {
        const Address line = Address(op.physical).alignedDown(s.shape.line);
        s.accesses.fetches += std::exchange(s.fetchedLine, line) != line;
        touch(op, line, Need::Code);
        return true;
    }

    [[gnu::always_inline]] bool access(const Operation &op, const Transfer &t)
    {
        const Need need = t.write ? Need::Write : Need::Read;
        (t.write ? s.accesses.stores : s.accesses.loads)++;
        if (!t.plain)
            touch(op, t.last, need);
        touch(op, t.first, need);
        return true;
    }

    bool atomic(const Operation &op, const Transfer &t)
    {
        return !t.size || access(op, t);
    }

    bool branch(const Operation &op, bool &taken)
    {
        if (Trains) {
            s.predictor.learn(op.pc, s.histories[false], taken);
            s.histories[false].branch(taken);
        }
        return true;
    }

    void jump(const Operation &op, uint64_t &target)
    {
        if (Trains)
            s.predictJump<false>(op, target);
    }

    Stepper &s;
    WarmCaches &caches;
    const WarmCaches::L1s &l1s;
    const unsigned core;
};

template <bool Trains>
struct Stepper::ThreadWarming : Warming<Trains>
{
    bool atomic(const Operation &op, const Transfer &t)
    {
        Warming<Trains>::atomic(op, t);
        return !(this->s.isAtOrder = t.write && !op.isRelaxed());
    }

    void leave(const Operation &)
    {
        Interpreter &cpu = this->s.cpu;
        if (this->s.isAtOrder || cpu.instructions >= until)
            cpu.limit.store(0, std::memory_order_relaxed);
    }

    const uint64_t until;
};

template <bool Wrong>
struct Stepper::Path : Watcher
{
    static constexpr bool Speculates = Wrong;

    /** What other threads could tell the time of waits for its core. */
    bool admits(const Operation &op)
    {
        if (Wrong || !s.shape.shares)
            return !s.shape.shares && (!Wrong || op.kind == op.Fence);
        if (op.isRelaxed() || std::exchange(s.isAtOrder, false))
            return true;
        const bool releases = op.kind == op.Atomic && op.word >> 25 & 1;
        const bool fences = op.kind == op.Fence || releases;
        s.out.push_back(I::hold(s.shape.blocking     ? 0
                                : op.kind == op.Trap ? TrapCycles
                                : fences             ? FenceCycles
                                                     : 0));
        s.isAtOrder = true;
        return false;
    }

    bool fetch(const Operation &op)
    {
        const Address line = Address(op.physical).alignedDown(s.shape.line);
        if (std::exchange(s.fetchedLine, line) != line) {
            s.accesses.fetches++;
            s.out.push_back(I::of(I::Fetch, op.physical));
        }
        return true;
    }

    [[gnu::always_inline]] void calculate(const Operation &op, I::Kind unit)
    {
        s.describe(op, unit);
    }
    void calculateFloat(const Operation &op)
    {
        s.describe(op, floatUnitOf(op.word)).inputs[2] = op.immediate;
    }
    void accessCsr() { s.out.push_back(I::of(I::Serial, 0, 0)); }

    [[gnu::always_inline]] bool access(const Operation &op, const Transfer &t)
    {
        (t.write ? s.accesses.stores : s.accesses.loads)++;
        if (!t.plain) {
            describeAccess(op, t);
            return true;
        }
        Instruction &in = s.describe(op, t.write ? I::Store : I::Load);
        in.address = t.first.value;
        in.size = t.size;
        return true;
    }

    /** Of one that may lie in two lines, or fault. */
    void describeAccess(const Operation &op, const Transfer &t)
    {
        const I::Kind kind = t.write ? I::Store : I::Load;
        const size_t before = s.out.size();
        const unsigned room =
            s.shape.line.count - (t.address & (s.shape.line.count - 1));
        if (t.size > room) {
            Instruction &part = s.describe(op, kind);
            part.flags = I::Part;
            part.outputs[0] = I::Unused;
            part.address = t.last.alignedDown(s.shape.line).value;
            part.size = t.size - room;
        }
        Instruction &in = s.describe(op, kind);
        in.address = t.first.value;
        in.size = std::min(t.size, room);
        if (!t.faults)
            return;

        s.again.assign(s.out.begin() + before, s.out.end());
        s.out.resize(before);
        s.describe(op, I::Fault);
        s.goWrong(op.nextPc());
        s.faulted = pageOf(t.address + t.size - 1);
    }

    /** It is one access. With no other thread, it runs alone. */
    bool atomic(const Operation &op, const Transfer &t)
    {
        (t.write ? s.accesses.stores : s.accesses.loads)++;
        if (s.shape.shares)
            return describeAtomic(op, t);
        s.out.push_back(I::of(I::Serial, 0));
        if (const std::optional<Address> at = s.cpu.space.peek(t.address))
            s.describe(op, t.write ? I::Store : I::Load).address = at->value;
        s.out.push_back(I::of(I::Serial, 0));
        return false;
    }

    bool describeAtomic(const Operation &op, const Transfer &t)
    {
        Instruction &in = s.describe(op, !t.size   ? I::Integer
                                         : t.write ? I::Store
                                                   : I::Load);
        in.address = t.first.value;
        in.flags |= in.kind == I::Store ? I::Atomic : 0;
        // gem5 renames nothing after an SC until that has retired.
        const bool acquires = op.word >> 26 & 1, is_sc = op.word >> 27 == 3;
        if (acquires || is_sc)
            s.out.push_back(I::of(I::Serial, 0));
        return true;
    }

    /** Returns whether it is a load that gets a value. */
    bool pretend(const Operation &op, uint64_t address, uint64_t &value)
    {
        const unsigned size = op.accessSize();
        const std::optional<Address> physical =
            address & (size - 1) || pageOf(address) == s.faulted
                ? std::nullopt
                : s.cpu.space.peek(address);
        Instruction &in = s.describe(op, op.isStore() ? I::Store
                                         : physical   ? I::Load
                                                      : I::Fault);
        if (physical) {
            in.address = physical->value;
            in.size = size;
        }
        if (op.isStore())
            s.wrongStores.push_back({address, value, size});
        if (in.kind != I::Load)
            return false;
        std::memcpy(&value, s.cpu.space.memory.at(Address(in.address)), size);
        for (const Stored &stored : s.wrongStores) {
            if (stored.address == address && stored.size >= size)
                value = stored.value;
        }
        return true;
    }

    bool branch(const Operation &op, bool &taken)
    {
        BranchPredictor::History &history = s.histories[Wrong];
        const bool predicted =
            s.shape.blocking ? taken : s.predictor.predict(op.pc, history);
        const bool foreseen = predicted == taken;
        auto after = [&](bool takes) {
            return takes ? op.pc + op.immediate : op.nextPc();
        };
        s.describe(op, I::Integer).flags |=
            (predicted ? I::Taken : 0) | (foreseen ? 0 : I::Mispredicted);
        if constexpr (Wrong) {
            s.correction = after(std::exchange(taken, predicted));
        } else {
            s.predictor.learn(op.pc, history, taken);
            if (!foreseen) {
                s.goWrong(after(predicted));
                s.histories[true].branch(predicted);
            }
        }
        history.branch(taken);
        return foreseen;
    }

    void jump(const Operation &op, uint64_t &target)
    {
        const uint64_t predicted = s.predictJump<Wrong>(op, target);
        const bool misses = !Wrong && !s.shape.blocking && predicted != target;
        s.describe(op, I::Integer).flags |=
            I::Taken | (misses ? I::Mispredicted : 0);
        if (misses)
            s.goWrong(predicted ? predicted : op.nextPc());
        target = Wrong ? predicted : target;
    }

    void trap(const Operation &op)
    {
        if (!Wrong)
            s.out.push_back(I::of(I::Serial, 0, 0));
    }

    void leave(const Operation &)
    {
        if (!Wrong && s.out.size() >= length)
            s.cpu.limit.store(0, std::memory_order_relaxed);
    }

    Stepper &s;
    const size_t length = 0;
};

void
Stepper::goWrong(uint64_t pc)
{
    cpu.limit.store(0, std::memory_order_relaxed);
    wrongFrom = pc;
    histories[true] = histories[false];
    wrongStores.clear();
    faulted = 1;
}

void
Stepper::finishFault()
{
    out.insert(out.end(), again.begin(), again.end());
    again.clear();
}

std::optional<uint32_t>
Stepper::run(size_t length)
{
    const std::optional<uint32_t> trap =
        cpu.run(Path<false>{{}, *this, length}, shape.line);
    if (wrongFrom) {
        wrong = cpu;
        wrong.pc = *std::exchange(wrongFrom, std::nullopt);
    }
    return trap;
}

std::optional<uint32_t>
Stepper::warm(WarmCaches &caches, unsigned core, bool trains)
{
    const WarmCaches::L1s &l1s = *caches.cores[core];
    if (trains && !shape.blocking)
        return cpu.run(Warming<true>{{}, *this, caches, l1s, core},
                       shape.line);
    return cpu.run(Warming<false>{{}, *this, caches, l1s, core}, shape.line);
}

std::optional<uint32_t>
Stepper::warm(WarmCaches &caches, unsigned core, bool trains, uint64_t until)
{
    const WarmCaches::L1s &l1s = *caches.cores[core];
    isAtOrder = false;
    if (trains && !shape.blocking)
        return cpu.run(
            ThreadWarming<true>{{{}, *this, caches, l1s, core}, until},
            shape.line);
    return cpu.run(ThreadWarming<false>{{{}, *this, caches, l1s, core}, until},
                   shape.line);
}

void
Stepper::keepWrongPath()
{
    detours.push_back({wrong, histories[true], faulted, fetchedLine});
    // Its start decides whether the right path must fetch its line again.
    wrongPath(false);
}

void
Stepper::forgetWrongPaths()
{
    detours.clear();
    // Nothing may depend on the machine that played last.
    follow({});
}

void
Stepper::follow(const Detour &detour)
{
    wrong = detour.context;
    histories[true] = detour.history;
    faulted = detour.faulted;
    fetchedLine = detour.fetchedLine;
    wrongStores.clear();
}

InstructionSource::Run
Stepper::wrongPath(bool corrected)
{
    out.clear();
    const Accesses before = accesses;
    if (corrected) {
        wrong.pc = correction;
        histories[true].outcomes ^= 1;
    }
    while (out.size() < WrongRun && wrong.pc != DeadEnd &&
           cpu.canDecodeAt(wrong.pc) &&
           (out.empty() || !(out.back().flags & I::Mispredicted))) {
        if (cpu.execute(Path<true>{{}, *this}, cpu.code.blockAt(wrong.pc),
                        &wrong))
            wrong.pc = DeadEnd;
    }
    // Each machine follows a kept path, so its fetches are no one's own.
    if (!detours.empty())
        accesses = before;
    return {out.data(), out.data() + out.size()};
}

} // namespace cryptoguard::builtin
