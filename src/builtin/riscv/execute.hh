// What each instruction does. Include it only where Interpreter::run() is
// called, since each watcher gets its own copy of this code.

#ifndef __BUILTIN_RISCV_EXECUTE_HH__
#define __BUILTIN_RISCV_EXECUTE_HH__

#include <cstring>

#include "builtin/riscv/interpreter.hh"
#include "machine/cpu/instruction.hh"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

namespace cryptoguard::builtin
{

/**
 * What an Interpreter tells as it runs. A watcher derives from this, and hides
 * the calls that it wants. They are compiled in line, which no library's hooks
 * allow, and is most of why the interpreter is ours.
 */
struct Watcher
{
    /**
     * Whether it follows a wrong path, for one block at a time. If so, its
     * `bool pretend(op, address, value)` stands in for memory.
     */
    static constexpr bool Speculates = false;

    /** Before each operation. */
    void begin(const Operation &op) {}
    /** False, here and below, ends the block after this instruction. */
    bool fetch(const Operation &op) { return true; }
    /** Whether an atomic, a fence or a trap may run. If not, the run ends. */
    bool admits(const Operation &op) { return true; }
    void calculate(const Operation &op, Instruction::Kind unit) {}
    void calculateFloat(const Operation &op) {}
    void accessCsr() {}
    /** These two come before the bytes move. */
    bool access(const Operation &op, const Transfer &transfer) { return true; }
    bool atomic(const Operation &op, const Transfer &transfer) { return true; }
    /** These two may change where it goes. */
    bool branch(const Operation &op, bool &taken) { return true; }
    void jump(const Operation &op, uint64_t &target) {}
    /** It is left to the interpreter's caller. */
    void trap(const Operation &op) {}
    /** After the last operation that a block gets to. */
    void leave(const Operation &op) {}
};

template <typename W>
std::optional<uint32_t>
Interpreter::run(W watcher, Bytes fetch_grain)
{
    std::optional<uint32_t> trap;
    for (uint64_t end; !trap && instructions < (end = limit);)
        trap = execute(watcher, firstBlock(fetch_grain, end - instructions));
    return trap;
}

/**
 * Each operation jumps straight to the next one's code, so that the host
 * predicts each of those jumps by itself.
 */
template <typename W>
std::optional<uint32_t>
Interpreter::execute(W watcher, const Operation *op, Context *copy)
{
#define CRYPTOGUARD_AT_FOURTH(opcode, high, low, name, ...) &&name,
#define CRYPTOGUARD_AT_SECOND(function, name, ...) &&name,
#define CRYPTOGUARD_AT_FIRST(name, ...) &&name,
    // clang-format off
    static const void *const Code[] = {
        CRYPTOGUARD_ARITHMETIC(CRYPTOGUARD_AT_FOURTH)
        CRYPTOGUARD_BRANCHES(CRYPTOGUARD_AT_SECOND)
        CRYPTOGUARD_LOADS(CRYPTOGUARD_AT_FIRST)
        CRYPTOGUARD_STORES(CRYPTOGUARD_AT_FIRST)
        CRYPTOGUARD_OTHERS(CRYPTOGUARD_AT_FIRST)};
    // clang-format on

    Context &own = W::Speculates ? *copy : *this;
    uint64_t *const r = own.registers.data();
    uint8_t *const memory = space.memory.at(Address(0));
    uint64_t target;

#define CRYPTOGUARD_NEXT()                                                    \
    watcher.begin(*++op);                                                     \
    goto *Code[op->kind];

#define CRYPTOGUARD_LEAVE()                                                   \
    own.instructions += op->instructions;                                     \
    watcher.leave(*op);

#define CRYPTOGUARD_JUMP()                                                    \
    CRYPTOGUARD_LEAVE()                                                       \
    if (W::Speculates || isNearLimit() || !op->target)                        \
        goto link;                                                            \
    op = op->target;                                                          \
    watcher.begin(*op);                                                       \
    if (!watcher.fetch(*op))                                                  \
        goto finish;                                                          \
    CRYPTOGUARD_NEXT()

// An access that is aligned, on a page that was used lately, is done in line.
#define CRYPTOGUARD_REACH(T, write)                                           \
    const uint64_t address = op->addressIn(r);                                \
    const Translations &table = translations[write];                          \
    const size_t slot = table.slotOf(address);                                \
    const Translation &known = table.pages[slot];                             \
    if (W::Speculates ||                                                      \
        __builtin_expect(                                                     \
            known.page != (address & (-PageSize | (sizeof(T) - 1))), false))  \
        goto transfer;                                                        \
    const Address first(address + known.offset);                              \
    const bool goes_on = watcher.access(                                      \
        *op, {address, first, first + Bytes(sizeof(T) - 1), sizeof(T), write, \
              true, table.onChipCycles[slot]});

#define CRYPTOGUARD_CALCULATE(opcode, high, low, name, result)                \
    name: {                                                                   \
        const uint64_t a = r[op->rs1], b = r[op->rs2] + op->immediate;        \
        r[op->rd] = result;                                                   \
        watcher.calculate(*op, high != 1 ? Instruction::Integer               \
                               : low < 4 ? Instruction::Multiply              \
                                         : Instruction::Divide);              \
        CRYPTOGUARD_NEXT()                                                    \
    }

#define CRYPTOGUARD_BRANCH(function, name, condition)                         \
    name: {                                                                   \
        const uint64_t a = r[op->rs1], b = r[op->rs2];                        \
        bool taken = condition;                                               \
        const bool goes_on = watcher.branch(*op, taken);                      \
        if (taken) {                                                          \
            CRYPTOGUARD_JUMP()                                                \
        }                                                                     \
        if (!goes_on)                                                         \
            goto interrupted;                                                 \
        CRYPTOGUARD_NEXT()                                                    \
    }

#define CRYPTOGUARD_LOAD(name, T, above)                                      \
    name: {                                                                   \
        CRYPTOGUARD_REACH(T, false)                                           \
        T value;                                                              \
        std::memcpy(&value, memory + first.value, sizeof value);              \
        r[op->rd] = Operation::loaded(Operation::name, value);                \
        if (!goes_on)                                                         \
            goto finish;                                                      \
        CRYPTOGUARD_NEXT()                                                    \
    }

#define CRYPTOGUARD_STORE(name, T)                                            \
    name: {                                                                   \
        CRYPTOGUARD_REACH(T, true)                                            \
        std::memcpy(memory + first.value, &r[op->rs2], sizeof(T));            \
        if (!goes_on)                                                         \
            goto finish;                                                      \
        CRYPTOGUARD_NEXT()                                                    \
    }

enter:
    watcher.begin(*op);
Fetch:
    if (!watcher.fetch(*op))
        goto finish;
    CRYPTOGUARD_NEXT()

    CRYPTOGUARD_ARITHMETIC(CRYPTOGUARD_CALCULATE)
    CRYPTOGUARD_BRANCHES(CRYPTOGUARD_BRANCH)
    CRYPTOGUARD_LOADS(CRYPTOGUARD_LOAD)
    CRYPTOGUARD_STORES(CRYPTOGUARD_STORE)

transfer: {
    const uint64_t address = narrowed(op->addressIn(r));
    uint64_t value = r[op->rs2];
    if constexpr (W::Speculates) {
        if (watcher.pretend(*op, address, value))
            r[op->rd] = Operation::loaded(op->kind, value);
    } else {
        const unsigned size = op->accessSize();
        const bool write = op->isStore();
        if (board && !mayReach(address, size, write))
            goto Trap;
        const Transfer reached = reach(*op, address, size, write);
        const bool goes_on = watcher.access(*op, reached);
        r[op->rd] = Operation::loaded(op->kind, move(reached, write, value));
        if (!goes_on || code.stale || !limit.load(std::memory_order_relaxed))
            goto finish;
    }
    CRYPTOGUARD_NEXT()
}
Atomic:
    if constexpr (W::Speculates) {
        // An LR is a load, and any other changes memory.
        if (op->word >> 27 != 2 || !watcher.admits(*op))
            goto Trap;
        Operation load = *op;
        load.kind = op->word & 0x1000 ? Operation::Ld : Operation::Lw;
        if (uint64_t value = 0; watcher.pretend(load, r[op->rs1], value))
            r[op->rd] = Operation::loaded(load.kind, value);
    } else {
        if (board && refuses(*op))
            goto Trap;
        if (!watcher.admits(*op))
            goto before;
        const Transfer reached = reachAtomically(*op);
        const bool goes_on = watcher.atomic(*op, reached);
        finishAtomic(*op, reached);
        if (code.stale || !goes_on)
            goto interrupted;
    }
    CRYPTOGUARD_NEXT()
Fence:
    if (!watcher.admits(*op))
        goto before;
    watcher.calculate(*op, Instruction::Integer);
    CRYPTOGUARD_NEXT()

Auipc:
    r[op->rd] = widened(op->pc + op->immediate);
    watcher.calculate(*op, Instruction::Integer);
    CRYPTOGUARD_NEXT()
Extension:
    r[op->rd] = widened(op->result(r[op->rs1], r[op->rs2] + op->immediate));
    watcher.calculate(*op, Instruction::Integer);
    CRYPTOGUARD_NEXT()
Float:
    if (!op->floatResult(own.fcsr, op->word, r[op->rs1], r[op->rs2],
                         r[op->immediate], r[op->rd]))
        goto Trap;
    watcher.calculateFloat(*op);
    CRYPTOGUARD_NEXT()
UseFloats:
    if (own.floatState == FloatsOff)
        goto Trap;
    own.floatState = op->immediate ? FloatsDirty : own.floatState;
    CRYPTOGUARD_NEXT()
Stop:
    stoppedAt = op->pc;
    limit = 0;
    CRYPTOGUARD_NEXT()
Csr:
    if (W::Speculates || !executeCsr(*op))
        goto Trap;
    watcher.accessCsr();
    CRYPTOGUARD_NEXT()

Jal:
    target = op->pc + op->immediate;
    r[op->rd] = widened(op->nextPc());
    watcher.jump(*op, target);
Next:
    CRYPTOGUARD_JUMP()
Jalr:
    target = narrowed(op->addressIn(r) & ~uint64_t(1));
    r[op->rd] = widened(op->nextPc());
    watcher.jump(*op, target);
    CRYPTOGUARD_LEAVE()
    if (W::Speculates || isNearLimit())
        goto pause;
    op = blockAt(target, *op);
    goto enter;
link:
    target = narrowed(op->pc + op->immediate);
    if (W::Speculates || isNearLimit())
        goto pause;
    op = op->target = blockAt(target, *op);
    goto enter;

// Its code has changed, or the watcher or the caller wants no more for now.
finish:
    if (op[1].pc == op->pc) {
        limit = 0;
        op = code.restOf(op);
        CRYPTOGUARD_NEXT()
    }
interrupted:
    CRYPTOGUARD_LEAVE()
    target = op->nextPc();
pause:
    own.lastPc = op->pc;
    own.pc = target;
    return std::nullopt;
before:
    if (!W::Speculates) {
        own.instructions += op->instructions - 1;
        own.pc = op->pc;
        limit = 0;
        return std::nullopt;
    }
Trap:
    if (!W::Speculates && !watcher.admits(*op))
        goto before;
    trapped = op;
    watcher.trap(*op);
    CRYPTOGUARD_LEAVE()
    own.lastPc = op->pc;
    own.pc = op->nextPc();
    return op->word;
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_EXECUTE_HH__
