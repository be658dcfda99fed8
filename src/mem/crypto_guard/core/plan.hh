#ifndef __MEM_CRYPTO_GUARD_CORE_PLAN_HH__
#define __MEM_CRYPTO_GUARD_CORE_PLAN_HH__

#include <vector>

#include "mem/crypto_guard/core/engine.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

enum class Traffic
{
    Data,
    Tag,
    Counter,
    Node,
    Reencryption
};

struct Transfer
{
    Extent extent;
    Traffic kind;
};

/**
 * What one access costs, in the order that it happens: reads from memory,
 * engine work, writes to memory. The guard fills it in; a Sequencer times it.
 */
struct Plan
{
    /** Rises with each plan of a guard, from 1. */
    uint64_t serial = 0;
    Ticks arrival;
    /** The groups that the access touches. */
    Extent span;
    /** How much of them the requester asked for. */
    Bytes wanted;
    /** Whether the requester waits for data, and not just for a write. */
    bool isRead = false;
    /** Whether the requester waits until the writes are done. */
    bool acknowledged = false;
    /** Whether it stalls every later access until its writes are done. */
    bool reencrypts = false;

    std::vector<Transfer> reads, writes;

    /** Needs only the first readsBeforeEarly reads. */
    Work early;
    size_t readsBeforeEarly = 0;
    /** Needs every read, and the early work. */
    Work late;
    /** The tail of the late work that any write has: its own encryption. */
    Cycles sealing;

    /** A plan that is still checking metadata which this one uses. */
    uint64_t after = 0;
    /** When the change was made that this plan's check finds. */
    Ticks tamperedAt = Never;

    /** Start again, and keep the lists' capacity. */
    void reset(uint64_t new_serial, Ticks new_arrival)
    {
        serial = new_serial;
        arrival = new_arrival;
        isRead = acknowledged = reencrypts = false;
        reads.clear();
        writes.clear();
        early = late = {};
        sealing = {};
        readsBeforeEarly = after = 0;
        tamperedAt = Never;
    }

    /** A job on data that the plan reads. */
    void open(const Job &job)
    {
        early += job.keyStream;
        late += job.rest;
    }

    /** A job on data that the plan was given. */
    void seal(const Job &job)
    {
        late += job.whole();
        sealing += job.whole().latency;
    }

    /** Decrypt a group and encrypt it again, because a counter ran out. */
    void reencrypt(const Job &job)
    {
        reencrypts = true;
        late += job.whole();
        late += job.whole();
    }
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_PLAN_HH__
