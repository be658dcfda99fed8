/* A data logger: it smooths samples, and keeps a log that must stay secret. */

#include <stdio.h>

short samples[1 << 15];
unsigned records[1 << 10];

__attribute__((noinline)) void
smooth(unsigned round)
{
    for (unsigned i = 1; i < 1 << 15; i++)
        samples[i] = (samples[i] + samples[i - 1] + (i ^ round)) / 3;
}

__attribute__((noinline)) unsigned
record(unsigned round)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < 1 << 10; i++)
        sum += records[i] += samples[(i * 33 + round) % (1 << 15)];
    return sum;
}

int
main(void)
{
    unsigned sum = 0;
    for (unsigned round = 0; round < 8; round++) {
        smooth(round);
        sum ^= record(round);
    }
    printf("%u\n", sum);
    return 0;
}
