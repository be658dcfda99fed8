#include <stdlib.h>
int
main(int c, char **v)
{
    size_t n = (size_t)atoi(v[1]) << 20, st = c > 2 ? atoi(v[2]) : 4096;
    volatile char *p = malloc(n);
    for (size_t i = 0; i < n; i += st)
        p[i] = 1;
    return 0;
}
