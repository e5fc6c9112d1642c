/* Listens to a world's notifications, and keeps them, a line each, until the log takes them. */
#include <assert.h>
#include <string.h>

#include "base/json_write.h"
#include "fleet/envelope.h"
#include "fleet/node.h"
#include "stream/stream.h"

static void add_line(OwnedWorld *owned, uint64_t position, Bytes head, Bytes body)
{
    EventQueue *queue = &owned->events;
    uv_mutex_lock(&owned->lock);
    bool is_first = !queue->runs.count;
    if (is_first || queue->runs.items[queue->runs.count - 1].position < position)
        LIST_PUSH(queue->runs, (EventRun){.position = position});
    queue->runs.items[queue->runs.count - 1].size += head.size + body.size + 1;
    buffer_add(&queue->lines, head.data, head.size);
    buffer_add(&queue->lines, body.data, body.size);
    buffer_add_byte(&queue->lines, '\n');
    queue->first_position = queue->runs.items[0].position;
    owned->unstored += head.size + body.size + 1;
    uv_mutex_unlock(&owned->lock);
    if (is_first)
        queue_wake(&owned->node->acks);
}

static void add_event(Peer *peer, const Hold *hold, MessageKind kind, Bytes head, Bytes body)
{
    (void)kind;
    add_line(owned_of(peer), hold->marks[0].position, head, body);
}

/* That the world is destroyed is told only once its key has gone. */
static void add_notification(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    (void)kind;
    const WorldRunner *runner = owned_of(peer)->runner;
    add_line(owned_of(peer), runner->destroyed ? NEVER : session_log_mark(runner->session).position,
             head, body);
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

void event_queue_listen(OwnedWorld *owned)
{
    assert(job_lock_is_held(&owned->runner->lock));
    Peer *peer = &owned->events.listener.peer;
    nats_peer_init(&owned->events.listener, owned, ACCESS_WATCH);
    owned->events.first_position = NEVER;
    peer->send = add_notification;
    peer->send_held = add_event;
    peer->backlog = backlog;
    peer->release = release;
    stream_subscribe(stream_of(owned->runner->session),
                     (Subscription){peer, .events = true, .states = true},
                     &(FrameSettings){FORMAT_JSON, .interval = UINT32_MAX});
}

static void write_loss(OwnedWorld *owned, Bytes line, Buffer *out)
{
    size_t before = out->size;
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
    owned->unstored += out->size - before - line.size;
    traffic_count(&owned->node->connections->traffic, TRAFFIC_EVENTS_LOST, 1);
}

void event_queue_take(OwnedWorld *owned, uint64_t position, Buffer *out)
{
    EventQueue *queue = &owned->events;
    size_t size = 0, room = link_max_payload(&owned->node->log_link);
    int count = 0;
    uv_mutex_lock(&owned->lock);
    for (; count < queue->runs.count && queue->runs.items[count].position <= position; count++)
        size += queue->runs.items[count].size;
    for (size_t done = 0; done < size;) {
        Bytes lines = first_lines((Bytes){queue->lines.data + done, size - done}, room);
        if (lines.size > room)
            write_loss(owned, lines, out);
        else
            buffer_add(out, lines.data, lines.size);
        done += lines.size;
    }
    if (count) {
        buffer_drop_front(&queue->lines, size);
        queue->runs.count -= count;
        memmove(queue->runs.items, queue->runs.items + count,
                sizeof(EventRun) * (size_t)queue->runs.count);
        queue->first_position = queue->runs.count ? queue->runs.items[0].position : NEVER;
    }
    uv_mutex_unlock(&owned->lock);
}
