#include "net/print_queue.h"

#include <assert.h>

#include "scheduler/request_runner.h"

struct QueuedMessage {
    QueuedMessage *next;
    MessageKind kind;
    JsonFrame *frame; /* follows the bytes; may be NULL */
    size_t size;
    uint8_t bytes[];
};

static size_t counted_size(const QueuedMessage *message)
{
    return sizeof *message + message->size;
}

/* Returns false if its frame is unfinished. */
static bool deliver_queued(PrintQueue *queue, const QueuedMessage *message, uint64_t until)
{
    OutboxMessage whole = {message->kind, .head = {message->bytes, message->size}};
    if (queue->owner->is_closed(queue->owner))
        return true;
    if (message->frame) {
        whole.kind = MESSAGE_TEXT;
        whole.body = json_frame_print(message->frame, until);
        if (!whole.body.size)
            return false;
    }
    queue->deliver(queue, &whole);
    return true;
}

/* Returns the next. After the last, the job has ended. */
static QueuedMessage *drop_first(PrintQueue *queue)
{
    mutex_lock(&queue->lock);
    QueuedMessage *message = queue->first, *next = queue->first = message->next;
    queue->size -= counted_size(message);
    queue->frames_size -= message->frame ? json_frame_size(message->frame) : 0;
    Job *sleeper = next ? NULL : queue->sleeper;
    if (sleeper)
        queue->sleeper = NULL;
    mutex_unlock(&queue->lock);
    json_frame_release(message->frame);
    free(message);
    if (sleeper)
        threads_post(queue->threads, sleeper);
    return next;
}

static void print_until(PrintQueue *queue, uint64_t until)
{
    QueuedMessage *message = queue->first;
    while (message && clock_now() < until && deliver_queued(queue, message, until))
        message = drop_first(queue);
    if (message) {
        queue->job.cost = SLICE_NANOSECONDS;
        threads_post(queue->threads, &queue->job);
        return;
    }
    queue->deliver(queue, NULL);
    queue->owner->release(queue->owner);
}

static void print(Job *job)
{
    print_until(CONTAINER_OF(job, PrintQueue, job), clock_now() + SLICE_NANOSECONDS);
}

void print_queue_init(PrintQueue *queue, Peer *owner, Threads *threads,
                      void (*deliver)(PrintQueue *queue, const OutboxMessage *message))
{
    *queue = (PrintQueue){owner, threads, deliver, .job.run = print};
    mutex_init(&queue->lock);
}

void print_queue_free(PrintQueue *queue)
{
    assert(!queue->first);
    for (int i = 0; i < queue->expected.count; i++)
        json_frame_release(queue->expected.items[i]);
    free(queue->expected.items);
    mutex_free(&queue->lock);
}

void print_queue_expect(PrintQueue *queue, JsonFrame *frame)
{
    mutex_lock(&queue->lock);
    LIST_PUSH(queue->expected, json_frame_retain(frame));
    queue->frames_size += json_frame_size(frame);
    mutex_unlock(&queue->lock);
}

static JsonFrame *claim_frame(PrintQueue *queue, Bytes address)
{
    JsonFrame *frame = NULL, **at = queue->expected.items;
    bytes_take(&address, (void *)&frame, sizeof(JsonFrame *));
    while (*at != frame)
        at++;
    *at = queue->expected.items[--queue->expected.count];
    return frame;
}

void print_queue_send(PrintQueue *queue, const OutboxMessage *message)
{
    if (!queue->size && message->kind != MESSAGE_UNPRINTED) {
        queue->deliver(queue, message);
        return;
    }
    bool has_frame = message->kind == MESSAGE_UNPRINTED;
    size_t size = message->head.size + message->body.size;
    QueuedMessage *queued = memory_resize(NULL, sizeof *queued + size);
    *queued = (QueuedMessage){.kind = message->kind, .size = size};
    bytes_take(&(Bytes){message->head.data, size}, queued->bytes, message->head.size);
    bytes_take(&(Bytes){message->body.data, size}, queued->bytes + message->head.size,
               message->body.size);
    mutex_lock(&queue->lock);
    if (has_frame)
        queued->frame = claim_frame(queue, message->address);
    bool was_empty = !queue->first;
    *(was_empty ? &queue->first : &queue->last->next) = queued;
    queue->last = queued;
    queue->size += counted_size(queued);
    mutex_unlock(&queue->lock);
    if (was_empty) {
        queue->owner->retain(queue->owner);
        queue->job.cost = 0;
        /* The last save of a shutdown releases what was held back. */
        if (!threads_try_post(queue->threads, &queue->job))
            print_until(queue, UINT64_MAX);
    }
}

bool print_queue_await(PrintQueue *queue, Job *job)
{
    mutex_lock(&queue->lock);
    bool is_empty = !queue->first;
    if (!is_empty)
        queue->sleeper = job;
    mutex_unlock(&queue->lock);
    return is_empty;
}
