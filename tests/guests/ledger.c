/* Appends to a file, rewrites its start and reads it back, all through its
 * run. With an argument, it removes the file near its end. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile long table[1 << 13];

int
main(int argc, char **argv)
{
    const int file = open("ledger", O_RDWR | O_CREAT | O_EXCL, 0644);
    long sum = 0;
    for (long round = 0; round < 20; round++) {
        for (int i = 0; i < 3000; i++)
            table[i * 67 % 8192] += round;
        long first = 0;
        char name[16];
        snprintf(name, sizeof name, "round%ld", round);
        if (write(file, &round, sizeof round) < 0 || mkdir(name, 0755) ||
            pread(file, &first, sizeof first, 0) < 0)
            return 1;
        sum += first + lseek(file, 0, SEEK_CUR);
        if (pwrite(file, &sum, sizeof sum, 0) < 0)
            return 1;
        printf("%ld\n", sum);
        fflush(stdout);
        if (argc > 1 && round == 18 && unlink("ledger"))
            return 1;
    }
    return 0;
}
