/* The probe phase of a hash join. Half of the footprint is a relation that is
 * read in order, and half is the hash table, with a line for each bucket. A
 * step probes for one tuple. Half of the tuples have a match, whose value is
 * added to the tuple. */

#include "join.h"

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 1200000);
    const uint64_t buckets = size.bytes / (2 * sizeof(Bucket));
    const uint64_t tuples = size.bytes / (2 * sizeof(Tuple));
    Bucket *table = size.memory;
    Tuple *relation = (Tuple *)(table + buckets);

    /* The table has every key below this, with itself as the value. */
    const uint64_t keys = FILLED * buckets;
    for (uint64_t low = 0; low < buckets; low++) {
        Bucket *bucket = bucket_of(low, table, buckets);
        bucket->count = FILLED;
        for (uint64_t i = 0, key = low; i < FILLED; i++, key += buckets)
            bucket->tuples[i] = (Tuple){key, key};
    }
    Rng rng = rng_seed(SEED);
    const unsigned spare_bits = 64 - log2_of(2 * keys);
#pragma unroll 8
    for (uint64_t i = 0; i < tuples; i++)
        relation[i].key = rng_state_next(&rng) >> spare_bits;

    work_begin();
    for (uint64_t step = 0; step < size.steps; step++) {
        Tuple *tuple = &relation[step & (tuples - 1)];
        const Bucket *bucket = bucket_of(tuple->key, table, buckets);
        for (uint64_t i = 0; i < bucket->count; i++)
            if (bucket->tuples[i].key == tuple->key) {
                tuple->value += bucket->tuples[i].value;
                break;
            }
    }
    work_end();

    uint64_t digest = 0, wrong = 0;
    for (uint64_t i = 0; i < smaller(size.steps, tuples); i++) {
        const uint64_t match = relation[i].key < keys ? relation[i].key : 0;
        wrong |= relation[i].value ^ match * visits(i, tuples, size.steps);
        digest = digest_add(digest, relation[i].value);
    }
    return report("join", digest, !wrong);
}
