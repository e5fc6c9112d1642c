/* A set of scattered cache lines to prefetch. They are never read, so one that has been freed
 * since, or is too far off for its offset, does no harm. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64, PREFETCH_SET_LINES = 25 };

typedef struct {
    uintptr_t first; /* the number of the line that the offsets count from */
    int32_t count;
    int32_t offsets[PREFETCH_SET_LINES];
} PrefetchSet;

/* What does not fit is left out. */
static inline void prefetch_set_add(PrefetchSet *prefetch_set, const void *block, size_t size)
{
    uintptr_t line = (uintptr_t)block / CACHE_LINE;
    if (!prefetch_set->count)
        prefetch_set->first = line;
    for (; prefetch_set->count < PREFETCH_SET_LINES && line * CACHE_LINE < (uintptr_t)block + size;
         line++) {
        int32_t offset = (int32_t)(line - prefetch_set->first);
        if (!prefetch_set->count || prefetch_set->offsets[prefetch_set->count - 1] != offset)
            prefetch_set->offsets[prefetch_set->count++] = offset;
    }
}

static inline const void *prefetch_set_line(const PrefetchSet *prefetch_set, int index)
{
    uintptr_t line = prefetch_set->first + (uintptr_t)(intptr_t)prefetch_set->offsets[index];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it points to nothing that may be read */
    return (const void *)(line * CACHE_LINE);
}
