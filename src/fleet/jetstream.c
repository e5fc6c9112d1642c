#include "fleet/jetstream.h"

#include <inttypes.h>

#include "io/json_read.h"
#include "os/threads.h"

enum { RETRY_MILLISECONDS = 100 };

typedef struct {
    NatsLink *link;
    uint64_t deadline; /* 0 before the first attempt */
    natsStatus status;
    jsErrCode code;
} Attempts;

/* An error without a code is not JetStream's answer, but a timeout or a lost connection. */
static bool is_passing(jsErrCode code)
{
    return !code || code == JSClusterNotAvailErr || code == JSStreamSequenceNotMatchErr;
}

/* Nobody responds for a stream without a leader. */
static bool may_pass(const Attempts *attempts)
{
    return attempts->status == NATS_NO_RESPONDERS ||
           (attempts->status != NATS_OK && is_passing(attempts->code));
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

bool jetstream_get(NatsLink *link, const char *stream, const char *subject, uint64_t sequence,
                   natsMsg **message, Error *err)
{
    Attempts attempts = {.link = link};
    *message = NULL;
    while (next_attempt(&attempts))
        attempts.status =
            sequence
                ? js_GetMsg(message, link->jetstream, stream, sequence, NULL, &attempts.code)
                : js_GetLastMsg(message, link->jetstream, stream, subject, NULL, &attempts.code);
    return attempts.code == JSNoMessageFoundErr || succeeded(&attempts, err);
}

bool jetstream_read(NatsLink *link, const char *stream, const char *subject, Buffer *out,
                    uint64_t *sequence, Error *err)
{
    natsMsg *message;
    bool read = jetstream_get(link, stream, subject, *sequence, &message, err);
    *sequence = message ? natsMsg_GetSequence(message) : 0;
    if (message)
        buffer_add(out, message_body(message).data, message_body(message).size);
    natsMsg_Destroy(message);
    return read;
}

/* A cluster of nats-server 2.9 checks a sequence number other than 0 before the write is agreed on,
 * so two that race can both pass. Ids are checked afterwards, and those two have the same. */
void jetstream_expect_last(natsMsg *message, uint64_t sequence)
{
    natsMsgHeader_Set(message, "Nats-Expected-Last-Subject-Sequence",
                      subject_format("%" PRIu64, sequence).text);
    if (sequence)
        natsMsgHeader_Set(message, "Nats-Msg-Id", subject_format("after-%" PRIu64, sequence).text);
}

StoreResult jetstream_publish(NatsLink *link, natsMsg *message, uint64_t *sequence, Error *err)
{
    jsPubAck *ack = NULL;
    Attempts attempts = {.link = link};
    while (next_attempt(&attempts))
        attempts.status = js_PublishMsg(&ack, link->jetstream, message, NULL, &attempts.code);
    if (!succeeded(&attempts, err) || !ack)
        return attempts.code == JSStreamWrongLastSequenceErr ? STORE_CONFLICT : STORE_FAILED;
    StoreResult result = ack->Duplicate ? STORE_CONFLICT : STORE_DONE;
    if (ack->Duplicate)
        error_format(err, "another write came first");
    else
        *sequence = ack->Sequence;
    jsPubAck_Destroy(ack);
    return result;
}

StoreResult jetstream_append_after(NatsLink *link, const char *subject, Bytes body,
                                   const char *first_id, uint64_t *sequence, Error *err)
{
    natsMsg *message = message_new(&(MessageHeaders){.subject = subject}, body);
    jetstream_expect_last(message, *sequence);
    if (first_id && !*sequence)
        natsMsgHeader_Set(message, "Nats-Msg-Id", first_id);
    StoreResult result = jetstream_publish(link, message, sequence, err);
    natsMsg_Destroy(message);
    return result;
}

JetStreamAck jetstream_read_ack(const natsMsg *reply, uint64_t *sequence, Error *err)
{
    cJSON *json = json_parse(message_body(reply), &(Error){0});
    const cJSON *error = json_member(json, "error");
    double number = cJSON_GetNumberValue(json_member(json, "seq"));
    double code = cJSON_GetNumberValue(json_member(error, "err_code"));
    const char *why = cJSON_GetStringValue(json_member(error, "description"));
    JetStreamAck kind = ACK_TRY_AGAIN;
    if (!error && number > 0 && number < 0x1p63) {
        *sequence = (uint64_t)number;
        kind = cJSON_IsTrue(json_member(json, "duplicate")) ? ACK_DUPLICATE : ACK_STORED;
    } else if (code == JSStreamWrongLastSequenceErr) {
        kind = ACK_CONFLICT;
    } else if (why && code > 0 && code < INT32_MAX && !is_passing((jsErrCode)code)) {
        error_format(err, "%.300s", why);
        kind = ACK_REFUSED;
    }
    cJSON_Delete(json);
    return kind;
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
