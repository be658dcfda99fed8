/* The probe phase of a hash join. All threads read one hash table, and take
 * their tuples dynamically. A step probes for one tuple. */

#include "team.h"

#include "join.h"

enum
{
    TUPLES_AT_ONCE = 256
};

static uint64_t buckets, tuples, steps;
static Bucket *table;
static Tuple *relation;
static _Alignas(LINE_BYTES) _Atomic uint64_t next_step, matches;

static uint64_t
probe(uint64_t key)
{
    const Bucket *bucket = bucket_of(key, table, buckets);
    for (uint64_t i = 0; i < bucket->count; i++)
        if (bucket->tuples[i].key == key)
            return bucket->tuples[i].value;
    return 0;
}

static void
work(uint64_t member)
{
    (void)member;
    uint64_t sum = 0;
    for (Share own; take_some(&next_step, steps, TUPLES_AT_ONCE, &own);)
        for (uint64_t step = own.first; step < own.end; step++)
            sum += probe(relation[step & (tuples - 1)].key);
    matches += sum;
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 1200000);
    buckets = size.bytes / (2 * sizeof(Bucket));
    tuples = size.bytes / (2 * sizeof(Tuple));
    steps = size.steps;
    table = size.memory;
    relation = (Tuple *)(table + buckets);

    /* The table has every key below this, with itself as the value. */
    const uint64_t keys = FILLED * buckets;
    for (uint64_t key = 0; key < keys; key++) {
        Bucket *bucket = bucket_of(key, table, buckets);
        bucket->tuples[bucket->count++] = (Tuple){key, key};
    }
    uint64_t expected = 0;
    for (uint64_t i = 0; i < smaller(steps, tuples); i++) {
        const uint64_t key = relation[i].key = scramble(SEED + i) % (2 * keys);
        expected += key < keys ? key * visits(i, tuples, steps) : 0;
    }

    work_as_a_team(work);

    return report("join", matches, matches == expected);
}
