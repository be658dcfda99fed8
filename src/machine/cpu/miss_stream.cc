#include "machine/cpu/miss_stream.hh"

namespace cryptoguard
{

namespace
{

using I = Instruction;

/** Each read leaves its value in the next of so many registers. */
constexpr uint64_t Registers = I::Unused - 1;

/** Of `total` things spread over `count` steps, those in the first `steps`. */
uint64_t
shareOf(uint64_t total, uint64_t steps, uint64_t count)
{
    return (total | steps) >> 32 ? __uint128_t(total) * steps / count
                                 : total * steps / count;
}

} // anonymous namespace

void
MissStream::pause(uint64_t cycles)
{
    if (cycles)
        out.push_back(I::of(I::Pause, cycles));
}

void
MissStream::approach(const Miss &miss)
{
    auto less = [](uint64_t count, bool own) {
        return count - (count && own);
    };
    const bool load = miss.kind == Miss::Load,
               store = miss.kind == Miss::Store;
    const uint64_t count = less(miss.instructions, load || store);
    if (shape.blocking || !count) {
        // A write-back stays with its read, whose time the trace has changed.
        if (shape.blocking || (paced && miss.kind != Miss::WriteBack))
            pause(miss.cycles);
        return;
    }

    const uint64_t loads = std::min(count, less(miss.loads, load));
    const uint64_t stores = std::min(count - loads, less(miss.stores, store));
    uint64_t owed_loads = 0, owed_stores = 0, cycles = 0;
    for (uint64_t done = 0; done < count; done++) {
        // Only those within a window of a miss can be held up by it.
        if (done == shape.window && count > 2 * shape.window) {
            done = count - shape.window;
            pause(paced ? 0 : (done - shape.window) / shape.width);
        }
        if (paced) {
            const uint64_t until = shareOf(miss.cycles, done + 1, count);
            pause(until - cycles);
            cycles = until;
        }
        owed_loads += loads;
        owed_stores += stores;
        I::Kind kind = I::Integer;
        if (owed_loads >= count) {
            owed_loads -= count;
            kind = I::Load;
        } else if (owed_stores >= count) {
            owed_stores -= count;
            kind = I::Store;
        }
        out.push_back(I::of(kind, 0, I::Hits));
    }
}

void
MissStream::access(const Miss &miss)
{
    const bool answered = answers(miss);
    if (miss.kind == Miss::WriteBack) {
        Instruction *last = out.empty() ? nullptr : &out.back();
        const bool follows_a_read =
            last && last->flags == I::Part &&
            (last->kind == I::Load || last->kind == I::Store ||
             last->kind == I::Fetch);
        if (follows_a_read && !shape.blocking && !miss.bytes) {
            last->flags |= I::Evicts;
            last->pc = miss.address;
        } else {
            const Extent written = miss.extent(shape.line);
            out.push_back(I::of(I::WriteBack, written.address.value,
                                I::Part | (answered ? I::Awaited : 0)));
            out.back().pc = written.size.count;
        }
        return;
    }

    Instruction read = I::of(miss.kind == Miss::Fetch   ? I::Fetch
                             : miss.kind == Miss::Store ? I::Store
                                                        : I::Load,
                             miss.address);
    reads++;
    read.outputs[0] = 1 + reads % Registers;
    if (miss.needs && miss.needs < std::min(reads, Registers))
        read.inputs[0] = 1 + (reads - miss.needs) % Registers;
    out.push_back(read);
}

void
MissStream::mark(Mark mark)
{
    out.push_back(I::of(I::Serial, 0));
    out.push_back(I::of(I::Marker, uint64_t(mark)));
    out.push_back(I::of(I::Serial, 0));
}

} // namespace cryptoguard
