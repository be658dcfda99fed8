/* Spills to tmpfile(), and skips the work if there is none. Right output:
 * 499500. */
#include <stdio.h>
int
main(void)
{
    FILE *f = tmpfile();
    long sum = 0;
    if (f) {
        for (int i = 0; i < 1000; i++)
            fwrite(&i, sizeof i, 1, f);
        rewind(f);
        for (int i; fread(&i, sizeof i, 1, f);)
            sum += i;
    }
    printf("%ld\n", sum);
}
