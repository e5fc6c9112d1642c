#include "sim/heap.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum { LEAST_ALIGNMENT = 16 };

/* Comes just before the caller's memory. */
struct HeapBlock {
    HeapBlock *next, **link;
    size_t size;
    uint32_t alignment;
    uint32_t offset; /* of the caller's memory, in what the allocator gave */
};

static HeapBlock *block_of(void *memory)
{
    return (HeapBlock *)memory - 1;
}

static size_t total_size(size_t size, size_t alignment)
{
    return sizeof(HeapBlock) + alignment + size;
}

static void link_block(HeapBlock *block)
{
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
}

void *heap_resize(Heap *heap, void *memory, size_t size, size_t alignment)
{
    HeapBlock block =
        memory ? *block_of(memory)
               : (HeapBlock){heap->first, &heap->first,
                             .alignment = (uint32_t)MAX(alignment, (size_t)LEAST_ALIGNMENT)};
    if (size > PTRDIFF_MAX - total_size(0, block.alignment))
        return NULL;
    char *start = heap->allocate(heap->context, memory ? (char *)memory - block.offset : NULL,
                                 memory ? total_size(block.size, block.alignment) : 0,
                                 total_size(size, block.alignment));
    if (!start)
        return NULL;
    size_t offset = sizeof block + (-(uintptr_t)(start + sizeof block) & (block.alignment - 1));
    if (memory && offset != block.offset)
        memmove(start + offset, start + block.offset, MIN(size, block.size));
    block.size = size;
    block.offset = (uint32_t)offset;
    *block_of(start + offset) = block;
    link_block(block_of(start + offset));
    return start + offset;
}

void heap_give_back(Heap *heap, void *memory)
{
    const HeapBlock *block = block_of(memory);
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    heap->allocate(heap->context, (char *)memory - block->offset,
                   total_size(block->size, block->alignment), 0);
}

void heap_clear(Heap *heap)
{
    while (heap->first)
        heap_give_back(heap, heap->first + 1);
}

void heap_adopt(Heap *heap, void *memory)
{
    block_of(memory)->link = &heap->first;
    link_block(block_of(memory));
}
