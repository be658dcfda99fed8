#include "builtin/riscv/code_cache.hh"

#include <algorithm>

#include "builtin/riscv/floats.hh"

namespace cryptoguard::builtin
{

void
CodeCache::renew(Bytes fetch_grain)
{
    if (grain == fetch_grain && !stale)
        return;
    grain = fetch_grain;
    stale = false;
    blocks.clear();
    recent.fill(nullptr);
    frames.clear();
}

const Operation *
CodeCache::find(uint64_t pc)
{
    const uint64_t key = pc + (modeAt != 0);
    auto found = blocks.find(key);
    if (found == blocks.end()) {
        std::vector<Operation> block;
        build(block, pc, MostInstructions);
        found = blocks.emplace(key, std::move(block)).first;
    }
    return found->second.data();
}

const Operation *
CodeCache::shortBlockAt(uint64_t pc, unsigned most)
{
    shortBlock.clear();
    build(shortBlock, pc, most);
    return shortBlock.data();
}

const Operation *
CodeCache::restOf(const Operation *op)
{
    std::vector<Operation> copy{*op};
    while (!op->endsBlock() && op[1].pc == op->pc)
        copy.push_back(*++op);
    Operation &next = copy.emplace_back(*op);
    next.kind = Operation::Next;
    next.pc = op->nextPc();
    next.immediate = 0;
    next.target = nullptr;
    return (rest = std::move(copy)).data();
}

uint32_t
CodeCache::read(uint64_t address, Address &physical)
{
    unsigned faults = 0;
    physical = space.translate(address, faults);
    const auto [found, is_new] = frames.try_emplace(
        pageOf(physical.value), Frame{pageOf(address), physical, physical});
    hasNewFrame |= is_new;
    Frame &frame = found->second;
    frame.first = std::min(frame.first, physical);
    frame.end = std::max(frame.end, physical + Bytes(2));
    const uint8_t *bytes = space.memory.at(physical);
    return bytes[0] | bytes[1] << 8;
}

bool
CodeCache::canFetch(uint64_t address, const Firmware::Memory *like) const
{
    const Firmware::Memory *memory = board->firmware.memoryAt(address);
    return memory && memory->readCycles == like->readCycles &&
           protection->allows(address, 2, Protection::Execute);
}

void
CodeCache::build(std::vector<Operation> &block, uint64_t pc, unsigned most)
{
    const Firmware::Memory *const memory =
        board ? board->firmware.memoryAt(pc) : nullptr;
    if (board && !canFetch(pc, memory))
        throw BadAddress{pc, pc};
    const bool on_chip = memory && memory->isOnChip();
    uint8_t instructions = 0, fetches = 0;
    uint16_t cycles = 0;
    auto add = [&](Operation op) {
        op.pc = pc;
        op.instructions = instructions;
        op.cachedFetches = fetches;
        op.cycles = cycles;
        block.push_back(op);
    };
    auto execute = [&](Operation op) {
        if (op.kind == Operation::Float)
            op.floatResult = floatResultOf(op.word);
        cycles += op.isLoadOrStore();
        add(op);
    };
    Address last_fetch;
    auto fetch = [&](Address word) {
        if (block.empty() ||
            (grain.count && !on_chip &&
             (word.value ^ last_fetch.value) >= grain.count)) {
            Operation op;
            op.kind = Operation::Fetch;
            op.immediate = on_chip ? memory->readCycles : 0;
            op.physical = word.value;
            add(op);
        }
        last_fetch = word;
        cycles += on_chip ? memory->readCycles : 1;
        fetches += !on_chip;
    };
    // Any change to mstatus ends a block, so one check of each kind will do.
    int checked = -1;
    auto check_floats = [&](const Operation &user) {
        if (!user.usesFloats() || checked >= user.changesFloats())
            return;
        Operation op;
        op.kind = Operation::UseFloats;
        op.immediate = checked = user.changesFloats();
        op.word = user.word;
        add(op);
    };

    // Frames go in the order of first touch, so no other page is read ahead.
    const uint64_t page_end = pageOf(pc) + PageSize;
    do {
        if (board && !canFetch(pc, memory))
            break;
        Address first, second;
        uint32_t word = read(pc, first);
        const bool is_long = (word & 3) == 3;
        if (is_long && instructions && pc + 2 == page_end)
            break;
        if (is_long && board && !canFetch(pc + 2, memory)) {
            if (instructions)
                break;
            throw BadAddress{pc + 2, pc};
        }
        if (is_long)
            word |= read(pc + 2, second) << 16;
        fetch(first);
        if (is_long && pc & 2)
            fetch(second);

        instructions++;
        if (!board) {
            execute(decode(word));
        } else {
            if (board->waiting.watches(pc, word)) {
                Operation stop;
                stop.kind = Operation::Stop;
                add(stop);
                most = 0;
            }
            for (Operation part : board->firmware.decode(word)) {
                // Firmware's CSRs are left to the interpreter's caller.
                part.kind = part.kind == part.Csr ? part.Trap : part.kind;
                check_floats(part);
                execute(part);
            }
        }
        if (block.back().endsBlock())
            return;
        pc += block.back().length();
    } while (instructions < most && pc < page_end);

    Operation next;
    next.kind = Operation::Next;
    add(next);
}

void
CodeCache::written(Extent extent)
{
    const auto found = frames.find(pageOf(extent.address.value));
    if (found != frames.end()) {
        const Frame &frame = found->second;
        stale |= extent.overlaps({frame.first, frame.end - frame.first});
    }
}

void
CodeCache::checkMappings()
{
    for (const auto &[address, frame] : frames)
        stale |= !space.maps(frame.page, Address(address));
}

} // namespace cryptoguard::builtin
