/* Bump allocation for data that is released all at once. All zeroes is an empty arena. */
#pragma once
#include <stddef.h>

#include "base/buffer.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *block;
    char *next, *end;
} ArenaMark;

typedef struct {
    ArenaBlock *first;
    ArenaMark at;
} Arena;

enum { ARENA_ALIGNMENT = 32 };

void arena_grow(Arena *arena, size_t size);

/* Aligned for the widest vector, and not cleared. */
static inline void *arena_take(Arena *arena, size_t size)
{
    size = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (size >= (size_t)arena->at.end - (size_t)arena->at.next)
        arena_grow(arena, size);
    void *memory = arena->at.next;
    arena->at.next += size;
    return memory;
}

void *arena_zeroed(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_text(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

static inline Bytes bytes_copy(Arena *arena, Bytes bytes)
{
    return (Bytes){arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

/* Where size_t has 32 bits, a size that would wrap around becomes one that cannot be allocated. */
static inline size_t array_size(size_t item_size, size_t count)
{
    bool wraps = sizeof(size_t) < sizeof(uint64_t) && (uint64_t)item_size * count > PTRDIFF_MAX;
    return wraps ? PTRDIFF_MAX : item_size * count;
}

#define ARENA_NEW(arena, Type, count)                                                              \
    ((Type *)arena_zeroed(arena, array_size(sizeof(Type), (size_t)(count))))
#define ARENA_TAKE(arena, Type, count)                                                             \
    ((Type *)arena_take(arena, array_size(sizeof(Type), (size_t)(count))))

/* Rewinding keeps the blocks, so scratch use stops allocating once it has seen its peak. */
static inline ArenaMark arena_mark(const Arena *arena)
{
    return arena->at;
}

static inline void arena_rewind(Arena *arena, ArenaMark mark)
{
    arena->at = mark;
}

void arena_free(Arena *arena);
