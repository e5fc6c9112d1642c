#include "base/memory.h"

#include <string.h>

enum { ALIGNMENT = 64 };

static void *or_abort(void *block)
{
    if (!block)
        abort();
    return block;
}

void *memory_new(size_t size)
{
    size_t padded = (size / ALIGNMENT + 1) * ALIGNMENT;
    return memset(or_abort(aligned_alloc(ALIGNMENT, padded)), 0, padded);
}

void *memory_resize(void *block, size_t size)
{
    return or_abort(realloc(block, size ? size : 1));
}

char *memory_copy_text(const char *text)
{
    return or_abort(strdup(text));
}

void *list_make_room(void *items, int count, int *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = *capacity ? *capacity * 2 : 8;
    return memory_resize(items, (size_t)*capacity * item_size);
}

void *list_copy_items(void *items, int *capacity, const void *from, int count, size_t item_size)
{
    if (count > *capacity) {
        *capacity = MAX(count, *capacity * 2);
        items = memory_resize(items, (size_t)*capacity * item_size);
    }
    return count ? memcpy(items, from, (size_t)count * item_size) : items;
}
