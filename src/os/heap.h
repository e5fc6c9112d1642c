/* What the system's allocator knows of a block, and standard C cannot ask. */
#pragma once
#include <stddef.h>

/* The bytes that may be used in a block from malloc or realloc: at least as many as were asked. */
size_t heap_block_size(void *block);
