/* Pointer chasing round one random cycle: each miss waits for the last, so
 * the whole of the memory latency is exposed.
 *
 * Initialisation must end within a warm-up of 1.5 million instructions. */

#include "common.h"

#include <inttypes.h>

enum
{
    NODES = 64 * 1024,
    LAPS = 8,
    STEPS_PER_WRITE = 8
};

/* From the same walk over Python lists. */
static const uint64_t expected = 0xda06cb6700dcd5c0;

typedef struct Node
{
    _Alignas(64) struct Node *next;
    uint64_t value;
} Node;

_Static_assert(sizeof(Node) == 64, "a node must fill one cache line");

static Node nodes[NODES];

/* Splicing each node in after a random earlier one makes every cycle equally
 * likely, in a single pass. */
static void
link_cycle(Rng *rng)
{
    nodes[0].next = &nodes[0];
    for (uint32_t i = 1; i < NODES; i++) {
        Node *earlier = &nodes[rng_below(rng, i)];
        nodes[i].next = earlier->next;
        nodes[i].value = i;
        earlier->next = &nodes[i];
    }
}

int
main(void)
{
    Rng rng = rng_seed(11);
    link_cycle(&rng);

    Node *node = nodes;
    uint64_t digest = 0;
    for (int i = 0; i < LAPS * NODES / STEPS_PER_WRITE; i++) {
        for (int step = 0; step < STEPS_PER_WRITE; step++) {
            node = node->next;
            digest = digest_add(digest, node->value);
        }
        /* The next lap reads this back, so a lost write shows. */
        node->value++;
    }

    printf("chase digest=%016" PRIx64, digest);
    return verdict(node == nodes && digest == expected);
}
