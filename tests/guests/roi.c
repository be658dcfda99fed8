#include <stdio.h>
#include <stdlib.h>
/* A gem5 pseudo-instruction, with both arguments zero. */
#define OP(f)                                                                 \
    asm volatile("li a0,0; li a1,0; .word 0x7b | (" #f " << 25)" ::           \
                     : "a0", "a1", "memory")
static volatile long table[1 << 15];
/* argv[1]: r = reset only, d = reset and dump, x = reset and dump-reset, w =
 * work begin and end, e = m5_exit, n = none */
int
main(int argc, char **argv)
{
    char mode = argc > 1 ? argv[1][0] : 'd';
    long sum = 0;
    for (int i = 0; i < 1 << 15; i++)
        table[i] = i; /* set-up: not of interest */
    if (mode == 'w')
        OP(0x5a);
    else if (mode != 'n')
        OP(0x40);
    for (int i = 0; i < 20000; i++)
        sum += table[i & 63]; /* the region of interest */
    if (mode == 'w')
        OP(0x5b);
    if (mode == 'd')
        OP(0x41);
    if (mode == 'x')
        OP(0x42);
    printf("%ld\n", sum);
    if (mode == 'e') {
        fflush(stdout);
        OP(0x21);
    }
    return 0;
}
