#include <stdio.h>
#include <string.h>
int
main(int argc, char **argv)
{
    FILE *f = fopen(strchr(argv[1], '=') + 1, "r");
    if (!f) {
        perror(argv[1]);
        return 1;
    }
    fseek(f, 0, SEEK_END);
    printf("%ld\n", ftell(f));
    return 0;
}
