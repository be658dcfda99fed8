/* Does the one thing that its argument names. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Apart, since a stack that grows takes every page on its way. */
static __attribute__((noinline)) void
use_a_deep_stack(void)
{
    volatile char array[7700000];
    array[0] = array[sizeof array - 1] = 1;
}

int
main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    if (!strcmp(what, "segfault"))
        *(volatile int *)0x7000 = 1;
    if (!strcmp(what, "jump"))
        ((void (*)(void))0x7000)();
    if (!strcmp(what, "illegal"))
        __asm__ volatile(".word 0x0000000b");
    if (!strcmp(what, "privileged"))
        __asm__ volatile("csrr zero, mstatus");
    if (!strcmp(what, "syscall"))
        __asm__ volatile("li a7, 279; ecall" ::: "a0", "a7");
    if (!strcmp(what, "abort"))
        abort();
    if (!strcmp(what, "loop")) {
        for (;;)
            __asm__ volatile("");
    }
    if (!strcmp(what, "hog")) {
        volatile char *memory = malloc(8 << 20);
        for (long i = 0; i < 8 << 20; i += 4096)
            memory[i] = 1;
    }
    if (!strcmp(what, "stack"))
        use_a_deep_stack();
    if (!strcmp(what, "clock")) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        printf("steady\nTime: %ld\n", now.tv_nsec);
    }
    if (!strcmp(what, "counter")) {
        unsigned long first, retired, cycle, time;
        __asm__ volatile(
            "rdinstret %0; nop; rdinstret %1; rdcycle %2; rdtime %3"
            : "=r"(first), "=r"(retired), "=r"(cycle), "=r"(time));
        printf("%lu %lu %lu\n", retired - first, cycle - first, time - first);
    }
    if (!strcmp(what, "fail")) {
        fputs("it went wrong\n", stderr);
        return 1;
    }
    return 0;
}
