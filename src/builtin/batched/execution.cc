#include "builtin/batched/execution.hh"

#include "builtin/batched/timing_cpu.hh"
#include "builtin/common/metronome.hh"

namespace cryptoguard::builtin
{

namespace
{

/** One run of a guest, for all the machines of a batch. */
class Execution
{
  public:
    Execution(const Guest &guest, Session &session)
        : guest(guest), session(session), memory(Bytes(guest.memory_bytes)),
          shared(session.share(memory)),
          core(session.machines, memory, shared), counting(guest.window, core),
          cpu(core)
    {}

    std::vector<Measurement> run()
    {
        // By the host's clock, since one instruction may re-encrypt all
        // memory.
        const Metronome polls([this] {
            pollIsDue = true;
            cpu.limit = 0;
        });
        if (guest.profiled)
            core.startProfiling(guest.imageEnd());
        const std::unique_ptr<Program> program = guest.load(cpu, counting);
        while (!program->exitStatus() && advance(*program)) {
        }
        program->finish();
        counting.finish(cpu.instructions);
        core.caches.finish();
        std::vector<Measurement> results =
            session.finish(program->exitStatus().value_or(0), counting.full());
        if (guest.profiled)
            results.back().profile = core.profile();
        return results;
    }

  private:
    /**
     * Up to the next trap, or to the next time that something is due. Returns
     * false once all is counted.
     */
    bool advance(Program &program)
    {
        checkLength(cpu.instructions, guest.max_instructions);
        if (pollIsDue.exchange(false))
            session.poll();
        counting.advanceTo(cpu.instructions);
        if (counting.full())
            return false;
        program.advance([this] {
            const std::optional<uint32_t> trap = core.run(cpu);
            // A marker's record counts the marker.
            noteInstructions();
            return trap;
        });
        noteInstructions();
        return true;
    }

    void noteInstructions()
    {
        if (shared.recorder)
            shared.recorder->instructions = cpu.instructions;
    }

    const Guest &guest;
    Session &session;
    HostMemory memory;
    const Shared shared;
    TimingCpu core;
    Counting counting;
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
