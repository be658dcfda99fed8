/* Infinity times zero is invalid, even when a quiet NaN is added to it. */

#include <stdio.h>

#define FLAGS_OF(operation, type)                                             \
    do {                                                                      \
        type result, infinity = __builtin_inf(), zero = 0,                    \
                     quiet = __builtin_nan("");                               \
        long flags;                                                           \
        __asm__ volatile("fsflags zero\n" operation " %0, %2, %3, %4\n"       \
                         "frflags %1"                                         \
                         : "=f"(result), "=r"(flags)                          \
                         : "f"(infinity), "f"(zero), "f"(quiet));             \
        printf("%s %lx\n", operation, flags);                                 \
    } while (0)

#define BOTH(operation)                                                       \
    FLAGS_OF(operation ".s", float);                                          \
    FLAGS_OF(operation ".d", double)

int
main(void)
{
    BOTH("fmadd");
    BOTH("fmsub");
    BOTH("fnmadd");
    BOTH("fnmsub");
    return 0;
}
