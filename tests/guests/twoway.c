#include <stdio.h>
#include <string.h>
/* One binary, two jobs, chosen by the name that it was started under. */
int
main(int argc, char **argv)
{
    puts(strstr(argv[0], "unpack") ? "unpacking" : "packing");
    return 0;
}
