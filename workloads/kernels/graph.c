/* PageRank that pulls: each vertex in turn reads the ranks of eight others,
 * anywhere in memory, and writes its own. A step is one edge. The edges are
 * computed and not stored, so the ranks are the whole footprint. */

#include "sized.h"

enum
{
    DEGREE = 8
};

int
main(int argc, char **argv)
{
    const Size size = size_from(argc, argv, 2000000);
    uint64_t *ranks = size.memory;
    const uint64_t vertices = size.bytes / sizeof *ranks;
    const uint64_t visits = (size.steps + DEGREE - 1) / DEGREE;

    uint64_t total = 0;
    for (uint64_t visit = 0; visit < visits; visit++) {
        const uint64_t vertex = visit & (vertices - 1);
        uint64_t pulled = 0;
        for (uint64_t edge = 0; edge < DEGREE; edge++)
            pulled += ranks[scramble(vertex * DEGREE + edge) & (vertices - 1)];
        /* A damping of 7/8, and a chance of its own to be jumped to. */
        const uint64_t rank =
            (scramble(~vertex) & 0xffff) + pulled * 7 / (8 * DEGREE);
        total += rank - ranks[vertex];
        ranks[vertex] = rank;
    }

    /* A lost write would show here. */
    uint64_t found = 0;
    for (uint64_t vertex = 0; vertex < visits && vertex < vertices; vertex++)
        found += ranks[vertex];
    printf("graph total=%" PRIu64, total);
    return verdict(found == total);
}
