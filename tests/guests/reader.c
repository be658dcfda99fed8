/* Reads N lines that it has not touched, and writes none. */

#include <stdlib.h>

static volatile char lines[4096][64];

int
main(int argc, char **argv)
{
    int sum = 0;
    for (int i = atoi(argv[1]); i > 0; i--)
        sum += lines[i % 4096][0];
    return sum;
}
