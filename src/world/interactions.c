#include "world/interactions.h"

#include <string.h>

/* More than this count as being with all, which bounds the memory that a script can take. */
enum { MAX_PAIRS = 1 << 15 };

static int position_of(const Subset *subset, uint32_t party)
{
    int low = 0, high = subset->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (subset->items[middle] < party)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool subset_has(const Subset *subset, uint32_t party)
{
    int at = position_of(subset, party);
    return at < subset->count && subset->items[at] == party;
}

bool subset_add(Subset *subset, uint32_t party)
{
    if (subset_has(subset, party))
        return false;
    int at = position_of(subset, party);
    LIST_PUSH(*subset, party);
    memmove(subset->items + at + 1, subset->items + at,
            sizeof party * (size_t)(subset->count - 1 - at));
    subset->items[at] = party;
    return true;
}

void interactions_add_pair(Interactions *interactions, Interaction pair)
{
    int count = interactions->pairs.count;
    if (count && memcmp(&interactions->pairs.items[count - 1], &pair, sizeof pair) == 0)
        return;
    interactions->with_all |= count >= MAX_PAIRS;
    if (!interactions->with_all)
        LIST_PUSH(interactions->pairs, pair);
}

void interactions_add(Interactions *interactions, const Interactions *more)
{
    interactions->with_all |= more->with_all;
    for (int i = 0; !interactions->with_all && i < more->pairs.count; i++)
        interactions_add_pair(interactions, more->pairs.items[i]);
    for (int i = 0; !interactions->with_all && i < more->reaches.count; i++)
        LIST_PUSH(interactions->reaches, more->reaches.items[i]);
    for (int i = 0; !interactions->with_all && i < more->movers.count; i++)
        LIST_PUSH(interactions->movers, more->movers.items[i]);
}

/* Returns how many are left. */
static int remove_reaches(Reach *reaches, int count, const Subset *subset)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!subset_has(subset, reaches[i].actor))
            reaches[kept++] = reaches[i];
    }
    return kept;
}

void interactions_remove(Interactions *interactions, const Subset *subset)
{
    int pairs = 0;
    for (int i = 0; i < interactions->pairs.count; i++) {
        if (!subset_has(subset, interactions->pairs.items[i].a))
            interactions->pairs.items[pairs++] = interactions->pairs.items[i];
    }
    interactions->pairs.count = pairs;
    interactions->reaches.count =
        remove_reaches(interactions->reaches.items, interactions->reaches.count, subset);
    interactions->movers.count =
        remove_reaches(interactions->movers.items, interactions->movers.count, subset);
}

bool interactions_extend(const Interactions *interactions, Subset *subset, int most)
{
    bool grew = interactions->with_all && subset_add(subset, PARTY_WORLD);
    for (int i = 0; i < interactions->pairs.count && subset->count < most; i++) {
        Interaction pair = interactions->pairs.items[i];
        bool has_a = subset_has(subset, pair.a);
        if (has_a != subset_has(subset, pair.b))
            grew |= subset_add(subset, has_a ? pair.b : pair.a);
    }
    return grew;
}

void interactions_free(Interactions *interactions)
{
    free(interactions->pairs.items);
    free(interactions->reaches.items);
    free(interactions->movers.items);
}
