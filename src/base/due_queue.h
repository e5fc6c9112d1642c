/* Things that wait for a tick: a binary heap, and a list in the order of adding. An entry is a
 * member of whatever waits, which the caller allocates. All zeroes is empty. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

typedef struct DueEntry {
    int64_t tick;
    uint64_t order;
    int index; /* in the heap */
    struct DueEntry *previous, *next;
} DueEntry;

typedef struct {
    LIST(DueEntry *) heap;
    DueEntry *first, *last;
    uint64_t added;
} DueQueue;

void due_queue_add(DueQueue *queue, DueEntry *entry, int64_t tick);

/* Changes its tick, and keeps its place in the order of adding. */
void due_queue_move(DueQueue *queue, DueEntry *entry, int64_t tick);
void due_queue_remove(DueQueue *queue, DueEntry *entry);

/* The earliest that is due by `tick`, or NULL. Of those for one tick, the first that was added. */
DueEntry *due_queue_peek(const DueQueue *queue, int64_t tick);

/* It must be empty. */
void due_queue_free(DueQueue *queue);
