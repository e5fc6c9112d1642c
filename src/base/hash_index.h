/* Finds the items of a list by a hash of their key. The items are numbered from 0 as they are
 * added. All zeroes is empty. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

typedef struct {
    uint32_t hash;
    int earlier; /* the previous item in the same bucket, or -1 */
} HashLink;

typedef struct {
    LIST(HashLink) links;
    LIST(int) buckets; /* as many as a power of two */
} HashIndex;

void hash_index_add(HashIndex *index, uint64_t hash);

/* The first gives the newest item with this hash, and the second the one before `item` with the
 * same. Both give -1 if there is none. Keys may differ whose hashes do not. */
int hash_index_find(const HashIndex *index, uint64_t hash);
int hash_index_next(const HashIndex *index, int item);

/* The later items each get the number before theirs, so it takes time for all of them. */
void hash_index_remove(HashIndex *index, int item);

void hash_index_copy(HashIndex *to, const HashIndex *from);

/* Keeps its memory. */
void hash_index_clear(HashIndex *index);
void hash_index_free(HashIndex *index);
