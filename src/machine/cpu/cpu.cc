#include "machine/cpu/cpu.hh"

#include "machine/cpu/blocking_cpu.hh"
#include "machine/cpu/out_of_order_cpu.hh"

namespace cryptoguard
{

namespace
{

/** A D-cache takes nothing more while so many wait for one line. */
constexpr size_t MostTargets = 16;
/**
 * How far a core that never misses gets ahead of the others. It does not see
 * their stores in that time.
 */
constexpr uint64_t MostLead = 1024, MostLeadIfShared = 16;
/** A load that was refused is issued again, and executes a cycle later. */
constexpr uint64_t Reissue = 1;

} // anonymous namespace

std::unique_ptr<Cpu>
Cpu::make(const CpuShape &shape, InstructionSource &source, Port &port,
          uint64_t start)
{
    if (shape.blocking)
        return std::make_unique<BlockingCpu>(shape, source, port, start);
    return std::make_unique<OutOfOrderCpu>(shape, source, port, start);
}

Cpu::Cpu(const CpuShape &shape, InstructionSource &source, Port &port,
         uint64_t start)
    : shape(shape), source(source), port(port), now(start), resumeAt(start),
      agenda(1)
{
    agenda[0].due = Unknown;
}

void
Cpu::plan(const Access &access)
{
    const uint64_t due = std::max(access.due, now);
    agenda.emplace_back();
    Access *at = &agenda.back();
    for (; at[-1].due <= due; at--)
        *at = at[-1];
    *at = access;
    at->due = due;
}

void
Cpu::cancelWrongPath(uint64_t cycle)
{
    agenda.erase(std::remove_if(agenda.begin(), agenda.end(),
                                [cycle](const Access &access) {
                                    return access.wrongPath &&
                                           access.due >= cycle;
                                }),
                 agenda.end());
    for (Access &access : agenda)
        access.wrongPath = false;
}

bool
Cpu::isFarAhead(uint64_t cycle)
{
    if (heldUntil > now)
        cycle = heldUntil;
    else if (cycle <= now + (shape.shares ? MostLeadIfShared : MostLead))
        return false;
    resumeAt = cycle;
    return true;
}

void
Cpu::advance(uint64_t cycle)
{
    now = std::max(now, cycle);
    do {
        if (resumeAt <= now) {
            resumeAt = Unknown;
            run();
        }
        while (agenda.back().due <= now) {
            const Access access = agenda.back();
            agenda.pop_back();
            perform(access);
        }
    } while (resumeAt <= now);
}

void
Cpu::perform(const Access &access)
{
    if (access.kind == Instruction::Marker) {
        port.reached(Mark(access.address), access.due);
    } else if (access.kind == Instruction::WriteBack) {
        const bool awaited = access.flags & Instruction::Awaited;
        port.writeBack(awaited ? allocate(access, false) : -1,
                       {Address(access.address), Bytes(access.pc)},
                       access.due);
    } else if (access.kind == Instruction::Fetch || !isBlocked()) {
        lookUp(access, access.due);
    } else if (access.kind == Instruction::Store) {
        refusedStores.push_back(access);
    } else {
        auto place = refusedLoads.end();
        while (place != refusedLoads.begin() &&
               place[-1].serial > access.serial)
            --place;
        refusedLoads.insert(place, access);
    }
}

void
Cpu::lookUp(const Access &access, uint64_t cycle)
{
    const Address line = lineOf(access.address);
    const Need need = needOf(access.kind);
    const bool is_data = need != Need::Code;
    if (port.holds(line, need)) {
        resumeAt = now;
        return completed(access, cycle + 1);
    }
    // A wrong path's loads are not among the reads, so neither are its misses.
    if (need == Need::Read)
        misses.loads += !access.wrongPath;
    else
        (is_data ? misses.stores : misses.fetches)++;
    for (Mshr &mshr : mshrs) {
        if (mshr.line == line && !mshr.targets.empty() &&
            mshr.isData == is_data && shape.hasCaches) {
            mshr.targets.push_back(access);
            fullMshrs += is_data && mshr.targets.size() == MostTargets;
            return;
        }
    }
    misses.fills += is_data;
    port.request(allocate(access, is_data), line, need, access.pc,
                 cycle + shape.hasCaches);
}

unsigned
Cpu::allocate(const Access &access, bool is_data)
{
    unsigned number = 0;
    while (number < mshrs.size() && !mshrs[number].targets.empty())
        number++;
    Mshr &mshr = number < mshrs.size() ? mshrs[number] : mshrs.emplace_back();
    mshr.line = lineOf(access.address);
    mshr.isData = is_data;
    mshr.targets.push_back(access);
    dataMshrs += is_data;
    return number;
}

void
Cpu::filled(unsigned number, uint64_t cycle)
{
    Mshr &mshr = mshrs[number];
    dataMshrs -= mshr.isData;
    fullMshrs -= mshr.isData && mshr.targets.size() == MostTargets;
    for (const Access &access : mshr.targets) {
        // A line that has come only to be read must be asked for again.
        if (access.kind == Instruction::Store &&
            !port.holds(mshr.line, Need::Write) && shape.hasCaches) {
            refusedStores.push_back(access);
            continue;
        }
        if (access.flags & Instruction::Evicts)
            port.writeBack(-1, {lineOf(access.pc), shape.line}, cycle);
        completed(access, cycle);
    }
    mshr.targets.clear();

    for (; !refusedStores.empty() && !isBlocked(); refusedStores.pop_front())
        lookUp(refusedStores.front(), cycle);
    for (; !refusedLoads.empty() && !isBlocked(); refusedLoads.pop_front()) {
        if (wants(refusedLoads.front()))
            lookUp(refusedLoads.front(), cycle + Reissue);
    }
    resumeAt = now;
}

} // namespace cryptoguard
