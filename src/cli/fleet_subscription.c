#include "cli/fleet_subscription.h"

#include <string.h>

#include "base/json_write.h"
#include "cli/fleet_client.h"
#include "fleet/envelope.h"
#include "fleet/world_record.h"
#include "os/threads.h"

enum { WAIT_MILLISECONDS = 20, ASK_MILLISECONDS = 250, SILENCE_MILLISECONDS = 2500 };

/* The client knows it by this number, whatever each daemon calls it. */
static const uint32_t SUBSCRIPTION = 1;

static bool wants(const FleetSubscription *subscription, const char *option, bool fallback)
{
    const cJSON *given = envelope_param(subscription->parsed, option);
    return given ? cJSON_IsTrue(given) : fallback;
}

/* Returns false for a message from before the latest move. */
static bool accept_term(FleetSubscription *subscription, uint64_t term)
{
    if (term > subscription->term) {
        subscription->in_sync = false;
        subscription->asked_at = 0;
        subscription->shown = (FrameHeader){0};
    }
    subscription->term = MAX(subscription->term, term);
    return term == subscription->term;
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
static bool wants_notification(const FleetSubscription *subscription, const cJSON *notification)
{
    if (strncmp(envelope_method(notification), "event", 5) != 0)
        return true;
    const char *name = cJSON_GetStringValue(envelope_param(notification, "name"));
    const char *actor = cJSON_GetStringValue(envelope_param(notification, "actor"));
    const cJSON *actors = envelope_param(subscription->parsed, "actors");
    if (!wants(subscription, "events", true))
        return false;
    if (name && strcmp(name, "state.change") == 0 && !wants(subscription, "states", false))
        return false;
    return !actors || !actor || !name || strcmp(name, "script.error") == 0 ||
           is_among(actors, actor);
}

/* The first match is the notification's own member, since quotes in a string are escaped. */
static void deliver_notification(FleetSubscription *subscription, Bytes line)
{
    static const char KEY[] = ",\"subscription\":";
    Buffer own = {0};
    buffer_add(&own, line.data, line.size);
    char *number = strstr((char *)buffer_text(&own), KEY);
    if (number && number[sizeof KEY - 1] == '0')
        number[sizeof KEY - 1] = (char)('0' + SUBSCRIPTION);
    transport_deliver(subscription->transport, FRAMING_TEXT, buffer_bytes(&own));
    buffer_free(&own);
}

/* Stored events are in the order of their terms, unless a daemon that has lost the world added
 * some. Frames run ahead of them, so they have a term of their own. */
static void take_events(FleetSubscription *subscription, natsMsg *batch, uint64_t sequence)
{
    subscription->last_event = sequence;
    uint64_t term = message_number(batch, TERM_HEADER);
    if (term < subscription->event_term)
        return;
    subscription->event_term = term;
    accept_term(subscription, term);
    Bytes rest = message_body(batch);
    for (const uint8_t *end; rest.size && (end = memchr(rest.data, '\n', rest.size));) {
        Bytes line = {rest.data, (size_t)(end - rest.data)};
        cJSON *notification = json_parse(line, &(Error){0});
        if (notification && wants_notification(subscription, notification))
            deliver_notification(subscription, line);
        cJSON_Delete(notification);
        rest = (Bytes){end + 1, rest.size - line.size - 1};
    }
}

/* A silent server swallows its share of direct gets, so the first wait is short. */
static void catch_up(FleetSubscription *subscription)
{
    NatsLink *link = subscription->link;
    NatsSubject stream = subject_format("%s-events", link->fleet),
                stored = subject_format("%s.store.events.%s", link->fleet,
                                        world_key_of(subscription->world).text);
    for (jsOptions options = {.Wait = ASK_MILLISECONDS};
         options.Wait <= NATS_TIMEOUT_MILLISECONDS;) {
        natsMsg *batch = NULL;
        jsDirectGetMsgOptions next = {subscription->last_event + 1, .NextBySubject = stored.text};
        natsStatus status = js_DirectGetMsg(&batch, link->jetstream, stream.text, &options, &next);
        if (status == NATS_OK)
            take_events(subscription, batch, MAX(natsMsg_GetSequence(batch), next.Sequence));
        else if (status == NATS_TIMEOUT)
            options.Wait *= 2;
        else
            return;
        natsMsg_Destroy(batch);
    }
}

static void on_events(FleetSubscription *subscription, natsMsg *batch)
{
    uint64_t sequence = message_number(batch, "Nats-Sequence");
    if (sequence <= subscription->last_event)
        return;
    if (message_number(batch, "Nats-Last-Sequence") <= subscription->last_event)
        take_events(subscription, batch, sequence);
    else
        catch_up(subscription);
}

static void on_heartbeat(FleetSubscription *subscription, natsMsg *heartbeat)
{
    subscription->in_sync &= message_number(heartbeat, FRAMES_HEADER) == subscription->sequence;
    if (message_number(heartbeat, EVENTS_HEADER) > subscription->last_event)
        catch_up(subscription);
}

/* A server that was silent passes on old frames when it comes back. */
static bool is_stale(const FrameHeader *header, const FrameHeader *shown)
{
    return header->epoch == shown->epoch ? header->tick < shown->tick
                                         : header->epoch < shown->epoch;
}

static void on_frame(FleetSubscription *subscription, Buffer *frame)
{
    enum { SUBSCRIPTION_OFFSET = 4 };
    FrameHeader header;
    ByteReader reader = {.rest = buffer_bytes(frame)};
    if (!frame_read_header(&reader, &header, &(Error){0}) ||
        is_stale(&header, &subscription->shown))
        return;
    subscription->in_sync =
        header.key || (subscription->in_sync && header.sequence == subscription->sequence);
    subscription->sequence = header.sequence + 1;
    memcpy(frame->data + SUBSCRIPTION_OFFSET, &SUBSCRIPTION, sizeof SUBSCRIPTION);
    if (!subscription->in_sync)
        return;
    subscription->shown = header;
    transport_deliver(subscription->transport, FRAMING_BINARY, buffer_bytes(frame));
}

/* Takes a reply to `subscribe`. Returns whether it was a success. */
static bool on_subscribe_reply(FleetSubscription *subscription, Bytes reply)
{
    cJSON *json = json_parse(reply, &(Error){0});
    const cJSON *result = json_member(json, "result");
    const char *subject = cJSON_GetStringValue(json_member(result, "subject"));
    double events = cJSON_GetNumberValue(json_member(result, "events"));
    bool succeeded = subject && events >= 0 && events < 0x1p63;
    if (succeeded && !subscription->frames)
        subscription->last_event = (uint64_t)events;
    if (succeeded && strcmp(subject, subscription->subject.text) != 0) {
        subscription->subject = subject_format("%s", subject);
        subscription_drain(&subscription->frames, NULL);
        subscription->frames = queue_subscribe(subscription->queue, subscription->link, subject);
    }
    cJSON_Delete(json);
    return succeeded;
}

static void on_message(FleetSubscription *subscription, natsMsg *message)
{
    const char *subject = natsMsg_GetSubject(message);
    bool is_reply = strcmp(subject, subscription->inbox.text) == 0;
    if (strcmp(subject, natsSubscription_GetSubject(subscription->events)) == 0) {
        on_events(subscription, message);
        return;
    }
    if (!accept_term(subscription, message_number(message, TERM_HEADER)))
        return;
    if (is_reply) {
        on_subscribe_reply(subscription, message_body(message));
        return;
    }
    subscription->heard_at = clock_now();
    if (!message_body(message).size)
        on_heartbeat(subscription, message);
    else if (reassembler_add(&subscription->reassembler, message))
        on_frame(subscription, &subscription->reassembler.whole);
}

/* Subscribing again brings a key frame, and starts the broadcast on a new daemon. */
void fleet_subscription_poll(FleetSubscription *subscription)
{
    uint64_t now = clock_now();
    bool is_silent = now > subscription->heard_at + SILENCE_MILLISECONDS * MILLISECOND;
    if ((is_silent || !subscription->in_sync) &&
        now > subscription->asked_at + ASK_MILLISECONDS * MILLISECOND) {
        subscription->asked_at = now;
        fleet_client_send(subscription->link, subscription->world,
                          buffer_bytes(&subscription->request), subscription->inbox.text);
        if (is_silent && link_is_up(subscription->link))
            catch_up(subscription);
    }
    natsMsg *message = queue_take(subscription->queue, WAIT_MILLISECONDS * MILLISECOND);
    if (message)
        on_message(subscription, message);
    natsMsg_Destroy(message);
}

static void subscribe_to_replies_and_events(FleetSubscription *subscription)
{
    NatsLink *link = subscription->link;
    subscription->inbox = subject_format("_INBOX.%s", fleet_id_random().text);
    subscription->replies = queue_subscribe(subscription->queue, link, subscription->inbox.text);
    subscription->events = queue_subscribe(
        subscription->queue, link,
        subject_format("%s.events.%s", link->fleet, world_key_of(subscription->world).text).text);
}

bool fleet_subscription_start(FleetSubscription *subscription, Bytes request)
{
    buffer_add(&subscription->request, request.data, request.size);
    subscription->parsed = json_parse(request, &(Error){0});
    const char *world = cJSON_GetStringValue(envelope_param(subscription->parsed, "world"));
    subscription->world = world ? world : "main";
    Buffer reply = {0};
    fleet_client_call(subscription->link, &(RequestTag){0}, request, &reply, &subscription->term);
    subscription->event_term = subscription->term;
    subscription->heard_at = clock_now();
    bool started = on_subscribe_reply(subscription, buffer_bytes(&reply));
    if (started) {
        subscribe_to_replies_and_events(subscription);
        reply.size = 0;
        envelope_open_result(&reply, subscription->parsed);
        json_integer(&reply, "subscription", SUBSCRIPTION);
        envelope_close_result(&reply);
    }
    transport_deliver(subscription->transport, FRAMING_TEXT, buffer_bytes(&reply));
    buffer_free(&reply);
    return started && subscription->events;
}

void fleet_subscription_end(FleetSubscription *subscription)
{
    subscription_drain(&subscription->replies, NULL);
    subscription_drain(&subscription->frames, NULL);
    subscription_drain(&subscription->events, NULL);
    cJSON_Delete(subscription->parsed);
    buffer_free(&subscription->request);
    buffer_free(&subscription->reassembler.whole);
}
