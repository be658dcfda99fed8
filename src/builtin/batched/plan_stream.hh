#ifndef __BUILTIN_BATCHED_PLAN_STREAM_HH__
#define __BUILTIN_BATCHED_PLAN_STREAM_HH__

#include <array>
#include <deque>
#include <unordered_map>
#include <vector>

#include "mem/crypto_guard/core/accounting.hh"

namespace cryptoguard::builtin
{

/**
 * The plans of one guard, packed so that many timers can go through them. A
 * scheme leaves the same few shapes of plan again and again, so each is kept
 * once, and an access is little more than its shape's number.
 */
class PlanStream
{
  public:
    /** An access is related to so many of those before it. */
    static constexpr unsigned Depth = 4, RelationBits = 16;

    /** The key of an episode has room for these gaps. */
    static constexpr int64_t LeastGap = -1, MostGap = (1 << 30) - 1;

    static constexpr unsigned MostChannels = 16;

    /** So many events stay, for an episode that they belong to. */
    static constexpr size_t FirstNew = Depth + 1;

    struct Event
    {
        /** Cycles since the last access arrived or, if awaited, was done. */
        int64_t gap;
        /** Of its group. */
        Address address;
        /**
         * A number for each access before it, the nearest lowest. It tells
         * whether the two have one group, and which steps wait for which.
         */
        uint64_t relations;
        uint32_t firstWait;
        uint16_t shape;
        /** Whether the core now waits for every answer that is due. */
        bool awaited;
    };

    /** Returns false, and leaves it out, if its plan is not worth keeping. */
    bool add(const Access &access, int64_t gap, unsigned channel);
    /** Returns false if the last access is not among the new ones. */
    bool awaitLast()
    {
        if (empty())
            return false;
        events[end - 1].awaited = true;
        return true;
    }

    const Event *data() const { return events.data(); }
    size_t size() const { return end; }
    bool empty() const { return end == FirstNew; }
    bool full() const { return end == events.size(); }
    /** Every timer has been through the new events. */
    void forget();

    /** Fill in the access of an event, all but its arrival. */
    void unpack(size_t index, Accounting accounting, Access &access) const;

    void resetTraffic();
    /** Calls visit(plan, channel, times) for each shape since then. */
    template <typename Visit>
    void forEachUsed(Accounting accounting, Visit visit) const
    {
        for (const Shape &shape : shapes) {
            if (shape.uses)
                visit(shape.timed[size_t(accounting)].plan, shape.kind / 8,
                      shape.uses);
        }
    }

  private:
    struct Shape
    {
        uint64_t hash;
        /** In its bucket. */
        Shape *next;
        uint16_t number;
        uint8_t kind;
        bool waits;
        uint64_t uses = 0;
        Access access;
        /** By accounting. */
        std::array<Access, 2> timed;

        /** Of an access of the same kind. */
        bool fits(const Access &other) const
        {
            return access.extent.size == other.extent.size &&
                   access.plan.hasShapeOf(other.plan);
        }
    };

    static unsigned kindOf(const Access &access, unsigned channel)
    {
        return access.isRead + 2 * access.charged + 4 * access.acknowledged +
               8 * channel;
    }
    Shape *findShape(const Access &access, unsigned kind);
    /** Returns false if there are too many ways to be related. */
    bool relate(const Plan &plan, uint64_t &relations);

    std::array<Event, FirstNew + 1024> events{};
    size_t end = FirstNew;
    uint64_t lastSerial = 0;
    /** What the events' Wait steps are for. */
    std::vector<StepRef> waits;

    std::deque<Shape> shapes;
    static constexpr unsigned BucketBits = 11;
    std::array<Shape *, 1 << BucketBits> buckets{};
    size_t keptSteps = 0;
    /** By kind. */
    Shape *lastShape[8 * MostChannels] = {};
    /** A relation's number, by the one that it adds a wait to. */
    std::unordered_map<uint64_t, uint16_t> longerRelation;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_PLAN_STREAM_HH__
