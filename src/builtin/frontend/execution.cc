#include "builtin/frontend/execution.hh"

#include <utility>

#include "builtin/frontend/interpreter.hh"
#include "builtin/frontend/metronome.hh"
#include "builtin/frontend/system_calls.hh"

namespace cryptoguard::builtin
{

namespace
{

/** Registers, by their numbers. */
constexpr unsigned Sp = 2, A0 = 10, A1 = 11, A7 = 17;

/** A guest's process: whatever happens between its instructions. */
class Execution
{
  public:
    Execution(const Guest &guest, Session &session)
        : guest(guest), session(session), memory(Bytes(guest.memory_bytes)),
          shared(session.share(memory)),
          core(session.machines, memory, shared), counting(guest.window, core),
          system(guest, core.space), cpu(core, shared.recorder)
    {}

    std::vector<Measurement> run()
    {
        // By the host's clock, since one instruction may re-encrypt all
        // memory.
        const Metronome polls([this] {
            pollIsDue = true;
            cpu.limit = 0;
        });
        try {
            start();
            while (!system.exitStatus)
                advance();
        } catch (const BadAddress &bad) {
            throw Failure(
                "segfault",
                "segmentation fault: nothing is mapped in the page at " +
                    hex(bad.address) + " (pc " + hex(cpu.lastPc) + ")");
        }
        counting.finish(cpu.instructions);
        core.caches.finish();
        std::vector<Measurement> results =
            session.finish(*system.exitStatus, counting.full());
        if (guest.profiled)
            results.back().profile = core.profile();
        return results;
    }

  private:
    void start()
    {
        if (guest.profiled) {
            uint64_t image_end = 0;
            for (const Segment &segment : guest.segments)
                image_end =
                    std::max(image_end, segment.address + segment.size);
            core.startProfiling(image_end);
        }
        cpu.registers[Sp] = startProcess(guest, core.space);
        cpu.pc = guest.entry & ~uint64_t(1);
    }

    /** Up to the next trap, or to the next time that something is due. */
    void advance()
    {
        Session::checkLength(cpu.instructions, guest.max_instructions);
        if (pollIsDue.exchange(false))
            session.poll();
        counting.advanceTo(cpu.instructions);
        if (counting.full()) {
            system.exitStatus = 0;
            return;
        }
        uint64_t next = counting.nextDue();
        if (guest.max_instructions)
            next = std::min(next, guest.max_instructions + 1);
        cpu.limit = next;

        constexpr uint32_t Ecall = 0x73;
        const std::optional<uint32_t> trap = cpu.run();
        // gem5 does not count an ecall.
        cpu.instructions -= trap == Ecall;
        if (shared.recorder)
            shared.recorder->instructions = cpu.instructions;
        if (trap == Ecall)
            systemCall();
        else if (trap && !executePseudoInstruction(*trap))
            throw illegalInstruction(*trap);
    }

    Failure illegalInstruction(uint32_t word) const
    {
        const std::string extension = extensionOf(word);
        return Failure(
            "illegal-instruction",
            "illegal instruction " + hex(word) + " at pc " + hex(cpu.lastPc) +
                (extension.empty() ? "" : ", of " + extension) +
                "; the built-in back end runs rv64gc_zba_zbb_zbs_zicond_zcb "
                "in user mode");
    }

    /** Returns false for any other, and for those that only gem5 can do. */
    bool executePseudoInstruction(uint32_t word)
    {
        constexpr unsigned Nanoseconds = 0x07, Exit = 0x21, Fail = 0x22,
                           Checkpoint = 0x43, SwitchCpu = 0x52;
        const unsigned function = word >> 25;
        if ((word & 0x7f) != 0x7b)
            return false;
        if (function == Exit || function == Fail)
            system.exitStatus = function == Fail ? cpu.registers[A1] : 0;
        else if (!counting.mark(function, cpu.instructions) &&
                 function != Nanoseconds && function != Checkpoint &&
                 function != SwitchCpu)
            return false;
        cpu.registers[A0] =
            function == Nanoseconds ? 10 * cpu.instructions : 0;
        return true;
    }

    void systemCall()
    {
        SystemCalls::Arguments arguments;
        std::copy_n(&cpu.registers[A0], arguments.size(), arguments.begin());
        cpu.registers[A0] =
            system.call(cpu.registers[A7], arguments, cpu.instructions);
        if (std::exchange(core.space.shrank, false))
            cpu.forgetTranslations();
    }

    const Guest &guest;
    Session &session;
    HostMemory memory;
    const Shared shared;
    TimingCore core;
    Counting counting;
    SystemCalls system;
    Interpreter cpu;
    std::atomic<bool> pollIsDue = true;
};

} // anonymous namespace

std::vector<Measurement>
execute(const Guest &guest, const Request &request)
{
    return inSession(request, [&](Session &session) {
        return std::make_unique<Execution>(guest, session)->run();
    });
}

} // namespace cryptoguard::builtin
