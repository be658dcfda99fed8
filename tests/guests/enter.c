/* Makes a directory, enters it and writes there. Right output: done. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
int
main(void)
{
    mkdir("sub", 0777);
    if (chdir("sub"))
        return perror("chdir"), 1;
    fclose(fopen("a", "w"));
    puts("done");
}
