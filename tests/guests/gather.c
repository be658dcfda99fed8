/* PageRank's inner loop. Its indices stream from the L2, and its sum is a
 * chain that fills the issue queue behind each miss. */

static volatile int indices[40000];
static volatile float values[64];

int
main(void)
{
    float sum = 0;
    for (int pass = 0; pass < 10; pass++) {
#pragma GCC unroll 1
        for (int i = 0; i < 40000; i++)
            sum += values[indices[i]];
    }
    return sum != 0;
}
