#include <stdio.h>
int
main(int argc, char **argv)
{
    FILE *f = fopen(argv[1], "w");
    if (!f) {
        perror(argv[1]);
        return 1;
    }
    fputs("42\n", f);
    return fclose(f);
}
