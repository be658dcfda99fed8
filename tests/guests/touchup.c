#include <stdio.h>
#include <sys/stat.h>
#include <utime.h>
/* Writes a result, and sets its time and mode as compressors do. */
int
main(void)
{
    FILE *f = fopen("result.txt", "w");
    fputs("42\n", f);
    struct utimbuf when = {1000, 1000};
    utime("result.txt", &when);
    fchmod(fileno(f), 0644);
    fclose(f);
    puts("done");
    return 0;
}
