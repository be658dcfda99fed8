#include "builtin/batched/plan_stream.hh"

#include <algorithm>

namespace cryptoguard::builtin
{

namespace
{

/** In one plan, and in all shapes together. */
constexpr size_t MostSteps = 256, MostKeptSteps = 1 << 15;

uint64_t
hashOf(const Plan &plan)
{
    uint64_t hash = plan.goOn();
    for (const Step &step : plan.steps()) {
        hash = hash * 0x9e3779b97f4a7c15 +
               (uint64_t(step.op) << 48 | uint64_t(step.level) << 40 |
                uint64_t(step.traffic) << 32 | step.firstEdge) +
               step.count;
    }
    return hash;
}

} // anonymous namespace

PlanStream::Shape *
PlanStream::findShape(const Access &access, unsigned kind)
{
    const std::vector<Step> &steps = access.plan.steps();
    if (steps.size() > MostSteps)
        return nullptr;
    const uint64_t hash = hashOf(access.plan);
    Shape *&first = buckets[hash * 0x9e3779b97f4a7c15 >> (64 - BucketBits)];
    for (Shape *each = first; each; each = each->next) {
        if (each->hash == hash && each->kind == kind && each->fits(access))
            return each;
    }
    if (keptSteps + steps.size() >= MostKeptSteps)
        return nullptr;

    keptSteps += steps.size() + 1;
    Shape &shape = shapes.emplace_back();
    shape.access = access;
    shape.kind = kind;
    shape.number = shapes.size() - 1;
    shape.waits = std::any_of(steps.begin(), steps.end(),
                              [](const Step &s) { return s.op == Op::Wait; });
    for (Accounting each : {Accounting::Full, Accounting::BaselineTraffic})
        account(each, shape.timed[size_t(each)] = access);
    shape.hash = hash;
    shape.next = first;
    return first = &shape;
}

bool
PlanStream::relate(const Plan &plan, uint64_t &relations)
{
    constexpr uint64_t Mask = (1 << RelationBits) - 1;
    uint64_t nth = 0;
    for (const Step &step : plan.steps()) {
        if (step.op != Op::Wait)
            continue;
        waits.push_back(step.older);
        nth++;
        const uint64_t back = plan.serial() - 1 - step.older.serial;
        if (back >= Depth)
            continue;
        const unsigned shift = back * RelationBits;
        const uint64_t shorter = relations >> shift & Mask;
        const uint64_t key = shorter << 48 | nth << 32 | step.older.step;
        auto found = longerRelation.find(key);
        if (found == longerRelation.end()) {
            // 0 and 1 are for no wait at all.
            const uint64_t number = longerRelation.size() + 2;
            if (number > Mask)
                return false;
            found = longerRelation.emplace(key, number).first;
        }
        relations ^= (shorter ^ found->second) << shift;
    }
    return true;
}

bool
PlanStream::add(const Access &access, int64_t gap, unsigned channel)
{
    // An earlier one could reach back into an episode that is booked as over.
    if (gap < LeastGap)
        throw std::logic_error("an access came two cycles before the last");
    if (access.tamperedAt != Never || access.powerCut != NoStep ||
        gap > MostGap)
        return false;
    const unsigned kind = kindOf(access, channel);
    Shape *&last = lastShape[kind];
    if (!(last && last->fits(access)) && !(last = findShape(access, kind)))
        return false;

    Event *const event = &events[end];
    uint64_t relations = 0;
    for (int back = Depth; back; back--) {
        relations = relations << RelationBits |
                    (event[-back].address == access.span.address);
    }
    const uint32_t first_wait = waits.size();
    if (last->waits && !relate(access.plan, relations)) {
        waits.resize(first_wait);
        return false;
    }
    // One by one, since a copy of the whole would wait for these stores.
    event->gap = gap;
    event->address = access.span.address;
    event->relations = relations;
    event->firstWait = first_wait;
    event->shape = last->number;
    event->awaited = false;
    end++;
    lastSerial = access.plan.serial();
    last->uses++;
    return true;
}

void
PlanStream::forget()
{
    if (empty())
        return;
    std::copy(events.begin() + end - FirstNew, events.begin() + end,
              events.begin());
    end = FirstNew;
    const uint32_t dropped = events[0].firstWait;
    waits.erase(waits.begin(), waits.begin() + dropped);
    for (size_t i = 0; i < FirstNew; i++)
        events[i].firstWait -= dropped;
}

void
PlanStream::unpack(size_t index, Accounting accounting, Access &access) const
{
    const Event &event = events[index];
    access = shapes[event.shape].timed[size_t(accounting)];
    access.span.address = event.address;
    access.plan.renumber(lastSerial - (end - 1 - index),
                         waits.data() + event.firstWait);
}

void
PlanStream::resetTraffic()
{
    for (Shape &shape : shapes)
        shape.uses = 0;
}

} // namespace cryptoguard::builtin
