/* The arguments and the memory of the kernels whose size can be set. */

#ifndef KERNELS_SIZED_H
#define KERNELS_SIZED_H

#include "common.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct
{
    uint64_t bytes, steps;
    /* All zeros, and untouched: no time goes into setting it up. */
    void *memory;
} Size;

static inline void
refuse(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    exit(2);
}

static inline uint64_t
whole_number(const char *text)
{
    char *end;
    const uint64_t number = strtoull(text, &end, 10);
    if (*end || *text < '1' || *text > '9')
        refuse("arguments are plain numbers; or name it as in kv:1GiB:5M");
    return number;
}

static inline Size
size_from(int argc, char **argv, uint64_t steps)
{
    Size size = {argc > 1 ? whole_number(argv[1]) : 64 << 20,
                 argc > 2 ? whole_number(argv[2]) : steps, NULL};
    if (size.bytes < 4096 || size.bytes > (uint64_t)1 << 37 ||
        (size.bytes & (size.bytes - 1)))
        refuse("the footprint is a power of two from 4 KiB to 128 GiB");
    /* calloc would clear every byte, and that would be measured. */
    size.memory = mmap(NULL, size.bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (size.memory == MAP_FAILED)
        refuse("there is no room for that footprint");
    return size;
}

/* Numbers that are near each other go far apart. */
static inline uint64_t
scramble(uint64_t x)
{
    x *= 0x9e3779b97f4a7c15u;
    return (x ^ x >> 32) * 0x9e3779b97f4a7c15u >> 24;
}

#endif
