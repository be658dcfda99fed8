/* Grows, moves and frees the heap, with unaligned and atomic accesses. */

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic uint64_t total;

int
main(void)
{
    unsigned char *blocks[6] = {0};
    uint32_t state = 1;
    for (int round = 0; round < 60; round++) {
        state = state * 1664525 + 1013904223;
        const size_t size = 9000 + (state >> 8) % (round % 3 ? 20000 : 400000);
        unsigned char **block = &blocks[state >> 29 & 3];
        if (round % 4 == 0) {
            free(*block);
            *block = calloc(size, 1);
        } else {
            *block = realloc(*block, size);
        }
        for (size_t at = 61; at + 8 < size; at += at < 9000 ? 64 : 4096) {
            uint64_t word = at + round;
            __asm__ volatile("sd %0, 0(%1); ld %0, 0(%1)"
                             : "+r"(word)
                             : "r"(*block + at)
                             : "memory");
            atomic_fetch_add(&total, word);
        }
        uint64_t seen = total;
        atomic_compare_exchange_strong(&total, &seen, seen * 3);
    }
    printf("%llu\n", (unsigned long long)total);
    return 0;
}
