/* What an interpreter gets wrong: the state of floating point, and code that
 * changes while it runs. */
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

static void
round_every_way(void)
{
    const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const volatile double values[] = {1, -3, 0.1, 0, 1e308, 5e-324, NAN};
    for (int i = 0; i < 4 * 7 * 7; i++) {
        const volatile double a = values[i % 7], b = values[i / 7 % 7];
        fesetround(modes[i / 49]);
        feclearexcept(FE_ALL_EXCEPT);
        const volatile double quotient = a / b, fused = fma(a, b, a);
        const volatile float narrow = a - b;
        const volatile long whole = lrint(a * b);
        const int flags = fetestexcept(FE_ALL_EXCEPT);
        fesetround(FE_TONEAREST);
        printf("%a %a %a %ld %x\n", quotient, fused, narrow, whole, flags);
    }
}

static void
rewrite_code(void)
{
    uint32_t *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (uint32_t value = 0; value < 50; value++) {
        code[0] = value << 20 | 0x513; /* li a0, value */
        code[1] = 0x8067;              /* ret */
        asm volatile("fence.i" ::: "memory");
        printf("%d ", ((int (*)(void))code)());
    }
    munmap(code, 4096);
}

int
main(void)
{
    round_every_way();
    rewrite_code();
    rewrite_code();
    return 0;
}
