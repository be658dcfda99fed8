/* One thread only calculates, and another only misses. With an argument, a
 * third spins until both have ended. */

#include <pthread.h>

static unsigned long table[1 << 19];
static volatile int ended;

static void *
calculate(void *unused)
{
    unsigned long x = (unsigned long)unused;
    for (long i = 0; i < 1500000; i++)
        x += x >> 3 ^ i;
    return (void *)x;
}

static void *
spin(void *unused)
{
    while (!ended) {
    }
    return unused;
}

int
main(int argc, char **argv)
{
    pthread_t others[2];
    pthread_create(&others[0], NULL, calculate, NULL);
    if (argc > 1)
        pthread_create(&others[1], NULL, spin, NULL);
    unsigned long at = 1;
    for (long i = 0; i < 100000; i++)
        at = at * 6364136223846793005UL + 1 + table[at >> 45]++;
    pthread_join(others[0], NULL);
    ended = 1;
    return !at;
}
