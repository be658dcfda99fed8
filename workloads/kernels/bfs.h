/* The graph of bfs, for one thread or for many. */

#ifndef KERNELS_BFS_H
#define KERNELS_BFS_H

#include "memory_bound.h"

enum
{
    SEED = 23,
    DEGREE = 6,
    COMMUNITY = 1024,
    FAR_EVERY = 4
};

typedef uint32_t Neighbours[DEGREE];

static void
connect(Neighbours *graph, uint64_t vertices, Rng *rng)
{
    const uint64_t members = smaller(COMMUNITY, vertices);
    const IndexPair within = index_pair(members - 1, members - 1);
    /* Right from vertex 1 on. The ends of the ring are joined below. */
    IndexPair beside = index_pair(0, 2) - index_pair(1, 1);
    for (uint64_t first = 0; first < vertices; first += members) {
        const IndexPair community = index_pair(first, first);
#pragma unroll 4
        for (uint64_t vertex = first; vertex < first + members; vertex++) {
            const uint64_t bits = rng_state_next(rng);
            IndexPair *pairs = (IndexPair *)graph[vertex];
            pairs[0] = community | (bits >> 22 & within);
            pairs[1] = community | (bits >> 12 & within);
            pairs[2] = beside;
            beside += index_pair(1, 1);
        }
    }
    graph[0][4] = vertices - 1;
    graph[0][5] = 1;
    graph[vertices - 1][5] = 0;
    for (uint64_t vertex = 0; vertex < vertices; vertex += FAR_EVERY)
        graph[vertex][0] = rng_next(rng) & (vertices - 1);
}

#endif
