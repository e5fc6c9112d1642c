/* The memory of one handle. It lists every block, so that all can be given back at once, whatever
 * state a failure has left them in. */
#pragma once
#include <stddef.h>

typedef struct HeapBlock HeapBlock;

typedef struct {
    void *(*allocate)(void *context, void *block, size_t old_size, size_t size);
    void *context;
    HeapBlock *first;
} Heap;

/* As realloc. `alignment` is a power of two, and counts only for a new block. */
void *heap_resize(Heap *heap, void *memory, size_t size, size_t alignment);
void heap_give_back(Heap *heap, void *memory);
void heap_clear(Heap *heap);

/* Makes `memory`, the only block of a heap that is gone, the only one of this. */
void heap_adopt(Heap *heap, void *memory);
