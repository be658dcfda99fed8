/* Compare with qemu-riscv64. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define P(x)                                                                  \
    do {                                                                      \
        errno = 0;                                                            \
        long r = (long)(x);                                                   \
        printf("%-62s %ld %s\n", #x, r, r < 0 ? strerrorname_np(errno) : ""); \
    } while (0)
int
main()
{
    int a = open("a", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
        b = open("b", O_RDWR | O_CREAT | O_TRUNC, 0600);
    char t[16] = {0};
    P(write(a, "AAAA", 4));
    P(write(b, "BB", 2));
    struct stat x, y;
    fstat(a, &x);
    fstat(b, &y);
    P(x.st_dev == y.st_dev && x.st_ino == y.st_ino);
    struct flock l = {.l_type = F_WRLCK};
    P(fcntl(a, F_SETLK, &l));
    P(lockf(b, F_LOCK, 0));
    P(fcntl(a, F_GETFD));
    P(fcntl(a, F_SETFL, O_APPEND));
    lseek(a, 0, SEEK_SET);
    write(a, "Z", 1);
    P(lseek(a, 0, SEEK_END));
    FILE *f = fdopen(open("b", O_WRONLY), "a");
    fputs("C", f);
    fclose(f);
    P(pread(b, t, 8, 0));
    P(renameat2(AT_FDCWD, "a", AT_FDCWD, "b", RENAME_NOREPLACE));
    P(access("a", F_OK));
    P(dup3(b, b, 0));
    P(stat("/dev/null", &x));
    struct rlimit r0;
    P(getrlimit(RLIMIT_NOFILE, &r0));
    P(getrlimit(RLIMIT_AS, &r0));
    P(mmap((void *)0x20000010, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
      MAP_FAILED);
    struct sigaction o, n = {.sa_handler = SIG_IGN};
    sigaction(SIGUSR1, &n, 0);
    memset(&o, 0, sizeof o);
    sigaction(SIGUSR1, 0, &o);
    P(o.sa_handler == SIG_IGN);
    P(clock() < 1000000000);
    unlink("a");
    unlink("b");
    fflush(stdout);
}
