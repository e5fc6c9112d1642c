#include "base/due_queue.h"

#include <assert.h>
#include <stdbool.h>

static bool precedes(const DueEntry *a, const DueEntry *b)
{
    return a->tick != b->tick ? a->tick < b->tick : a->order < b->order;
}

static void place(DueQueue *queue, DueEntry *entry, int index)
{
    queue->heap.items[index] = entry;
    entry->index = index;
}

/* Moves a hole at `index` up or down the heap to where the entry belongs, and fills it. */
static void sift(DueQueue *queue, DueEntry *entry, int index)
{
    DueEntry **heap = queue->heap.items;
    for (; index && precedes(entry, heap[(index - 1) / 2]); index = (index - 1) / 2)
        place(queue, heap[(index - 1) / 2], index);
    for (int child; (child = 2 * index + 1) < queue->heap.count; index = child) {
        child += child + 1 < queue->heap.count && precedes(heap[child + 1], heap[child]);
        if (precedes(entry, heap[child]))
            break;
        place(queue, heap[child], index);
    }
    place(queue, entry, index);
}

void due_queue_add(DueQueue *queue, DueEntry *entry, int64_t tick)
{
    *entry = (DueEntry){tick, queue->added++, .previous = queue->last};
    *(queue->last ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    LIST_PUSH(queue->heap, entry);
    sift(queue, entry, queue->heap.count - 1);
}

void due_queue_move(DueQueue *queue, DueEntry *entry, int64_t tick)
{
    entry->tick = tick;
    sift(queue, entry, entry->index);
}

void due_queue_remove(DueQueue *queue, DueEntry *entry)
{
    assert(queue->heap.items[entry->index] == entry);
    *(entry->previous ? &entry->previous->next : &queue->first) = entry->next;
    *(entry->next ? &entry->next->previous : &queue->last) = entry->previous;
    DueEntry *last = queue->heap.items[--queue->heap.count];
    if (last != entry)
        sift(queue, last, entry->index);
}

DueEntry *due_queue_peek(const DueQueue *queue, int64_t tick)
{
    return queue->heap.count && queue->heap.items[0]->tick <= tick ? queue->heap.items[0] : NULL;
}

void due_queue_free(DueQueue *queue)
{
    assert(!queue->heap.count);
    free(queue->heap.items);
    *queue = (DueQueue){0};
}
