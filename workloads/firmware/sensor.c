/* A sensor's firmware, which uses all of platform=mcu. A timer wakes it for
 * each frame. It calibrates the samples with a table in flash, keeps the
 * frames in PSRAM, and sums their changes in SRAM. Each frame is a marked
 * region, and must be done before the next is due. */

#include <inttypes.h>

#include "common.h"

enum
{
    FRAMES = 24,
    SAMPLES = 1024,
    LEVELS = 4096,
    /* The timer has 10 MHz, so this is a millisecond. */
    PERIOD = 10000
};

#define UART (*(volatile uint32_t *)0x60000000)
#define TIMER_COMPARE (*(volatile uint64_t *)0x02004000)

#define AT(n) (uint32_t)(n) * ((n) + LEVELS) / 512
#define AT_4(n) AT(n), AT(n + 1), AT(n + 2), AT(n + 3)
#define AT_16(n) AT_4(n), AT_4(n + 4), AT_4(n + 8), AT_4(n + 12)
#define AT_64(n) AT_16(n), AT_16(n + 16), AT_16(n + 32), AT_16(n + 48)
#define AT_256(n) AT_64(n), AT_64(n + 64), AT_64(n + 128), AT_64(n + 192)
#define AT_1024(n) AT_256(n), AT_256(n + 256), AT_256(n + 512), AT_256(n + 768)
static const uint32_t curve[LEVELS] = {AT_1024(0), AT_1024(1024),
                                       AT_1024(2048), AT_1024(3072)};

/* Frame 0 is dark. */
__attribute__((section(".psram"))) static uint32_t frames[1 + FRAMES][SAMPLES];
static uint32_t changes[SAMPLES];
static volatile unsigned ticks;

#define WRITE_CSR(name, value)                                                \
    __asm__ volatile("csrw " #name ", %0" : : "r"(value) : "memory")

#define MARKER(function)                                                      \
    __asm__ volatile("li a0, 0; li a1, 0; .word %0 << 25 | 0x7b"              \
                     :                                                        \
                     : "i"(function)                                          \
                     : "a0", "a1", "memory")

int
putchar(int character)
{
    UART = character;
    return character;
}

__attribute__((interrupt, aligned(4))) static void
on_timer(void)
{
    TIMER_COMPARE = (uint64_t)PERIOD * (++ticks + 1);
}

__attribute__((noinline)) static void
calibrate(Rng *sensor, uint32_t *frame)
{
    for (int i = 0; i < SAMPLES; i++)
        frame[i] = curve[rng_below(sensor, LEVELS)];
}

__attribute__((noinline)) static void
compare(const uint32_t *frame, const uint32_t *last)
{
    for (int i = 0; i < SAMPLES; i++)
        changes[i] +=
            frame[i] > last[i] ? frame[i] - last[i] : last[i] - frame[i];
}

int
main(void)
{
    Rng sensor = rng_seed(1);
    memset(frames[0], 0, sizeof frames[0]);
    TIMER_COMPARE = PERIOD;
    WRITE_CSR(mtvec, on_timer);
    WRITE_CSR(mie, 1 << 7);
    WRITE_CSR(mstatus, 1 << 3);
    unsigned missed = 0;
    for (unsigned frame = 1; frame <= FRAMES; frame++) {
        while (ticks < frame)
            __asm__ volatile("wfi");
        MARKER(0x5a);
        calibrate(&sensor, frames[frame]);
        compare(frames[frame], frames[frame - 1]);
        MARKER(0x5b);
        missed += ticks > frame;
    }
    WRITE_CSR(mie, 0);

    uint64_t digest = 0;
    for (int i = 0; i < SAMPLES; i++)
        digest = digest_add(digest, changes[i]);
    printf("sensor missed=%u digest=%016" PRIx64 "\n", missed, digest);
    return 0;
}
