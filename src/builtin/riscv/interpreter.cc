#include "builtin/riscv/interpreter.hh"

#include <cstring>
#include <utility>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

namespace cryptoguard::builtin
{

namespace
{

/** What an atomic instruction leaves in memory, from what was there. */
std::optional<uint64_t>
combined(unsigned function, int64_t old, int64_t given)
{
    switch (function) {
    case 0x00:
        return uint64_t(old) + given;
    case 0x01:
        return given;
    case 0x04:
        return old ^ given;
    case 0x08:
        return old | given;
    case 0x0c:
        return old & given;
    case 0x10:
        return std::min(old, given);
    case 0x14:
        return std::max(old, given);
    case 0x18:
        return std::min<uint64_t>(old, given);
    case 0x1c:
        return std::max<uint64_t>(old, given);
    default:
        return std::nullopt;
    }
}

} // anonymous namespace

Interpreter::Interpreter(GuestMemory &guest) : guest(guest), code(guest.space)
{
    guest.onFunctionalWrite = [this](Extent extent) { code.written(extent); };
}

Interpreter::Interpreter(TimingCpu &timing, Recorder *misses)
    : Interpreter(timing)
{
    core = &timing;
    if ((recorder = misses))
        dataflow.emplace(*recorder);
}

void
Interpreter::runOn(Board &given)
{
    board = code.board = &given;
    if (core)
        core->runsFirmware = true;
}

void
Interpreter::forgetTranslations()
{
    translations = {};
    code.checkMappings();
}

void
Interpreter::protectCode()
{
    if (std::exchange(protectedFrames, code.codeFrames()) != code.codeFrames())
        translations[true] = {};
}

void
Interpreter::renewCode(Bytes fetch_grain)
{
    const bool skips = guest.isSkipping();
    if (std::exchange(builtToSkip, skips) != skips || code.stale) {
        code.restart(fetch_grain);
        protectedFrames = 0;
    }
}

inline const Operation *
Interpreter::blockAt(uint64_t target, const Operation &from)
{
    lastPc = from.pc;
    const Operation *block = code.blockAt(target);
    protectCode();
    return block;
}

Interpreter::Parts
Interpreter::reach(const Operation &op, uint64_t address, unsigned size,
                   bool write)
{
    lastPc = op.pc;
    unsigned faults = 0;
    const Address first = guest.space.translate(address, faults);
    const Address last = guest.space.translate(address + size - 1, faults);
    const Address frame = first.alignedDown(Bytes(PageSize));
    uint64_t on_chip = 0;
    bool watched = write && code.hasCodeIn(frame);
    if (board) {
        const Firmware &firmware = board->firmware;
        const Firmware::Memory &memory = *firmware.memoryAt(address);
        on_chip = write ? memory.writeCycles : memory.readCycles;
        watched |= write && firmware.tohost &&
                   pageOf(*firmware.tohost) == frame.value;
        faults = 0;
    }
    if (!recorder && !watched) {
        Translations &table = translations[write];
        table[address / PageSize % table.size()] = {
            pageOf(address), board ? on_chip : first.value - address};
    }

    if (!guest.isSkipping() && on_chip) {
        core->cycle += on_chip - 1;
    } else if (!guest.isSkipping() && core) {
        const uint64_t planned = core->cycle + op.cycles;
        uint64_t at = planned;
        while (faults--)
            at = core->refetch(at, op.pc, op.length());
        core->cycle += at - planned;
        (write ? core->stores : core->loads)++;
        if (dataflow)
            dataflow->begin(write, dataflow->sourceOf({op.rs1}));
        core->access(at, first, last, size, write, op.pc, address);
        if (dataflow && write)
            dataflow->store(address, dataflow->sourceOf({op.rs2}));
        else if (dataflow)
            dataflow->define(op.rd, dataflow->load(address));
    } else if (guest.isSkipping() && write) {
        for (Address end : {first, last})
            guest.stored()[end.value / GuestMemory::Granule] = true;
    }
    const uint64_t here =
        std::min<uint64_t>(size, PageSize - address % PageSize);
    return {{{first, Bytes(here)},
             {last.alignedDown(Bytes(PageSize)), Bytes(size - here)}}};
}

uint64_t
Interpreter::read(const Parts &parts) const
{
    uint64_t value = 0;
    auto *bytes = reinterpret_cast<uint8_t *>(&value);
    for (const Extent &part : parts) {
        std::memcpy(bytes, guest.space.memory.at(part.address),
                    part.size.count);
        bytes += part.size.count;
    }
    return value;
}

void
Interpreter::write(const Parts &parts, uint64_t value)
{
    auto *bytes = reinterpret_cast<const uint8_t *>(&value);
    for (const Extent &part : parts) {
        if (!part.size.count)
            continue;
        std::memcpy(guest.space.memory.at(part.address), bytes,
                    part.size.count);
        bytes += part.size.count;
        code.written(part);
    }
}

bool
Interpreter::executeAtomic(const Operation &op)
{
    constexpr unsigned LoadReserved = 2, StoreConditional = 3;
    const unsigned function = op.word >> 27, size = op.word & 0x1000 ? 8 : 4;
    if (function == LoadReserved
            ? op.rs2
            : function != StoreConditional && !combined(function, 0, 0))
        return false;
    const uint64_t address = board
                                 ? board->firmware.narrowed(registers[op.rs1])
                                 : registers[op.rs1];
    if (board && !board->memoryFor(address, size, function != LoadReserved))
        throw board->cannotSwap(address, op.pc);
    if (address % size)
        throw Failure("segfault",
                      "misaligned atomic access at pc " + hex(op.pc));
    auto widened = [size](uint64_t value) {
        return size == 4 ? int32_t(value) : int64_t(value);
    };

    if (function == StoreConditional &&
        std::exchange(reserved, std::nullopt) != address) {
        registers[op.rd] = 1;
        return true;
    }
    // It is one access, which needs the line as a store does.
    const Parts parts = reach(op, address, size, function != LoadReserved);
    if (core)
        core->cycle++;
    const int64_t old = widened(read(parts)),
                  given = widened(registers[op.rs2]);
    if (function == LoadReserved)
        reserved = address;
    else
        write(parts, combined(function, old, given).value_or(given));
    registers[op.rd] = function == StoreConditional ? 0 : old;
    return true;
}

bool
Interpreter::executeCsr(const Operation &op)
{
    const unsigned number = op.word >> 20, function = bitsOf(op.word, 13, 12);
    const bool writes = function == 1 || bitsOf(op.word, 19, 15);
    // The cycle, the time and the instructions are all the last.
    if (number >> 2 == 0x300 && !writes) {
        registers[op.rd] = instructions + op.instructions;
        return true;
    }
    if (number < 1 || number > 3)
        return false;
    const unsigned shift = number == 2 ? 5 : 0;
    const uint32_t mask = (number & 1 ? 0x1f : 0) | (number & 2 ? 0xe0 : 0);
    const uint32_t old = floats.fcsr,
                   given = (registers[op.rs1] + op.immediate) << shift & mask;
    floats.fcsr = function == 1   ? (old & ~mask) | given
                  : function == 2 ? old | given
                                  : old & ~given;
    registers[op.rd] = (old & mask) >> shift;
    return true;
}

std::optional<uint32_t>
Interpreter::run()
{
    const bool skips = guest.isSkipping();
    std::optional<uint32_t> trap;
    for (uint64_t end; !trap && instructions < (end = limit);) {
        renewCode(skips ? Bytes() : core->caches.fetchGrain());
        const Operation *block =
            end - instructions < CodeCache::MostInstructions
                ? code.instructionAt(pc)
                : code.blockAt(pc);
        protectCode();
        if (board)
            trap = skips ? execute<Mode::Skip, true>(block)
                         : execute<Mode::Time, true>(block);
        else
            trap = skips      ? execute<Mode::Skip, false>(block)
                   : recorder ? execute<Mode::Record, false>(block)
                              : execute<Mode::Time, false>(block);
    }
    return trap;
}

/**
 * Each operation jumps straight to the next one's code, so that the host
 * predicts each of those jumps by itself. Bare is for firmware.
 */
template <Interpreter::Mode M, bool Bare>
std::optional<uint32_t>
Interpreter::execute(const Operation *op)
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

    uint64_t *const r = registers.data();
    uint8_t *const memory = guest.space.memory.at(Address(0));
    uint8_t *const stored = guest.stored();
    TimingCpu *const core = this->core;
    const Filter fetches =
                     M == Mode::Skip ? Filter() : core->caches.fetchFilter(),
                 data = M == Mode::Skip ? Filter() : core->caches.dataFilter();
    uint64_t target;

    const uint64_t address_mask =
        Bare ? board->firmware.narrowed(~uint64_t(0)) : ~uint64_t(0);
    auto widened = [address_mask](uint64_t value) -> uint64_t {
        return Bare && ~address_mask ? int32_t(value) : int64_t(value);
    };

    auto observe = [this](const Operation &next) {
        recorder->instructions = instructions + next.instructions;
        if (!next.isLoadOrStore())
            dataflow->define(next.rd,
                             dataflow->sourceOf({next.rs1, next.rs2}));
    };
    auto leave = [&](const Operation &last) {
        instructions += last.instructions;
        if constexpr (M != Mode::Skip)
            core->cycle += last.cycles;
        if constexpr (M != Mode::Skip && Bare)
            core->firmwareFetches += last.cachedFetches;
    };
    auto must_pause = [this] {
        return instructions + CodeCache::MostInstructions >
               limit.load(std::memory_order_relaxed);
    };

#define CRYPTOGUARD_NEXT()                                                    \
    op++;                                                                     \
    if constexpr (M == Mode::Record)                                          \
        observe(*op);                                                         \
    goto *Code[op->kind];

#define CRYPTOGUARD_FETCH()                                                   \
    if (M != Mode::Skip && !(Bare && op->immediate) &&                        \
        !fetches.absorbs(Address(op->physical), false))                       \
        core->fetch(core->cycle + op->cycles, Address(op->physical), op->pc); \
    CRYPTOGUARD_NEXT()

#define CRYPTOGUARD_JUMP()                                                    \
    leave(*op);                                                               \
    if (must_pause() || !op->target)                                          \
        goto link;                                                            \
    op = op->target;                                                          \
    if constexpr (M == Mode::Record)                                          \
        observe(*op);                                                         \
    CRYPTOGUARD_FETCH()

// An access that is aligned, on a page that was used lately, is done here.
#define CRYPTOGUARD_REACH(T, write, counter)                                  \
    const uint64_t address = (r[op->rs1] + op->immediate) & address_mask;     \
    const Translation &known =                                                \
        translations[write][address / PageSize % Translations().size()];      \
    const Address physical(address + (Bare ? 0 : known.offset));              \
    const bool quick = __builtin_expect(                                      \
        known.page == (address & (-PageSize | (sizeof(T) - 1))), true);       \
    if (Bare && !quick && !board->memoryFor(address, sizeof(T), write))       \
        goto Trap;                                                            \
    if (Bare && quick && M != Mode::Skip && known.offset) {                   \
        core->cycle += known.offset - 1;                                      \
    } else if (quick && M != Mode::Skip) {                                    \
        core->counter++;                                                      \
        if (__builtin_expect(!data.absorbs(physical, write), false))          \
            core->access(core->cycle + op->cycles, physical,                  \
                         physical + Bytes(sizeof(T) - 1), sizeof(T), write,   \
                         op->pc, address);                                    \
    }

#define CRYPTOGUARD_CALCULATE(opcode, high, low, name, result)                \
    name: {                                                                   \
        const uint64_t a = r[op->rs1], b = r[op->rs2] + op->immediate;        \
        r[op->rd] = result;                                                   \
        CRYPTOGUARD_NEXT()                                                    \
    }

#define CRYPTOGUARD_BRANCH(function, name, taken)                             \
    name: {                                                                   \
        const uint64_t a = r[op->rs1], b = r[op->rs2];                        \
        if (taken) {                                                          \
            CRYPTOGUARD_JUMP()                                                \
        }                                                                     \
        CRYPTOGUARD_NEXT()                                                    \
    }

#define CRYPTOGUARD_LOAD(name, T, above)                                      \
    name: {                                                                   \
        CRYPTOGUARD_REACH(T, false, loads)                                    \
        T value;                                                              \
        if (quick)                                                            \
            std::memcpy(&value, memory + physical.value, sizeof value);       \
        else                                                                  \
            value = read(reach(*op, address, sizeof value, false));           \
        r[op->rd] = uint64_t(value) | above;                                  \
        if (M == Mode::Skip && !quick && must_pause())                        \
            goto interrupted;                                                 \
        CRYPTOGUARD_NEXT()                                                    \
    }

#define CRYPTOGUARD_STORE(name, T)                                            \
    name: {                                                                   \
        CRYPTOGUARD_REACH(T, true, stores)                                    \
        const T value = r[op->rs2];                                           \
        if (quick) {                                                          \
            std::memcpy(memory + physical.value, &value, sizeof value);       \
            if constexpr (M == Mode::Skip)                                    \
                stored[physical.value / GuestMemory::Granule] = true;         \
        } else {                                                              \
            write(reach(*op, address, sizeof value, true), value);            \
            if (code.stale || (M == Mode::Skip && must_pause()))              \
                goto interrupted;                                             \
        }                                                                     \
        CRYPTOGUARD_NEXT()                                                    \
    }

enter:
    if constexpr (M == Mode::Record)
        observe(*op);
Fetch:
    CRYPTOGUARD_FETCH()

    CRYPTOGUARD_ARITHMETIC(CRYPTOGUARD_CALCULATE)
    CRYPTOGUARD_BRANCHES(CRYPTOGUARD_BRANCH)
    CRYPTOGUARD_LOADS(CRYPTOGUARD_LOAD)
    CRYPTOGUARD_STORES(CRYPTOGUARD_STORE)

Auipc:
    r[op->rd] = widened(op->pc + op->immediate);
    CRYPTOGUARD_NEXT()
Extension:
    r[op->rd] = widened(op->result(r[op->rs1], r[op->rs2] + op->immediate));
    CRYPTOGUARD_NEXT()
Float:
    if (!floats.execute(op->word, {r[op->rs1], r[op->rs2], r[op->immediate]},
                        r[op->rd]))
        goto Trap;
    CRYPTOGUARD_NEXT()
UseFloats:
    if (floatState == FloatsOff)
        goto Trap;
    floatState = op->immediate ? FloatsDirty : floatState;
    CRYPTOGUARD_NEXT()
Csr:
    if (!executeCsr(*op))
        goto Trap;
    CRYPTOGUARD_NEXT()
Atomic:
    if (!executeAtomic(*op))
        goto Trap;
    if (code.stale)
        goto interrupted;
    CRYPTOGUARD_NEXT()

Jal:
    r[op->rd] = widened(op->pc + op->length());
Next:
    CRYPTOGUARD_JUMP()
Jalr:
    target = (r[op->rs1] + op->immediate) & ~uint64_t(1) & address_mask;
    r[op->rd] = widened(op->pc + op->length());
    leave(*op);
    if (must_pause())
        goto pause;
    op = blockAt(target, *op);
    goto enter;
link:
    target = (op->pc + op->immediate) & address_mask;
    if (must_pause())
        goto pause;
    op = op->target = blockAt(target, *op);
    goto enter;

// Its code has changed, or another core is to have the next new frame.
interrupted:
    leave(*op);
    if constexpr (M != Mode::Skip)
        core->cycle += op->isLoadOrStore();
    target = op->pc + op->length();
pause:
    lastPc = op->pc;
    pc = target;
    return std::nullopt;
Trap:
    leave(*op);
    if constexpr (M != Mode::Skip)
        core->cycle += op->isLoadOrStore();
    lastPc = op->pc;
    pc = op->pc + op->length();
    return op->word;
}

} // namespace cryptoguard::builtin
