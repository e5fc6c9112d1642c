/* Prints a client's JSON frames on the pool, and keeps its other messages in order with them. Any
 * thread may use it. */
#pragma once
#include "os/threads.h"
#include "stream/json_frame.h"
#include "stream/outbox.h"

typedef struct QueuedMessage QueuedMessage;

typedef struct PrintQueue PrintQueue;
struct PrintQueue {
    Peer *owner; /* retained while it is not empty */
    Threads *threads;
    /* Also called with NULL when it has emptied, since the client may be waiting to be closed. */
    void (*deliver)(PrintQueue *queue, const OutboxMessage *message);
    _Atomic size_t size;        /* without frames; 0 only if no delivery is under way */
    _Atomic size_t frames_size; /* roughly, once printed, of those queued and those expected */
    Job job;
    Mutex lock; /* guards the rest */
    QueuedMessage *first, *last;
    LIST(JsonFrame *) expected;
    Job *sleeper;
};

void print_queue_init(PrintQueue *queue, Peer *owner, Threads *threads,
                      void (*deliver)(PrintQueue *queue, const OutboxMessage *message));
void print_queue_free(PrintQueue *queue);

/* Retains a frame for a message of the kind MESSAGE_UNPRINTED, which has the pointer as its
 * `address`, and may be held back or dropped on its way here. */
void print_queue_expect(PrintQueue *queue, JsonFrame *frame);

/* Delivers the message, or a copy later. Calls must not overlap. */
void print_queue_send(PrintQueue *queue, const OutboxMessage *message);

/* Returns true if it is empty. If not, posts the job once it is. */
bool print_queue_await(PrintQueue *queue, Job *job);
