#include "builtin/trace/replay.hh"

#include <atomic>
#include <map>

#include "builtin/frontend/counting.hh"
#include "builtin/frontend/metronome.hh"
#include "builtin/hierarchy/hierarchy.hh"
#include "builtin/trace/dataflow.hh"
#include "builtin/trace/formats.hh"
#include "builtin/trace/page_map.hh"

namespace cryptoguard::builtin
{

namespace
{

/** An in-order core that does what a trace says, in place of a program. */
class Replay : public Counted
{
  public:
    void setSkipping(bool skips) final { skipping = skips; }

  protected:
    Replay(const Trace &trace, Session &session)
        : trace(trace), session(session), memory(Bytes(trace.memory_bytes)),
          shared(session.share(memory)),
          pages(memory.size, trace.layout, trace.format == "cryptoguard")
    {}

    /** So many instructions are done. */
    void reach(uint64_t count)
    {
        instructions = count;
        if (shared.recorder)
            shared.recorder->instructions = instructions;
        Session::checkLength(instructions, trace.max_instructions);
        if (pollIsDue.load(std::memory_order_relaxed) &&
            pollIsDue.exchange(false))
            session.poll();
    }

    /** A trace has no data. This changes a line, for the guard to get right.
     */
    void stamp(Address address) { *memory.at(address) = ++stamps % 251; }

    Figures records() const
    {
        return {{"traceReads", reads}, {"traceWrites", writes}};
    }

    template <typename Read>
    void go(Read read)
    {
        const Metronome polls([this] { pollIsDue = true; });
        counting.emplace(trace.window, *this);
        Input input(trace.source);
        read(input);
        counting->finish(instructions);
    }

    const Trace &trace;
    Session &session;
    HostMemory memory;
    const Shared shared;
    PageMap pages;
    std::optional<Counting> counting;

    bool skipping = false;
    uint64_t instructions = 0, cycle = 0;
    /** Since counting started. */
    uint64_t reads = 0, writes = 0;

  private:
    std::atomic<bool> pollIsDue = true;
    uint64_t stamps = 0;
};

/** Of a trace that holds what passed the last cache. */
class MissReplay final : public Replay
{
  public:
    MissReplay(const Trace &trace, Session &session)
        : Replay(trace, session),
          lineSize(session.machines.front().spec.line_bytes),
          memories(session.machines, shared)
    {
        pages.onGrowth = [this](uint64_t count) { memories.shed(count); };
    }

    std::vector<Measurement> run(void (*read)(Input &, const TakeMiss &))
    {
        go([&](Input &input) {
            read(input, [this](const Miss &miss) { return take(miss); });
        });
        memories.finish();
        return session.finish(0, counting->full());
    }

    void startCounting() override
    {
        reads = writes = fetches = 0;
        memories.startCounting(cycle);
    }

    void keepCounts(uint64_t counted) override
    {
        Figures figures = records();
        figures["instructions"] = counted;
        figures["dcacheFills"] = reads - fetches;
        figures["dcacheWritebacks"] = writes;
        memories.keepCounts(cycle, figures);
    }

  private:
    /** Counting may start or stop between two records. */
    bool advance(const Miss &miss)
    {
        uint64_t left = miss.instructions, cycles = miss.cycles;
        for (uint64_t due;
             instructions + left > (due = counting->nextDue());) {
            const uint64_t part = due - instructions;
            const uint64_t taken = __uint128_t(cycles) * part / left;
            cycle += skipping ? 0 : taken;
            cycles -= taken;
            left -= part;
            reach(due);
            counting->advanceTo(due);
            if (counting->full())
                return false;
        }
        cycle += skipping ? 0 : cycles;
        reach(instructions + left);
        if ((cycle | instructions) >> 62)
            throw OutOfTime();
        return true;
    }

    bool take(const Miss &miss)
    {
        if (!advance(miss))
            return false;
        if (miss.kind == Miss::Begin || miss.kind == Miss::End) {
            using Event = Region::Event;
            counting->mark(miss.kind == Miss::Begin ? Event::Reset
                                                    : Event::Dump,
                           instructions);
        } else if (!skipping && miss.kind != Miss::Last) {
            access(miss);
        }
        return !counting->full();
    }

    void access(const Miss &miss)
    {
        if (Recorder *recorder = shared.recorder) {
            const uint64_t number = recorder->lastRead() + 1;
            recorder->loads += miss.loads;
            recorder->stores += miss.stores;
            recorder->storing = miss.kind == Miss::Store;
            recorder->needs =
                miss.needs && miss.needs < number ? number - miss.needs : 0;
        }
        const Extent line{pages.translate(miss.address).alignedDown(lineSize),
                          lineSize};
        const bool awaited = awaits(miss);
        if (miss.isRead()) {
            reads++;
            fetches += miss.kind == Miss::Fetch;
            memories.request(cycle, line, miss.kind == Miss::Fetch, true);
        } else {
            writes++;
            stamp(line.address);
            memories.write(cycle, line, awaited);
        }
        if (awaited)
            memories.await();
    }

    const Bytes lineSize;
    Memories memories;
    AnswerRule awaits;
    uint64_t fetches = 0;
};

/** Of a trace that holds every fetch, load and store. */
class ActionReplay final : public Replay
{
  public:
    ActionReplay(const Trace &trace, Session &session)
        : Replay(trace, session), caches(session.machines, shared)
    {
        pages.onGrowth = [this](uint64_t count) { caches.shed(count); };
        if (shared.recorder)
            dataflow.emplace(*shared.recorder);
    }

    std::vector<Measurement> run(void (*read)(Input &, const TakeAction &))
    {
        go([&](Input &input) {
            read(input, [this](const Action &action) {
                return action.kind == Action::Fetch ? fetch(action)
                                                    : access(action);
            });
            reach(instructions);
        });
        caches.finish();
        return session.finish(0, counting->full());
    }

    void startCounting() override
    {
        reads = writes = 0;
        work = {};
        caches.startCounting(cycle);
    }

    void keepCounts(uint64_t counted) override
    {
        work.instructions = counted;
        caches.keepCounts(cycle, work, records());
    }

  private:
    /** The core moves so many bytes at once, which span two lines at most. */
    static constexpr uint64_t Longest = 16;

    bool fetch(const Action &action)
    {
        reach(instructions);
        counting->advanceTo(instructions);
        if (counting->full())
            return false;
        if (!skipping) {
            const uint64_t last = action.address + action.size - 1;
            caches.fetch(cycle, pages.translate(action.address));
            if ((last ^ action.address) >= Longest)
                caches.fetch(cycle, pages.translate(last));
            cycle++;
            work.fetches++;
        }
        instructions++;
        if (dataflow) {
            shared.recorder->instructions = instructions;
            const auto &in = action.inputs;
            inputSource = dataflow->sourceOf({in[0], in[1], in[2], in[3]});
            outputs = action.outputs;
            define(inputSource);
        }
        return true;
    }

    void define(uint64_t source)
    {
        for (uint8_t output : outputs)
            dataflow->define(output, output ? source : 0);
    }

    bool access(const Action &action)
    {
        if (skipping)
            return true;
        const bool write = action.kind == Action::Store;
        (write ? writes : reads)++;
        if (dataflow)
            dataflow->begin(write, inputSource);
        for (unsigned done = 0; done < action.size; done += Longest) {
            const unsigned size =
                std::min<unsigned>(Longest, action.size - done);
            const Address first = pages.translate(action.address + done);
            const Address last =
                pages.translate(action.address + done + size - 1);
            caches.access(cycle++, first, last, size, write);
            (write ? work.stores : work.loads)++;
            if (write)
                stamp(first);
        }
        if (dataflow && write)
            dataflow->store(action.address, inputSource);
        else if (dataflow)
            define(dataflow->load(action.address));
        return true;
    }

    Hierarchy caches;
    Hierarchy::Work work{};
    std::optional<Dataflow> dataflow;
    /** Of the instruction under way. */
    uint64_t inputSource = 0;
    std::array<uint8_t, 2> outputs{};
};

} // anonymous namespace

std::vector<Measurement>
replay(const Trace &trace, const Request &request)
{
    static const std::map<std::string, decltype(&readOwn)> of_misses = {
        {"cryptoguard", readOwn},
        {"ramulator", readRamulator},
        {"ramulator-memory", readRamulatorMemory},
        {"usimm", readUsimm}};
    static const std::map<std::string, decltype(&readLackey)> of_actions = {
        {"champsim", readChampSim}, {"lackey", readLackey}};
    return inSession(request, [&](Session &session) {
        if (of_misses.count(trace.format))
            return std::make_unique<MissReplay>(trace, session)
                ->run(of_misses.at(trace.format));
        return std::make_unique<ActionReplay>(trace, session)
            ->run(of_actions.at(trace.format));
    });
}

} // namespace cryptoguard::builtin
