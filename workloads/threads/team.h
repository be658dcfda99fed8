/* What the threaded kernels share. Each has a thread for every core, and does
 * the same steps and prints the same answer however many those are. */

#ifndef THREADS_TEAM_H
#define THREADS_TEAM_H

#define _GNU_SOURCE

#include "memory_bound.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum
{
    MOST_THREADS = 64
};

typedef struct
{
    uint64_t first, end;
} Share;

static uint64_t team_size;
static pthread_barrier_t team_barrier;
static void (*team_work)(uint64_t member);

static void *
member_main(void *member)
{
    team_work((uintptr_t)member);
    return NULL;
}

/* The region that is counted, from the first thread's start to the last's end.
 */
static inline void
work_as_a_team(void (*work)(uint64_t member))
{
    pthread_t others[MOST_THREADS];
    team_size = smaller(sysconf(_SC_NPROCESSORS_ONLN), MOST_THREADS);
    team_work = work;
    pthread_barrier_init(&team_barrier, NULL, team_size);
    work_begin();
    for (uintptr_t member = 1; member < team_size; member++)
        if (pthread_create(&others[member], NULL, member_main, (void *)member))
            refuse("there is no room for a thread");
    work(0);
    for (uint64_t member = 1; member < team_size; member++)
        pthread_join(others[member], NULL);
    work_end();
}

/* Returns true in one of them. */
static inline bool
wait_for_the_team(void)
{
    return pthread_barrier_wait(&team_barrier);
}

/* Static scheduling: an equal part of the items. */
static inline Share
share_of(uint64_t member, uint64_t items)
{
    return (Share){items * member / team_size,
                   items * (member + 1) / team_size};
}

/* Dynamic scheduling: the next few. Returns false if none is left. */
static inline bool
take_some(_Atomic uint64_t *next, uint64_t items, uint64_t few, Share *taken)
{
    taken->first = atomic_fetch_add_explicit(next, few, memory_order_relaxed);
    taken->end = smaller(taken->first + few, items);
    return taken->first < items;
}

#endif
