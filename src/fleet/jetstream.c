#include "fleet/jetstream.h"

#include <inttypes.h>

#include "os/threads.h"

enum { RETRY_MILLISECONDS = 100 };

typedef struct {
    NatsLink *link;
    uint64_t deadline; /* 0 before the first attempt */
    natsStatus status;
    jsErrCode code;
} Attempts;

/* Nobody responds for a stream without a leader. An error without a code is not JetStream's answer,
 * but a timeout or a lost connection. */
static bool may_pass(const Attempts *attempts)
{
    return attempts->status != NATS_OK &&
           (attempts->status == NATS_NO_RESPONDERS || !attempts->code ||
            attempts->code == JSClusterNotAvailErr ||
            attempts->code == JSStreamSequenceNotMatchErr);
}

/* Whether to make the call, for the first time or again. */
static bool next_attempt(Attempts *attempts)
{
    bool is_first = !attempts->deadline;
    if (is_first)
        attempts->deadline = clock_now() + attempts->link->patience;
    for (; is_first || (may_pass(attempts) && clock_now() < attempts->deadline); is_first = false) {
        if (!is_first)
            nats_Sleep(RETRY_MILLISECONDS);
        attempts->code = 0;
        attempts->status = NATS_CONNECTION_DISCONNECTED;
        if (link_is_up(attempts->link))
            return true;
    }
    return false;
}

static bool succeeded(const Attempts *attempts, Error *err)
{
    if (attempts->status == NATS_CONNECTION_DISCONNECTED)
        return FAIL(err, "NATS is out of reach");
    return link_succeeded(attempts->status, err);
}

bool jetstream_read(NatsLink *link, const char *stream, const char *subject, Buffer *out,
                    uint64_t *sequence, Error *err)
{
    natsMsg *message = NULL;
    Attempts attempts = {.link = link};
    while (next_attempt(&attempts))
        attempts.status =
            *sequence
                ? js_GetMsg(&message, link->jetstream, stream, *sequence, NULL, &attempts.code)
                : js_GetLastMsg(&message, link->jetstream, stream, subject, NULL, &attempts.code);
    *sequence = 0;
    if (attempts.status != NATS_OK)
        return attempts.code == JSNoMessageFoundErr || succeeded(&attempts, err);
    *sequence = natsMsg_GetSequence(message);
    buffer_add(out, message_body(message).data, message_body(message).size);
    natsMsg_Destroy(message);
    return true;
}

StoreResult jetstream_append(NatsLink *link, const char *subject, Bytes body,
                             jsPubOptions *expectation, uint64_t *sequence, Error *err)
{
    jsPubAck *ack = NULL;
    Attempts attempts = {.link = link};
    while (next_attempt(&attempts))
        attempts.status = js_Publish(&ack, link->jetstream, subject, body.data, (int)body.size,
                                     expectation, &attempts.code);
    if (!succeeded(&attempts, err))
        return attempts.code == JSStreamWrongLastSequenceErr ? STORE_CONFLICT : STORE_FAILED;
    StoreResult result = ack->Duplicate ? STORE_CONFLICT : STORE_DONE;
    if (ack->Duplicate)
        error_format(err, "another write came first");
    else
        *sequence = ack->Sequence;
    jsPubAck_Destroy(ack);
    return result;
}

NatsSubject jetstream_successor_id(const char *subject, uint64_t sequence)
{
    return subject_format("%s@%" PRIu64, subject, sequence);
}

void jetstream_purge(NatsLink *link, const char *stream, const char *subject, uint64_t before)
{
    jsOptions options = {.Stream.Purge = {.Subject = subject, .Sequence = before}};
    Attempts attempts = {.link = link};
    while (next_attempt(&attempts))
        attempts.status = js_PurgeStream(link->jetstream, stream, &options, &attempts.code);
}

jsStreamInfo *jetstream_list(NatsLink *link, const char *stream, const char *filter, Error *err)
{
    jsOptions options = {.Stream.Info.SubjectsFilter = filter};
    jsStreamInfo *info = NULL;
    Attempts attempts = {.link = link};
    while (next_attempt(&attempts))
        attempts.status =
            js_GetStreamInfo(&info, link->jetstream, stream, &options, &attempts.code);
    return succeeded(&attempts, err) ? info : NULL;
}
