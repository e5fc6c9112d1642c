/* The event writer thread: stores each world's notifications in JetStream, a line each, in order
 * and exactly once. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "fleet/envelope.h"
#include "fleet/node.h"
#include "stream/stream.h"

enum { RETRY_MILLISECONDS = 100 };

typedef LIST(OwnedWorld *) OwnedWorldList;

static void add_line(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    (void)kind;
    OwnedWorld *owned = owned_of(peer);
    FleetNode *node = owned->node;
    uv_mutex_lock(&owned->lock);
    bool is_first = !owned->events.size;
    buffer_add(&owned->events, head.data, head.size);
    buffer_add(&owned->events, body.data, body.size);
    buffer_add_byte(&owned->events, '\n');
    owned->unstored += head.size + body.size + 1;
    uv_mutex_unlock(&owned->lock);
    if (!is_first)
        return;
    uv_mutex_lock(&node->lock);
    uv_cond_signal(&node->has_events);
    uv_mutex_unlock(&node->lock);
}

static size_t backlog(Peer *peer)
{
    return owned_of(peer)->unstored;
}

/* This subscription ends only when the world is destroyed. */
static void release(Peer *peer)
{
    owned_of(peer)->destroyed = true;
    owned_release(owned_of(peer));
}

void event_writer_listen(OwnedWorld *owned)
{
    assert(job_lock_is_held(&owned->runner->lock));
    Peer *peer = &owned->listener.peer;
    nats_peer_init(&owned->listener, owned, ACCESS_WATCH);
    peer->send = add_line;
    peer->backlog = backlog;
    peer->release = release;
    stream_subscribe(stream_of(owned->runner->session),
                     (Subscription){peer, .events = true, .states = true},
                     &(FrameSettings){FORMAT_JSON, .interval = UINT32_MAX});
}

static void write_loss(OwnedWorld *owned, Bytes line)
{
    Buffer *out = &owned->batch;
    cJSON *event = json_parse(line, &(Error){0});
    double tick = cJSON_GetNumberValue(envelope_param(event, "tick"));
    cJSON_Delete(event);
    buffer_add_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"events.lost\"");
    json_open_object(out, "params");
    json_text(out, "world", owned->runner->session->name);
    json_integer(out, "subscription", 0);
    json_double(out, "from", tick);
    json_double(out, "to", tick);
    buffer_add_text(out, ",\"count\":1}}\n");
    traffic_count(&owned->node->connections->traffic, TRAFFIC_EVENTS_LOST, 1);
}

/* Takes as many whole lines as fit a message. A line that is too long by itself is reported as
 * lost. */
static void take_batch(OwnedWorld *owned, size_t room)
{
    Buffer *events = &owned->events;
    uv_mutex_lock(&owned->lock);
    const uint8_t *end = memrchr(events->data, '\n', MIN(events->size, room));
    bool fits = end != NULL;
    end = fits ? end : memchr(events->data, '\n', events->size);
    Bytes lines = {events->data, (size_t)(end - events->data) + 1};
    buffer_add(&owned->batch, lines.data, lines.size);
    buffer_drop_front(events, lines.size);
    uv_mutex_unlock(&owned->lock);
    owned->batches++;
    if (fits)
        return;
    Buffer line = owned->batch;
    owned->batch = (Buffer){0};
    write_loss(owned, buffer_bytes(&line));
    owned->unstored += owned->batch.size - line.size;
    buffer_free(&line);
}

static bool send_batch(OwnedWorld *owned, const char *ack_inbox)
{
    NatsLink *link = &owned->node->traffic;
    if (!owned->batch.size)
        take_batch(owned, link_max_payload(link));
    NatsSubject subject = subject_format("%s.store.events.%s", link->fleet, owned->key.text);
    natsMsg *message = message_new(&(MessageHeaders){subject.text, ack_inbox, .term = owned->term},
                                   buffer_bytes(&owned->batch));
    natsMsgHeader_Set(message, "Nats-Msg-Id",
                      subject_format("%" PRIu64 "-%" PRIu64, owned->term, owned->batches).text);
    bool sent = link_is_up(link) && owned_may_publish(owned) &&
                natsConnection_PublishMsg(link->connection, message) == NATS_OK;
    natsMsg_Destroy(message);
    return sent;
}

static bool take_ack(OwnedWorld *owned, const natsMsg *ack)
{
    cJSON *json = json_parse(message_body(ack), &(Error){0});
    double sequence = cJSON_GetNumberValue(json_member(json, "seq"));
    cJSON_Delete(json);
    if (!(sequence > 0 && sequence < 0x1p63))
        return false;
    owned->stored = (uint64_t)sequence;
    owned->unstored -= owned->batch.size;
    owned->batch.size = 0;
    return true;
}

/* Sends a batch for each world, and only then waits for acknowledgements. Returns whether all
 * came. */
static bool store_round(FleetNode *node, const OwnedWorldList *owned_worlds, uint64_t round)
{
    NatsSubject inbox = subject_format("%s.%" PRIu64 ".", node->ack_inbox.text, round);
    size_t length = strlen(inbox.text);
    int awaited = 0, stored = 0;
    for (int i = 0; i < owned_worlds->count; i++)
        awaited += send_batch(owned_worlds->items[i], subject_format("%s%d", inbox.text, i).text);
    uint64_t deadline = clock_now() + NATS_TIMEOUT_MILLISECONDS * MILLISECOND;
    while (awaited && clock_now() < deadline && !node->output_stopped &&
           link_is_up(&node->traffic)) {
        natsMsg *ack = queue_take(&node->acks, RETRY_MILLISECONDS * MILLISECOND);
        if (ack && strncmp(natsMsg_GetSubject(ack), inbox.text, length) == 0) {
            unsigned long index = strtoul(natsMsg_GetSubject(ack) + length, NULL, 10);
            stored +=
                index < (size_t)owned_worlds->count && take_ack(owned_worlds->items[index], ack);
            awaited--;
        }
        natsMsg_Destroy(ack);
    }
    return stored == owned_worlds->count;
}

/* Waits for worlds that have events to store. Finds none once `output_stopped` is set. */
static void gather(FleetNode *node, OwnedWorldList *owned_worlds)
{
    uv_mutex_lock(&node->lock);
    for (owned_worlds->count = 0; !node->output_stopped;) {
        for (int i = 0; i < node->owned_worlds.count; i++) {
            if (node->owned_worlds.items[i]->unstored)
                LIST_PUSH(*owned_worlds, owned_retain(node->owned_worlds.items[i]));
        }
        if (owned_worlds->count)
            break;
        uv_cond_wait(&node->has_events, &node->lock);
    }
    uv_mutex_unlock(&node->lock);
}

void event_writer_run(void *context)
{
    FleetNode *node = context;
    OwnedWorldList owned_worlds = {0};
    for (uint64_t round = 0; gather(node, &owned_worlds), owned_worlds.count; round++) {
        if (!store_round(node, &owned_worlds, round))
            uv_sleep(RETRY_MILLISECONDS);
        for (int i = 0; i < owned_worlds.count; i++)
            owned_release(owned_worlds.items[i]);
    }
    free((void *)owned_worlds.items);
    nats_ReleaseThreadMemory();
}
