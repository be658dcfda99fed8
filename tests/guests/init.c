/* Linux's first process: it writes a secret to disk, and reads it back. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static char written[1 << 16] __attribute__((aligned(4096))),
    returned[1 << 16] __attribute__((aligned(4096)));

int
main(void)
{
    for (unsigned i = 0; i + 32 < sizeof written; i += 32)
        sprintf(written + i, "the secret number is %u", i);
    /* Past the page cache, so that the disk controller moves these pages. */
    const int disk = open("/dev/sda", O_RDWR | O_DIRECT);
    const int same =
        pwrite(disk, written, sizeof written, 0) == sizeof written &&
        pread(disk, returned, sizeof returned, 0) == sizeof returned &&
        !memcmp(written, returned, sizeof written);
    printf("user space is running, and DMA %s\n", same ? "works" : "fails");
    fflush(stdout);
    tcdrain(1);
    /* m5_exit */
    asm volatile("li a0, 0; .word 0x4200007b" ::: "a0", "memory");
    return 0;
}
