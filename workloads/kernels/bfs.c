/* Breadth-first search of a stored graph. A step takes a vertex from the
 * frontier, and adds those of its six neighbours that are new. When a search
 * ends, another starts from a new root.
 *
 * Four edges of a vertex lead to random members of its community of 1,024,
 * and two to the vertices on either side, so that all can be reached. At every
 * fourth vertex, one of the random edges may lead anywhere. */

#include "bfs.h"

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 400000);
    const uint64_t vertices = size.bytes / (sizeof(Neighbours) + 2 * 4);
    uint32_t *queue = size.memory;
    /* A vertex gets the next ticket when it is found. Those of earlier
     * searches lie below the root's, so nothing is cleared in between. */
    uint32_t *tickets = queue + vertices;
    Neighbours *graph = (Neighbours *)(tickets + vertices);
    Rng rng = rng_seed(SEED);
    connect(graph, vertices, &rng);

    work_begin();
    uint64_t head = vertices, tail = vertices, wrong = 0;
    uint32_t root_ticket = 0;
    for (uint64_t step = 0; step < size.steps; step++) {
        if (head == tail) {
            wrong |= tail ^ vertices;
            root_ticket += vertices;
            queue[0] = rng_below(&rng, vertices);
            tickets[queue[0]] = root_ticket;
            head = 0;
            tail = 1;
        }
        const uint32_t *neighbours = graph[queue[head++]];
        for (int i = 0; i < DEGREE; i++) {
            const uint32_t vertex = neighbours[i];
            if ((int32_t)(tickets[vertex] - root_ticket) < 0) {
                tickets[vertex] = root_ticket + tail;
                queue[tail++] = vertex;
            }
        }
    }
    work_end();

    /* A vertex that was found twice cannot hold both of its tickets. */
    uint64_t digest = 0;
    for (uint64_t i = 0; i < tail; i++) {
        wrong |= tickets[queue[i]] ^ (uint32_t)(root_ticket + i);
        digest = digest_add(digest, queue[i]);
    }
    return report("bfs", digest, !wrong);
}
