/* Two threads take two locks in opposite orders. With an argument, the first
 * then spins where it would have waited. */

#include <pthread.h>

static pthread_mutex_t north = PTHREAD_MUTEX_INITIALIZER,
                       south = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
static volatile int crossed;

static void *
go_north(void *unused)
{
    pthread_mutex_lock(&south);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&north);
    crossed = 1;
    return unused;
}

int
main(int argc, char **argv)
{
    pthread_t other;
    pthread_barrier_init(&both, NULL, 2);
    pthread_mutex_lock(&north);
    pthread_create(&other, NULL, go_north, NULL);
    pthread_barrier_wait(&both);
    while (argc > 1 && !crossed) {
    }
    pthread_mutex_lock(&south);
    return crossed;
}
