/* Says where in their pages its stack and its heap are. */

#include <stdio.h>
#include <stdlib.h>

int
main(int argc, char **argv)
{
    printf("%lx %lx\n", (long)&argc % 4096, (long)malloc(1) % 4096);
    return 0;
}
