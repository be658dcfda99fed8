/* The hash table of join, for one thread or for many. */

#ifndef KERNELS_JOIN_H
#define KERNELS_JOIN_H

#include "memory_bound.h"

enum
{
    SEED = 26,
    /* Of the three that a bucket has room for. */
    FILLED = 2
};

typedef struct
{
    uint64_t key, value;
} Tuple;

typedef struct
{
    _Alignas(LINE_BYTES) uint64_t count;
    Tuple tuples[3];
} Bucket;

static inline Bucket *
bucket_of(uint64_t key, Bucket *table, uint64_t buckets)
{
    return &table[key * SPREAD & (buckets - 1)];
}

#endif
