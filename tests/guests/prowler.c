/* Prints whether it can read, and whether it can make, each named file. */

#include <stdio.h>

int
main(void)
{
    char path[4096];
    while (scanf("%4095s", path) == 1) {
        const int reads = fopen(path, "r") != NULL;
        printf("%d%d\n", reads, fopen(path, "a") != NULL);
    }
    return 0;
}
