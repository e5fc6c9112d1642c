#include "os/heap.h"

#include <malloc.h>

size_t heap_block_size(const void *block)
{
    return malloc_usable_size((void *)block);
}
