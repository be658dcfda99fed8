/* Threads that fill their parts of a table, and then sum a neighbour's. */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum
{
    Most = 16,
    Words = 1 << 14
};

static unsigned long table[Most][Words], total, count;
static pthread_barrier_t filled;

static void *
work(void *argument)
{
    const unsigned long own = (unsigned long)argument;
    unsigned long value = own + 1, sum = 0;
    for (int i = 0; i < Words; i++)
        table[own][i] = value = value * 6364136223846793005UL + 1;
    pthread_barrier_wait(&filled);
    for (int i = 0; i < Words; i++)
        sum += table[(own + 1) % count][i * 37 % Words] >> 40;
    __atomic_fetch_add(&total, sum, __ATOMIC_SEQ_CST);
    return NULL;
}

int
main(int argc, char **argv)
{
    pthread_t others[Most];
    count = argc > 1 ? atoi(argv[1]) : 4;
    pthread_barrier_init(&filled, NULL, count);
    for (unsigned long i = 1; i < count; i++) {
        if (pthread_create(&others[i], NULL, work, (void *)i))
            return 1;
    }
    work(0);
    for (unsigned long i = 1; i < count; i++)
        pthread_join(others[i], NULL);
    printf("sum %lu\n", total);
    return 0;
}
