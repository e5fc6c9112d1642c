#include "session/world_log.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "os/mutex.h"

enum { MAX_BACKLOG_MIB = 64, MAX_IDLE_QUEUE = 1 << 20 };

struct WorldLog {
    uint64_t id;
    LogStore store;
    atomic_int references;
    Mutex lock; /* guards the rest, but the atomics may be read without it */
    _Atomic uint64_t end, queue_start;
    _Atomic uint64_t first_unsafe; /* marks before this are durable */
    _Atomic size_t largest_commit; /* since the queue was empty */
    _Atomic MarkState state;       /* of the other marks */
    Buffer queue;
    uint64_t demanded;
    LogWaiter *waiters;
    Error failure;
    bool closed;
};

WorldLog *world_log_new(LogPoint start, bool is_stored, LogStore store)
{
    WorldLog *log = memory_new(sizeof *log);
    log->id = start.id;
    log->store = store;
    log->references = 1;
    log->end = log->queue_start = start.position;
    log->first_unsafe = start.position + is_stored;
    log->state = MARK_WAITING;
    mutex_init(&log->lock);
    return log;
}

WorldLog *world_log_retain(WorldLog *log)
{
    atomic_fetch_add(&log->references, 1);
    return log;
}

void world_log_release(WorldLog *log)
{
    if (!log || atomic_fetch_sub(&log->references, 1) > 1)
        return;
    assert(!log->waiters);
    buffer_free(&log->queue);
    mutex_free(&log->lock);
    free(log);
}

uint64_t world_log_id(const WorldLog *log)
{
    return log->id;
}

uint64_t world_log_end(const WorldLog *log)
{
    return log->end;
}

static bool is_awaited(const WorldLog *log)
{
    return log->demanded >= log->first_unsafe;
}

void world_log_append(WorldLog *log, Buffer *commit)
{
    mutex_lock(&log->lock);
    /* This is the commit that was demanded, so demanding its end need not wake the store again. */
    if (log->demanded > log->end)
        log->demanded = log->end + commit->size;
    log->end += commit->size;
    if (!log->closed) {
        Buffer queue = log->queue;
        log->largest_commit = MAX(log->largest_commit, commit->size);
        if (queue.size) {
            buffer_add(&log->queue, commit->data, commit->size);
        } else {
            log->queue = *commit;
            *commit = queue;
        }
        log->store.wake(log->store.context, is_awaited(log));
    }
    commit->size = 0;
    mutex_unlock(&log->lock);
}

uint64_t world_log_backlog(const WorldLog *log)
{
    uint64_t start = log->queue_start;
    return log->end - start;
}

/* One commit may hold the whole of a large world. */
bool world_log_is_full(const WorldLog *log)
{
    size_t most = ((size_t)MAX_BACKLOG_MIB << 20) + log->largest_commit;
    return world_log_backlog(log) > most;
}

bool world_log_check(WorldLog *log, Error *err)
{
    if (log->state < MARK_FAILING)
        return !world_log_is_full(log) ||
               FAIL(err, "%d MiB of its log are waiting to be stored", MAX_BACKLOG_MIB);
    mutex_lock(&log->lock);
    *err = log->failure;
    mutex_unlock(&log->lock);
    return false;
}

LogSpan world_log_read(WorldLog *log, uint64_t from, Buffer *out)
{
    mutex_lock(&log->lock);
    uint64_t end = log->queue_start + log->queue.size;
    LogSpan span = {CLAMP(from, log->queue_start, end), end, is_awaited(log)};
    if (span.start < end)
        buffer_add(out, log->queue.data + (span.start - log->queue_start), end - span.start);
    mutex_unlock(&log->lock);
    return span;
}

/* Waiters take locks of their own, under which they use the log. */
static void unlock_and_wake(WorldLog *log, uint64_t before)
{
    LogWaiter *due = NULL;
    for (LogWaiter **link = &log->waiters, *waiter; (waiter = *link) != NULL;) {
        if (waiter->position >= before) {
            link = &waiter->next;
            continue;
        }
        *link = waiter->next;
        waiter->next = due;
        due = waiter;
    }
    mutex_unlock(&log->lock);
    for (LogWaiter *next; due; due = next) {
        next = due->next;
        due->wake(due);
    }
}

static void drop_before(WorldLog *log, uint64_t position)
{
    Buffer *queue = &log->queue;
    size_t dropped = position - log->queue_start;
    queue->size -= dropped;
    memmove(queue->data, queue->data + dropped, queue->size);
    log->queue_start = position;
    if (!queue->size)
        log->largest_commit = 0;
    if (!queue->size && queue->capacity > MAX_IDLE_QUEUE)
        buffer_free(queue);
}

void world_log_stored(WorldLog *log, uint64_t position)
{
    mutex_lock(&log->lock);
    assert(position <= log->end);
    if (!log->closed) {
        if (position > log->queue_start)
            drop_before(log, position);
        log->first_unsafe = MAX(log->first_unsafe, position + 1);
        log->state = MARK_WAITING;
    }
    unlock_and_wake(log, log->first_unsafe);
}

void world_log_delay(WorldLog *log)
{
    mutex_lock(&log->lock);
    if (log->state == MARK_WAITING)
        log->state = MARK_DELAYED;
    unlock_and_wake(log, UINT64_MAX);
}

void world_log_fail(WorldLog *log, const Error *err)
{
    mutex_lock(&log->lock);
    if (!log->closed) {
        log->failure = *err;
        log->state = MARK_FAILING;
    }
    unlock_and_wake(log, UINT64_MAX);
}

void world_log_close(WorldLog *log, bool released)
{
    mutex_lock(&log->lock);
    if (!log->closed) {
        if (released)
            log->first_unsafe = UINT64_MAX;
        if (log->state != MARK_FAILING)
            log->failure = (Error){"this daemon no longer has the world"};
        log->state = MARK_LOST;
        log->closed = true;
        buffer_free(&log->queue);
    }
    unlock_and_wake(log, UINT64_MAX);
}

/* The state is read first, since it is written last. */
MarkState log_mark_state(LogMark mark)
{
    MarkState state = mark.log->state;
    return mark.position < mark.log->first_unsafe ? MARK_DURABLE : state;
}

void log_mark_demand(LogMark mark)
{
    WorldLog *log = mark.log;
    mutex_lock(&log->lock);
    bool is_new = mark.position > log->demanded;
    log->demanded = MAX(log->demanded, mark.position);
    if (is_new && !log->closed && is_awaited(log) && mark.position <= log->end)
        log->store.wake(log->store.context, true);
    mutex_unlock(&log->lock);
}

bool log_mark_await(LogMark mark, MarkState seen, LogWaiter *waiter)
{
    WorldLog *log = mark.log;
    assert(seen != MARK_DURABLE && seen != MARK_LOST);
    mutex_lock(&log->lock);
    bool waits = log_mark_state(mark) == seen;
    if (waits) {
        waiter->position = mark.position;
        waiter->next = log->waiters;
        log->waiters = waiter;
    }
    mutex_unlock(&log->lock);
    return waits;
}
