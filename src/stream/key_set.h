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
