#include "machine/devices/rehearsal.hh"

#include "machine/devices/board.hh"

namespace cryptoguard
{

using riscv::Operation;

Rehearsal::Rehearsal(Board &board, Hart &hart)
    : board(board), hart(hart), firmware(board.firmware), now(hart.cycles()),
      state{hart.pc(), hart.status(), {}, {}}
{
    for (unsigned number = 1; number < Operation::F0; number++)
        state.registers[number] = firmware.widened(hart.reg(number));
    board.clock.pretended = now;
}

Rehearsal::~Rehearsal()
{
    board.clock.pretended.reset();
}

bool
Rehearsal::store(uint64_t address, unsigned size, uint64_t value)
{
    record.values.push_back(value);
    if (!board.memoryFor(address, size, true)) {
        // As when it feeds a watchdog.
        const Device *device = board.deviceAt(address);
        lap.leavesTraces = true;
        return device && (device->spec.kind == "harmless" ||
                          device->spec.kind == "unknown");
    }
    for (unsigned byte = 0; byte < size; byte++)
        state.stored[address + byte] = value >> 8 * byte;
    return true;
}

bool
Rehearsal::transfer(const Operation &op)
{
    const uint64_t address =
        firmware.narrowed(op.addressIn(state.registers.data()));
    const unsigned size = op.accessSize();
    record.places.push_back(address);
    if (op.isStore())
        return store(address, size, state.registers[op.rs2]);
    std::optional<uint64_t> value;
    if (board.memoryFor(address, size, false)) {
        value = hart.number(address, size);
        auto *bytes = reinterpret_cast<uint8_t *>(&*value);
        for (auto byte = state.stored.lower_bound(address);
             byte != state.stored.end() && byte->first < address + size;
             ++byte)
            bytes[byte->first - address] = byte->second;
    } else if (const Device *device = board.deviceAt(address)) {
        const uint64_t at = address - device->spec.extent.address.value;
        value = device->hearsLoad(at) ? std::nullopt : device->peek(at);
        lap.readsClock |= device->tellsTime(at);
        lap.polled = address;
    }
    state.registers[op.rd] = Operation::loaded(op.kind, value.value_or(0));
    return value.has_value();
}

bool
Rehearsal::accessCsr(const Operation &op)
{
    const CsrAccess csr(op.word);
    std::optional<uint64_t> old;
    if (csr.number == Hart::Mstatus) {
        old = state.status;
        if (csr.writes)
            state.status = firmware.narrowed(
                csr.written(*old, state.registers[op.rs1] + op.immediate));
    } else if (csr.writes || board.counters.countsInstructions(csr.number)) {
        return false;
    } else if (csr.number == Hart::Mip) {
        old = board.pending(~uint64_t(0));
        lap.readsLines = true;
    } else if (csr.number == Hart::Mie) {
        old = hart.enabledInterrupts();
    } else {
        old = board.counters.peek(csr);
        lap.readsClock |= board.counters.tellsTime(csr.number);
    }
    state.registers[op.rd] = firmware.widened(old.value_or(0));
    return old.has_value();
}

bool
Rehearsal::tellTime()
{
    uint64_t *const r = state.registers.data();
    const auto told = board.debugger.time(firmware.narrowed(r[Hart::A0]));
    if (!told)
        return false;
    lap.readsClock = true;
    r[Hart::A0] = firmware.widened(told->first);
    return !told->second ||
           store(firmware.narrowed(r[Hart::A1]), 8, *told->second);
}

bool
Rehearsal::execute(const Operation &op, uint64_t pc)
{
    using riscv::quotient;
    uint64_t *const r = state.registers.data();
    const uint64_t a = r[op.rs1],
                   b = r[op.rs2] + (op.isBranch() ? 0 : op.immediate),
                   next = pc + op.length();
    if (op.usesFloats())
        return false;
    if (op.isLoadOrStore())
        return transfer(op);
    if (op.isBranch() || op.kind == Operation::Slt ||
        op.kind == Operation::Sltu) {
        record.margins.emplace_back(pc, __int128(a) - b);
        record.margins.emplace_back(pc, __int128(int64_t(a)) - int64_t(b));
    }
    switch (op.kind) {
#define CRYPTOGUARD_TRY_SUM(opcode, high, low, name, result)                  \
    case Operation::name:                                                     \
        r[op.rd] = result;                                                    \
        return true;
#define CRYPTOGUARD_TRY_BRANCH(function, name, condition)                     \
    case Operation::name:                                                     \
        state.pc = condition ? pc + op.immediate : next;                      \
        return true;
        CRYPTOGUARD_ARITHMETIC(CRYPTOGUARD_TRY_SUM)
        CRYPTOGUARD_BRANCHES(CRYPTOGUARD_TRY_BRANCH)
    case Operation::Auipc:
    case Operation::Extension:
        r[op.rd] = firmware.widened(
            op.kind == Operation::Auipc ? pc + op.immediate : op.result(a, b));
        return true;
    case Operation::Jal:
    case Operation::Jalr:
        state.pc = firmware.narrowed(
            ((op.kind == Operation::Jal ? pc : a) + op.immediate) & ~1);
        r[op.rd] = firmware.widened(next);
        return true;
    case Operation::Csr:
        return accessCsr(op);
    default:
        return board.isSemihostingCall(pc, op.word) && tellTime();
    }
}

bool
Rehearsal::step()
{
    const uint64_t pc = state.pc;
    std::vector<Operation> &parts = code[pc];
    if (parts.empty())
        parts = firmware.decode(board.instructionAt(pc));
    const Operation &last = parts.back();
    state.pc += last.length();
    for (const Operation &part : parts) {
        if (!execute(part, pc))
            return false;
    }
    state.registers[Operation::Nowhere] = 0;
    lap.takesInterrupts |= state.status & Hart::Enabled || hart.inUserMode();

    const bool turns =
        state.pc <= pc && (last.isBranch() || (last.kind == Operation::Jal &&
                                               last.rd == Operation::Nowhere));
    const std::pair place(firmware.narrowed(state.registers[Hart::Sp]),
                          ~state.pc);
    if (turns && place > outermost) {
        outermost = place;
        lap.turn = pc;
    }
    return ++lap.instructions <= LongestLap;
}

bool
Rehearsal::goRound()
{
    const uint64_t start = state.pc;
    lap = {};
    record = {};
    outermost = {};
    while (step()) {
        if (state.pc == start)
            return true;
    }
    return false;
}

/** Whether the last three went one way, and each value rose at one pace. */
bool
Rehearsal::onlyCounts(const std::vector<Record> &laps)
{
    const Record &last = laps.end()[-1], &middle = laps.end()[-2],
                 &first = laps.end()[-3];
    for (const Record *other : {&first, &middle}) {
        if (other->places != last.places || other->margins != last.margins ||
            other->values.size() != last.values.size())
            return false;
    }
    for (size_t i = 0; i < last.values.size(); i++) {
        if (last.values[i] - middle.values[i] !=
            middle.values[i] - first.values[i])
            return false;
    }
    return true;
}

std::optional<Rehearsal::Lap>
Rehearsal::findWait()
{
    // What was read of the clock may take two laps to reach every place.
    std::vector<Record> laps;
    while (laps.size() < 4) {
        const State before = state;
        if (!goRound() || !lap.turn)
            return std::nullopt;
        if (state == before && !lap.leavesTraces)
            return lap;
        laps.push_back(record);
        laps.back().values.insert(laps.back().values.end(),
                                  state.registers.begin(),
                                  state.registers.end());
    }
    lap.leavesTraces = true;
    const bool can_end =
        lap.readsClock || lap.readsLines ||
        (lap.takesInterrupts &&
         board.due(hart.enabledInterrupts()) != Clock::NeverDue);
    return can_end && onlyCounts(laps) ? std::optional(lap) : std::nullopt;
}

bool
Rehearsal::goRoundAt(uint64_t cycle)
{
    board.clock.pretended = cycle;
    // In the first lap it sees time jump, and it must not leave in that.
    const uint64_t length = lap.instructions;
    for (unsigned laps = 0; laps < 3; laps++) {
        if (!goRound() || lap.instructions != length)
            return false;
    }
    return true;
}

uint64_t
Rehearsal::lapsAhead(uint64_t cycles, uint64_t most)
{
    if (!lap.readsClock)
        return most;
    const State start = state;
    const Lap usual = lap;
    const Margins first = record.margins;
    State reached = start;
    Margins last = first;
    // A comparison may change its answer unseen, unless its margin keeps its
    // sign and moves only one way.
    auto keeps_course = [&] {
        auto sign = [](__int128 x) { return (x > 0) - (x < 0); };
        for (size_t i = 0; i < first.size(); i++) {
            const auto [pc, margin] = record.margins[i];
            if (pc != first[i].first ||
                sign(margin) != sign(first[i].second) ||
                sign(margin - last[i].second) *
                        sign(last[i].second - first[i].second) <
                    0)
                return false;
        }
        return true;
    };
    auto lasts_for = [&](uint64_t laps) {
        auto from = [&](const State &earlier) {
            state = earlier;
            lap = usual;
            return goRoundAt(now + laps * cycles) &&
                   record.margins.size() == first.size() && keeps_course();
        };
        // It must not matter how many times in between it has seen.
        if (!from(reached))
            return false;
        const State by_steps = state;
        if (!from(start) || !(state == by_steps))
            return false;
        reached = state;
        last = record.margins;
        return true;
    };

    uint64_t sure = 0, stride = 1;
    for (; sure + stride <= most && lasts_for(sure + stride); stride *= 2)
        sure += stride;
    while (stride /= 2)
        sure += sure + stride <= most && lasts_for(sure + stride) ? stride : 0;
    return sure;
}

} // namespace cryptoguard
