/* Seeded threads that race: races SEED THREADS. Each adds to random counters,
 * which share lines, and each counter has its own way of being kept safe. It
 * fails if an update was lost. */

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum
{
    Ways = 6,
    Counters = Ways * 700,
    Steps = 1500,
    Most = 32
};

static _Atomic long counters[Counters];
static long added[Most][Ways], seed, spread;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int flag;
static pthread_barrier_t barrier;

static void
add_unsafely(long which, long amount)
{
    volatile long *counter = (volatile long *)&counters[which];
    const long old = *counter;
    if (amount % 16 == 0)
        sched_yield();
    *counter = old + amount;
}

static void
add(long which, long amount)
{
    _Atomic long *counter = &counters[which];
    long old = 0;
    switch (which % Ways) {
    case 0:
        atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
        break;
    case 1:
        while (!atomic_compare_exchange_weak(counter, &old, old + amount)) {
        }
        break;
    case 2:
        old = atomic_exchange(counter, 0);
        atomic_fetch_add(counter, old + amount);
        break;
    case 3:
        pthread_mutex_lock(&mutex);
        add_unsafely(which, amount);
        pthread_mutex_unlock(&mutex);
        break;
    case 4:
        pthread_rwlock_wrlock(&rwlock);
        add_unsafely(which, amount);
        pthread_rwlock_unlock(&rwlock);
        break;
    default:
        while (atomic_exchange_explicit(&flag, 1, memory_order_acquire))
            while (atomic_load_explicit(&flag, memory_order_relaxed))
                sched_yield();
        add_unsafely(which, amount);
        atomic_store_explicit(&flag, 0, memory_order_release);
    }
}

static void *
work(void *argument)
{
    const long own = (long)argument;
    unsigned long state = seed * Most + own;
    for (int step = 1; step <= Steps; step++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        const long which =
            (state >> 40) % (state >> 39 & 1 ? spread : Counters);
        add(which, state >> 20 & 1023);
        added[own][which % Ways] += state >> 20 & 1023;
        if (step % (100 + seed % 7 * 100) == 0)
            pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int
main(int argc, char **argv)
{
    pthread_t threads[Most];
    const long count = atol(argv[2]);
    seed = atol(argv[1]);
    spread = Ways * (1 + seed % 4);
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    long lost[Ways] = {0}, digest = 0, any = 0;
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        for (int way = 0; way < Ways; way++)
            lost[way] += added[i][way];
    }
    for (long i = 0; i < Counters; i++) {
        lost[i % Ways] -= counters[i];
        digest += i * counters[i];
    }
    for (int way = 0; way < Ways; way++)
        any |= lost[way];
    printf("%ld\n", digest);
    return any != 0;
}
