/* Each letter of the argument is a marker of gem5's, or with l a loop. */

#define MARK(function)                                                        \
    asm volatile("li a0, 0; li a1, 0; .word 0x7b | " #function " << 25" ::    \
                     : "a0", "a1", "memory")

static volatile long table[1 << 12];

int
main(int argc, char **argv)
{
    for (const char *at = argv[1]; *at; at++) {
        if (*at == 'l') {
            for (int i = 0; i < 10000; i++)
                table[i % 4096] = i;
        }
        if (*at == '(')
            MARK(0x5a);
        if (*at == ')')
            MARK(0x5b);
        if (*at == 'r')
            MARK(0x40);
        if (*at == 'd')
            MARK(0x41);
        if (*at == 'x')
            MARK(0x42);
        if (*at == 'c')
            MARK(0x43);
    }
    return 0;
}
