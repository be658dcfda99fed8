#include "builtin/riscv/stepper.hh"

#include <cstring>
#include <utility>

namespace cryptoguard::builtin
{

namespace
{

using I = Instruction;
using O = Operation;

/** About so many instructions make a run. A wrong path is often short. */
constexpr size_t RightRun = 128, WrongRun = 8;
/** As the pc of a wrong path: it goes no further. */
constexpr uint64_t DeadEnd = 0;

constexpr I::Kind
unitOf(unsigned high_function, unsigned low_function)
{
    return high_function != 1 ? I::Integer
           : low_function < 4 ? I::Multiply
                              : I::Divide;
}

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

Stepper::Stepper(Interpreter &cpu, BranchPredictor &predictor,
                 const CpuShape &shape, std::vector<Instruction> &out,
                 Accesses &accesses)
    : cpu(cpu), space(cpu.guest.space), predictor(predictor), shape(shape),
      out(out), accesses(accesses)
{
    right.registers = cpu.registers.data();
    wrong.registers = wrongRegisters.data();
}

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

inline void
Stepper::fetch(const Operation &op)
{
    const Address line = Address(op.physical).alignedDown(shape.line);
    if (std::exchange(fetchedLine, line) != line) {
        accesses.fetches++;
        out.push_back(I::of(I::Fetch, op.physical));
    }
}

void
Stepper::goWrong(uint64_t pc)
{
    wrongRegisters = cpu.registers;
    wrong.pc = pc;
    wrong.history = right.history;
    wrongStores.clear();
    faulted = 1;
}

bool
Stepper::describeAccess(const Operation &op, I::Kind kind, uint64_t address,
                        unsigned size, uint64_t pages)
{
    const size_t before = out.size();
    const unsigned room = shape.line.count - address % shape.line.count;
    if (size > room) {
        Instruction &part = describe(op, kind);
        part.flags = I::Part;
        part.outputs[0] = I::Unused;
        part.address = space.peek(address + room)->value;
        part.size = size - room;
    }
    Instruction &in = describe(op, kind);
    in.address = space.peek(address)->value;
    in.size = std::min(size, room);
    if (space.pageCount() == pages)
        return true;

    again.assign(out.begin() + before, out.end());
    out.resize(before);
    describe(op, I::Fault);
    right.pc = op.pc + op.length();
    goWrong(right.pc);
    faulted = pageOf(address + size - 1);
    return false;
}

template <bool Wrong>
inline std::optional<Address>
Stepper::peek(uint64_t address, unsigned size)
{
    return address % size || (Wrong && pageOf(address) == faulted)
               ? std::nullopt
               : space.peek(address);
}

template <bool Wrong, typename T>
inline bool
Stepper::load(const Operation &op, uint64_t above)
{
    uint64_t *const r = (Wrong ? wrong : right).registers;
    const uint64_t address = r[op.rs1] + op.immediate;
    accesses.loads += !Wrong;
    const std::optional<Address> physical = peek<Wrong>(address, sizeof(T));
    if (!physical && Wrong) {
        describe(op, I::Fault);
        return true;
    }
    if (!physical) {
        const uint64_t pages = space.pageCount();
        r[op.rd] =
            uint64_t(T(cpu.read(cpu.reach(op, address, sizeof(T), false)))) |
            above;
        return describeAccess(op, I::Load, address, sizeof(T), pages);
    }

    T value;
    std::memcpy(&value, space.memory.at(*physical), sizeof value);
    Instruction &in = describe(op, I::Load);
    in.address = physical->value;
    in.size = sizeof value;
    if constexpr (Wrong) {
        for (const Stored &stored : wrongStores) {
            if (stored.address == address && stored.size >= sizeof value)
                value = stored.value;
        }
    }
    r[op.rd] = uint64_t(value) | above;
    return true;
}

template <bool Wrong, typename T>
inline bool
Stepper::store(const Operation &op)
{
    const uint64_t *const r = (Wrong ? wrong : right).registers;
    const uint64_t address = r[op.rs1] + op.immediate;
    const T value = r[op.rs2];
    if constexpr (Wrong) {
        wrongStores.push_back({address, value, sizeof value});
        Instruction &in = describe(op, I::Store);
        if (const std::optional<Address> physical =
                peek<Wrong>(address, sizeof value)) {
            in.address = physical->value;
            in.size = sizeof value;
        }
        return true;
    }
    accesses.stores++;
    // The interpreter's table leaves out the frames that hold code.
    const auto &table = cpu.translations[true];
    const auto &known = table[address / PageSize % table.size()];
    if (known.page != (address & (-PageSize | (sizeof value - 1)))) {
        const uint64_t pages = space.pageCount();
        cpu.write(cpu.reach(op, address, sizeof value, true), value);
        if (!describeAccess(op, I::Store, address, sizeof value, pages))
            return false;
        right.pc = op.pc + op.length();
        return !cpu.code.stale;
    }
    Instruction &in = describe(op, I::Store);
    in.address = address + known.offset;
    in.size = sizeof value;
    std::memcpy(space.memory.at(Address(in.address)), &value, sizeof value);
    return true;
}

/** It is one access, which runs alone. Returns false if it is no instruction.
 */
bool
Stepper::atomic(const Operation &op)
{
    constexpr unsigned LoadReserved = 2;
    const uint64_t address = right.registers[op.rs1];
    if (!cpu.executeAtomic(op))
        return false;
    const bool writes = op.word >> 27 != LoadReserved;
    (writes ? accesses.stores : accesses.loads)++;
    out.push_back(I::of(I::Serial, 0));
    if (const std::optional<Address> physical = space.peek(address))
        describe(op, writes ? I::Store : I::Load).address = physical->value;
    out.push_back(I::of(I::Serial, 0));
    return true;
}

/** Returns whether the next instruction follows it in its block. */
template <bool Wrong>
inline bool
Stepper::branch(const Operation &op, bool taken)
{
    Path &path = Wrong ? wrong : right;
    const bool predicted =
        shape.blocking ? taken : predictor.predict(op.pc, path.history);
    auto after = [&](bool takes) {
        return op.pc + (takes ? op.immediate : int32_t(op.length()));
    };
    describe(op, I::Integer).flags |=
        (predicted ? I::Taken : 0) |
        (predicted != taken ? I::Mispredicted : 0);
    if constexpr (Wrong) {
        correction = after(taken);
        path.history.branch(predicted);
        path.pc = after(predicted);
    } else {
        predictor.learn(op.pc, path.history, taken);
        if (predicted != taken) {
            goWrong(after(predicted));
            wrong.history.branch(predicted);
        }
        path.history.branch(taken);
        path.pc = after(taken);
    }
    return !predicted && !taken;
}

template <bool Wrong>
inline void
Stepper::jump(const Operation &op)
{
    Path &path = Wrong ? wrong : right;
    History &history = path.history;
    const uint64_t back = op.pc + op.length();
    uint64_t target = op.pc + op.immediate, predicted = target;
    if (op.kind == O::Jalr) {
        target = (path.registers[op.rs1] + op.immediate) & ~uint64_t(1);
        if (isLink(op.rs1) && !isLink(op.rd)) {
            predicted = history.popReturn();
        } else {
            predicted = predictor.targetOf(op.pc, history);
            if (!Wrong)
                predictor.learnTarget(op.pc, history, target);
            history.jumpTo(target);
        }
    }
    if (isLink(op.rd))
        history.call(back);
    history.branch(true);
    path.registers[op.rd] = back;
    const bool misses = !Wrong && !shape.blocking && predicted != target;
    describe(op, I::Integer).flags |=
        I::Taken | (misses ? I::Mispredicted : 0);
    path.pc = Wrong ? predicted : target;
    if (misses)
        goWrong(predicted ? predicted : back);
}

template <bool Wrong>
inline void
Stepper::follow(const Operation *op, uint64_t most)
{
    Path &path = Wrong ? wrong : right;
    uint64_t *const r = path.registers;
    auto stop = [&] {
        path.pc = Wrong ? DeadEnd : op->pc + op->length();
        if constexpr (!Wrong) {
            cpu.lastPc = op->pc;
            trap = op->word;
            out.push_back(I::of(I::Serial, 0, 0));
        }
    };

#define CRYPTOGUARD_STEP_CALCULATION(opcode, high, low, name, result)         \
    case O::name: {                                                           \
        const uint64_t a = r[op->rs1], b = r[op->rs2] + op->immediate;        \
        r[op->rd] = result;                                                   \
        describe(*op, unitOf(high, low));                                     \
        continue;                                                             \
    }
#define CRYPTOGUARD_STEP_BRANCH(function, name, taken)                        \
    case O::name: {                                                           \
        const uint64_t a = r[op->rs1], b = r[op->rs2];                        \
        if (branch<Wrong>(*op, taken))                                        \
            continue;                                                         \
        break;                                                                \
    }
#define CRYPTOGUARD_STEP_LOAD(name, T, above)                                 \
    case O::name:                                                             \
        if (load<Wrong, T>(*op, above))                                       \
            continue;                                                         \
        break;
#define CRYPTOGUARD_STEP_STORE(name, T)                                       \
    case O::name:                                                             \
        if (store<Wrong, T>(*op))                                             \
            continue;                                                         \
        break;

    for (;; op++) {
        // A Fetch has the count of those before it, and so has a Next.
        if (op->instructions + (op->kind == O::Fetch) > most) {
            path.pc = op->pc;
            cpu.instructions += Wrong ? 0 : most;
            return;
        }
        switch (op->kind) {
            CRYPTOGUARD_ARITHMETIC(CRYPTOGUARD_STEP_CALCULATION)
            CRYPTOGUARD_BRANCHES(CRYPTOGUARD_STEP_BRANCH)
            CRYPTOGUARD_LOADS(CRYPTOGUARD_STEP_LOAD)
            CRYPTOGUARD_STORES(CRYPTOGUARD_STEP_STORE)
        case O::Fetch:
            fetch(*op);
            continue;
        case O::UseFloats:
            continue;
        case O::Auipc:
            r[op->rd] = op->pc + op->immediate;
            describe(*op, I::Integer);
            continue;
        case O::Extension:
            r[op->rd] = op->result(r[op->rs1], r[op->rs2] + op->immediate);
            describe(*op, I::Integer);
            continue;
        case O::Float: {
            const uint32_t flags = cpu.floats.fcsr;
            const bool done = cpu.floats.execute(
                op->word, {r[op->rs1], r[op->rs2], r[op->immediate]},
                r[op->rd]);
            if constexpr (Wrong)
                cpu.floats.fcsr = flags;
            if (!done) {
                stop();
                break;
            }
            describe(*op, floatUnitOf(op->word)).inputs[2] = op->immediate;
            continue;
        }
        case O::Csr:
            if (Wrong || !cpu.executeCsr(*op)) {
                stop();
                break;
            }
            out.push_back(I::of(I::Serial, 0, 0));
            continue;
        case O::Atomic:
            if (Wrong || !atomic(*op))
                stop();
            else
                path.pc = op->pc + op->length();
            break;
        case O::Trap:
            stop();
            break;
        case O::Jal:
        case O::Jalr:
            jump<Wrong>(*op);
            break;
        case O::Next:
            path.pc = op->pc;
            break;
        }
        if constexpr (!Wrong) {
            cpu.instructions += op->instructions;
            cpu.lastPc = op->pc;
        }
        return;
    }
}

bool
Stepper::endsRun() const
{
    return !out.empty() &&
           (out.back().flags & I::Mispredicted || out.back().kind == I::Fault);
}

void
Stepper::finishFault()
{
    out.insert(out.end(), again.begin(), again.end());
    again.clear();
}

std::optional<uint32_t>
Stepper::run(uint64_t limit)
{
    right.pc = cpu.pc;
    while (cpu.instructions < limit && out.size() < RightRun && !trap &&
           !endsRun()) {
        cpu.renewCode(shape.line);
        const Operation *block = cpu.code.blockAt(right.pc);
        cpu.protectCode();
        follow<false>(block, limit - cpu.instructions);
    }
    cpu.pc = right.pc;
    return std::exchange(trap, std::nullopt);
}

void
Stepper::runWrongPath(bool corrected)
{
    if (corrected) {
        wrong.pc = correction;
        wrong.history.outcomes ^= 1;
    }
    // Decoding must give no page a frame.
    while (out.size() < WrongRun && wrong.pc != DeadEnd && !cpu.code.stale &&
           space.peek(wrong.pc) && space.peek(wrong.pc + 2) &&
           (out.empty() || !(out.back().flags & I::Mispredicted)))
        follow<true>(cpu.code.blockAt(wrong.pc), CodeCache::MostInstructions);
}

} // namespace cryptoguard::builtin
