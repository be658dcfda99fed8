/* A key-value store: a hash table with linear probing, and a line for each
 * record. A step is a get or, as often, a put. Low keys are the more popular:
 * a key is the product of two uniform numbers. */

#include "sized.h"

enum
{
    SEED = 12,
    REPLAYED = 1000
};

typedef struct
{
    /* Zero while the slot is free. */
    _Alignas(64) uint64_t key;
    uint64_t version, value;
} Record;

static Record *table;
static uint64_t slots;

/* From 1 to half the slots, so that a free one is never far. */
static inline uint64_t
draw_key(Rng *rng)
{
    const uint32_t bound = rng_below(rng, slots / 2) + 1;
    return 1 + (uint64_t)rng_below(rng, bound);
}

static inline Record *
find(uint64_t key)
{
    for (uint64_t slot = scramble(key);; slot++) {
        Record *record = &table[slot & (slots - 1)];
        if (record->key == key || !record->key)
            return record;
    }
}

int
main(int argc, char **argv)
{
    const Size size = size_from(argc, argv, 2000000);
    table = size.memory;
    slots = size.bytes / sizeof(Record);

    Rng rng = rng_seed(SEED);
    uint64_t digest = 0, wrong = 0;
    for (uint64_t step = 0; step < size.steps; step++) {
        const uint64_t key = draw_key(&rng);
        Record *record = find(key);
        wrong |= record->value ^ key * record->version;
        if (step % 2) {
            digest = digest_add(digest, record->value);
        } else {
            record->key = key;
            record->value = key * ++record->version;
        }
    }

    /* The oldest puts must still be there. */
    rng = rng_seed(SEED);
    for (uint64_t step = 0; step < size.steps && step < REPLAYED; step++) {
        const uint64_t key = draw_key(&rng);
        wrong |= step % 2 == 0 && find(key)->key != key;
    }
    printf("kv digest=%016" PRIx64, digest);
    return verdict(!wrong);
}
