/* Counts the words of a file, through the C library's streams and heap. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int
main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[1], "r") : stdin;
    char *word = malloc(1 << 20);
    int count = 0;
    while (file && fscanf(file, "%99s", word) == 1)
        count++;
    printf("%d %.4f\n", count, sqrt(count));
    return 0;
}
