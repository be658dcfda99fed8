#include "builtin/trace/trace_walk.hh"

namespace cryptoguard::builtin
{

namespace
{

Extent
sliceOf(const Trace &trace)
{
    const uint64_t bytes = pageOf(trace.memory_bytes / trace.cores);
    return {Address(bytes * trace.core), Bytes(bytes)};
}

} // anonymous namespace

TraceWalk::TraceWalk(const Trace &trace, HostMemory &memory, bool runs_on,
                     std::shared_ptr<FramePool> frames)
    : trace(trace), pages(sliceOf(trace), Bytes(trace.memory_bytes),
                          trace.pages, {trace.layout, trace.core}, frames),
      memory(memory), runsOn(runs_on)
{}

bool
TraceWalk::step()
{
    if (!counting)
        counting.emplace(trace.region, *this);
    if (!reader)
        reader.emplace(trace.reading, trace.source,
                       static_cast<Reader::Sink &>(*this));
    const bool more = reader->next();
    if (!counting->full())
        checkLength(instructions, trace.max_instructions);
    if (more && !isOver())
        return true;
    if (isOver() || !counting->loops(instructions)) {
        counting->finish(instructions);
        return false;
    }
    trace.rewind();
    reader.reset();
    return true;
}

void
TraceWalk::startCounting()
{
    accesses = {};
    reads = writes = 0;
    regionBegins();
}

void
TraceWalk::keepCounts(uint64_t counted)
{
    Figures figures =
        trace.reading.of_misses
            ? Figures{{stats::instructions, counted},
                      {stats::dcacheFills, reads - accesses.fetches},
                      {stats::dcacheWritebacks, writes}}
            : accesses.of(counted);
    figures[stats::traceReads] = reads;
    figures[stats::traceWrites] = writes;
    regionEnds(figures);
}

void
TraceWalk::pass(const Miss &work)
{
    instructions += work.instructions;
    if (instructions >> 62)
        throw OutOfTime();
    Miss timed = work;
    timed.cycles *= !skipping;
    approach(timed);
}

void
TraceWalk::take(const Miss &miss)
{
    // Counting may start or stop between two records.
    Miss rest = miss;
    for (uint64_t due; !isOver() && instructions + rest.instructions >
                                        (due = counting->nextDue());) {
        Miss part{Miss::Last};
        part.instructions = due - instructions;
        part.cycles =
            __uint128_t(rest.cycles) * part.instructions / rest.instructions;
        rest.instructions -= part.instructions;
        rest.cycles -= part.cycles;
        pass(part);
        counting->advanceTo(due);
    }
    if (isOver())
        return;
    pass(rest);

    begins = miss.kind == Miss::Last ? 0 : begins + (miss.kind == Miss::Begin);
    if (miss.kind == Miss::Begin && begins <= trace.false_starts)
        return;
    if (miss.kind == Miss::Begin || miss.kind == Miss::End) {
        using Event = Region::Event;
        counting->mark(miss.kind == Miss::Begin ? Event::Reset : Event::Dump,
                       instructions);
    } else if (miss.kind == Miss::Loaded) {
        const Address line = pages.translate(miss.address);
        stamp(line);
        load(line);
    } else if (!skipping && miss.kind != Miss::Last) {
        (miss.isRead() ? reads : writes)++;
        accesses.fetches += miss.kind == Miss::Fetch;
        rest.address = pages.translate(miss.address).value;
        if (!miss.isRead())
            stamp(Address(rest.address));
        access(rest);
    }
}

void
TraceWalk::take(const Action &action)
{
    if (action.kind == Action::Fetch)
        counting->advanceTo(instructions);
    if (isOver())
        return;
    instructions += action.kind == Action::Fetch;
    if (skipping)
        return;
    reads += action.kind == Action::Load;
    writes += action.kind == Action::Store;
    act(action);
}

void
TraceWalk::act(const Action &action)
{
    if (action.kind == Action::Fetch) {
        const uint64_t last = action.address + action.size - 1;
        accesses.fetches += action.size != 0;
        if (action.size)
            fetch(pages.translate(action.address));
        if (action.size && (last ^ action.address) >= Action::Longest)
            fetch(pages.translate(last));
        return;
    }
    const bool write = action.kind == Action::Store;
    for (unsigned done = 0, size; done < action.size; done += size) {
        const uint64_t address = action.address + done;
        size = std::min(Action::Longest, action.size - done);
        if (lineBytes)
            size = std::min<uint64_t>(size, lineBytes - address % lineBytes);
        const Address first = pages.translate(address);
        transfer(first, pages.translate(address + size - 1), size, write);
        (write ? accesses.stores : accesses.loads)++;
        if (write)
            stamp(first);
    }
}

} // namespace cryptoguard::builtin
