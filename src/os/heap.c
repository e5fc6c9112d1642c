#include "os/heap.h"

#include <malloc.h>

size_t heap_block_size(void *block)
{
    return malloc_usable_size(block);
}
