/* The usable size of a heap block, which standard C cannot ask for. */
#pragma once
#include <stddef.h>

/* The bytes that may be used in a block from malloc or realloc: at least as many as were asked. */
size_t heap_block_size(void *block);
