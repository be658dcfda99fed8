/* Firmware for QEMU's virt machine. It prints what machine mode and the
 * devices do, as far as that is the same on every core. */

#include <stdint.h>

#define READ(name)                                                            \
    ({                                                                        \
        long value;                                                           \
        __asm__ volatile("csrr %0, " #name : "=r"(value));                    \
        value;                                                                \
    })
#define CSR(how, name, value)                                                 \
    __asm__ volatile("csr" #how " " #name ", %0"                              \
                     :                                                        \
                     : "r"((long)(value))                                     \
                     : "memory")
#define AT(type, address) (*(volatile type *)(address))
#define UART(offset) AT(uint8_t, 0x10000000 + offset)
#define TIME AT(uint32_t, 0x0200bff8)
#define COMPARE(half) AT(uint32_t, 0x02004000 + 4 * half)
#define SOFTWARE AT(uint32_t, 0x02000000)

static volatile long ticks, knocks, cause, status, place;
static char stack[4096] __attribute__((used, aligned(16)));
static volatile uint8_t bytes[80] __attribute__((aligned(64)));

static void
show(const char *name, unsigned long value)
{
    for (; *name; name++) {
        while (!(UART(5) & 0x20)) {
        }
        UART(0) = *name;
    }
    for (int shift = 8 * sizeof value - 4; shift >= 0; shift -= 4)
        UART(0) = "0123456789abcdef"[value >> shift & 15];
    UART(0) = '\n';
}

static long
semihost(long operation, const void *block)
{
    register long a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = block;
    __asm__ volatile(
        ".balign 16; .option push; .option norvc;"
        "slli zero, zero, 31; ebreak; srai zero, zero, 7; .option pop"
        : "+r"(a0)
        : "r"(a1)
        : "memory");
    return a0;
}

__attribute__((interrupt, used)) static void
on_exception(void)
{
    cause = READ(mcause);
    status = READ(mstatus) & 0x1888;
    place = READ(mepc);
    CSR(w, mepc, place + (~AT(uint16_t, place) & 3 ? 2 : 4));
}

__attribute__((interrupt, used)) static void
on_software(void)
{
    cause = READ(mcause);
    SOFTWARE = 0;
    knocks++;
}

__attribute__((interrupt, used)) static void
on_timer(void)
{
    cause = READ(mcause);
    COMPARE(0) = TIME + 300;
    COMPARE(1) = ++ticks % 20 ? 0 : -1;
}

extern char vectors[];
__asm__(".balign 64; .option push; .option norvc; vectors:"
        "j on_exception; nop; nop; j on_software; nop; nop; nop; j on_timer;"
        ".option pop");

#define TRAP(name, instruction)                                               \
    do {                                                                      \
        cause = -1;                                                           \
        __asm__ volatile(instruction : : : "memory", "t0");                   \
        show(name, cause);                                                    \
    } while (0)

static void
take_exceptions(void)
{
    TRAP("ecall ", "ecall");
    show("mstatus in the handler ", status);
    show("at ", AT(uint16_t, place));
    TRAP("ebreak ", "ebreak");
    TRAP("zeros ", ".2byte 0");
    TRAP("unknown CSR ", "csrr t0, 0x7f5");
    TRAP("write to mhartid ", "csrw mhartid, t0");
    TRAP("floats off ", "fmv.w.x ft0, zero");
    CSR(s, mstatus, 1 << 13);
    show("initial ", READ(mstatus) >> 13 & 3);
    TRAP("floats on ", "fmv.w.x ft0, zero");
    show("dirty ", READ(mstatus) >> 13 & 3);
    show("summary ", READ(mstatus) < 0);
    CSR(w, mscratch, -0x1234);
    CSR(c, mscratch, 0xff);
    show("mscratch ", READ(mscratch));
    show("misa ", READ(misa) & (0x112d | -3ul << (8 * sizeof(long) - 2)));
}

static void
take_interrupts(void)
{
    COMPARE(1) = -1;
    SOFTWARE = 1;
    show("pending ", READ(mip) & 0x88);
    CSR(w, mie, 0x88);
    show("masked ", knocks);
    CSR(s, mstatus, 8);
    while (!knocks) {
    }
    show("software ", cause);
    COMPARE(1) = COMPARE(0) = 0;
    /* Half of them come in a loop, and half in a sleep. */
    while (ticks < 10)
        bytes[ticks]++;
    while (ticks < 20) {
        CSR(c, mstatus, 8);
        if (ticks < 20)
            __asm__ volatile("wfi");
        CSR(s, mstatus, 8);
    }
    show("timer ", cause);
    show("ticks ", ticks);
}

static void
use_a_file(void)
{
    static char text[8];
    const long opened[] = {(long)"scratch", 6, 7};
    const long file = semihost(0x01, opened);
    const long written[] = {file, (long)"abcdef", 6}, sought[] = {file, 2},
               read[] = {file, (long)text, 8};
    show("unwritten ", semihost(0x05, written));
    show("length ", semihost(0x0c, &file));
    semihost(0x0a, sought);
    show("unread ", semihost(0x06, read));
    show(text, semihost(0x02, &file));
}

__attribute__((used)) static void
start(void)
{
    UART(3) = 0x80;
    UART(0) = 3;
    UART(3) = 3;
    CSR(w, mtvec, vectors + 1);
    take_exceptions();
    take_interrupts();
    use_a_file();

    static long shared = 5;
    long expected = 12;
    show("atomic ", __atomic_fetch_add(&shared, 7, __ATOMIC_SEQ_CST));
    show("swapped ",
         __atomic_compare_exchange_n(&shared, &expected, 1, 0,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    long word = 0x11223344;
    __asm__ volatile("sw %0, 62(%1); lw %0, 61(%1)"
                     : "+r"(word)
                     : "r"(bytes)
                     : "memory");
    show("across lines ", word);
    AT(uint32_t, 0x100000) = 0x5555;
}

__asm__(".section .text.reset, \"ax\"; .globl _start;"
        "_start: la sp, stack + 4096; j start");
