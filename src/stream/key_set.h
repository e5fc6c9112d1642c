/* A set of well-mixed 64-bit hashes. All zeroes is empty; release `slots` with free(). */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t *slots; /* open addressing */
    uint32_t capacity, count;
} KeySet;

void key_set_add(KeySet *set, uint64_t key);
bool key_set_has(const KeySet *set, uint64_t key);

/* Keeps its memory. */
void key_set_clear(KeySet *set);

/* The keys of one period and the one before. All zeroes is empty. */
typedef struct {
    KeySet sets[2];
    int64_t period;
} RecentKeys;

/* Returns whether the period is another, so that the older keys were forgotten. */
bool recent_keys_age(RecentKeys *keys, int64_t period);
void recent_keys_add(RecentKeys *keys, uint64_t key);
bool recent_keys_has(const RecentKeys *keys, uint64_t key);

/* Leaves it empty. */
void recent_keys_free(RecentKeys *keys);
