/* Breadth-first search, one level at a time. The threads share the frontier
 * dynamically, claim a vertex by compare-and-swap, and add their finds to the
 * queue in batches. A step is one vertex, and every search is finished. */

#include "team.h"

#include "bfs.h"

enum
{
    VERTICES_AT_ONCE = 32
};

static uint64_t vertices, searches;
static Neighbours *graph;
static uint32_t *queue;
/* The levels of each search go on from those of the last. */
static _Atomic uint32_t *levels;
static uint32_t root_level, level;
static uint64_t frontier_end;
static _Alignas(LINE_BYTES) _Atomic uint64_t head;
static _Alignas(LINE_BYTES) _Atomic uint64_t tail;

static void
expand(Share own)
{
    uint32_t found[VERTICES_AT_ONCE * DEGREE], count = 0;
    const uint32_t oldest = root_level, next = level + 1;
    for (uint64_t at = own.first; at < own.end; at++) {
        const uint32_t *neighbours = graph[queue[at]];
        for (int i = 0; i < DEGREE; i++) {
            _Atomic uint32_t *its = &levels[neighbours[i]];
            uint32_t seen = atomic_load_explicit(its, memory_order_relaxed);
            if (seen < oldest && atomic_compare_exchange_strong_explicit(
                                     its, &seen, next, memory_order_relaxed,
                                     memory_order_relaxed))
                found[count++] = neighbours[i];
        }
    }
    memcpy(queue + atomic_fetch_add(&tail, count), found, 4 * count);
}

/* One thread does this between two levels. */
static void
open_level(void)
{
    level++;
    head = frontier_end;
    if (head == tail && searches) {
        queue[0] = scramble(searches--) & (vertices - 1);
        levels[queue[0]] = root_level = level;
        head = 0;
        tail = 1;
    }
    frontier_end = tail;
}

static void
work(uint64_t member)
{
    (void)member;
    for (uint64_t last_end = 0;; last_end = frontier_end) {
        if (wait_for_the_team())
            open_level();
        wait_for_the_team();
        if (frontier_end == vertices && last_end == vertices)
            return;
        for (Share own;
             take_some(&head, frontier_end, VERTICES_AT_ONCE, &own);)
            expand(own);
    }
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 400000);
    vertices = size.bytes / (sizeof(Neighbours) + 2 * 4);
    searches = (size.steps + vertices - 1) / vertices;
    queue = size.memory;
    levels = (_Atomic uint32_t *)(queue + vertices);
    graph = (Neighbours *)(queue + 2 * vertices);
    Rng rng = rng_seed(SEED);
    connect(graph, vertices, &rng);

    work_as_a_team(work);

    /* Each vertex is in the queue once, and the levels there never fall. */
    uint64_t sum = 0, digest = 0, wrong = 0;
    const uint32_t *plain = queue + vertices;
    for (uint64_t at = 0; at < vertices; at++) {
        sum += queue[at];
        digest = digest_add(digest, plain[at]);
        wrong |= at && plain[queue[at]] < plain[queue[at - 1]];
    }
    return report("bfs", digest,
                  !wrong && 2 * sum == vertices * (vertices - 1));
}
