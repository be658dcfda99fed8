/* What SQLite does to any database file. Right output: three lines that end in
 * 0. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static void
say(const char *what, int r)
{
    printf("%s %s %d\n", what, r ? strerror(errno) : "ok", r);
}
int
main(void)
{
    int fd = open("a.db", O_RDWR | O_CREAT, 0644);
    struct flock l = {.l_type = F_RDLCK, .l_len = 1};
    say("F_SETLK", fcntl(fd, F_SETLK, &l));
    say("F_GETLK", fcntl(fd, F_GETLK, &l));
    say("fsync", fsync(fd));
}
