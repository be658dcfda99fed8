#ifndef __BUILTIN_EVENTS_TAPE_HH__
#define __BUILTIN_EVENTS_TAPE_HH__

#include "builtin/common/feed.hh"

namespace cryptoguard::builtin
{

/** One core's instructions in one window, which each machine plays in turn. */
class Tape final : public InstructionSource
{
  public:
    /** The feed outlives this. */
    explicit Tape(Feed &feed) : feed(feed) {}

    /**
     * Take about so many instructions: to fill the queues, to be measured, and
     * to keep the machine busy until the last of those has retired.
     *
     * Returns how many lie between the marks of the second part.
     */
    uint64_t record(uint64_t lead, uint64_t measured, uint64_t tail)
    {
        instructions.clear();
        runs.clear();
        marks.clear();
        wrongPaths = 0;

        take(lead);
        mark(Mark::Open);
        const uint64_t taken = take(measured);
        mark(Mark::Close);
        take(tail);
        return taken;
    }

    /** Before the feed goes on. */
    void eject() { feed.forgetWrongPaths(); }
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
            feed.recallWrongPath(*std::exchange(pending, std::nullopt));
        return feed.wrongPath(corrected);
    }

    std::vector<Instruction> instructions, marks;

  private:
    struct Part
    {
        size_t first, end;
        std::optional<size_t> wrongPath;
    };

    uint64_t take(uint64_t count)
    {
        const uint64_t from = feed.position();
        for (Run run;
             feed.position() - from < count && !(run = feed.next()).empty();) {
            add(run);
            const Instruction &last = run.end[-1];
            if (last.flags & last.Mispredicted || last.kind == last.Fault) {
                feed.keepWrongPath();
                runs.back().wrongPath = wrongPaths++;
            }
        }
        return feed.position() - from;
    }

    void mark(Mark mark)
    {
        Instruction in = Instruction::of(Instruction::Marker, uint64_t(mark));
        in.pc = feed.position();
        add({&in, &in + 1});
    }

    void add(Run run)
    {
        const size_t first = instructions.size();
        instructions.insert(instructions.end(), run.first, run.end);
        runs.push_back({first, instructions.size(), {}});
        std::copy_if(run.first, run.end, std::back_inserter(marks),
                     [](const auto &in) { return in.kind == in.Marker; });
    }

    Feed &feed;
    std::vector<Part> runs;
    size_t wrongPaths = 0, nextRun = 0, nextMark = 0;
    std::optional<size_t> pending;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_TAPE_HH__
