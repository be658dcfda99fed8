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
    double shareCounted() const final { return shareDone(); }

  protected:
    TraceFeed(const Trace &trace, FeedContext given)
        : Feed(trace.region, given),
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

    void startTiming() final { endUntimed(); }
    void regionBegins() final { mark(Mark::Begin); }
    void regionEnds(const Figures &counted) final { endRegion(counted); }

    void approach(const Miss &work) final
    {
        if (isTimed() && (instructions > trace.region.timedFrom() ||
                          !trace.region.timedFrom()))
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
    void mark(Mark mark) override
    {
        stream.mark(mark);
        buffer.end()[-2].pc = instructions;
    }

    void load(Address line) override
    {
        around.written({line.alignedDown(around.core.line), around.core.line});
    }

    void access(const Miss &miss) override { stream.access(miss); }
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
    {
        lineBytes = around.core.line.count;
    }

  private:
    static constexpr uint8_t StackPointer = Action::StackPointer,
                             Pc = Action::Pc;
    /** It carries a value between the parts of an instruction. */
    static constexpr uint8_t Loaded = I::Unused - 1;

    void fetch(Address address) override
    {
        const Address line = address.alignedDown(around.core.line);
        if (std::exchange(fetchedLine, line) != line)
            buffer.push_back(I::of(I::Fetch, line.value));
    }

    void act(const Action &action) override
    {
        TraceWalk::act(action);
        if (action.kind != Action::Fetch)
            return;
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

    void transfer(Address address, Address, unsigned size, bool write) override
    {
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
