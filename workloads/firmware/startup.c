/* Starts a C program on a bare RV32 core, and ends it through semihosting. */

#include <stdint.h>
#include <stdio.h>

enum
{
    PRINT_CHARACTER = 0x03,
    EXIT = 0x20,
    APPLICATION_EXIT = 0x20026
};

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

static void
semihost(long operation, const void *argument)
{
    register long a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16; .option push; .option norvc;"
                     "slli zero, zero, 31; ebreak; srai zero, zero, 7;"
                     ".option pop"
                     : "+r"(a0)
                     : "r"(a1)
                     : "memory");
}

__attribute__((weak)) int
putchar(int character)
{
    semihost(PRINT_CHARACTER, &character);
    return character;
}

__attribute__((used)) static void
start(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *word = data_start; word < data_end; word++)
        *word = *from++;
    for (volatile uint32_t *word = bss_start; word < bss_end; word++)
        *word = 0;
    const long ending[] = {APPLICATION_EXIT, main()};
    semihost(EXIT, ending);
}

__attribute__((naked, section(".text.reset"))) void
_start(void)
{
    __asm__("la sp, stack_top; j start");
}
