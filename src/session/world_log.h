/* A world's write-ahead log on its way to a store, such as the disk or JetStream.
 *
 * The log is one stream of bytes, whose positions go on across restarts. The session appends
 * commits, which are whole records. The store reads them, and says how far they are durable.
 * Replies and events wait for that. Any thread may use it, and no call waits for the store. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

typedef struct WorldLog WorldLog;

/* A place in the log of one particular world. */
typedef struct {
    uint64_t id, position;
} LogPoint;

typedef struct {
    void *context;
    /* There are new bytes, or something now waits for them. It is called with the log's mutex held,
     * so it should only signal a thread. It is never called after world_log_close. */
    void (*wake)(void *context, bool awaited);
} LogStore;

/* Unless `is_stored`, not even `start` is durable before the first world_log_stored. */
WorldLog *world_log_new(LogPoint start, bool is_stored, LogStore store);
WorldLog *world_log_retain(WorldLog *log);
void world_log_release(WorldLog *log);

uint64_t world_log_id(const WorldLog *log);
uint64_t world_log_end(const WorldLog *log);

/* The session's side. */

/* Empties `commit`, and may exchange its memory for other. */
void world_log_append(WorldLog *log, Buffer *commit);

/* Bytes that are not durable yet. */
uint64_t world_log_backlog(const WorldLog *log);

/* Whether the backlog is so long that the world must not tick. */
bool world_log_is_full(const WorldLog *log);

/* Fails while the store does, and while the log is full. */
bool world_log_check(WorldLog *log, Error *err);

/* The store's side. */

typedef struct {
    uint64_t start, end;
    bool awaited; /* something waits for bytes that are not durable yet */
} LogSpan;

/* Adds to `out` the bytes from `from` on, except those that are durable. */
LogSpan world_log_read(WorldLog *log, uint64_t from, Buffer *out);

/* `position` is the end of a span that is now durable, or that of a save that is. This ends a delay
 * or a failure. It and the next three call the waiters, on this thread. */
void world_log_stored(WorldLog *log, uint64_t position);

/* The store is slow, but is expected to catch up. */
void world_log_delay(WorldLog *log);
void world_log_fail(WorldLog *log, const Error *err);

/* The store is done with the log. What is not durable counts as being so if `released`, as when the
 * world has been destroyed, and otherwise is lost. */
void world_log_close(WorldLog *log, bool released);

/* The side of those who wait. */

typedef struct {
    WorldLog *log;
    uint64_t position;
} LogMark;

typedef enum { MARK_DURABLE, MARK_WAITING, MARK_DELAYED, MARK_FAILING, MARK_LOST } MarkState;

/* Is durable once the next commit is, so one must follow. */
static inline LogMark world_log_next(WorldLog *log)
{
    return (LogMark){log, world_log_end(log) + 1};
}

MarkState log_mark_state(LogMark mark);

/* Has the store make it durable without delay. */
void log_mark_demand(LogMark mark);

typedef struct LogWaiter LogWaiter;
struct LogWaiter {
    void (*wake)(LogWaiter *waiter);
    uint64_t position;
    LogWaiter *next;
};

/* Calls the waiter once, when the mark is durable or the store's trouble grows. Returns false, and
 * will not, if the mark's state is no longer `seen`. */
bool log_mark_await(LogMark mark, MarkState seen, LogWaiter *waiter);
