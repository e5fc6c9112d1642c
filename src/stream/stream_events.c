/* Sending events. A subscriber that falls far behind loses some, and is always told which. */
#include <assert.h>

#include "base/json_write.h"
#include "stream/subscription.h"

/* Above all that frames may queue, so that frames are what a slow reader loses first. */
enum { EVENT_BACKLOG = 32 << 20 };

/* The events of a list from `first` on. `ticks` is NULL if all are of the world's tick. */
typedef struct {
    const EventList *list;
    const int64_t *ticks;
    int first;
} EventBatch;

static int64_t tick_of(const Stream *stream, const EventBatch *batch, int index)
{
    return batch->ticks ? batch->ticks[batch->first + index] : stream->world->tick;
}

void subscription_report_loss(Stream *stream, Subscription *subscription, bool now)
{
    Peer *peer = subscription->peer;
    if (!subscription->lost.count ||
        (!now && peer->backlog(peer) > peer_scale_backlog(peer, EVENT_BACKLOG) / 2))
        return;
    Buffer *message = subscription_open_notification(stream, subscription, "events.lost");
    json_integer(message, "from", subscription->lost.from);
    json_integer(message, "to", subscription->lost.to);
    json_integer(message, "count", subscription->lost.count);
    buffer_add_text(message, "}}");
    peer->send(peer, MESSAGE_TEXT, buffer_bytes(message), (Bytes){0});
    subscription->lost.count = 0;
}

static bool wants(const Subscription *subscription, const Names *actors, const Event *event)
{
    if (event->kind == EVENT_STATE && !subscription->states)
        return false;
    return !actors || !event->actor || event->kind == EVENT_ERROR ||
           names_find(actors, event->actor) >= 0;
}

/* Events are written when someone first wants them, once for all subscribers. */
static Bytes event_text(Stream *stream, const EventBatch *batch, int index)
{
    Buffer *texts = &stream->event_texts;
    while (stream->event_ends.count <= index) {
        Event event = event_list_get(batch->list, batch->first + stream->event_ends.count);
        buffer_add_byte(texts, ',');
        event_write_json(texts, &event, tick_of(stream, batch, stream->event_ends.count));
        buffer_add_text(texts, "}}");
        LIST_PUSH(stream->event_ends, texts->size);
    }
    size_t start = index ? stream->event_ends.items[index - 1] : 0;
    return (Bytes){texts->data + start, stream->event_ends.items[index] - start};
}

static void count_loss(Subscription *subscription, int64_t tick)
{
    traffic_count(subscription->peer->traffic, TRAFFIC_EVENTS_LOST, 1);
    bool first = !subscription->lost.count++;
    subscription->lost.from = first ? tick : MIN(subscription->lost.from, tick);
    subscription->lost.to = first ? tick : MAX(subscription->lost.to, tick);
}

static void send_events(Stream *stream, const EventBatch *batch, Subscription *subscription,
                        const Names *actors)
{
    Peer *peer = subscription->peer;
    size_t backlog = peer->backlog(peer);
    Bytes head = buffer_bytes(subscription_open_notification(stream, subscription, "event"));
    for (int i = 0; batch->first + i < batch->list->records.count; i++) {
        Event event = event_list_get(batch->list, batch->first + i);
        if (!wants(subscription, actors, &event))
            continue;
        if (subscription->lost.count || backlog > peer_scale_backlog(peer, EVENT_BACKLOG)) {
            count_loss(subscription, tick_of(stream, batch, i));
            continue;
        }
        Bytes text = event_text(stream, batch, i);
        peer->send(peer, MESSAGE_TEXT, head, text);
        backlog += head.size + text.size;
    }
}

static void send_batch(Stream *stream, const EventBatch *batch)
{
    if (batch->first == batch->list->records.count)
        return;
    stream->event_texts.size = 0;
    stream->event_ends.count = 0;
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++) {
            Subscription *subscription = &group->members.items[member];
            if (subscription->events)
                send_events(stream, batch, subscription,
                            frame_source_settings(group->source)->actors);
        }
    }
}

void stream_send_events(Stream *stream)
{
    send_batch(stream, &(EventBatch){.list = &stream->world->events});
}

void stream_send_corrections(Stream *stream, const EventCorrections *corrections, int first)
{
    assert(first >= 0 && first <= corrections->events.records.count);
    send_batch(stream, &(EventBatch){&corrections->events, corrections->ticks.items, first});
}
