/* A loop for platform=mcu that does some look-ups in each millisecond, and
 * times itself. It ends with status 1 if any step was late.
 *
 * WAIT chooses how it waits: 0 sleeps, 1 polls the timer, 2 polls a flag,
 * 3 calls an idle function that does real work, and 4 rests for a fixed time.
 * With MARK, each step is a region. With IN_SRAM, its table lies on chip.
 * With ASSERTS, it halts at the tenth late step. */

#include <stdint.h>
#include <stdio.h>

#ifndef STEPS
#define STEPS 100
#endif
#ifdef IN_SRAM
#define PLACE
#else
#define PLACE const
#endif
#ifdef MARK
#define MARKER(function)                                                      \
    __asm__ volatile("li a0, 0; li a1, 0; .word %0 << 25 | 0x7b"              \
                     :                                                        \
                     : "i"(function)                                          \
                     : "a0", "a1", "memory")
#else
#define MARKER(function)
#endif

enum
{
    PERIOD = 10000
};

#define NOW (*(volatile uint32_t *)0x0200bff8)
#define ALARM (*(volatile uint64_t *)0x02004000)

PLACE uint32_t table[1 << 16] __attribute__((used)) = {7};
static volatile uint32_t ticks, sum, spins;

static uint32_t
cycles(void)
{
    uint32_t count;
    __asm__ volatile("csrr %0, mcycle" : "=r"(count) : : "memory");
    return count;
}

__attribute__((interrupt, aligned(4))) static void
tick(void)
{
    ALARM = (uint64_t)PERIOD * (++ticks + 1);
}

__attribute__((noinline)) void
prvIdleTask(uint32_t until)
{
    while (ticks < until)
        spins = spins * 5 + 1;
}

static void
wait_for(uint32_t step)
{
    const uint32_t from = WAIT == 4 ? NOW : 0;
    if (WAIT == 3)
        prvIdleTask(step);
    while (WAIT == 4   ? NOW - from < PERIOD / 20
           : WAIT == 1 ? NOW < step * PERIOD
                       : ticks < step) {
        if (WAIT == 0)
            __asm__ volatile("wfi");
    }
}

__attribute__((noinline)) void
look_up(void)
{
    static uint32_t seed = 3;
    uint32_t found = 0;
    for (int i = 0; i < LOOKUPS; i++) {
        seed = seed * 22695477 + 1;
        found += table[seed >> 16];
    }
    sum = found;
}

__attribute__((noinline)) void
assert_failed(void)
{
    printf("late\n");
    for (;;) {
    }
}

int
main(void)
{
    unsigned worst = 0, busy = 0, missed = 0;
    ALARM = PERIOD;
    __asm__ volatile("csrw mtvec, %0; csrw mie, %1; csrsi mstatus, 8"
                     :
                     : "r"(tick), "r"(1 << 7));
    for (uint32_t step = 1; step <= STEPS; step++) {
        wait_for(step);
        const uint32_t start = cycles();
        MARKER(0x5a);
        look_up();
        MARKER(0x5b);
        const uint32_t took = cycles() - start;
        busy += took;
        worst = took > worst ? took : worst;
        missed += WAIT != 4 && NOW >= (step + 1) * PERIOD;
#ifdef ASSERTS
        if (missed == 10)
            assert_failed();
#endif
    }
    printf("worst %u busy %u missed %u\n", worst, busy, missed);
    return missed > 0;
}
