/* Heap allocation. Running out of memory ends the process, so sizes that come from outside are
 * bounded before they get here. */
#pragma once
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
/* Some system headers have these two as well. */
#undef MIN
#undef MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)

/* Zeroed, and aligned for the widest vector. Release with free(). */
void *memory_new(size_t size);
void *memory_resize(void *block, size_t size);
char *memory_copy_text(const char *text);

/* A growable array. All zeroes is an empty list; release `items` with free(). */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        int count, capacity;                                                                       \
    }

void *list_make_room(void *items, int count, int *capacity, size_t item_size);

#define LIST_PUSH(list, ...)                                                                       \
    ((list).items =                                                                                \
         list_make_room((list).items, (list).count, &(list).capacity, sizeof *(list).items),       \
     (list).items[(list).count++] = (__VA_ARGS__))

void *list_copy_items(void *items, int *capacity, const void *from, int count, size_t item_size);

/* Makes `to` hold the items of `from`, in the room that it has if that is enough. */
#define LIST_COPY(to, from)                                                                        \
    ((to).items = list_copy_items((to).items, &(to).capacity, (from).items, (from).count,          \
                                  sizeof *(to).items),                                             \
     (to).count = (from).count)
