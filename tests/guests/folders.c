/* Directories and /tmp, as archivers and databases use them. */

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHOW(call)                                                            \
    do {                                                                      \
        const long result = (call);                                           \
        printf("%s %ld %d\n", #call, result, result < 0 ? errno : 0);         \
    } while (0)

static long
entries(DIR *directory)
{
    long count = 0;
    for (rewinddir(directory); readdir(directory);)
        count++;
    return count;
}

int
main(int argc, char **argv)
{
    if (argc > 1)
        return printf("%d\n", open(argv[1], O_RDONLY) >= 0) < 0;
    SHOW(mkdir("top", 0777));
    SHOW(mkdir("top", 0777));
    const int top = open("top", O_RDONLY | O_DIRECTORY);
    for (int i = 0; i < 300; i++) {
        char name[200];
        sprintf(name, "%0150d", i);
        close(openat(top, name, O_WRONLY | O_CREAT, 0644));
    }
    DIR *directory = opendir("top");
    SHOW(entries(directory));
    SHOW(rmdir("top"));
    SHOW(chdir("top"));
    const int first = open("one", O_RDWR | O_CREAT, 0644),
              second = open("../top/one", O_RDWR);
    SHOW(entries(directory));
    SHOW(strcmp(strrchr(getcwd(NULL, 0), '/'), "/top"));
    SHOW(flock(first, LOCK_EX));
    SHOW(flock(second, LOCK_EX | LOCK_NB));
    SHOW(flock(first, LOCK_UN));
    SHOW(flock(second, LOCK_EX | LOCK_NB));
    SHOW(truncate("one", 5));
    SHOW(lseek(first, 0, SEEK_END));
    SHOW(chdir("absent"));
    SHOW(chdir(".."));
    SHOW(access("top/one", F_OK));

    char scratch[] = "/tmp/foldersXXXXXX";
    SHOW(write(mkstemp(scratch), "abc", 3));
    SHOW(unlink(scratch));
    SHOW(unlink(scratch));
    return 0;
}
