#include "mem/crypto_guard/core/plan.hh"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace cryptoguard
{

StepId
Plan::readAll(const std::vector<Extent> &extents, Traffic traffic,
              StepId after)
{
    std::vector<StepId> reads;
    for (Extent extent : extents)
        reads.push_back(read(extent, traffic, {after}));
    return join(reads);
}

void
Plan::writeAll(const std::vector<Extent> &extents, Traffic traffic,
               StepId after)
{
    for (Extent extent : extents)
        write(extent, traffic, {after});
}

Plan::Opened
Plan::openEarly(Message message, StepId counter, StepId data, StepId tag)
{
    const StepId key_stream = keyStream(message, counter, {data});
    const StepId pads = work(Op::Pads, message, {key_stream});
    all[key_stream].early = all[pads].early = true;
    const StepId decrypted = join({pads, data});
    return {decrypted, finish(message, key_stream, {data, tag})};
}

/** Each takes two jobs: one under its old counter, and one under its new. */
StepId
Plan::overflow(Op op, Message message, uint64_t each, After after)
{
    if (!each)
        return join(after);
    stalls = true;
    const StepId step = work(op, message, after);
    all[step].count = 2 * each;
    return step;
}

StepId
Plan::reencrypt(Message message, uint64_t groups, After after)
{
    return overflow(Op::Messages, message, groups, after);
}

StepId
Plan::reencryptAtOnce(Message message, uint64_t groups, After after)
{
    return overflow(Op::MessageStream, message, groups, after);
}

StepId
Plan::reauthenticate(uint32_t blocks, uint64_t nodes, After after)
{
    return overflow(Op::NodeStream, {blocks}, nodes, after);
}

StepId
Plan::join(const std::vector<StepId> &after)
{
    const StepId step = add(Op::Join, {});
    for (StepId first : after)
        order(first, step);
    return step;
}

StepId
Plan::orderInStages(StepId from)
{
    StepId first = NoStep, last = NoStep;
    for (StepId id = from; id < all.size(); id++) {
        if (!usesEngine(all[id].op) || all[id].early || all[id].aside)
            continue;
        order(last, id);
        first = std::min(first, id);
        last = id;
    }
    if (first == NoStep)
        return NoStep;

    // A step that waits for the engine, or is waited for, has its own place.
    auto is_input = [](const Step &step) {
        return step.op == Op::Wait || (step.op == Op::Read && !step.waits);
    };
    for (StepId id = from; id < all.size(); id++) {
        if (all[id].aside)
            continue;
        if (is_input(all[id]))
            order(id, first);
        else if (all[id].op == Op::Write && all[id].firstEdge == NoStep)
            order(last, id);
    }
    return last;
}

void
Plan::runInStages()
{
    if (const StepId last = orderInStages(0); last != NoStep)
        goOnStep = verifiedStep = last;
}

void
Plan::setAside(StepId first)
{
    for (StepId id = first; id < all.size(); id++)
        all[id].aside = true;
}

void
Plan::startAfter(StepId from, StepId after)
{
    for (StepId id = from; id < all.size(); id++) {
        if (!all[id].waits && all[id].op != Op::Wait)
            order(after, id);
    }
}

StepId
Plan::stageAside(StepId first, StepId after)
{
    std::vector<StepId> ends{after, orderInStages(first)};
    startAfter(first, after);
    for (StepId id = first; ends[1] == NoStep && id < all.size(); id++) {
        if (all[id].op == Op::Read)
            ends.push_back(id);
    }
    const StepId end = join(ends);
    setAside(first);
    return end;
}

void
Plan::appendStalling(const Plan &other, StepId after)
{
    const StepId first = all.size();
    for (Step step : other.all) {
        step.waits = 0;
        step.firstEdge = NoStep;
        all.push_back(step);
    }
    for (StepId id = 0; id < other.all.size(); id++) {
        other.forEachWaiter(
            id, [&](StepId waiter) { order(first + id, first + waiter); });
    }
    startAfter(first, after);
    stalls = true;
}

void
Plan::addTrailers(Bytes group, Address end, Bytes tag)
{
    for (Step &step : all) {
        if (isTransfer(step.op) && step.extent.size == group &&
            step.extent.address < end)
            step.trailer = tag.count;
    }
}

void
Plan::keepOnly(Op op, Extent extent)
{
    bool kept = false;
    for (Step &step : all) {
        if (!kept && step.op == op && step.traffic == Traffic::Data) {
            step.extent = extent;
            step.trailer = 0;
            kept = true;
        } else if (isTransfer(step.op)) {
            step.op = Op::Join;
        }
    }
    if (!kept) {
        const StepId step = transfer(op, extent, Traffic::Data, {});
        if (op == Op::Read)
            deliver(step);
    }
}

bool
Plan::hasShapeOf(const Plan &other) const
{
    if (all.size() != other.all.size() || edges.size() != other.edges.size())
        return false;
    // A host may ask this of every plan, so it has no branch for each field.
    static_assert(offsetof(Step, waits) == sizeof(uint64_t));
    auto word = [](const auto &from) {
        uint64_t bits;
        std::memcpy(&bits, &from, sizeof bits);
        return bits;
    };
    uint64_t unlike =
        (goOnStep ^ other.goOnStep) | (verifiedStep ^ other.verifiedStep);
    const Step *b = other.all.data();
    for (const Step &a : all) {
        unlike |= (word(a) ^ word(*b)) | (a.firstEdge ^ b->firstEdge) |
                  (a.message.blocks ^ b->message.blocks) |
                  (a.message.masked ^ b->message.masked) |
                  (a.count ^ b->count) |
                  (a.extent.size.count ^ b->extent.size.count);
        b++;
    }
    const Edge *edge = other.edges.data();
    for (const Edge &own : edges)
        unlike |= word(own) ^ word(*edge++);
    return !unlike;
}

void
Plan::renumber(uint64_t serial, const StepRef *older)
{
    number = serial;
    for (Step &step : all) {
        if (step.op == Op::Wait)
            step.older = *older++;
    }
}

StepId
Plan::afterAll()
{
    const StepId last = add(Op::Join, {});
    for (StepId id = 0; id < last; id++) {
        if (all[id].op != Op::Write)
            order(id, last);
    }
    return last;
}

} // namespace cryptoguard
