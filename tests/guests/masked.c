/* Stores every other byte of a vector. Needs the V extension. */

#include <stdio.h>

int
main(void)
{
    static char text[17] = "................";
    __asm__ volatile(".option push; .option arch, +v\n"
                     "vsetivli zero, 16, e8, m1, tu, mu\n"
                     "li t0, 0x55; vmv.v.x v0, t0\n"
                     "li t0, 'x'; vmv.v.x v1, t0\n"
                     "vse8.v v1, (%0), v0.t\n"
                     ".option pop" ::"r"(text)
                     : "t0", "memory");
    puts(text);
    return 0;
}
