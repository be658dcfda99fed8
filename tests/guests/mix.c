// unaligned accesses, atomics, FP
#include <stdint.h>
#include <stdio.h>
#include <string.h>
static uint8_t b[40000];
static uint64_t a[2048];
static uint32_t w[2048];
int
main()
{
    uint64_t s = 1, t = 0;
    for (int i = 0; i < 3000; i++) {
        s = s * 6364136223846793005ULL + 1442695040888963407ULL;
        unsigned o = (s >> 33) % 39980;
        uint64_t v;
        switch ((s >> 60) & 7) {
        case 0:
            asm volatile("sd %1,0(%0)" ::"r"(b + o), "r"(s) : "memory");
            break;
        case 1:
            asm volatile("ld %0,0(%1)" : "=r"(v) : "r"(b + o) : "memory");
            t += v;
            break;
        case 2:
            t += __atomic_fetch_add(&a[o % 2048], s, __ATOMIC_SEQ_CST);
            break;
        case 3: {
            uint32_t e = w[o % 2048];
            __atomic_compare_exchange_n(&w[o % 2048], &e, (uint32_t)s, 0,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
            t += e;
            break;
        }
        case 4:
            asm volatile("sw %1,0(%0)" ::"r"(b + (o | 63) - 1), "r"(s)
                         : "memory");
            break;
        case 5:
            asm volatile("fld ft0,0(%0);fsd ft0,3(%0)" ::"r"(b + o)
                         : "memory", "ft0");
            break;
        case 6:
            t += __atomic_exchange_n(&w[o % 2048], s, __ATOMIC_RELAXED);
            break;
        case 7:
            asm volatile("lw %0,0(%1)"
                         : "=r"(v)
                         : "r"((((uintptr_t)b + o % 30000) | 4095) - 1)
                         : "memory");
            t += v;
            break;
        }
    }
    printf("%lx\n", t);
    return 0;
}
