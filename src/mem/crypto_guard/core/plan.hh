#ifndef __MEM_CRYPTO_GUARD_CORE_PLAN_HH__
#define __MEM_CRYPTO_GUARD_CORE_PLAN_HH__

#include <initializer_list>
#include <utility>
#include <vector>

#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

/** A scheme's own kinds follow these. It declares each as a TrafficKind. */
enum class Traffic : uint8_t
{
    Data,
    Tag,
    Counter,
    Node,
    Reencryption,
    Parity
};

constexpr size_t FirstOwnTraffic = size_t(Traffic::Parity) + 1;

enum class Op : uint8_t
{
    Read,
    Write,
    /** No work: it ends with the steps that it waits for. */
    Join,
    /** No work: it ends with a step of an older plan. */
    Wait,

    // The rest is the engine's.

    /** The part of a message that needs no data, and the part that does. */
    KeyStream,
    Finish,
    /** The hash of a block of metadata, and the AES of that hash. */
    NodeHash,
    NodeCipher,
    Aes,
    Hash,
    /** Whole messages, one after another. */
    Messages,
    /** Whole messages, or MACs of metadata, as fast as the engine takes them.
     */
    MessageStream,
    NodeStream,
    /** What is left of the pads, when a key stream's step is over. */
    Pads,
    /** Permutations of Keccak, one after another. */
    Sha3
};

constexpr size_t OpCount = size_t(Op::Sha3) + 1;

constexpr bool
usesEngine(Op op)
{
    return op >= Op::KeyStream;
}

constexpr bool
isTransfer(Op op)
{
    return op == Op::Read || op == Op::Write;
}

constexpr bool
isFree(Op op)
{
    return op == Op::Join || op == Op::Wait;
}

/** Blocks of 16 bytes to encrypt or decrypt, and to authenticate. */
struct Message
{
    uint32_t blocks;
    /** Whether the tag's mask is an AES block of its own. */
    bool masked = true;
};

/** A step, by its place in its plan. */
using StepId = uint32_t;
/** Waiting for this is waiting for nothing. */
constexpr StepId NoStep = ~StepId(0);
using After = std::initializer_list<StepId>;

/** A step as later plans know it. */
struct StepRef
{
    /** Whichever step its plan names as that which verifies the data. */
    static constexpr StepId Verified = NoStep - 1;

    uint64_t serial = 0;
    StepId step = NoStep;
};

struct Step
{
    Op op;
    Traffic traffic = Traffic::Data;
    /** Whether it is a write's own encryption. */
    bool seals = false;
    /** Whether it is a key stream that need not wait for every read. */
    bool early = false;
    /** Of a tree's node: 1 is just above the counters. */
    uint8_t level = 0;
    /** Whether it moves a counter block or a node, as any kind of traffic. */
    bool ofTree = false;
    /** Whether it has no part in the stages of its plan. */
    bool aside = false;
    /** The bytes of a tag that follows its data in the same transfer. */
    uint8_t trailer = 0;
    /** How many steps it waits for. */
    uint32_t waits = 0;
    /** The head of the list of those that wait for it. */
    uint32_t firstEdge = NoStep;

    Message message{0};
    uint64_t count = 1;
    Extent extent{};
    StepRef older{};

    /** Of a transfer: all that crosses the bus. */
    Bytes moved() const { return extent.size + Bytes(trailer); }
};

/**
 * What one access has to do: a graph of steps, with no time in it. A scheme
 * fills it in, and a Scheduler times it on some engines and some memory.
 *
 * A step starts when all that it was put after have ended. Steps that can
 * start together do so in the order in which they were added.
 */
class Plan
{
  public:
    StepId read(Extent extent, Traffic traffic, After after = {})
    {
        return transfer(Op::Read, extent, traffic, after);
    }
    StepId write(Extent extent, Traffic traffic, After after = {})
    {
        return transfer(Op::Write, extent, traffic, after);
    }

    /** Returns a step that ends with the last of them. */
    StepId readAll(const std::vector<Extent> &extents, Traffic traffic,
                   StepId after);
    void writeAll(const std::vector<Extent> &extents, Traffic traffic,
                  StepId after);
    /** Say to which level of a tree a transfer belongs. Counters are at 0. */
    StepId atLevel(unsigned level, StepId step)
    {
        all.at(step).level = level;
        all[step].ofTree = true;
        return step;
    }

    StepId aes(uint32_t blocks, After after = {})
    {
        return work(Op::Aes, {blocks}, after);
    }
    StepId hash(uint32_t blocks, After after = {})
    {
        return work(Op::Hash, {blocks}, after);
    }
    StepId sha3(uint32_t permutations, After after = {})
    {
        return work(Op::Sha3, {permutations}, after);
    }
    /** The MAC of a block of metadata. */
    StepId node(uint32_t blocks, After after = {})
    {
        return work(Op::NodeCipher, {blocks},
                    {work(Op::NodeHash, {blocks}, after)});
    }

    /**
     * The first part of opening a message. It waits for the data too, unless
     * the guard has `overlap`.
     */
    StepId keyStream(Message message, StepId counter, After data)
    {
        const StepId step =
            work(Op::KeyStream, message, overlap ? After{} : data);
        order(counter, step);
        all[step].early = overlap;
        return step;
    }
    /** The rest: when it ends, the message is decrypted and checked. */
    StepId finish(Message message, StepId key_stream, After data)
    {
        const StepId step = work(Op::Finish, message, data);
        order(key_stream, step);
        return step;
    }
    StepId open(Message message, StepId counter, After data)
    {
        const StepId key_stream = keyStream(message, counter, data);
        return finish(message, key_stream, overlap ? data : After{});
    }

    struct Opened
    {
        StepId decrypted, checked;
    };
    /** Open a message in counter mode, so that its plaintext comes first. */
    Opened openEarly(Message message, StepId counter, StepId data, StepId tag);

    /** Encrypt and authenticate what the requester wrote. */
    StepId seal(Message message, After after = {})
    {
        const StepId first = sealing(work(Op::KeyStream, message, after));
        return sealing(work(Op::Finish, message, {first}));
    }
    /** Say that a step is part of that, and not of an update before it. */
    StepId sealing(StepId step)
    {
        all.at(step).seals = true;
        return step;
    }
    /**
     * Open groups and seal them again, because a counter ran out. Every later
     * access waits until this plan is over.
     */
    StepId reencrypt(Message message, uint64_t groups, After after = {});
    /** As reencrypt, where a group need not wait for the one before it. */
    StepId reencryptAtOnce(Message message, uint64_t groups, After after);
    /** The same for blocks of metadata: a check and a new MAC for each. */
    StepId reauthenticate(uint32_t blocks, uint64_t nodes, After after);
    /** If no read needs what this plan's overflows change. */
    void letReadsPass() { readsPass = true; }

    /** The step that was added last. */
    StepId last() const { return all.size() - 1; }

    StepId join(After after) { return add(Op::Join, after); }
    StepId join(const std::vector<StepId> &after);

    StepRef refer(StepId step) const { return {number, step}; }
    /**
     * A step that ends with one of an older plan, or NoStep if that plan is
     * over. Within this plan, it is the step itself.
     */
    StepId waitFor(StepRef ref)
    {
        if (ref.serial == number)
            return ref.step == StepRef::Verified ? NoStep : ref.step;
        if (ref.serial < oldest || ref.step == NoStep)
            return NoStep;
        const StepId step = add(Op::Wait, {});
        all[step].older = ref;
        return step;
    }

    /**
     * Say that a load's requester may go on after one step, and that its data
     * is verified after another.
     */
    void deliver(StepId go_on, StepId verified)
    {
        const bool same = go_on == verified && goOnStep == verifiedStep;
        goOnStep = both(goOnStep, go_on);
        verifiedStep = same ? goOnStep : both(verifiedStep, verified);
    }
    void deliver(StepId step) { deliver(step, step); }
    StepId goOn() const { return goOnStep; }
    /** What a store must wait for, if its access had to load the group. */
    StepId verified() const { return verifiedStep; }

    /**
     * Order the steps that were added so far as a simple controller would:
     * all reads, then one engine job after another, then all writes. The last
     * job delivers.
     */
    void runInStages();
    /** The same, but a requester goes on where `deliver` has said. */
    void verifyInStages()
    {
        const StepId go_on = goOnStep;
        runInStages();
        goOnStep = go_on == NoStep ? goOnStep : go_on;
    }

    /** Keep the steps from `first` on out of those stages. */
    void setAside(StepId first);
    /**
     * The same, and order them in stages of their own, which start after a
     * step. Returns one that ends with their reads and their last job.
     */
    StepId stageAside(StepId first, StepId after = NoStep);

    // The rest is for the guard and the scheduler.

    /**
     * Start again, and keep the lists' capacity.
     *
     * @param serial Rises with each plan of a guard, from 1.
     * @param oldest_serial No earlier plan is still in flight.
     */
    void reset(uint64_t serial, uint64_t oldest_serial)
    {
        number = serial;
        oldest = oldest_serial;
        all.clear();
        edges.clear();
        goOnStep = verifiedStep = NoStep;
        stalls = readsPass = false;
    }
    /** Let a tag follow each whole group of data below an address. */
    void addTrailers(Bytes group, Address end, Bytes tag);
    /** Make every transfer free but one: the baseline's. */
    void keepOnly(Op op, Extent extent);
    /** A step after every other that is no write. */
    StepId afterAll();

    /**
     * Add the steps of another plan, to start after one of this. Every later
     * access waits until they are over.
     */
    void appendStalling(const Plan &other, StepId after);

    /** Whether two plans differ only in addresses and in the older plans. */
    bool hasShapeOf(const Plan &other) const;
    /**
     * Make this another plan of the same shape.
     *
     * @param older What each of its Wait steps is for, in their order.
     */
    void renumber(uint64_t serial, const StepRef *older);

    uint64_t serial() const { return number; }
    bool reencrypts() const { return stalls; }
    bool stallsReads() const { return stalls && !readsPass; }
    const std::vector<Step> &steps() const { return all; }

    /** Calls visit(step) for each step that waits for this one. */
    template <typename Visit>
    void forEachWaiter(StepId step, Visit visit) const
    {
        for (uint32_t at = all[step].firstEdge; at != NoStep;
             at = edges[at].next)
            visit(edges[at].waiter);
    }

    bool overlap = false;

  private:
    struct Edge
    {
        StepId waiter;
        uint32_t next;
    };

    /** Private, since a step that waits only for earlier ones cannot hang. */
    void order(StepId first, StepId then)
    {
        if (first == NoStep)
            return;
        Step &step = all.at(first);
        const uint32_t place = edges.size();
        Edge &edge = edges.emplace_back();
        edge.waiter = then;
        edge.next = std::exchange(step.firstEdge, place);
        all[then].waits++;
    }

    StepId add(Op op, After after)
    {
        const StepId step = all.size();
        all.emplace_back().op = op;
        for (StepId first : after)
            order(first, step);
        return step;
    }

    StepId transfer(Op op, Extent extent, Traffic traffic, After after)
    {
        const StepId step = add(op, after);
        all[step].extent = extent;
        all[step].traffic = traffic;
        return step;
    }

    StepId work(Op op, Message message, After after)
    {
        const StepId step = add(op, after);
        all[step].message = message;
        return step;
    }

    /** Returns the last job, if there is one. */
    StepId orderInStages(StepId from);
    void startAfter(StepId from, StepId after);
    StepId overflow(Op op, Message message, uint64_t each, After after);

    StepId both(StepId a, StepId b) { return a == NoStep ? b : join({a, b}); }

    std::vector<Step> all;
    std::vector<Edge> edges;
    uint64_t number = 0, oldest = 0;
    StepId goOnStep = NoStep, verifiedStep = NoStep;
    bool stalls = false, readsPass = false;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_PLAN_HH__
