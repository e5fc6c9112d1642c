#include "stream/outbox.h"

#include <assert.h>
#include <string.h>

#include "os/threads.h"

/* A tick leaves a subscriber with two runs: its events, and the frame behind them. */
enum { MAX_SPARE_RUNS = 2, MAX_SPARE_BYTES = 32 << 10 };

/* Consecutive messages with one hold. */
struct HeldRun {
    HeldRun *next;
    Hold hold;
    Buffer messages; /* each a HeldHeader and its bytes */
    LogMark marks[];
};

typedef struct {
    size_t kind, head, body, address;
} HeldHeader;

/* The mark that decides what becomes of a hold. */
typedef struct {
    MarkState state;
    LogMark mark;
} Verdict;

static Verdict judge(const Hold *hold)
{
    Verdict worst = {.state = MARK_DURABLE};
    for (int i = 0; i < hold->count; i++) {
        MarkState state = log_mark_state(hold->marks[i]);
        bool is_excused = hold->kind == HOLD_READ && state != MARK_WAITING;
        if (!is_excused && state > worst.state)
            worst = (Verdict){state, hold->marks[i]};
    }
    return worst;
}

static bool is_same_hold(const Hold *a, const Hold *b)
{
    return a->kind == b->kind && a->count == b->count &&
           (!a->count || memcmp(a->marks, b->marks, sizeof(LogMark) * (size_t)a->count) == 0);
}

static void push(HeldQueue *queue, HeldRun *run)
{
    run->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = run;
    queue->last = run;
}

static HeldRun *pop(HeldQueue *queue)
{
    HeldRun *run = queue->first;
    queue->first = run->next;
    return run;
}

static HeldRun *new_run(Outbox *outbox, int marks)
{
    HeldRun *run = outbox->spare;
    if (!run || marks > 1)
        return memory_new(sizeof *run + sizeof(LogMark) * (size_t)MAX(marks, 1));
    outbox->spare = run->next;
    outbox->spare_count--;
    return run;
}

static void free_run(HeldRun *run)
{
    buffer_free(&run->messages);
    free(run);
}

static void hold_message(Outbox *outbox, const Hold *hold, const OutboxMessage *message)
{
    HeldQueue *queue = &outbox->in_order;
    if (!queue->first || !is_same_hold(&queue->last->hold, hold)) {
        HeldRun *run = new_run(outbox, hold->count);
        run->hold = *hold;
        run->hold.marks = run->marks;
        for (int i = 0; i < hold->count; i++) {
            run->marks[i] =
                (LogMark){world_log_retain(hold->marks[i].log), hold->marks[i].position};
            log_mark_demand(run->marks[i]);
        }
        outbox->size += sizeof *run;
        push(queue, run);
    }
    Buffer *out = &queue->last->messages;
    size_t before = out->size;
    HeldHeader header = {message->kind, message->head.size, message->body.size,
                         message->address.size};
    buffer_add(out, &header, sizeof header);
    buffer_add(out, message->head.data, header.head);
    buffer_add(out, message->body.data, header.body);
    buffer_add(out, message->address.data, header.address);
    outbox->size += out->size - before;
}

static void drop(Outbox *outbox, HeldRun *run)
{
    outbox->size -= sizeof *run + run->messages.size;
    for (int i = 0; i < run->hold.count; i++)
        world_log_release(run->marks[i].log);
    if (outbox->spare_count == MAX_SPARE_RUNS || run->messages.capacity > MAX_SPARE_BYTES) {
        free_run(run);
        return;
    }
    run->messages.size = 0;
    run->next = outbox->spare;
    outbox->spare = run;
    outbox->spare_count++;
}

static OutboxMessage take_message(Bytes *rest)
{
    HeldHeader header = {0};
    bytes_take(rest, &header, sizeof header);
    const uint8_t *body = rest->data + header.head, *address = body + header.body;
    OutboxMessage message = {(MessageKind)header.kind,
                             {rest->data, header.head},
                             {body, header.body},
                             {address, header.address}};
    size_t size = header.head + header.body + header.address;
    *rest = (Bytes){rest->data + size, rest->size - size};
    return message;
}

/* With a `failure`, delivers refusals in place of the messages. */
static void deliver_run(Outbox *outbox, const HeldRun *run, const Error *failure)
{
    Buffer refusal = {0};
    for (Bytes rest = buffer_bytes(&run->messages); rest.size;) {
        OutboxMessage message = take_message(&rest);
        if (failure) {
            refusal.size = 0;
            run->hold.refuse((Bytes){message.head.data, message.head.size + message.body.size},
                             failure, &refusal);
            message.head.size = 0;
            message.body = buffer_bytes(&refusal);
        }
        outbox->deliver(outbox, &message);
    }
    buffer_free(&refusal);
}

/* Returns false if the verdict is out of date. */
static bool await(HeldQueue *queue, Verdict verdict)
{
    if (queue->is_waiting)
        return true;
    queue->is_waiting = log_mark_await(verdict.mark, verdict.state, &queue->waiter);
    if (queue->is_waiting)
        queue->outbox->owner->retain(queue->outbox->owner);
    return queue->is_waiting;
}

/* Deals with the first run. Returns false if that has to wait. */
static bool advance(Outbox *outbox, HeldQueue *queue)
{
    const Hold *hold = &queue->first->hold;
    Verdict verdict = judge(hold);
    Error failure;
    if (hold->kind == HOLD_EVENT && queue == &outbox->in_order &&
        (verdict.state > MARK_WAITING || outbox->overtaken.first)) {
        push(&outbox->overtaken, pop(queue));
        return true;
    }
    if (verdict.state == MARK_DURABLE) {
        deliver_run(outbox, queue->first, NULL);
    } else if (hold->kind == HOLD_CHANGE && verdict.state >= MARK_FAILING) {
        if (world_log_check(verdict.mark.log, &failure))
            return true;
        deliver_run(outbox, queue->first, &failure);
    } else if (verdict.state != MARK_LOST) {
        return !await(queue, verdict);
    }
    drop(outbox, pop(queue));
    return true;
}

static void advance_all(Outbox *outbox)
{
    do {
        while (outbox->overtaken.first && advance(outbox, &outbox->overtaken))
            continue;
    } while (outbox->in_order.first && advance(outbox, &outbox->in_order));
}

static void on_log_changed(LogWaiter *waiter)
{
    HeldQueue *queue = CONTAINER_OF(waiter, HeldQueue, waiter);
    Outbox *outbox = queue->outbox;
    mutex_lock(&outbox->lock);
    queue->is_waiting = false;
    advance_all(outbox);
    mutex_unlock(&outbox->lock);
    outbox->owner->release(outbox->owner);
}

void outbox_init(Outbox *outbox, Peer *owner,
                 void (*deliver)(Outbox *outbox, const OutboxMessage *message))
{
    HeldQueue empty = {outbox, .waiter.wake = on_log_changed};
    *outbox = (Outbox){owner, deliver, .in_order = empty, .overtaken = empty};
    mutex_init(&outbox->lock);
}

void outbox_free(Outbox *outbox)
{
    assert(!outbox->size);
    for (HeldRun *run; (run = outbox->spare) != NULL; free_run(run))
        outbox->spare = run->next;
    mutex_free(&outbox->lock);
}

void outbox_send(Outbox *outbox, const Hold *hold, const OutboxMessage *message)
{
    hold = hold ? hold : &(Hold){.kind = HOLD_READ};
    mutex_lock(&outbox->lock);
    if (outbox->closed) {
        mutex_unlock(&outbox->lock);
        return;
    }
    if (!outbox->size && judge(hold).state == MARK_DURABLE) {
        outbox->deliver(outbox, message);
    } else {
        hold_message(outbox, hold, message);
        advance_all(outbox);
    }
    mutex_unlock(&outbox->lock);
}

bool outbox_is_empty(Outbox *outbox)
{
    mutex_lock(&outbox->lock);
    bool is_empty = !outbox->size;
    mutex_unlock(&outbox->lock);
    return is_empty;
}

void outbox_close(Outbox *outbox)
{
    mutex_lock(&outbox->lock);
    outbox->closed = true;
    while (outbox->in_order.first)
        drop(outbox, pop(&outbox->in_order));
    while (outbox->overtaken.first)
        drop(outbox, pop(&outbox->overtaken));
    mutex_unlock(&outbox->lock);
}
