#include <stdio.h>
static volatile long line[8] __attribute__((aligned(64)));
/* Writes a line, and flushes it with Zicbom's cbo.flush. */
int
main(void)
{
    line[0] = 42;
    asm volatile(".insn i 0x0f, 2, x0, %0, 2" ::"r"(line) : "memory");
    printf("%ld\n", line[0]);
    return 0;
}
