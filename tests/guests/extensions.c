/* Each instruction of Zba, Zbb and Zbs; with an argument, of Zicond and Zcb.
 */

#include <stdio.h>

#define RUN(text)                                                             \
    do {                                                                      \
        register unsigned long x asm("a0") = a, y asm("a1") = b;              \
        register unsigned long *at asm("a2") = &cell;                         \
        asm volatile(text : "+r"(x) : "r"(y), "r"(at) : "memory");            \
        digest = (digest ^ x ^ cell) * 0x100000001b3 + (digest >> 29);        \
    } while (0)
#define TWO(name) RUN(name " a0, a0, a1")
#define ONE(name) RUN(name " a0, a0")
#define BY(name, amount) RUN(name " a0, a0, " #amount)

static unsigned long digest, cell;

static void
older(unsigned long a, unsigned long b)
{
    TWO("add.uw");
    TWO("sh1add");
    TWO("sh2add");
    TWO("sh3add");
    TWO("sh1add.uw");
    TWO("sh2add.uw");
    TWO("sh3add.uw");
    TWO("andn");
    TWO("orn");
    TWO("xnor");
    TWO("min");
    TWO("minu");
    TWO("max");
    TWO("maxu");
    TWO("rol");
    TWO("ror");
    TWO("rolw");
    TWO("rorw");
    TWO("bclr");
    TWO("bext");
    TWO("binv");
    TWO("bset");
    ONE("clz");
    ONE("ctz");
    ONE("cpop");
    ONE("clzw");
    ONE("ctzw");
    ONE("cpopw");
    ONE("sext.b");
    ONE("sext.h");
    ONE("zext.h");
    ONE("orc.b");
    ONE("rev8");
    BY("slli.uw", 3);
    BY("slli.uw", 45);
    BY("rori", 3);
    BY("rori", 45);
    BY("bclri", 3);
    BY("bclri", 45);
    BY("bexti", 3);
    BY("bexti", 45);
    BY("binvi", 3);
    BY("binvi", 45);
    BY("bseti", 3);
    BY("bseti", 45);
    BY("roriw", 19);
}

/* By number, for assemblers that lack them. */
static void
newer(unsigned long a, unsigned long b)
{
    RUN(".insn r 0x33, 5, 7, a0, a0, a1"); /* czero.eqz */
    RUN(".insn r 0x33, 7, 7, a0, a0, a1"); /* czero.nez */
    RUN(".2byte 0x9d61");                  /* c.zext.b a0 */
    RUN(".2byte 0x9d65");                  /* c.sext.b a0 */
    RUN(".2byte 0x9d69");                  /* c.zext.h a0 */
    RUN(".2byte 0x9d6d");                  /* c.sext.h a0 */
    RUN(".2byte 0x9d71");                  /* c.zext.w a0 */
    RUN(".2byte 0x9d75");                  /* c.not a0 */
    RUN(".2byte 0x9d4d");                  /* c.mul a0, a1 */
    RUN(".2byte 0x8a68");                  /* c.sb a0, 3(a2) */
    RUN(".2byte 0x8e0c");                  /* c.sh a1, 0(a2) */
    RUN(".2byte 0x8248");                  /* c.lbu a0, 1(a2) */
    RUN(".2byte 0x8628");                  /* c.lhu a0, 2(a2) */
    RUN(".2byte 0x8668");                  /* c.lh a0, 2(a2) */
}

int
main(int argc, char **argv)
{
    /* None has only its low half zero, where QEMU 7.2 gets ctzw wrong. */
    const unsigned long values[] = {0,
                                    1,
                                    32,
                                    63,
                                    0x80,
                                    0x80000000,
                                    -1UL,
                                    0x8000000000100000,
                                    0x0123456789abcdef,
                                    0xfe00ba9876008210};
    for (int i = 0; i < 100; i++)
        (argc > 1 ? newer : older)(values[i / 10], values[i % 10]);
    printf("%lx\n", digest);
    return 0;
}
