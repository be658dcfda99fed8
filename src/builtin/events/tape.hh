#ifndef __BUILTIN_EVENTS_TAPE_HH__
#define __BUILTIN_EVENTS_TAPE_HH__

#include "builtin/common/feed.hh"

namespace cryptoguard::builtin
{

/** One core's instructions in one window, which each machine plays in turn. */
class Tape final : public InstructionSource
{
  public:
    /** The stream outlives this. */
    explicit Tape(Stream &stream) : stream(stream) {}

    /**
     * Take about so many instructions of the feed that is its stream: to fill
     * the queues, to be measured, and to keep the machine busy until the last
     * of those has retired.
     *
     * Returns how many lie between the marks of the second part.
     */
    uint64_t record(Feed &feed, uint64_t lead, uint64_t measured,
                    uint64_t tail)
    {
        erase();
        take(feed, lead);
        mark(Mark::Open, feed.position());
        const uint64_t taken = take(feed, measured);
        mark(Mark::Close, feed.position());
        take(feed, tail);
        return taken;
    }

    void erase()
    {
        instructions.clear();
        runs.clear();
        marks.clear();
        wrongPaths = 0;
    }

    /** The run that its stream has just given. */
    void append(Run run)
    {
        add(run);
        const Instruction &last = run.end[-1];
        if (last.flags & last.Mispredicted || last.kind == last.Fault) {
            stream.keepWrongPath();
            runs.back().wrongPath = wrongPaths++;
        }
    }

    void mark(Mark mark, uint64_t position)
    {
        Instruction in = Instruction::of(Instruction::Marker, uint64_t(mark));
        in.pc = position;
        add({&in, &in + 1});
    }

    /** How many runs it has, and how many it has played. */
    size_t size() const { return runs.size(); }
    size_t played() const { return nextRun; }

    /** Before the feed goes on. */
    void eject() { stream.forgetWrongPaths(); }
    void rewind() { nextRun = nextMark = 0; }
    /** As each mark is reached: how many instructions came before it. */
    uint64_t takeMark() { return marks[nextMark++].pc; }

    Run next() override
    {
        if (nextRun == runs.size())
            return {};
        const Part &run = runs[nextRun++];
        pending = run.wrongPath;
        return {&instructions[run.first], instructions.data() + run.end};
    }

    Run wrongPath(bool corrected) override
    {
        if (pending)
            stream.recallWrongPath(*std::exchange(pending, std::nullopt));
        return stream.wrongPath(corrected);
    }

    std::vector<Instruction> instructions, marks;

  private:
    struct Part
    {
        size_t first, end;
        std::optional<size_t> wrongPath;
    };

    uint64_t take(Feed &feed, uint64_t count)
    {
        const uint64_t from = feed.position();
        for (Run run;
             feed.position() - from < count && !(run = feed.next()).empty();)
            append(run);
        return feed.position() - from;
    }

    void add(Run run)
    {
        const size_t first = instructions.size();
        instructions.insert(instructions.end(), run.first, run.end);
        runs.push_back({first, instructions.size(), {}});
        std::copy_if(run.first, run.end, std::back_inserter(marks),
                     [](const auto &in) { return in.kind == in.Marker; });
    }

    Stream &stream;
    std::vector<Part> runs;
    size_t wrongPaths = 0, nextRun = 0, nextMark = 0;
    std::optional<size_t> pending;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_TAPE_HH__
