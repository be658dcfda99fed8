/* What a memory benchmark times. The third argument chooses:
 *
 *   read  random reads, each of which waits for the last
 *   copy  the first half of the footprint into the second, again and again
 *   fill  the whole footprint, again and again
 *
 * A step is one line. The loops are our own, since the C library's would
 * spend more time on instructions than on memory. Only the steps are counted.
 */

#include "memory_bound.h"

enum
{
    WORDS = 8
};

typedef struct
{
    volatile uint64_t words[WORDS];
} Line;

static bool
read_randomly(Line *lines, uint64_t count, uint64_t steps)
{
    uint64_t seen = 0;
    for (uint64_t i = 0; i < count; i++)
        seen |= lines[i].words[0];
    Rng rng = rng_seed(13);
    work_begin();
    for (uint64_t step = 0; step < steps; step++)
        seen |= lines[(rng_next(&rng) | seen) & (count - 1)].words[0];
    work_end();
    return !seen;
}

static bool
copy(Line *from, uint64_t count, uint64_t steps)
{
    Line *to = from + count;
    for (uint64_t i = 0; i < count; i++)
        from[i].words[0] = i;
    work_begin();
    for (uint64_t step = 0; step < steps; step++) {
        const uint64_t i = step & (count - 1);
#pragma GCC unroll 8
        for (int word = 0; word < WORDS; word++)
            to[i].words[word] = from[i].words[word];
    }
    work_end();
    const uint64_t last = (steps - 1) & (count - 1);
    return to[last].words[0] == last;
}

static bool
fill(Line *lines, uint64_t count, uint64_t steps)
{
    work_begin();
    for (uint64_t step = 0; step < steps; step++) {
#pragma GCC unroll 8
        for (int word = 0; word < WORDS; word++)
            lines[step & (count - 1)].words[word] = step;
    }
    work_end();
    return lines[0].words[0] == ((steps - 1) & ~(count - 1));
}

int
main(int argc, char **argv)
{
    const Size size = size_from(argc, argv, 1000000);
    const uint64_t count = size.bytes / sizeof(Line);
    const char *work = argc > 3 ? argv[3] : "read";
    bool correct = false;
    if (!strcmp(work, "read"))
        correct = read_randomly(size.memory, count, size.steps);
    else if (!strcmp(work, "copy"))
        correct = copy(size.memory, count / 2, size.steps);
    else if (!strcmp(work, "fill"))
        correct = fill(size.memory, count, size.steps);
    else
        refuse("the work is read, copy or fill");
    printf("membench work=%s", work);
    return verdict(correct);
}
