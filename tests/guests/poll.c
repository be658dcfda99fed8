#include <poll.h>
#include <stdio.h>
/* Checks the standard streams, as Rust's runtime does before main. */
int
main(void)
{
    struct pollfd streams[3] = {{0}, {1}, {2}};
    printf("%d\n", poll(streams, 3, 0));
    return 0;
}
