#ifndef __MACHINE_CPU_BLOCKING_CPU_HH__
#define __MACHINE_CPU_BLOCKING_CPU_HH__

#include <utility>

#include "machine/cpu/cpu.hh"

namespace cryptoguard
{

/**
 * An in-order core that stops for each miss, as gem5's TimingSimpleCPU does.
 * It takes a cycle for each word that it fetches, and one for each access.
 */
class BlockingCpu final : public Cpu
{
  public:
    BlockingCpu(const CpuShape &shape, InstructionSource &source, Port &port,
                uint64_t start)
        : Cpu(shape, source, port, start), clock(start)
    {}

  private:
    void run() override
    {
        while (!waits) {
            if (rest.empty() &&
                (isFarAhead(clock) || (rest = source.next()).empty()))
                return;
            take(*rest.first++);
        }
    }

    void waitUntil(uint64_t cycle) override { clock = std::max(clock, cycle); }

    void take(const Instruction &in)
    {
        using I = Instruction;
        // A fetch is part of the instruction that follows it.
        if (observer && last.kind != I::Fetch) {
            observer->retired(last.kind, last.pc, last.address,
                              clock - std::exchange(lastBegan, clock));
        }
        if (observer)
            last = in;
        if (!(in.flags & I::Part))
            clock += in.flags & I::Straddles ? 2 : 1;
        Access access{clock,      in.kind, in.flags, false,
                      in.address, in.pc,   0,        0};
        switch (in.kind) {
        case I::Pause:
            clock += in.address;
            return;
        case I::Fetch:
            if (port.holds(lineOf(in.address), Need::Code))
                return;
            waits = true;
            break;
        case I::Load:
        case I::Store:
            waits = !port.holds(lineOf(in.address), needOf(in.kind));
            if (waits)
                break;
            clock++;
            return;
        case I::WriteBack:
            // A trace says when it reaches memory, a cycle after it leaves.
            access.due -= clock > 0;
            waits = in.flags & I::Awaited;
            break;
        case I::Serial:
            clock = in.flags & I::Awaited ? hold(clock, in.address) : clock;
            return;
        case I::Marker:
            break;
        default:
            return;
        }
        plan(access);
    }

    void completed(const Access &access, uint64_t cycle) override
    {
        waits = false;
        // The instruction that follows a fetch pays the cycle of a hit.
        clock = cycle - (access.kind == Instruction::Fetch && shape.hasCaches);
    }

    InstructionSource::Run rest;
    uint64_t clock;
    bool waits = false;
    /** For the observer. */
    Instruction last;
    uint64_t lastBegan = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_BLOCKING_CPU_HH__
