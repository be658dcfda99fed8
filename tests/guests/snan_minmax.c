/* fmin and fmax with one signalling NaN must give the other operand (F 2.2).
   Right output: four lines that end in 2.5. */
#include <stdio.h>
int
main(void)
{
    volatile double d = __builtin_nans(""), e = 2.5;
    volatile float f = __builtin_nansf(""), g = 2.5f;
    double x;
    float y;
    __asm__ volatile("fmax.d %0,%1,%2" : "=f"(x) : "f"(d), "f"(e));
    printf("fmax.d %g\n", x);
    __asm__ volatile("fmin.d %0,%1,%2" : "=f"(x) : "f"(e), "f"(d));
    printf("fmin.d %g\n", x);
    __asm__ volatile("fmax.s %0,%1,%2" : "=f"(y) : "f"(f), "f"(g));
    printf("fmax.s %g\n", y);
    __asm__ volatile("fmin.s %0,%1,%2" : "=f"(y) : "f"(g), "f"(f));
    printf("fmin.s %g\n", y);
    return 0;
}
