#include "fleet/log_entry.h"

#include <inttypes.h>

#include "base/memory.h"

enum { FORMAT = 1 };

void log_entry_write(Buffer *out, EntryHeader header, Bytes part)
{
    header.format = FORMAT;
    buffer_add(out, &header, sizeof header);
    buffer_add(out, part.data, part.size);
}

bool log_entry_read(Bytes *entry, EntryHeader *header, Error *err)
{
    if (!bytes_take(entry, header, sizeof *header) || !header->format)
        return FAIL(err, "an entry of its log in NATS is damaged");
    return header->format == FORMAT || FAIL(err,
                                            "its log in NATS is of format %" PRIu32
                                            ", and this animd reads format %d; upgrade animd",
                                            header->format, FORMAT);
}

/* A daemon stores what its predecessor has left of events before it logs any of its own. */
static bool add_events(RecoveredLog *recovered, const SpanHeader *header, Bytes events)
{
    if (header->term != recovered->term) {
        recovered->term = header->term;
        recovered->events_start = header->events_start;
        recovered->events.size = 0;
    }
    recovered->events_stored = header->events_stored;
    bool follows = header->events_start == recovered->events_start + recovered->events.size;
    buffer_add(&recovered->events, events.data, events.size);
    return follows && (!events.size || events.data[events.size - 1] == '\n');
}

static bool add_span(RecoveredLog *recovered, Bytes span, Error *err)
{
    SpanHeader header;
    if (!bytes_take(&span, &header, sizeof header) || header.log_size > span.size ||
        header.log_start > INT64_MAX || header.events_start > INT64_MAX ||
        !add_events(recovered, &header,
                    (Bytes){span.data + header.log_size, span.size - header.log_size}))
        return FAIL(err, "a span of its log in NATS is damaged");
    uint64_t next = recovered->from.position + recovered->log.size;
    uint64_t end = header.log_start + header.log_size;
    if (end <= recovered->from.position) {
        recovered->reaches_save = true;
        return true;
    }
    if (header.log_start > next || (recovered->log.size && header.log_start < next))
        return FAIL(err, "its log in NATS goes on at byte %" PRIu64 ", and not at %" PRIu64,
                    header.log_start, next);
    buffer_add(&recovered->log, span.data + (next - header.log_start), end - next);
    return true;
}

bool recovered_log_add(RecoveredLog *recovered, Bytes entry, Error *err)
{
    EntryHeader header;
    Buffer *span = &recovered->span;
    if (!log_entry_read(&entry, &header, err))
        return false;
    /* The cut may have taken the beginning of the oldest span. */
    if (!(header.flags & ENTRY_FIRST) && !span->size) {
        recovered->reaches_save |= (header.flags & ENTRY_LAST) != 0;
        return true;
    }
    if (header.flags & ENTRY_FIRST)
        span->size = 0;
    buffer_add(span, entry.data, entry.size);
    if (!(header.flags & ENTRY_LAST))
        return true;
    bool added = add_span(recovered, buffer_bytes(span), err);
    span->size = 0;
    return added;
}

void recovered_log_free(RecoveredLog *recovered)
{
    buffer_free(&recovered->log);
    buffer_free(&recovered->events);
    buffer_free(&recovered->span);
}
