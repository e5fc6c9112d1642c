/* The log writer thread. It appends each world's log, with the events that go with it, and then
 * stores those events in their own stream, where readers get them.
 *
 * A world has at most one message on its way to each stream. What comes meanwhile shares the next,
 * and no world waits for another. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "fleet/node.h"
#include "session/session_log.h"

enum {
    POLL_MILLISECONDS = 50,
    IDLE_MILLISECONDS = 250,    /* between spans that nobody waits for */
    OVERDUE_MILLISECONDS = 250, /* after which reads and frames no longer wait for the log */
    RESEND_MILLISECONDS = 1000,
    RETRY_MILLISECONDS = 100,
    MAX_CONFLICTS = 30,
    MAX_ENTRY = 256 << 10,
    MAX_IDLE_BUFFER = 64 << 10,
    MAX_IN_FLIGHT = 4 << 20, /* of all worlds, so that the lease and pings are not held up */
};

typedef enum { TO_LOG, TO_EVENTS } Destination;

static uint64_t time_in(int milliseconds)
{
    return clock_now() + (uint64_t)milliseconds * MILLISECOND;
}

static void empty(Buffer *buffer)
{
    buffer->size = 0;
    if (buffer->capacity > MAX_IDLE_BUFFER)
        buffer_free(buffer);
}

static void wake(void *context, bool awaited)
{
    OwnedWorld *owned = context;
    if (awaited)
        owned->log.is_awaited = true;
    if (awaited || owned->events.first_position != NEVER)
        queue_wake(&owned->node->acks);
}

void log_writer_attach(OwnedWorld *owned)
{
    assert(job_lock_is_held(&owned->runner->lock));
    Session *session = owned->runner->session;
    event_queue_listen(owned);
    session_start_log(session, (LogStore){owned, wake});
    owned->log.world_log = session->log;
    owned->log.span_header.log_start = session->log_origin.position;
    owned->log.is_awaited = true;
}

static bool wants_span(const OwnedWorld *owned, uint64_t now)
{
    const LogWriter *writer = &owned->log;
    const SpanHeader *last = &writer->span_header;
    uint64_t end = world_log_end(writer->world_log);
    return writer->is_awaited || owned->events.first_position <= end ||
           (now >= writer->idle_until && (end > last->log_start + last->log_size ||
                                          writer->events_stored > last->events_stored));
}

static void begin_span(OwnedWorld *owned)
{
    LogWriter *writer = &owned->log;
    SpanHeader *header = &writer->span_header;
    Buffer *span = &writer->span;
    writer->is_awaited = false;
    buffer_add(span, header, sizeof *header);
    LogSpan read = world_log_read(writer->world_log, header->log_start + header->log_size, span);
    event_queue_take(owned, read.end, span);
    /* What asked for a span may have been waiting for the last one. */
    if (span->size == sizeof *header && header->term &&
        header->events_stored == writer->events_stored) {
        span->size = 0;
        return;
    }
    *header =
        (SpanHeader){read.start, read.end - read.start, owned->term,
                     writer->events_stored + writer->logged_events.size, writer->events_stored};
    memcpy(span->data, header, sizeof *header);
    writer->idle_until = time_in(IDLE_MILLISECONDS);
    writer->overdue_at = time_in(OVERDUE_MILLISECONDS);
}

static void begin_entry(OwnedWorld *owned)
{
    LogWriter *writer = &owned->log;
    size_t left = writer->span.size - writer->span_stored;
    size_t room = MIN(link_max_payload(&owned->node->log_link) - sizeof(EntryHeader), MAX_ENTRY);
    EntryHeader header = {.flags = (writer->span_stored ? 0 : ENTRY_FIRST) |
                                   (left > room ? 0 : ENTRY_LAST),
                          .log = world_log_id(writer->world_log),
                          .previous = writer->sequence};
    log_entry_write(&writer->entry, header,
                    (Bytes){writer->span.data + writer->span_stored, MIN(left, room)});
}

/* The reply subject says what is acknowledged, so the answer to any copy will do. */
static NatsSubject ack_subject(const OwnedWorld *owned, Destination destination)
{
    return subject_format(
        "%s.%d.%" PRIu64 ".%" PRIu64 ".%s", owned->node->ack_inbox.text, destination, owned->term,
        destination == TO_LOG ? owned->log.sequence : owned->log.events_stored, owned->key.text);
}

static void publish(OwnedWorld *owned, Destination destination, natsMsg *message)
{
    NatsLink *link = &owned->node->log_link;
    bool sent = link_is_up(link) && natsConnection_PublishMsg(link->connection, message) == NATS_OK;
    owned->log.resend_at[destination] = time_in(sent ? RESEND_MILLISECONDS : RETRY_MILLISECONDS);
    natsMsg_Destroy(message);
}

static size_t send_entry(OwnedWorld *owned)
{
    LogWriter *writer = &owned->log;
    if (!writer->entry.size)
        begin_entry(owned);
    NatsSubject subject = log_subject(&owned->node->log_link, owned->key.text);
    natsMsg *message =
        message_new(&(MessageHeaders){subject.text, .reply = ack_subject(owned, TO_LOG).text},
                    buffer_bytes(&writer->entry));
    jetstream_expect_last(message, writer->sequence);
    publish(owned, TO_LOG, message);
    return writer->entry.size;
}

static size_t send_events(OwnedWorld *owned)
{
    LogWriter *writer = &owned->log;
    NatsLink *link = &owned->node->log_link;
    if (!writer->batch_size)
        writer->batch_size =
            first_lines(buffer_bytes(&writer->logged_events), link_max_payload(link)).size;
    publish(
        owned, TO_EVENTS,
        events_message(&(MessageHeaders){events_subject(link, owned->key.text).text,
                                         ack_subject(owned, TO_EVENTS).text, .term = owned->term},
                       owned->stored, writer->events_stored,
                       (Bytes){writer->logged_events.data, writer->batch_size}));
    return writer->batch_size;
}

/* The log may be cut at a span once all events up to there are in their stream. Two spans are
 * followed: the latest, and an older one, so that the cut moves on while events never cease. */
static void move_cut(LogWriter *writer)
{
    if (writer->events_stored < writer->candidate.events_end)
        return;
    bool is_level = writer->events_stored >= writer->latest.events_end;
    writer->cut = is_level ? writer->latest.sequence : writer->candidate.sequence;
    writer->candidate = writer->latest;
}

static void on_entry_stored(OwnedWorld *owned, uint64_t sequence)
{
    LogWriter *writer = &owned->log;
    const SpanHeader *header = &writer->span_header;
    writer->sequence = sequence;
    writer->span_stored += writer->entry.size - sizeof(EntryHeader);
    writer->resend_at[TO_LOG] = writer->conflicts = 0;
    empty(&writer->entry);
    if (writer->span_stored < writer->span.size)
        return;
    size_t events = sizeof *header + header->log_size;
    buffer_add(&writer->logged_events, writer->span.data + events, writer->span.size - events);
    writer->latest = (CutPoint){sequence, writer->events_stored + writer->logged_events.size};
    move_cut(writer);
    writer->span_stored = 0;
    empty(&writer->span);
    world_log_stored(writer->world_log, header->log_start + header->log_size);
}

static void on_events_stored(OwnedWorld *owned, uint64_t sequence)
{
    LogWriter *writer = &owned->log;
    buffer_drop_front(&writer->logged_events, writer->batch_size);
    if (!writer->logged_events.size)
        empty(&writer->logged_events);
    writer->events_stored += writer->batch_size;
    move_cut(writer);
    owned->stored = sequence;
    owned->unstored -= writer->batch_size;
    writer->batch_size = writer->resend_at[TO_EVENTS] = 0;
}

/* The entry that is in the way is an earlier copy of this one, or another daemon's. An earlier
 * one means that a new leader is behind for a moment, or that NATS has lost the end of the log. */
static void on_entry_conflict(OwnedWorld *owned)
{
    const Buffer *entry = &owned->log.entry;
    Buffer last = {0};
    uint64_t sequence;
    bool read =
        log_store_read_last(&owned->node->log_link, owned->key.text, &last, &sequence, &(Error){0});
    if (read && last.size == entry->size && memcmp(last.data, entry->data, last.size) == 0)
        on_entry_stored(owned, sequence);
    else if (read && (!sequence || sequence > owned->log.sequence ||
                      ++owned->log.conflicts > MAX_CONFLICTS))
        owned->evicted = true;
    buffer_free(&last);
}

/* The last batch is an earlier copy of this one, or an earlier term's, or it has expired. */
static void on_events_conflict(OwnedWorld *owned)
{
    uint64_t end, sequence;
    if (!events_read_end(&owned->node->log_link, owned->key.text, owned->term, &end, &sequence,
                         &(Error){0}))
        return;
    if (end > owned->log.events_stored) {
        on_events_stored(owned, sequence);
    } else if (sequence != owned->stored) {
        owned->stored = sequence;
        owned->log.resend_at[TO_EVENTS] = 0;
    }
}

static void take_ack(OwnedWorld *owned, Destination destination, const natsMsg *ack)
{
    static LogThrottle throttle;
    Error err;
    uint64_t sequence;
    JetStreamAck kind = jetstream_read_ack(ack, &sequence, &err);
    owned->log.resend_at[destination] = time_in(RETRY_MILLISECONDS);
    if (kind == ACK_REFUSED) {
        error_prepend(&err, "JetStream refuses the %s of world '%s': ",
                      destination == TO_LOG ? "log" : "events", owned->runner->session->name);
        log_throttled(&throttle, err.message);
        if (destination == TO_LOG)
            world_log_fail(owned->log.world_log, &err);
    } else if (destination == TO_EVENTS) {
        if (kind == ACK_STORED || kind == ACK_DUPLICATE)
            on_events_stored(owned, sequence);
        else if (kind == ACK_CONFLICT)
            on_events_conflict(owned);
    } else if (kind == ACK_STORED) {
        on_entry_stored(owned, sequence);
    } else if (kind != ACK_TRY_AGAIN) {
        on_entry_conflict(owned);
    }
}

static void route_ack(FleetNode *node, const natsMsg *ack)
{
    const char *subject = natsMsg_GetSubject(ack);
    OwnedWorld *owned = fleet_node_find(node, strrchr(subject, '.') + 1);
    if (!owned)
        return;
    if (owned->log.entry.size && strcmp(subject, ack_subject(owned, TO_LOG).text) == 0)
        take_ack(owned, TO_LOG, ack);
    else if (owned->log.batch_size && strcmp(subject, ack_subject(owned, TO_EVENTS).text) == 0)
        take_ack(owned, TO_EVENTS, ack);
    owned_release(owned);
}

/* Returns the bytes that it has sent. */
static size_t advance(OwnedWorld *owned, uint64_t now, bool may_send)
{
    LogWriter *writer = &owned->log;
    if (!writer->span.size && writer->is_discarded)
        event_queue_take(owned, NEVER, &writer->logged_events);
    else if (!writer->span.size && wants_span(owned, now))
        begin_span(owned);
    if (writer->span.size && now >= writer->overdue_at) {
        writer->overdue_at = NEVER;
        world_log_delay(writer->world_log);
    }
    size_t sent = 0;
    may_send &= owned_may_publish(owned);
    if (may_send && writer->span.size && now >= writer->resend_at[TO_LOG])
        sent += send_entry(owned);
    if (may_send && writer->logged_events.size && now >= writer->resend_at[TO_EVENTS])
        sent += send_events(owned);
    return sent;
}

typedef LIST(OwnedWorld *) OwnedWorldList;

/* Lists the worlds that have something to store. Returns the bytes that are on their way. */
static size_t gather(FleetNode *node, uint64_t now, OwnedWorldList *busy)
{
    size_t in_flight = 0;
    busy->count = 0;
    uv_mutex_lock(&node->lock);
    for (int i = 0; i < node->owned_worlds.count; i++) {
        OwnedWorld *owned = node->owned_worlds.items[i];
        const LogWriter *writer = &owned->log;
        in_flight += now < writer->resend_at[TO_LOG] ? writer->entry.size : 0;
        in_flight += now < writer->resend_at[TO_EVENTS] ? writer->batch_size : 0;
        if (writer->span.size || owned->unstored || wants_span(owned, now))
            LIST_PUSH(*busy, owned_retain(owned));
    }
    uv_mutex_unlock(&node->lock);
    return in_flight;
}

void log_writer_run(void *context)
{
    FleetNode *node = context;
    OwnedWorldList busy = {0};
    for (uint64_t round = 0; !node->output_stopped; round++) {
        natsMsg *ack = queue_take(&node->acks, POLL_MILLISECONDS * MILLISECOND);
        for (; ack; ack = queue_take(&node->acks, 0)) {
            route_ack(node, ack);
            natsMsg_Destroy(ack);
        }
        uint64_t now = clock_now();
        size_t in_flight = gather(node, now, &busy);
        for (int i = 0; i < busy.count; i++) {
            OwnedWorld *owned = busy.items[(round + (uint64_t)i) % (uint64_t)busy.count];
            in_flight += advance(owned, now, in_flight < MAX_IN_FLIGHT);
            owned_release(owned);
        }
    }
    free((void *)busy.items);
    nats_ReleaseThreadMemory();
}
