#include "fleet/fleet_subscription.h"

#include <string.h>

#include "base/json_write.h"
#include "fleet/envelope.h"
#include "fleet/fleet_client.h"
#include "fleet/world_record.h"
#include "os/threads.h"
#include "wire/frame.h"

enum { WAIT_MILLISECONDS = 20, ASK_MILLISECONDS = 250, SILENCE_MILLISECONDS = 2500 };

/* The client knows it by this number, whatever each daemon calls it. */
static const uint32_t SUBSCRIPTION = 1;

static bool wants(const FleetSubscription *follower, const char *option, bool fallback)
{
    const cJSON *given = envelope_param(follower->parsed, option);
    return given ? cJSON_IsTrue(given) : fallback;
}

/* Returns false for a message from before the latest move. */
static bool accept_term(FleetSubscription *follower, uint64_t term)
{
    if (term > follower->term) {
        follower->in_step = false;
        follower->asked_at = 0;
    }
    follower->term = MAX(follower->term, term);
    return term == follower->term;
}

static bool is_among(const cJSON *names, const char *name)
{
    for (const cJSON *each = names->child; each; each = each->next) {
        if (strcmp(each->valuestring, name) == 0)
            return true;
    }
    return false;
}

/* A world's events are stored once for everybody, so each reader chooses its own. */
static bool wants_notification(const FleetSubscription *follower, const cJSON *notification)
{
    if (strncmp(envelope_method(notification), "event", 5) != 0)
        return true;
    const char *name = cJSON_GetStringValue(envelope_param(notification, "name"));
    const char *actor = cJSON_GetStringValue(envelope_param(notification, "actor"));
    const cJSON *actors = envelope_param(follower->parsed, "actors");
    if (!wants(follower, "events", true))
        return false;
    if (name && strcmp(name, "state.change") == 0 && !wants(follower, "states", false))
        return false;
    return !actors || !actor || !name || strcmp(name, "script.error") == 0 ||
           is_among(actors, actor);
}

/* The first match is the notification's own member, since in a text the quotes are escaped. */
static void deliver_notification(FleetSubscription *follower, Bytes line)
{
    static const char KEY[] = ",\"subscription\":";
    Buffer own = {0};
    buffer_add(&own, line.data, line.size);
    char *number = strstr((char *)buffer_text(&own), KEY);
    if (number && number[sizeof KEY - 1] == '0')
        number[sizeof KEY - 1] = (char)('0' + SUBSCRIPTION);
    follower->deliver(follower->context, MESSAGE_TEXT, buffer_bytes(&own));
    buffer_free(&own);
}

/* Stored events are in the order of their terms, unless a daemon that has lost the world added
 * some. Frames run ahead of them, so they have a term of their own. */
static void take_events(FleetSubscription *follower, natsMsg *batch, uint64_t sequence)
{
    follower->last_event = sequence;
    uint64_t term = message_number(batch, TERM_HEADER);
    if (term < follower->event_term)
        return;
    follower->event_term = term;
    accept_term(follower, term);
    Bytes rest = message_body(batch);
    for (const uint8_t *end; rest.size && (end = memchr(rest.data, '\n', rest.size));) {
        Bytes line = {rest.data, (size_t)(end - rest.data)};
        cJSON *notification = json_parse(line, &(Error){0});
        if (notification && wants_notification(follower, notification))
            deliver_notification(follower, line);
        cJSON_Delete(notification);
        rest = (Bytes){end + 1, rest.size - line.size - 1};
    }
}

static void catch_up(FleetSubscription *follower)
{
    NatsLink *link = follower->link;
    NatsSubject stream = subject_format("%s-events", link->fleet),
                stored = subject_format("%s.store.events.%s", link->fleet,
                                        token_of(follower->world).text);
    for (natsMsg *batch = NULL;; natsMsg_Destroy(batch)) {
        jsDirectGetMsgOptions next = {follower->last_event + 1, .NextBySubject = stored.text};
        if (js_DirectGetMsg(&batch, link->jetstream, stream.text, NULL, &next) != NATS_OK)
            return;
        take_events(follower, batch, MAX(natsMsg_GetSequence(batch), next.Sequence));
    }
}

static void hear_events(FleetSubscription *follower, natsMsg *batch)
{
    uint64_t sequence = message_number(batch, "Nats-Sequence");
    if (sequence <= follower->last_event)
        return;
    if (message_number(batch, "Nats-Last-Sequence") <= follower->last_event)
        take_events(follower, batch, sequence);
    else
        catch_up(follower);
}

static void hear_heartbeat(FleetSubscription *follower, natsMsg *heartbeat)
{
    follower->in_step &= message_number(heartbeat, FRAMES_HEADER) == follower->sequence;
    if (message_number(heartbeat, EVENTS_HEADER) > follower->last_event)
        catch_up(follower);
}

static void hear_frame(FleetSubscription *follower, Buffer *frame)
{
    enum { SUBSCRIPTION_OFFSET = 4 };
    FrameHeader header;
    ByteReader reader = {.rest = buffer_bytes(frame)};
    if (!frame_read_header(&reader, &header, &(Error){0}))
        return;
    follower->in_step = header.key || (follower->in_step && header.sequence == follower->sequence);
    follower->sequence = header.sequence + 1;
    memcpy(frame->data + SUBSCRIPTION_OFFSET, &SUBSCRIPTION, sizeof SUBSCRIPTION);
    if (follower->in_step)
        follower->deliver(follower->context, MESSAGE_BINARY, buffer_bytes(frame));
}

/* Takes a reply to `subscribe`. Returns whether it was a success. */
static bool tune_in(FleetSubscription *follower, Bytes reply)
{
    cJSON *json = json_parse(reply, &(Error){0});
    const cJSON *result = json_member(json, "result");
    const char *subject = cJSON_GetStringValue(json_member(result, "subject"));
    double events = cJSON_GetNumberValue(json_member(result, "events"));
    bool succeeded = subject && events >= 0 && events < 0x1p63;
    if (succeeded && !follower->frames)
        follower->last_event = (uint64_t)events;
    if (succeeded && strcmp(subject, follower->subject.text) != 0) {
        follower->subject = subject_format("%s", subject);
        subscription_drain(&follower->frames, NULL);
        follower->frames = queue_subscribe(follower->queue, follower->link, subject, NULL);
    }
    cJSON_Delete(json);
    return succeeded;
}

static void hear(FleetSubscription *follower, natsMsg *message)
{
    const char *subject = natsMsg_GetSubject(message);
    bool is_reply = strcmp(subject, follower->inbox.text) == 0;
    if (strcmp(subject, natsSubscription_GetSubject(follower->events)) == 0) {
        hear_events(follower, message);
        return;
    }
    if (!accept_term(follower, message_number(message, TERM_HEADER)))
        return;
    if (is_reply) {
        tune_in(follower, message_body(message));
        return;
    }
    follower->heard_at = clock_now();
    if (!message_body(message).size)
        hear_heartbeat(follower, message);
    else if (assembly_add(&follower->assembly, message))
        hear_frame(follower, &follower->assembly.whole);
}

/* Subscribing again brings a key frame, and starts the broadcast on a new daemon. */
void follower_work(FleetSubscription *follower)
{
    uint64_t now = clock_now();
    bool is_silent = now > follower->heard_at + SILENCE_MILLISECONDS * MILLISECOND;
    if ((is_silent || !follower->in_step) &&
        now > follower->asked_at + ASK_MILLISECONDS * MILLISECOND) {
        follower->asked_at = now;
        caller_send(follower->link, follower->world, buffer_bytes(&follower->request),
                    follower->inbox.text);
        if (is_silent && link_is_up(follower->link))
            catch_up(follower);
    }
    natsMsg *message = queue_take(follower->queue, WAIT_MILLISECONDS * MILLISECOND);
    if (message)
        hear(follower, message);
    natsMsg_Destroy(message);
}

static void listen_for_news(FleetSubscription *follower)
{
    NatsLink *link = follower->link;
    follower->inbox = subject_format("_INBOX.%s", id_random().text);
    follower->replies = queue_subscribe(follower->queue, link, follower->inbox.text, NULL);
    follower->events = queue_subscribe(
        follower->queue, link,
        subject_format("%s.events.%s", link->fleet, token_of(follower->world).text).text, NULL);
}

bool follower_start(FleetSubscription *follower, Bytes request)
{
    buffer_add(&follower->request, request.data, request.size);
    follower->parsed = json_parse(request, &(Error){0});
    const char *world = cJSON_GetStringValue(envelope_param(follower->parsed, "world"));
    follower->world = world ? world : "main";
    Buffer reply = {0};
    caller_call(follower->link, request, &reply, &follower->term);
    follower->event_term = follower->term;
    follower->heard_at = clock_now();
    bool started = tune_in(follower, buffer_bytes(&reply));
    if (started) {
        listen_for_news(follower);
        reply.size = 0;
        envelope_open_result(&reply, follower->parsed);
        json_integer(&reply, "subscription", SUBSCRIPTION);
        envelope_close_result(&reply);
    }
    follower->deliver(follower->context, MESSAGE_TEXT, buffer_bytes(&reply));
    buffer_free(&reply);
    return started && follower->events;
}

void follower_end(FleetSubscription *follower)
{
    subscription_drain(&follower->replies, NULL);
    subscription_drain(&follower->frames, NULL);
    subscription_drain(&follower->events, NULL);
    cJSON_Delete(follower->parsed);
    buffer_free(&follower->request);
    buffer_free(&follower->assembly.whole);
}
