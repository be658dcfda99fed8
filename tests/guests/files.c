/* Copies a file in upper case, by way of the calls that stdio makes. */

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int
main(int argc, char **argv)
{
    FILE *in = fopen(argv[1], "r"), *out = fopen("draft.txt", "w+");
    if (!in || !out) {
        perror(argv[1]);
        return 1;
    }
    for (int c; (c = fgetc(in)) != EOF;)
        fputc(toupper(c), out);
    printf("size %ld\n", ftell(out));
    fseek(out, 2, SEEK_SET);
    printf("third %c\n", fgetc(out));
    fclose(out);
    /* On request only, since gem5 lacks the call that glibc makes. */
    if (argc > 2)
        rename("draft.txt", argv[2]);

    struct stat status;
    int fd =
        open(access("copy.txt", R_OK) ? "draft.txt" : "copy.txt", O_RDONLY);
    fstat(fd, &status);
    const char *mapped =
        mmap(0, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    printf("mapped %.12s of %ld\n", mapped, (long)status.st_size);

    char line[64];
    while (fgets(line, sizeof line, stdin))
        printf("read %s", line);
    return 0;
}
