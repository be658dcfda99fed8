/* AArch64 threads that zero, clean and invalidate lines, and count through
 * exclusives and atomics. With an argument, it holds one reservation. */

#include <pthread.h>
#include <stdio.h>

enum
{
    Threads = 2,
    Words = 2048,
    Rounds = 200
};

static _Alignas(2048) volatile unsigned long table[Threads][Words];
static _Alignas(64) unsigned long exclusive, atomic, sums[Threads];
static _Alignas(64) unsigned long pair[2];

#define BY_ADDRESS(operation, address)                                        \
    __asm__ volatile(operation ", %0" : : "r"(address) : "memory")

static void
count(void)
{
    unsigned long low, high;
    unsigned failed;
    __asm__ volatile("1: ldaxr %0, [%2]; add %0, %0, 1\n"
                     "stlxr %w1, %0, [%2]; cbnz %w1, 1b"
                     : "=&r"(low), "=&r"(failed)
                     : "r"(&exclusive)
                     : "memory");
    __asm__ volatile("1: ldxp %0, %1, [%3]; add %0, %0, 1; add %1, %1, 3\n"
                     "stxp %w2, %0, %1, [%3]; cbnz %w2, 1b"
                     : "=&r"(low), "=&r"(high), "=&r"(failed)
                     : "r"(pair)
                     : "memory");
    __asm__ volatile(".arch_extension lse; ldaddal %1, %0, [%2]"
                     : "=r"(low)
                     : "r"(5ul), "r"(&atomic)
                     : "memory");
}

static void *
work(void *argument)
{
    const unsigned long own = (unsigned long)argument;
    volatile unsigned long *words = table[own];
    unsigned long id;
    __asm__("mrs %0, dczid_el0" : "=r"(id));
    for (int i = 0; i < Words; i++)
        words[i] = 1 + own + 7 * i;
    for (int i = 0; i < Words / 2; i += 16) {
        BY_ADDRESS("dc cvac", words + i);
        BY_ADDRESS("dc civac", words + i + 8);
        BY_ADDRESS("dc cvau", words + i + Words / 2);
        BY_ADDRESS("ic ivau", words + i);
    }
    __asm__ volatile("dsb sy" ::: "memory");
    /* Lines that are clean, gone and dirty. A block's size is the chip's. */
    for (int i = Words / 4; i < 3 * Words / 4; i += (4 << (id & 15)) / 8)
        BY_ADDRESS("dc zva", words + i);
    for (int i = 0; i < Rounds; i++)
        count();
    for (int i = 0; i < Words; i++)
        sums[own] = 31 * sums[own] + words[i];
    return NULL;
}

static int
hold_a_reservation(void)
{
    unsigned long value, delay = 100000;
    unsigned failed;
    __asm__ volatile("ldxr %0, [%3]; 1: subs %2, %2, 1; b.ne 1b\n"
                     "stxr %w1, %0, [%3]"
                     : "=&r"(value), "=&r"(failed), "+r"(delay)
                     : "r"(&exclusive)
                     : "cc", "memory");
    return puts(failed ? "lost" : "held") < 0;
}

int
main(int argc, char **argv)
{
    if (argc > 1)
        return hold_a_reservation();
    pthread_t other;
    if (pthread_create(&other, NULL, work, (void *)1))
        return 1;
    work(0);
    pthread_join(other, NULL);
    printf("%lu %lu %lu %lu %lx %lx\n", exclusive, pair[0], pair[1], atomic,
           sums[0], sums[1]);
    return 0;
}
