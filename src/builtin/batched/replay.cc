#include "builtin/batched/replay.hh"

#include <atomic>

#include "builtin/batched/hierarchy.hh"
#include "builtin/common/metronome.hh"
#include "builtin/trace/dataflow.hh"

namespace cryptoguard::builtin
{

namespace
{

/** An in-order core that does what a trace says, in place of a program. */
class Replay : public TraceWalk
{
  public:
    std::vector<Measurement> run()
    {
        std::atomic<bool> poll_is_due = true;
        const Metronome polls([&] { poll_is_due = true; });
        do {
            if (poll_is_due.load(std::memory_order_relaxed) &&
                poll_is_due.exchange(false))
                session.poll(shareDone());
        } while (step());
        finish();
        return session.finish(0, counting->full());
    }

  protected:
    Replay(const Trace &trace, Session &session, HostMemory &memory)
        : TraceWalk(trace, memory), session(session),
          shared(session.share(memory))
    {}

    virtual void finish() = 0;

    void approach(const Miss &work) final
    {
        cycle += work.cycles;
        noteInstructions();
        if (cycle >> 62)
            throw OutOfTime();
    }

    void noteInstructions()
    {
        if (shared.recorder)
            shared.recorder->instructions = instructions;
    }

    Session &session;
    const Shared shared;
    uint64_t cycle = 0;
};

/** Of a trace that holds what passed the last cache. */
class MissReplay final : public Replay
{
  public:
    MissReplay(const Trace &trace, Session &session, HostMemory &memory)
        : Replay(trace, session, memory),
          lineSize(session.machines.front().spec.line_bytes),
          memories(session.machines, shared)
    {
        pages.onGrowth = [this](uint64_t count) { memories.shed(count); };
    }

  private:
    void regionBegins() override { memories.startCounting(cycle); }
    void regionEnds(const Figures &counted) override
    {
        memories.keepCounts(cycle, counted);
    }
    void finish() override { memories.finish(); }

    void load(Address line) override
    {
        memories.functionalWrite({line.alignedDown(lineSize), lineSize});
    }

    void access(const Miss &miss) override
    {
        if (Recorder *recorder = shared.recorder) {
            const uint64_t number = recorder->lastRead() + 1;
            recorder->loads += miss.loads;
            recorder->stores += miss.stores;
            recorder->storing = miss.kind == Miss::Store;
            recorder->needs =
                miss.needs && miss.needs < number ? number - miss.needs : 0;
        }
        const Extent extent = miss.extent(lineSize);
        const bool awaited = awaits(miss);
        if (miss.isRead())
            memories.request(cycle, extent, miss.kind == Miss::Fetch, true);
        else
            memories.write(cycle, extent, awaited);
        if (awaited)
            memories.await();
    }

    const Bytes lineSize;
    Memories memories;
    AnswerRule awaits;
};

/** Of a trace that holds every fetch, load and store. */
class ActionReplay final : public Replay
{
  public:
    ActionReplay(const Trace &trace, Session &session, HostMemory &memory)
        : Replay(trace, session, memory), caches(session.machines, shared)
    {
        pages.onGrowth = [this](uint64_t count) { caches.shed(count); };
        if (shared.recorder)
            dataflow.emplace(*shared.recorder);
    }

  private:
    void regionBegins() override
    {
        noteInstructions();
        caches.startCounting(cycle);
    }
    void regionEnds(const Figures &counted) override
    {
        caches.keepCounts(cycle, counted);
    }
    void finish() override { caches.finish(); }

    void fetch(Address address) override { caches.fetch(cycle, address); }
    void transfer(Address first, Address last, unsigned size,
                  bool write) override
    {
        caches.access(cycle++, first, last, size, write);
    }

    void act(const Action &action) override
    {
        dataflow ? record(action) : TraceWalk::act(action);
        cycle += action.kind == Action::Fetch;
    }

    void record(const Action &action)
    {
        // Its fetch is recorded before the instruction counts.
        if (action.kind == Action::Fetch)
            shared.recorder->instructions = instructions - 1;
        else
            dataflow->begin(action.kind == Action::Store, inputSource);
        TraceWalk::act(action);
        if (action.kind == Action::Fetch) {
            noteInstructions();
            const auto &in = action.inputs;
            inputSource = dataflow->sourceOf({in[0], in[1], in[2], in[3]});
            outputs = action.outputs;
            define(inputSource);
        } else if (action.kind == Action::Store) {
            dataflow->store(action.address, inputSource);
        } else {
            define(dataflow->load(action.address));
        }
    }

    void define(uint64_t source)
    {
        for (uint8_t output : outputs)
            dataflow->define(output, output ? source : 0);
    }

    Hierarchy caches;
    std::optional<Dataflow> dataflow;
    /** Of the instruction under way. */
    uint64_t inputSource = 0;
    std::array<uint8_t, 2> outputs{};
};

} // anonymous namespace

std::vector<Measurement>
replay(const Trace &trace, const Request &request)
{
    return inSession(request, [&](Session &session) {
        HostMemory memory{Bytes(trace.memory_bytes)};
        if (trace.reading.of_misses)
            return std::make_unique<MissReplay>(trace, session, memory)->run();
        return std::make_unique<ActionReplay>(trace, session, memory)->run();
    });
}

} // namespace cryptoguard::builtin
