#include "stream/key_set.h"

#include <string.h>

#include "base/memory.h"

/* Tells a key from an empty slot. */
static const uint64_t USED = 1ull << 63;

static uint64_t *find_slot(const KeySet *set, uint64_t key)
{
    uint32_t mask = set->capacity - 1, slot = (uint32_t)key & mask;
    while (set->slots[slot] && set->slots[slot] != (key | USED))
        slot = (slot + 1) & mask;
    return &set->slots[slot];
}

static void grow(KeySet *set)
{
    KeySet old = *set;
    set->capacity = MAX(2 * old.capacity, 16);
    set->slots = memory_new(sizeof(uint64_t) * set->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.slots[i])
            *find_slot(set, old.slots[i]) = old.slots[i];
    }
    free(old.slots);
}

void key_set_add(KeySet *set, uint64_t key)
{
    if (2 * set->count >= set->capacity)
        grow(set);
    uint64_t *slot = find_slot(set, key);
    set->count += !*slot;
    *slot = key | USED;
}

bool key_set_has(const KeySet *set, uint64_t key)
{
    return set->count && *find_slot(set, key);
}

void key_set_clear(KeySet *set)
{
    if (set->count)
        memset(set->slots, 0, sizeof(uint64_t) * set->capacity);
    set->count = 0;
}

bool recent_keys_age(RecentKeys *keys, int64_t period)
{
    if (period == keys->period)
        return false;
    KeySet oldest = keys->sets[1];
    key_set_clear(&oldest);
    *keys = (RecentKeys){{oldest, keys->sets[0]}, period};
    return true;
}

void recent_keys_add(RecentKeys *keys, uint64_t key)
{
    key_set_add(&keys->sets[0], key);
}

bool recent_keys_has(const RecentKeys *keys, uint64_t key)
{
    return key_set_has(&keys->sets[0], key) || key_set_has(&keys->sets[1], key);
}

void recent_keys_free(RecentKeys *keys)
{
    free(keys->sets[0].slots);
    free(keys->sets[1].slots);
    *keys = (RecentKeys){0};
}
