/* Reads the next line of a large array after each 5,000 instructions or so,
 * and can do nothing until it has come. */
static volatile unsigned long lines[1 << 12][8];

int
main(void)
{
    for (int i = 0; i < 1 << 12; i++)
        lines[i][0] = i;
    unsigned long sum = 0;
    for (unsigned long i = 0; i < 1 << 12; i++) {
        unsigned long zero = 0;
        __asm__("and %0, %1, zero" : "=r"(zero) : "r"(sum));
        sum += lines[i + zero][0];
        for (int step = 0; step < 1250; step++)
            sum ^= sum >> 7;
    }
    return sum == 1;
}
