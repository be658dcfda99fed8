/* Transfers between random accounts, each of which is a line. A mutex guards
 * every 32nd account, so threads often wait for one that has missed. A step
 * is one transfer, under two locks. */

#include "team.h"

enum
{
    LOCKS = 32
};

typedef uint64_t Account[LINE_WORDS];

static struct
{
    _Alignas(LINE_BYTES) pthread_mutex_t mutex;
} locks[LOCKS];
static uint64_t count, steps;
static Account *accounts;

static void
work(uint64_t member)
{
    const Share own = share_of(member, steps);
    for (uint64_t step = own.first; step < own.end; step++) {
        const uint64_t from = scramble(2 * step) & (count - 1);
        const uint64_t to = scramble(2 * step + 1) & (count - 1);
        /* All take their locks in one order. */
        const uint64_t first = smaller(from % LOCKS, to % LOCKS);
        const uint64_t second = from % LOCKS + to % LOCKS - first;
        pthread_mutex_lock(&locks[first].mutex);
        if (second != first)
            pthread_mutex_lock(&locks[second].mutex);
        accounts[from][0] -= step;
        accounts[to][0] += step + 1;
        if (second != first)
            pthread_mutex_unlock(&locks[second].mutex);
        pthread_mutex_unlock(&locks[first].mutex);
    }
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 200000);
    count = size.bytes / sizeof(Account);
    steps = size.steps;
    accounts = size.memory;

    work_as_a_team(work);

    /* The bank adds one to each transfer. */
    const Totals totals = totals_of(accounts, count, sizeof(Account));
    return report("bank", totals.digest, totals.sum == steps);
}
