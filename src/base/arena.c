#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { SMALLEST_BLOCK = 64 * 1024 };

struct ArenaBlock {
    ArenaBlock *next;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) char data[];
};

void arena_grow(Arena *arena, size_t size)
{
    ArenaBlock **link = arena->at.block ? &arena->at.block->next : &arena->first;
    while (*link && (*link)->size <= size) {
        ArenaBlock *too_small = *link;
        *link = too_small->next;
        free(too_small);
    }
    if (!*link) {
        size_t capacity = MAX(size + ARENA_ALIGNMENT, (size_t)SMALLEST_BLOCK);
        *link = memory_new(sizeof(ArenaBlock) + capacity);
        (*link)->size = capacity;
    }
    ArenaBlock *block = *link;
    arena->at = (ArenaMark){block, block->data, block->data + block->size};
}

void *arena_zeroed(Arena *arena, size_t size)
{
    return memset(arena_take(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_take(arena, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void arena_free(Arena *arena)
{
    for (ArenaBlock *block = arena->first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (Arena){0};
}
