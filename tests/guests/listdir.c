/* run ./listdir -- DIR. Prints how many entries do not start with a dot. */
#include <dirent.h>
#include <stdio.h>
int
main(int argc, char **argv)
{
    DIR *d = opendir(argv[1]);
    int n = 0;
    if (!d)
        return perror("opendir"), 1;
    for (struct dirent *e; (e = readdir(d));)
        n += e->d_name[0] != '.';
    printf("%d\n", n);
}
