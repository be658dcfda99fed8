#include "builtin/riscv/execute.hh"

namespace cryptoguard::builtin
{

namespace
{

constexpr unsigned LoadReserved = 2, StoreConditional = 3;

/** What an atomic instruction leaves in memory, from what was there. */
uint64_t
combined(unsigned function, int64_t old, int64_t given)
{
    switch (function) {
    case 0x00:
        return uint64_t(old) + given;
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
        return given;
    }
}

} // anonymous namespace

/** Notes only what is stored. */
struct Interpreter::Skipping : Watcher
{
    bool access(const Operation &, const Transfer &t)
    {
        if (!t.write)
            return true;
        const size_t slot = Translations::slotOf(t.address);
        if (t.plain) {
            note(*cpu.storedPages[slot], t.first);
            return true;
        }
        note(cpu.stored.around(t.last), t.last);
        note(cpu.stored.around(t.first), t.first);
        // The slot keeps its translation if this page is watched.
        const Translation &known = cpu.translations[true].pages[slot];
        if (known.page == pageOf(known.page))
            cpu.storedPages[slot] =
                &cpu.stored.around(Address(known.page + known.offset));
        return true;
    }
    bool atomic(const Operation &op, const Transfer &t)
    {
        return !t.size || access(op, t);
    }

    static void note(StoredBytes::Page &page, Address address)
    {
        page[address.value % PageSize / StoredBytes::Granule] = true;
    }

    Interpreter &cpu;
};

Interpreter::Interpreter(HostMemory &memory,
                         std::function<void(Extent)> written,
                         std::shared_ptr<FramePool> frames)
    : space(
          memory,
          [this](Extent extent) {
              this->written(extent);
              code.written(extent);
          },
          frames),
      code(space), written(std::move(written)), stored(memory.size)
{}

std::optional<uint32_t>
Interpreter::skip()
{
    return run(Skipping{{}, *this}, Bytes());
}

void
Interpreter::endSkipping()
{
    stored.takeEach(space.framesUsed(), written);
}

void
Interpreter::forgetTranslations()
{
    translations = {};
    code.checkMappings();
}

const Operation *
Interpreter::firstBlock(Bytes fetch_grain, uint64_t most)
{
    code.renew(fetch_grain);
    return protect(most < CodeCache::MostInstructions
                       ? code.shortBlockAt(pc, most)
                       : code.blockAt(pc));
}

Transfer
Interpreter::reach(const Operation &op, uint64_t address, unsigned size,
                   bool write)
{
    lastPc = op.pc;
    Transfer t{address, {}, {}, size, write};
    t.first = space.translate(address, t.faults);
    t.last = space.translate(address + size - 1, t.faults);
    const Address frame = t.first.alignedDown(Bytes(PageSize));
    bool watched = write && code.hasCodeIn(frame);
    if (board) {
        const Firmware &firmware = board->firmware;
        const Firmware::Memory &memory = *firmware.memoryAt(address);
        t.onChipCycles = write ? memory.writeCycles : memory.readCycles;
        watched |= write && firmware.tohost &&
                   pageOf(*firmware.tohost) == pageOf(address);
        watched |= !mayReach(pageOf(address), PageSize, write);
        t.faults = 0;
    }
    if (!watched) {
        const uint64_t whole = op.addressIn(registers.data());
        Translations &table = translations[write];
        const size_t slot = table.slotOf(whole);
        table.pages[slot] = {pageOf(whole), t.first.value - whole};
        table.onChipCycles[slot] = t.onChipCycles;
    }
    return t;
}

uint64_t
Interpreter::move(const Transfer &t, bool write, uint64_t value)
{
    const Bytes size(t.size),
        here(std::min<uint64_t>(t.size, PageSize - t.address % PageSize));
    auto move_part = [&](Extent part, uint8_t *bytes) {
        uint8_t *held = space.memory.at(part.address);
        std::memcpy(write ? held : bytes, write ? bytes : held,
                    part.size.count);
        if (write)
            code.written(part);
    };
    auto *bytes = reinterpret_cast<uint8_t *>(&value);
    move_part({t.first, here}, bytes);
    if (here != size)
        move_part({t.last.alignedDown(Bytes(PageSize)), size - here},
                  bytes + here.count);
    return value;
}

bool
Interpreter::refuses(const Operation &op) const
{
    const uint64_t address = narrowed(registers[op.rs1]),
                   size = op.word & 0x1000 ? 8 : 4;
    return address % size ||
           !mayReach(address, size, op.word >> 27 != LoadReserved);
}

Transfer
Interpreter::reachAtomically(const Operation &op)
{
    const unsigned function = op.word >> 27, size = op.word & 0x1000 ? 8 : 4;
    const uint64_t address = narrowed(registers[op.rs1]);
    // It is one access, which needs the line as a store does.
    const bool write = function != LoadReserved;
    if (address % size)
        throw Failure("segfault",
                      "misaligned atomic access at pc " + hex(op.pc));
    if (function != StoreConditional)
        return reach(op, address, size, write);
    const auto seen = std::exchange(reserved, std::nullopt);
    if (seen && seen->address == address && seen->stamp == stampOf(address)) {
        const Transfer reached = reach(op, address, size, write);
        if (uint64_t(valueAt(reached)) == seen->value)
            return reached;
    }
    return {address, {}, {}, 0, write};
}

int64_t
Interpreter::valueAt(const Transfer &t)
{
    return Operation::loaded(t.size == 4 ? Operation::Lw : Operation::Ld,
                             move(t, false, 0));
}

void
Interpreter::finishAtomic(const Operation &op, const Transfer &t)
{
    if (!t.size) {
        registers[op.rd] = 1;
        return;
    }
    const unsigned function = op.word >> 27;
    const Operation::Kind width = t.size == 4 ? Operation::Lw : Operation::Ld;
    const int64_t old = valueAt(t),
                  given = Operation::loaded(width, registers[op.rs2]);
    if (function == LoadReserved) {
        reserved = {t.address, uint64_t(old), stampOf(t.address)};
    } else {
        stampOf(t.address)++;
        if (move(t, true, combined(function, old, given)) && !old &&
            !op.isRelaxed())
            claimed = {t.first, Bytes(t.size)};
    }
    registers[op.rd] = function == StoreConditional ? 0 : old;
}

bool
Interpreter::executeCsr(const Operation &op)
{
    const CsrAccess csr(op.word);
    const unsigned number = csr.number;
    // The cycle, the time and the instructions are all the last.
    if (number >> 2 == 0x300 && !csr.writes) {
        registers[op.rd] = instructions + op.instructions;
        return true;
    }
    if (number < 1 || number > 3)
        return false;
    const unsigned shift = number == 2 ? 5 : 0;
    const uint32_t mask = (number & 1 ? 0x1f : 0) | (number & 2 ? 0xe0 : 0);
    const uint32_t old = fcsr, given = (registers[op.rs1] + op.immediate)
                                       << shift;
    fcsr = (old & ~mask) | (csr.written(old, given) & mask);
    registers[op.rd] = (old & mask) >> shift;
    return true;
}

} // namespace cryptoguard::builtin
