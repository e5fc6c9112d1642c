#include "fleet/log_store.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CONFLICTS = 20, RETRY_MILLISECONDS = 50 };

static NatsSubject log_stream(const NatsLink *link)
{
    return subject_format("%s-logs", link->fleet);
}

NatsSubject log_subject(const NatsLink *link, const char *key)
{
    return subject_format("%s.store.logs.%s", link->fleet, key);
}

NatsSubject events_subject(const NatsLink *link, const char *key)
{
    return subject_format("%s.store.events.%s", link->fleet, key);
}

natsMsg *events_message(const MessageHeaders *headers, uint64_t after, uint64_t start, Bytes lines)
{
    natsMsg *message = message_new(headers, lines);
    jetstream_expect_last(message, after);
    natsMsgHeader_Set(message, "Nats-Msg-Id",
                      subject_format("%" PRIu64 "-%" PRIu64, headers->term, start).text);
    natsMsgHeader_Set(message, EVENTS_END_HEADER,
                      subject_format("%" PRIu64, start + lines.size).text);
    return message;
}

Bytes first_lines(Bytes lines, size_t room)
{
    const uint8_t *end = memrchr(lines.data, '\n', MIN(lines.size, room));
    end = end ? end : memchr(lines.data, '\n', lines.size);
    return (Bytes){lines.data, (size_t)(end - lines.data) + 1};
}

bool log_store_read_last(NatsLink *link, const char *key, Buffer *entry, uint64_t *sequence,
                         Error *err)
{
    *sequence = 0;
    return jetstream_read(link, log_stream(link).text, log_subject(link, key).text, entry, sequence,
                          err);
}

void log_store_cut(NatsLink *link, const char *key, uint64_t before)
{
    if (before > 1)
        jetstream_purge(link, log_stream(link).text, log_subject(link, key).text, before);
}

/* A later owner writes the world's key and then its fence. So either the key, which is read second,
 * shows it, or its fence follows the last entry and this one conflicts. */
static StoreResult try_fence(NatsLink *link, const char *key, uint64_t term, uint64_t log,
                             uint64_t *fence, Error *err)
{
    Buffer entry = {0};
    uint64_t revision = 0;
    StoreResult result = STORE_FAILED;
    if (log_store_read_last(link, key, &entry, fence, err) &&
        store_get_world_record(link, key, &(WorldRecord){0}, &revision, err) &&
        (revision == term || FAIL(err, "another daemon has taken it"))) {
        EntryHeader last;
        Bytes bytes = buffer_bytes(&entry);
        /* What cannot be read is linked too, so that a recovery reports it. */
        bool is_readable = log_entry_read(&bytes, &last, &(Error){0});
        uint64_t previous = *fence;
        if (is_readable && last.log != log)
            previous = 0;
        else if (is_readable && !last.flags && !bytes.size)
            previous = last.previous; /* or each failed adoption would slow the next */
        entry.size = 0;
        log_entry_write(&entry, (EntryHeader){.log = log, .previous = previous}, (Bytes){0});
        result = jetstream_append_after(link, log_subject(link, key).text, buffer_bytes(&entry),
                                        NULL, fence, err);
    }
    buffer_free(&entry);
    return result;
}

bool log_store_fence(NatsLink *link, const char *key, uint64_t term, uint64_t log, uint64_t *fence,
                     Error *err)
{
    StoreResult result;
    for (int conflicts = 0;
         (result = try_fence(link, key, term, log, fence, err)) == STORE_CONFLICT &&
         conflicts < MAX_CONFLICTS;
         conflicts++)
        nats_Sleep(RETRY_MILLISECONDS);
    return result == STORE_DONE;
}

typedef LIST(Buffer) EntryList;

/* Follows the links, newest first. `sequence` is left at the entry that is missing, or 0. */
static bool read_entries(NatsLink *link, uint64_t *sequence, EntryList *entries, Error *err)
{
    while (*sequence) {
        uint64_t found = *sequence;
        Buffer entry = {0};
        if (!jetstream_read(link, log_stream(link).text, NULL, &entry, &found, err))
            return false;
        if (!found)
            return true;
        LIST_PUSH(*entries, entry);
        EntryHeader header;
        Bytes bytes = buffer_bytes(&entry);
        if (!log_entry_read(&bytes, &header, err))
            return false;
        if (header.previous >= found)
            return FAIL(err, "entry %" PRIu64 " of its log in NATS is damaged", found);
        *sequence = header.previous;
    }
    return true;
}

/* A later term begins only once all events of the earlier ones are stored. */
bool events_read_end(NatsLink *link, const char *key, uint64_t term, uint64_t *end,
                     uint64_t *sequence, Error *err)
{
    natsMsg *last;
    if (!jetstream_get(link, subject_format("%s-events", link->fleet).text,
                       events_subject(link, key).text, 0, &last, err))
        return false;
    uint64_t last_term = last ? message_number(last, TERM_HEADER) : 0;
    *end = last_term > term ? UINT64_MAX : 0;
    if (last && last_term == term)
        *end = message_number(last, EVENTS_END_HEADER);
    *sequence = last ? natsMsg_GetSequence(last) : 0;
    natsMsg_Destroy(last);
    return true;
}

/* A batch of the last owner's may still arrive, so the stream is asked again after each. */
bool events_complete(NatsLink *link, const char *key, const RecoveredLog *recovered, Error *err)
{
    NatsSubject subject = events_subject(link, key);
    uint64_t start = recovered->events_start, end = start + recovered->events.size;
    uint64_t next = MAX(start, recovered->events_stored);
    for (int conflicts = 0; next < end && conflicts < MAX_CONFLICTS;) {
        uint64_t stored, last;
        if (!events_read_end(link, key, recovered->term, &stored, &last, err))
            return false;
        next = MAX(next, stored);
        if (next >= end)
            break;
        Bytes lines = first_lines((Bytes){recovered->events.data + (next - start), end - next},
                                  link_max_payload(link));
        natsMsg *message = events_message(&(MessageHeaders){subject.text, .term = recovered->term},
                                          last, next, lines);
        StoreResult result = jetstream_publish(link, message, &(uint64_t){0}, err);
        natsMsg_Destroy(message);
        if (result == STORE_FAILED)
            return false;
        next += result == STORE_DONE ? lines.size : 0;
        conflicts += result == STORE_CONFLICT;
    }
    return true;
}

bool log_store_recover(NatsLink *link, uint64_t fence, RecoveredLog *recovered, Error *err)
{
    EntryList entries = {0};
    uint64_t missing = fence;
    bool read = read_entries(link, &missing, &entries, err);
    for (int i = entries.count - 1; i >= 0; i--) {
        read = read && recovered_log_add(recovered, buffer_bytes(&entries.items[i]), err);
        buffer_free(&entries.items[i]);
    }
    free(entries.items);
    if (read && missing && !recovered->reaches_save)
        return FAIL(err, "entry %" PRIu64 " of its log in NATS is missing", missing);
    return read;
}
