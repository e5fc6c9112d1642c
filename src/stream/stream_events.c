/* Sending events. A subscriber that falls far behind loses some, and is always told which. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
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

/* Forgets the events that are too old to be retracted. */
static void age_sent_events(Subscription *subscription, const World *world)
{
    const WorldDefinition *definition = world->definition;
    int64_t window =
        world->tick / (2 + (int64_t)ceil(definition->rollback * definition->tick_rate));
    if (window == subscription->sent_window)
        return;
    KeySet oldest = subscription->sent_events[1];
    key_set_clear(&oldest);
    subscription->sent_events[1] = subscription->sent_events[0];
    subscription->sent_events[0] = oldest;
    subscription->sent_window = window;
}

/* What a subscription sees changes, so a retraction goes by whether it was sent the event. */
static bool sees(Subscription *subscription, const FrameSource *source, const Event *event,
                 int64_t tick, bool is_correction)
{
    Selector *view = frame_source_settings(source)->view;
    KeySet *sent = subscription->sent_events;
    if (is_correction && strcmp(event->name, "event.retracted") == 0) {
        uint64_t key = hash_text((uint64_t)tick, event->actor);
        return key_set_has(&sent[0], key) || key_set_has(&sent[1], key);
    }
    if (view)
        selector_update(view);
    if (!selection_allows(&frame_source_settings(source)->selection, event->actor) ||
        (view && !selector_covers(view, event)) ||
        (subscription->visible_events && !selector_covers(frame_source_selector(source), event)))
        return false;
    key_set_add(&sent[0], hash_text((uint64_t)tick, event->actor));
    return true;
}

static bool wants(Subscription *subscription, const FrameSource *source, const Event *event,
                  int64_t tick, bool is_correction)
{
    const FrameSettings *settings = frame_source_settings(source);
    if (event->kind == EVENT_STATE && !subscription->states)
        return false;
    if (event->kind == EVENT_ERROR)
        return !settings->view;
    if (!event->actor)
        return true;
    if (settings->view || subscription->visible_events)
        return sees(subscription, source, event, tick, is_correction);
    return selection_allows(&settings->selection, event->actor);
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
                        const FrameSource *source)
{
    Peer *peer = subscription->peer;
    age_sent_events(subscription, stream->world);
    size_t backlog = peer->backlog(peer);
    Bytes head = buffer_bytes(subscription_open_notification(stream, subscription, "event"));
    /* Events are sent before the change that raised them is committed. */
    LogMark mark = *stream->log ? world_log_next(*stream->log) : (LogMark){0};
    Hold hold = {HOLD_EVENT, mark.log != NULL, .marks = &mark};
    for (int i = 0; batch->first + i < batch->list->records.count; i++) {
        Event event = event_list_get(batch->list, batch->first + i);
        if (!wants(subscription, source, &event, tick_of(stream, batch, i), batch->ticks != NULL))
            continue;
        if (subscription->lost.count || backlog > peer_scale_backlog(peer, EVENT_BACKLOG)) {
            count_loss(subscription, tick_of(stream, batch, i));
            continue;
        }
        Bytes text = event_text(stream, batch, i);
        peer_send_held(peer, &hold, MESSAGE_TEXT, head, text);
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
                send_events(stream, batch, subscription, group->source);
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
