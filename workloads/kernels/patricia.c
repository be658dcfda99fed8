/* Longest-prefix matching of IPv4 addresses in a Patricia trie. */

#include "common.h"

#include <inttypes.h>

enum
{
    ROUTES = 2048,
    LOOKUPS = 4096,
    NO_ROUTE = 0
};

/* From a search of a Python dictionary at each prefix length. */
static const unsigned expected_matches = 2551;
static const uint64_t expected_digest = 0x943cddb3ea78a300;

typedef struct Node
{
    struct Node *child[2];
    uint32_t prefix;
    uint16_t hop;
    uint8_t length;
} Node;

/* The root, and for each route at most its own node and one fork. */
static Node pool[1 + 2 * ROUTES];
static size_t pool_used;
static uint32_t prefixes[ROUTES];

static uint32_t
leading_bits(uint32_t address, unsigned length)
{
    return address & (uint32_t)~(UINT64_C(0xffffffff) >> length);
}

/* Position 0 is the most significant bit. */
static unsigned
bit_at(uint32_t address, unsigned position)
{
    return address >> (31 - position) & 1;
}

static bool
covers(const Node *node, uint32_t address)
{
    return leading_bits(address, node->length) == node->prefix;
}

static Node *
new_node(uint32_t address, unsigned length)
{
    Node *node = &pool[pool_used++];
    node->prefix = leading_bits(address, length);
    node->length = (uint8_t)length;
    node->hop = NO_ROUTE;
    return node;
}

/* length must be below 32. A repeated prefix takes the later hop. */
static void
insert(Node *node, uint32_t prefix, unsigned length, uint16_t hop)
{
    while (node->length < length) {
        Node **link = &node->child[bit_at(prefix, node->length)];
        Node *next = *link;
        if (!next) {
            *link = new_node(prefix, length);
        } else if (next->length > length || !covers(next, prefix)) {
            unsigned shared = node->length;
            while (shared < length && !bit_at(prefix ^ next->prefix, shared))
                shared++;
            *link = new_node(prefix, shared);
            (*link)->child[bit_at(next->prefix, shared)] = next;
        }
        node = *link;
    }
    node->hop = hop;
}

static uint16_t
look_up(const Node *node, uint32_t address)
{
    uint16_t hop = NO_ROUTE;
    while (node && covers(node, address)) {
        if (node->hop != NO_ROUTE)
            hop = node->hop;
        node = node->child[bit_at(address, node->length)];
    }
    return hop;
}

int
main(void)
{
    Rng rng = rng_seed(9);
    Node *root = new_node(0, 0);
    for (int i = 0; i < ROUTES; i++) {
        unsigned length = 10 + rng_below(&rng, 15);
        prefixes[i] = leading_bits(rng_next(&rng), length);
        insert(root, prefixes[i], length, (uint16_t)(i + 1));
    }

    unsigned matches = 0;
    uint64_t digest = 0;
    for (int i = 0; i < LOOKUPS; i++) {
        /* Random addresses seldom reach a long prefix, so half of the
         * lookups aim at a host on a known route. */
        uint32_t address = rng_next(&rng);
        if (i % 2)
            address = prefixes[rng_below(&rng, ROUTES)] | (address & 0xff);
        uint16_t hop = look_up(root, address);
        matches += hop != NO_ROUTE;
        digest = digest_add(digest, hop);
    }

    printf("patricia matches=%u digest=%016" PRIx64, matches, digest);
    return verdict(matches == expected_matches && digest == expected_digest);
}
