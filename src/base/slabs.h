/* An allocator for many small blocks that come and go, as Lua's do. Those of one size are cut from
 * slabs, so a batch of them lies together, and is freed for a few instructions each. Larger ones go
 * to malloc. One thread at a time may use it. */
#pragma once
#include <stddef.h>

enum { SLAB_ALIGNMENT = 8, SLAB_SIZES = 32 };

typedef struct Slab Slab;

/* All zeroes is empty. */
typedef struct {
    Slab *with_room[SLAB_SIZES]; /* a list for each size */
} Slabs;

/* As malloc, realloc and free, but aligned only to SLAB_ALIGNMENT. A size is more than 0, and a
 * block is not NULL. */
void *slabs_take(Slabs *slabs, size_t size);
void *slabs_resize(Slabs *slabs, void *block, size_t size);
void slabs_give_back(Slabs *slabs, void *block);

/* The size that was asked for, rounded up to SLAB_ALIGNMENT. */
size_t slabs_block_size(const void *block);

/* Every block must have been given back. */
void slabs_free(Slabs *slabs);
