#include <stdio.h>
#include <time.h>
static volatile long table[1 << 13];
static long
now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_REALTIME, &t);
    return t.tv_sec * 1000000000 + t.tv_nsec;
}
/* Repeats its work for a fixed time, as self-calibrating benchmarks do. */
int
main(void)
{
    long rounds = 0, start = now();
    for (; now() - start < 20000000; rounds++)
        for (int i = 0; i < 1 << 13; i += 8)
            table[i]++;
    printf("Score: %ld\n", rounds);
    return 0;
}
