/* Quicksort of points by their distance from the origin. */

#include "common.h"

#include <inttypes.h>

enum
{
    RECORDS = 4096,
    SHORT_RUN = 8
};

/* From Python's sorted. */
static const uint64_t expected = 0x65334e9f6c19c06f;

typedef struct
{
    uint64_t distance_squared;
    uint16_t x, y, z, id;
} Record;

static Record records[RECORDS];

/* Breaking ties leaves only one correct order. */
static bool
before(const Record *a, const Record *b)
{
    if (a->distance_squared != b->distance_squared)
        return a->distance_squared < b->distance_squared;
    return a->id < b->id;
}

static void
swap(Record *a, Record *b)
{
    Record held = *a;
    *a = *b;
    *b = held;
}

static void
order(Record *a, Record *b)
{
    if (before(b, a))
        swap(a, b);
}

static void
insertion_sort(Record *r, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        Record held = r[i];
        size_t j = i;
        for (; j > 0 && before(&held, &r[j - 1]); j--)
            r[j] = r[j - 1];
        r[j] = held;
    }
}

/* Returns the size of the lower part. Neither part is empty. */
static size_t
partition(Record *r, size_t count)
{
    /* Ordering these three gives a median pivot and bounds both scans. */
    Record *low = r, *middle = r + count / 2, *high = r + count - 1;
    order(low, middle);
    order(middle, high);
    order(low, middle);

    const Record pivot = *middle;
    for (;;) {
        do
            low++;
        while (before(low, &pivot));
        do
            high--;
        while (before(&pivot, high));
        if (low >= high)
            return (size_t)(low - r);
        swap(low, high);
    }
}

static void
quicksort(Record *r, size_t count)
{
    while (count > SHORT_RUN) {
        /* Recursing on the smaller part keeps the stack logarithmic. */
        size_t lower = partition(r, count);
        if (lower < count - lower) {
            quicksort(r, lower);
            r += lower;
            count -= lower;
        } else {
            quicksort(r + lower, count - lower);
            count = lower;
        }
    }
    insertion_sort(r, count);
}

int
main(void)
{
    Rng rng = rng_seed(10);
    for (int i = 0; i < RECORDS; i++) {
        uint64_t x = rng_next(&rng) >> 16;
        uint64_t y = rng_next(&rng) >> 16;
        uint64_t z = rng_next(&rng) >> 16;
        records[i] = (Record){x * x + y * y + z * z, (uint16_t)x, (uint16_t)y,
                              (uint16_t)z, (uint16_t)i};
    }

    quicksort(records, RECORDS);

    uint64_t digest = 0;
    for (const Record *r = records; r < records + RECORDS; r++) {
        digest = digest_add(digest, r->id);
        digest = digest_add(digest, r->x + r->y + r->z);
    }
    printf("quicksort digest=%016" PRIx64, digest);
    return verdict(digest == expected);
}
