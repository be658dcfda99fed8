#include "builtin/common/branch_predictor.hh"
#include "builtin/trace/trace_walk.hh"
#include "machine/cpu/miss_stream.hh"

namespace cryptoguard::builtin
{

namespace
{

using I = Instruction;

/** About so many instructions, or records that are skipped, make a run. */
constexpr size_t RunLength = 64;

class TraceFeed : public Feed, protected TraceWalk
{
  public:
    uint64_t position() const final { return instructions; }

  protected:
    TraceFeed(const Trace &trace, FeedContext given)
        : Feed(trace.window, given),
          TraceWalk(trace, given.memory, given.runsOn, given.frames),
          stream(around.core,
                 (around.paced && trace.reading.of_misses) ||
                     trace.reading.time_scale,
                 buffer)
    {}

    bool produce() final
    {
        bool more = true;
        for (size_t records = 0;
             more && records < RunLength && buffer.size() < RunLength;
             records++)
            more = step();
        if (!more || counting->full())
            done(*counting);
        return more;
    }

    void startTiming() override { endUntimed(); }

    void approach(const Miss &work) final
    {
        if (instructions > trace.window.timedFrom() ||
            !trace.window.timedFrom())
            stream.approach(work);
    }

    MissStream stream;
};

/** Of a trace that holds what passed the last cache. */
class MissFeed final : public TraceFeed
{
  public:
    MissFeed(const Trace &trace, FeedContext given)
        : TraceFeed(trace, std::move(given))
    {}

  private:
    void mark(Mark mark) override { stream.mark(mark); }

    void load(Address line) override
    {
        around.written({line.alignedDown(around.core.line), around.core.line});
    }

    void access(const Miss &miss) override
    {
        fetches += miss.kind == Miss::Fetch;
        if (miss.kind == Miss::WriteBack)
            stamp(Address(miss.address));
        stream.access(miss);
    }

    void startCounting() override
    {
        takeRecords();
        fetches = 0;
        mark(Mark::Begin);
    }

    void keepCounts(uint64_t counted) override
    {
        Figures figures = takeRecords();
        figures["dcacheFills"] = figures["traceReads"] - fetches;
        figures["dcacheWritebacks"] = figures["traceWrites"];
        endRegion(figures, counted);
    }

    uint64_t fetches = 0;
};

/**
 * Of a trace that holds every fetch, load and store. An instruction's loads
 * come first, then its own work, and then its stores.
 */
class ActionFeed final : public TraceFeed
{
  public:
    ActionFeed(const Trace &trace, FeedContext given)
        : TraceFeed(trace, std::move(given))
    {}

  private:
    static constexpr uint8_t StackPointer = Action::StackPointer,
                             Pc = Action::Pc;
    /** It carries a value between the parts of an instruction. */
    static constexpr uint8_t Loaded = I::Unused - 1;

    void act(const Action &action) override
    {
        if (action.kind == Action::Fetch)
            return fetch(action);
        const bool write = action.kind == Action::Store;
        for (unsigned done = 0, size; done < action.size; done += size) {
            const uint64_t address = action.address + done;
            const uint64_t line = around.core.line.count;
            size = std::min<uint64_t>(
                {Action::Longest, action.size - done, line - address % line});
            transfer(pages.translate(address), size, write);
        }
    }

    void fetch(const Action &action)
    {
        accesses.fetches += action.size != 0;
        for (uint64_t at :
             {action.address, action.address + action.size - 1}) {
            if (!action.size)
                break;
            const Address line =
                pages.translate(at).alignedDown(around.core.line);
            if (std::exchange(fetchedLine, line) != line)
                buffer.push_back(I::of(I::Fetch, line.value));
        }
        current = {};
        current.pc = action.address;
        unsigned count = 0;
        for (uint8_t input : action.inputs) {
            if (input && input != Pc && count < current.inputs.size())
                current.inputs[count++] = std::min<uint8_t>(input, Loaded - 1);
        }
        for (unsigned i = 0; i < action.outputs.size(); i++) {
            const uint8_t output = action.outputs[i];
            if (output)
                current.outputs[i] = std::min<uint8_t>(output, Loaded - 1);
        }
        if (action.branches)
            current.flags = predict(action);
        buffer.push_back(current);
        isUntouched = true;
        loads = false;
    }

    /** Only a direction is predicted, since a record has no target. */
    uint8_t predict(const Action &action)
    {
        const auto &in = action.inputs;
        const bool conditional =
            std::any_of(
                in.begin(), in.end(),
                [](auto r) { return r && r != Pc && r != StackPointer; }) &&
            std::count(in.begin(), in.end(), Pc) &&
            !std::count(in.begin(), in.end(), StackPointer);
        const bool wrong =
            conditional &&
            predictor.predict(action.address, history) != action.taken;
        if (conditional)
            predictor.learn(action.address, history, action.taken);
        history.branch(action.taken);
        return (action.taken ? I::Taken : 0) | (wrong ? I::Mispredicted : 0);
    }

    void transfer(Address address, unsigned size, bool write)
    {
        (write ? accesses.stores : accesses.loads)++;
        if (write)
            stamp(address);
        // Its first access takes the instruction's own place, if that is free.
        const bool replaces =
            std::exchange(isUntouched, false) && !buffer.empty();
        Instruction &in =
            replaces ? buffer.back() : buffer.emplace_back(current);
        if (!replaces) {
            in.flags = I::Part;
            in.inputs.back() = write && loads ? Loaded : in.inputs.back();
        }
        in.kind = write ? I::Store : I::Load;
        in.address = address.value;
        in.size = size;
        loads = !write;
        if (loads && in.outputs.back() == I::Unused)
            in.outputs.back() = Loaded;
    }

    void startCounting() override
    {
        takeRecords();
        accesses = {};
        mark(Mark::Begin);
    }

    void keepCounts(uint64_t counted) override
    {
        endRegion(accesses.addedTo(takeRecords()), counted);
    }

    Accesses accesses;
    BranchPredictor predictor;
    BranchPredictor::History history;
    Address fetchedLine{1};
    Instruction current;
    bool isUntouched = false, loads = false;
};

} // anonymous namespace

std::unique_ptr<Feed>
Trace::makeFeed(FeedContext around) const
{
    if (reading.of_misses)
        return std::make_unique<MissFeed>(*this, std::move(around));
    return std::make_unique<ActionFeed>(*this, std::move(around));
}

} // namespace cryptoguard::builtin
