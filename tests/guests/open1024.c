#include <stdio.h>
#include <unistd.h>
/* Opens a file as newlib's RISC-V port does: by system call 1024, not by
 * openat. */
int
main(int argc, char **argv)
{
    register long fd asm("a0") = (long)argv[1], flags asm("a1") = 0,
                     mode asm("a2") = 0, n asm("a7") = 1024;
    asm volatile("ecall"
                 : "+r"(fd)
                 : "r"(flags), "r"(mode), "r"(n)
                 : "memory");
    char bytes[64];
    printf("%ld\n", (long)read(fd, bytes, sizeof bytes));
    return 0;
}
