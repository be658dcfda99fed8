/* Passes of a radix sort. Each thread counts the digits of its own keys, one
 * of them adds up the counts, and each then scatters its keys. Barriers part
 * the three. A step is one key, and every pass is finished. */

#include "team.h"

enum
{
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    KEY_DIGITS = 5
};

static uint64_t keys, passes, *arrays;
static uint32_t places[MOST_THREADS][DIGITS];

static inline uint64_t
digit_of(uint64_t key, uint64_t pass)
{
    return key >> pass % KEY_DIGITS * DIGIT_BITS & (DIGITS - 1);
}

static void
add_up(void)
{
    for (uint32_t digit = 0, place = 0; digit < DIGITS; digit++)
        for (uint64_t member = 0; member < team_size; member++) {
            const uint32_t count = places[member][digit];
            places[member][digit] = place;
            place += count;
        }
}

static void
work(uint64_t member)
{
    const Share own = share_of(member, keys);
    for (uint64_t pass = 0; pass < passes; pass++) {
        const uint64_t *from = arrays + pass % 2 * keys;
        uint64_t *to = arrays + (pass + 1) % 2 * keys;
        memset(places[member], 0, sizeof(places[member]));
        for (uint64_t i = own.first; i < own.end; i++)
            places[member][digit_of(from[i], pass)]++;
        if (wait_for_the_team())
            add_up();
        wait_for_the_team();
        for (uint64_t i = own.first; i < own.end; i++)
            to[places[member][digit_of(from[i], pass)]++] = from[i];
        wait_for_the_team();
    }
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 1000000);
    keys = size.bytes / (2 * sizeof(uint64_t));
    passes = (size.steps + keys - 1) / keys;
    arrays = size.memory;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < keys; i++)
        sum += arrays[i] = scramble(i);

    work_as_a_team(work);

    const uint64_t *last = arrays + passes % 2 * keys;
    const Totals totals = totals_of(last, keys, sizeof(uint64_t));
    uint64_t wrong = totals.sum ^ sum;
    for (uint64_t i = 1; i < keys; i++)
        wrong |=
            digit_of(last[i], passes - 1) < digit_of(last[i - 1], passes - 1);
    return report("radix", totals.digest, !wrong);
}
