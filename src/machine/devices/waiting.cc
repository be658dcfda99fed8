#include "machine/devices/waiting.hh"

#include "machine/devices/board.hh"

namespace cryptoguard
{

using Role = Firmware::Function::Role;

Waiting::Waiting(Board &board, Hart &hart)
    : board(board), hart(hart), firmware(board.firmware)
{
    for (const Firmware::Function &each : firmware.functions) {
        if (each.role == Role::Main || each.role == Role::Exits ||
            each.role == Role::Idles)
            learn(each.extent.address.value);
    }
}

void
Waiting::learn(uint64_t pc)
{
    learned += watched.insert(pc).second;
}

/** A jump back over nothing but nops, fences and wfis. */
bool
Waiting::isEmptyLoop(uint64_t pc, uint32_t word)
{
    constexpr int32_t Longest = 16;
    if ((word & 0xfff) != 0x06f && (word & 0xe003) != 0xa001)
        return false;
    const int32_t offset = riscv::decode(word).immediate;
    uint64_t at = pc + offset;
    while (offset >= -Longest && at < pc) {
        const riscv::Operation op = riscv::decode(board.instructionAt(at));
        if (op.word != Board::Wfi && op.kind != op.Fence &&
            (op.kind != riscv::Operation::Add || op.rd != op.Nowhere))
            break;
        at += op.length();
    }
    return at == pc;
}

bool
Waiting::watches(uint64_t pc, uint32_t word)
{
    if (isEmptyLoop(pc, word)) {
        watched.insert(pc);
        loops[pc].isEmpty = true;
    }
    return watches(pc);
}

/**
 * A loop's time counts as work until it is found. So where time matters, no
 * two looks lie further apart than a thousandth of the run so far. Elsewhere a
 * look only tells whether the firmware is stuck.
 */
uint64_t
Waiting::due() const
{
    return lastLook + (board.clock.isLookedAt()
                           ? std::max<uint64_t>(lastLook / 1000, 32)
                           : std::max<uint64_t>(lastLook / 4, 1 << 18));
}

void
Waiting::lookForLoop()
{
    lastLook = hart.retired();
    if (const auto lap = Rehearsal(board, hart).findWait()) {
        loops.try_emplace(lap->turn);
        learn(lap->turn);
    }
}

void
Waiting::passed(uint64_t pc)
{
    if (pc == afterMain)
        status = status.value_or(hart.reg(Hart::A0));
    if (pc == afterIdling) {
        afterIdling.reset();
        board.activity.setInIdleFunction(false);
    }
    const Firmware::Function *function = firmware.functionAt(pc);
    if (function && function->extent.address.value == pc)
        entered(*function);
    if (const auto found = loops.find(pc); found != loops.end())
        turned(pc, found->second);
}

void
Waiting::entered(const Firmware::Function &function)
{
    auto return_place = [&]() -> std::optional<uint64_t> {
        const uint64_t place = firmware.narrowed(hart.reg(Hart::Ra));
        if (function.extent.contains(Address(place)))
            return std::nullopt;
        learn(place);
        return place;
    };
    if (function.role == Role::Main && !afterMain) {
        afterMain = return_place();
    } else if (function.role == Role::Exits) {
        status = status.value_or(hart.reg(Hart::A0));
    } else if (function.role == Role::Idles &&
               !board.activity.isInIdleFunction()) {
        // One that is a lone return has left already.
        if (hart.pc() == firmware.narrowed(hart.reg(Hart::Ra)) &&
            !function.extent.contains(Address(hart.pc())))
            return;
        board.clock.look();
        afterIdling = return_place();
        board.activity.setInIdleFunction(true);
    }
}

void
Waiting::trapped(bool by_interrupt)
{
    traps++;
    // An interrupt cuts a lap short, which was no less a wait.
    if (const Loop *loop = std::exchange(current, nullptr);
        by_interrupt && loop && loop->lap &&
        hart.retired() - loop->turned.instructions <= loop->lap->instructions)
        board.activity.idledSince(loop->turned);
    if (board.activity.isInIdleFunction() && !idleStack)
        idleStack = hart.reg(Hart::Sp);
    // An idle task that calls its kernel to yield is idle still.
    if (by_interrupt)
        board.activity.setInIdleFunction(false);
}

void
Waiting::returning()
{
    returned = board.activity.now();
    if (!idleStack)
        return;
    const bool resumes = idleStack == hart.reg(Hart::Sp);
    board.activity.setInIdleFunction(resumes);
    if (resumes)
        idleStack.reset();
}

bool
Waiting::canWake() const
{
    return board.due(hart.enabledInterrupts()) != Clock::NeverDue;
}

void
Waiting::turned(uint64_t pc, Loop &loop)
{
    if (loop.isEmpty) {
        const Firmware::Function *function = firmware.functionAt(pc);
        if (function && function->role == Role::Fails)
            return halt(pc, "is in an empty loop");
        if (!(hart.takesInterrupts() && canWake()))
            return halt(pc, "is in an empty loop that no interrupt can end");
    }
    const Activity::Moment now = board.activity.now(),
                           before = std::exchange(loop.turned, now);
    const uint64_t length = now.instructions - before.instructions;
    current = nullptr;
    // The rest of a lap that a trap has cut is a wait, if the wait goes on.
    if (loop.lap && loop.traps != traps && hart.pc() <= pc &&
        now.instructions - returned.instructions <=
            loop.lap->instructions + 1 &&
        Rehearsal(board, hart).findWait())
        board.activity.idledSince(returned);
    // A branch that is not taken has left its loop.
    if (std::exchange(loop.traps, traps) != traps || hart.pc() > pc ||
        length > Rehearsal::LongestLap) {
        loop.lap.reset();
        loop.traps += hart.pc() > pc;
        return;
    }
    if (!loop.lap || loop.lap->instructions != length) {
        loop.lap = Rehearsal(board, hart).findWait();
        loop.cycles = loop.rest = loop.failures = 0;
    }
    if (!loop.lap || loop.lap->instructions != length)
        return;
    board.activity.idledSince(before);
    current = &loop;
    if (loop.lap->leavesTraces)
        return;
    const uint64_t cycles = now.cycle - before.cycle;
    if (loop.rest)
        loop.rest--;
    else if (std::exchange(loop.cycles, cycles) == cycles)
        passOver(pc, loop);
}

/** Whole laps, so that time goes on just as if they had been executed. */
void
Waiting::passOver(uint64_t pc, Loop &loop)
{
    const Rehearsal::Lap &lap = *loop.lap;
    const uint64_t now = hart.cycles();
    const uint64_t lines = lap.readsLines        ? ~board.pending(~uint64_t(0))
                           : lap.takesInterrupts ? hart.enabledInterrupts()
                                                 : 0;
    const uint64_t wakes = board.due(lines);
    if (!lap.readsClock && wakes == Clock::NeverDue) {
        throw board.stopped(
            pc, "stuck",
            "the firmware goes round a loop " + board.at(pc) + " for ever" +
                (lap.polled
                     ? ", waiting for the device at " + hex(*lap.polled) +
                           " to change; its `reads` sets what it answers"
                     : ", and nothing can end it"));
    }
    const uint64_t until = std::min(wakes, board.lastCycle());
    uint64_t laps =
        until > now && loop.cycles ? (until - now - 1) / loop.cycles : 0;
    if (laps) {
        Rehearsal rehearsal(board, hart);
        const auto wait = rehearsal.findWait();
        laps = wait && !wait->leavesTraces
                   ? rehearsal.lapsAhead(loop.cycles, laps)
                   : 0;
    }
    loop.failures = laps ? 0 : loop.failures + 1;
    loop.rest = loop.failures;
    hart.pause(laps * loop.cycles);
    board.counters.addInstructions(laps * lap.instructions);
    board.activity.idledSince(loop.turned);
    loop.turned = board.activity.now();
}

void
Waiting::waitForInterrupt(uint64_t pc)
{
    if (!canWake())
        return halt(pc, "waits for an interrupt that cannot come");
    const Activity::Moment from = board.activity.now();
    const uint64_t until =
        std::min(board.due(hart.enabledInterrupts()), board.lastCycle());
    if (until > from.cycle) {
        hart.pause(until - from.cycle);
        board.activity.slept(until - from.cycle);
        board.activity.idledSince(from);
    }
}

void
Waiting::halt(uint64_t pc, const std::string &how)
{
    // With no symbols, main is taken to be what start-up code has just called.
    constexpr uint64_t StartUpBytes = 256, LongestHalt = 16;
    const Firmware::Function *function = firmware.functionAt(pc);
    const bool follows_main =
        firmware.functions.empty() && pc - firmware.entry < StartUpBytes &&
        pc - firmware.narrowed(hart.reg(Hart::Ra)) <= LongestHalt;
    const bool hopes = hart.takesInterrupts() && hart.enabledInterrupts();
    const std::string what = board.at(pc) + " it " + how;
    // A wfi halts before it has passed.
    if (pc == afterMain)
        status = status.value_or(hart.reg(Hart::A0));
    if (board.actsOnHtif())
        return;
    if (function && function->role == Role::Fails)
        throw board.stopped(pc, "aborted", "the firmware has failed: " + what);
    if (board.isInFaultHandler() ||
        !(status || follows_main ||
          (function && function->role == Role::Ends && !hopes))) {
        throw board.stopped(
            pc, "stuck",
            "the firmware has halted before main returned: " + what +
                (function && !hopes
                     ? "; if that is its end, set ends_in=" + function->name
                     : ""));
    }
    board.end(status.value_or(0), "the firmware can do no more: " + what);
}

} // namespace cryptoguard
