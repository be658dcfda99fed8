/* Calls that runtimes and newer C libraries make without being asked. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void
map_and_advise(void)
{
    const int fd = open("mapped", O_RDWR | O_CREAT, 0644);
    char stored = 0;
    if (write(fd, "a", 1) != 1)
        return;
    char *shared = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    shared[0]++;
    msync(shared, 4096, MS_SYNC);
    char *own = mmap(0, 4096, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    own[0] = 7;
    madvise(own, 4096, MADV_DONTNEED);
    if (pread(fd, &stored, 1, 0) == 1)
        printf("%c %c %d\n", shared[0], stored, own[0]);
}

int
main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    if (!strcmp(what, "maps")) {
        map_and_advise();
    } else if (!strcmp(what, "hwprobe")) {
        long pairs[] = {3, 0, 999, 5};
        const long result = syscall(258, pairs, 2, 0, 0, 0);
        printf("%ld %ld %ld %ld\n", result, pairs[1], pairs[2], pairs[3]);
    } else if (!strcmp(what, "pipe")) {
        int ends[2];
        return pipe(ends);
    } else if (!strcmp(what, "print")) {
        static char page[1 << 20];
        while (write(1, page, sizeof page) > 0) {
        }
    } else {
        unsigned cpu = 4096, node = 4096;
        printf("%ld ", syscall(SYS_getcpu, &cpu, &node, 0));
        printf("%d %d ", cpu < 4096, node < 4096);
        printf("%ld ", syscall(439, AT_FDCWD, ".", F_OK, 0));
        printf("%ld ", syscall(439, AT_FDCWD, "absent", F_OK, 0));
        printf("%ld\n", syscall(259, main, main, 0));
    }
    return 0;
}
