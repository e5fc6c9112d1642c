/* A world's write-ahead log as messages of a JetStream stream.
 *
 * A span is a stretch of the log with the notifications that it raised, so neither is stored
 * without the other. It is cut into entries that fit a message, and counts only once the last is
 * stored. */
#pragma once
#include "session/world_log.h"

/* An entry with neither flag and no bytes is a fence, with which a daemon takes the log over. */
enum { ENTRY_FIRST = 1, ENTRY_LAST = 2 };

typedef struct {
    uint32_t format, flags;
    uint64_t log;      /* its id */
    uint64_t previous; /* the sequence number of this log's entry before, or 0 */
} EntryHeader;

/* The log's bytes follow it, and then the notifications, a line each. Those are counted in bytes
 * from the start of a term. */
typedef struct {
    uint64_t log_start, log_size;
    uint64_t term, events_start;
    uint64_t events_stored; /* how far the stream of events was known to have them */
} SpanHeader;

void log_entry_write(Buffer *out, EntryHeader header, Bytes part);

/* Leaves the part of a span in `entry`. */
bool log_entry_read(Bytes *entry, EntryHeader *header, Error *err);

/* What the entries hold beyond a save. Set `from`, and leave the rest zero. */
typedef struct {
    LogPoint from;
    Buffer log;
    bool reaches_save; /* a span has ended at `from` or before, so no earlier entry is needed */

    /* The notifications of the last term, from `events_start` on. */
    Buffer events;
    uint64_t term, events_start, events_stored;

    Buffer span; /* as much as has been read of it */
} RecoveredLog;

/* Takes the entries in the order in which they were stored. The bytes may be anything. */
bool recovered_log_add(RecoveredLog *recovered, Bytes entry, Error *err);
void recovered_log_free(RecoveredLog *recovered);
