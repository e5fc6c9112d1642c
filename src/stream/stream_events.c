/* Sending events. A subscriber that falls far behind loses some, and is always told which. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/datum.h"
#include "base/hash.h"
#include "base/json_write.h"
#include "os/threads.h"
#include "stream/subscription.h"

/* Above all that frames may queue, so that frames are what a slow reader loses first. */
enum { EVENT_BACKLOG = 32 << 20 };

/* What surplus subscriptions get of each tick, however slow or busy the machine is. The unit is a
 * look at one event. */
enum { ASSURED_WORK = 1 << 18, WORK_TO_SEND = 8 };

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
    int64_t window = 2 + (int64_t)ceil(definition->rollback * definition->tick_rate);
    recent_keys_age(&subscription->sent_events, world->tick / window);
}

/* A hash of the parts of its id. */
static uint64_t event_key(const Event *event, int64_t tick, Bytes name, uint64_t ordinal)
{
    uint64_t hash = hash_text(hash_word(hash_word(0, (uint64_t)tick), ordinal),
                              event->actor ? event->actor : "");
    return hash_bytes(hash, name.data, name.size);
}

/* The key of the event that it retracts. Its data is {id, name}, and an id ends with the ordinal. A
 * script's event of this name may have any data, and then matches nothing. */
static uint64_t retracted_key(const Event *retraction, int64_t tick)
{
    DatumItem items[5] = {0};
    Bytes rest = retraction->data;
    for (int i = 0; i < COUNT_OF(items) && rest.size; i++)
        items[i] = datum_next(&rest);
    if (items[2].kind != DATUM_TEXT || items[4].kind != DATUM_TEXT)
        return 0;
    Bytes id = items[2].text;
    uint64_t ordinal = 0, place = 1;
    for (; id.size && id.data[id.size - 1] != ':'; id.size--, place *= 10)
        ordinal += place * (uint64_t)(id.data[id.size - 1] - '0');
    return event_key(retraction, tick, items[4].text, ordinal);
}

/* Notes that an event has been sent, or retracted, and returns whether that is a change. One id may
 * go back and forth, and the set only grows, so each change adds a key: an odd count means sent. */
static bool set_standing(RecentKeys *keys, uint64_t key, bool stands)
{
    uint64_t changes = 0;
    while (recent_keys_has(keys, hash_word(key, changes)))
        changes++;
    if (changes % 2 == stands)
        return false;
    recent_keys_add(keys, hash_word(key, changes));
    return true;
}

/* What a subscription sees changes, so a retraction goes by whether it was sent the event. */
static bool sees(Stream *stream, Subscription *subscription, const FrameSource *source,
                 const Event *event, int64_t tick)
{
    if (strcmp(event->name, "event.retracted") == 0)
        return set_standing(&subscription->sent_events, retracted_key(event, tick), false);
    if (subscription->view && !view_shows_event(&stream->views, subscription->view, event, tick))
        return false;
    if (event->actor &&
        (!selection_allows(&frame_source_settings(source)->selection, event->actor) ||
         (subscription->visible_events && !selector_covers(frame_source_selector(source), event))))
        return false;
    Bytes name = {(const uint8_t *)event->name, strlen(event->name)};
    set_standing(&subscription->sent_events, event_key(event, tick, name, (uint64_t)event->ordinal),
                 true);
    return true;
}

static bool wants(Stream *stream, Subscription *subscription, const FrameSource *source,
                  const Event *event, int64_t tick)
{
    if (event->kind == EVENT_STATE && !subscription->states)
        return false;
    bool is_for_all = event->kind == EVENT_ERROR || !event->actor;
    if (subscription->view || (subscription->visible_events && !is_for_all))
        return sees(stream, subscription, source, event, tick);
    /* It may have been sent the event before its actor was removed. */
    if (tick < subscription->renamed_before && strcmp(event->name, "event.retracted") == 0)
        return true;
    return is_for_all || selection_allows(&frame_source_settings(source)->selection, event->actor);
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

/* Returns how many. */
static int send_events(Stream *stream, const EventBatch *batch, Subscription *subscription,
                       const FrameSource *source)
{
    Peer *peer = subscription->peer;
    age_sent_events(subscription, stream->world);
    size_t backlog = peer->backlog(peer);
    Bytes head = buffer_bytes(subscription_open_notification(stream, subscription, "event"));
    /* Events are sent before the change that raised them is committed. */
    LogMark mark = *stream->log ? world_log_next(*stream->log) : (LogMark){0};
    Hold hold = {HOLD_EVENT, mark.log != NULL, .marks = &mark};
    int sent = 0;
    for (int i = 0; batch->first + i < batch->list->records.count; i++) {
        Event event = event_list_get(batch->list, batch->first + i);
        if (!wants(stream, subscription, source, &event, tick_of(stream, batch, i)))
            continue;
        if (subscription->lost.count || backlog > peer_scale_backlog(peer, EVENT_BACKLOG)) {
            count_loss(subscription, tick_of(stream, batch, i));
            continue;
        }
        Bytes text = event_text(stream, batch, i);
        peer_send_held(peer, &hold, MESSAGE_TEXT, head, text);
        backlog += head.size + text.size;
        sent++;
    }
    return sent;
}

/* Without a look at them, which is what there is no time for. */
static void lose_all(const Stream *stream, const EventBatch *batch, Subscription *subscription)
{
    int others = batch->list->records.count - 1;
    assert(!batch->ticks && !batch->first);
    count_loss(subscription, stream->world->tick);
    subscription->lost.count += others;
    traffic_count(subscription->peer->traffic, TRAFFIC_EVENTS_LOST, (uint64_t)others);
}

static void send_batch(Stream *stream, const EventBatch *batch)
{
    if (batch->first == batch->list->records.count)
        return;
    stream->event_texts.size = 0;
    stream->event_ends.count = 0;
    uint64_t share_end = clock_now() + (uint64_t)(0.25e9 / stream->world->definition->tick_rate);
    int64_t surplus_work = 0;
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++) {
            Subscription *subscription = &group->members.items[member];
            if (!subscription->events)
                continue;
            bool may_lose = subscription->is_surplus && !batch->ticks;
            if (may_lose && surplus_work > ASSURED_WORK && clock_now() > share_end) {
                lose_all(stream, batch, subscription);
                continue;
            }
            int64_t sent = send_events(stream, batch, subscription, group->source);
            surplus_work += may_lose ? batch->list->records.count + WORK_TO_SEND * sent : 0;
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
