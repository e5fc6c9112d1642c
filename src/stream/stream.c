#include "stream/stream.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "base/json_write.h"
#include "stream/frame_share.h"

/* Joining encoders that are in use takes a second key frame, which a slow link cannot afford. */
static bool must_start_apart(const Stream *stream, const Subscription *subscription,
                             const FrameSettings *settings)
{
    if (subscription->frames == FRAMES_OFF || settings->format == FORMAT_JSON ||
        !pacer_is_slow(subscription->peer->pacer, 0, pacer_now()))
        return false;
    for (int i = 0; i < stream->groups.count; i++) {
        const FrameSettings *other = frame_source_settings(stream->groups.items[i].source);
        if (other->format == settings->format && other->interval == settings->interval)
            return true;
    }
    return false;
}

enum { ASSURED_SUBSCRIPTIONS = 16 };

static SubscriberGroup *group_for(Stream *stream, const FrameSettings *settings, bool is_apart)
{
    bool may_share = !is_apart && !settings->selection.has_near && !settings->view;
    for (int i = 0; may_share && i < stream->groups.count; i++) {
        if (frame_source_serves(stream->groups.items[i].source, settings))
            return &stream->groups.items[i];
    }
    LIST_PUSH(stream->groups, (SubscriberGroup){.source = frame_source_new(
                                                    &stream->encoders, &stream->index, settings)});
    return &stream->groups.items[stream->groups.count - 1];
}

size_t stream_estimate_memory(Stream *stream, const FrameSettings *settings)
{
    actor_index_invalidate(&stream->index);
    Selector *selector = selector_new(&stream->index, &settings->selection, settings->view);
    size_t bytes = selected_actors_memory(selector_update(selector));
    selector_free(selector);
    return bytes;
}

static void charge(Subscription *subscription, size_t memory)
{
    memory_account_add(subscription->peer->memory, HELD_SUBSCRIPTIONS,
                       (int64_t)memory - (int64_t)subscription->memory);
    subscription->memory = memory;
}

static void charge_group(SubscriberGroup *group)
{
    size_t each = frame_source_memory(group->source) / (size_t)group->members.count;
    for (int i = 0; i < group->members.count; i++)
        charge(&group->members.items[i], each);
}

static void charge_all(Stream *stream)
{
    stream->growth = 0;
    for (int i = 0; i < stream->groups.count; i++)
        charge_group(&stream->groups.items[i]);
}

void stream_subscribe(Stream *stream, Subscription subscription, const FrameSettings *settings)
{
    assert(settings->interval >= 1);
    subscription.is_paced = must_start_apart(stream, &subscription, settings);
    SubscriberGroup *group = group_for(stream, settings, subscription.is_paced);
    if (subscription.is_paced)
        frame_source_set_private(group->source, true);
    /* A loss for time counts all of the world's events, which a player must not learn. */
    subscription.is_surplus =
        subscription.is_rationed && !subscription.view &&
        stream_count_subscriptions(stream, subscription.peer) >= ASSURED_SUBSCRIPTIONS;
    subscription.peer->retain(subscription.peer);
    LIST_PUSH(group->members, subscription);
    if (subscription.view && subscription.frames != FRAMES_OFF && settings->format != FORMAT_HAIR) {
        subscription.view->interval = settings->interval;
        subscription.view->takes_recipes = settings->format == FORMAT_RECIPE;
        subscription.view->mixed_rates = settings->mixed_rates;
    }
    actor_index_invalidate(&stream->index);
    if (subscription.visible_events)
        selector_update(frame_source_selector(group->source));
    if (subscription.frames != FRAMES_OFF)
        subscriber_group_send_key(stream, group, &group->members.items[group->members.count - 1]);
    charge_group(group);
}

static uint64_t key_of(const Peer *peer, int64_t id)
{
    return hash_word(hash_word(0, (uintptr_t)peer), (uint64_t)id);
}

static void index_subscriptions(Stream *stream)
{
    SubscriptionIndex *index = &stream->found;
    index->places.count = index->misses = 0;
    hash_index_clear(&index->keys);
    for (int i = 0; i < stream->groups.count; i++) {
        const SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++) {
            const Subscription *subscription = &group->members.items[member];
            LIST_PUSH(index->places, (SubscriptionPlace){i, member});
            hash_index_add(&index->keys, key_of(subscription->peer, subscription->id));
        }
    }
}

static bool is_at(const Stream *stream, SubscriptionPlace place, const Peer *peer, int64_t id)
{
    if (place.group >= stream->groups.count)
        return false;
    const SubscriberGroup *group = &stream->groups.items[place.group];
    return place.member < group->members.count && group->members.items[place.member].peer == peer &&
           group->members.items[place.member].id == id;
}

/* Subscriptions move as others end, so the index is only a guess. It is made anew once it has been
 * wrong so often that this costs less than the searches did. */
SubscriberGroup *stream_find(Stream *stream, const Peer *peer, int64_t id, int *member)
{
    enum { MAX_MISSES = 16 };
    int guess = hash_index_find(&stream->found.keys, key_of(peer, id));
    SubscriptionPlace place =
        guess >= 0 ? stream->found.places.items[guess] : (SubscriptionPlace){0};
    if (!is_at(stream, place, peer, id)) {
        if (++stream->found.misses > MAX_MISSES)
            index_subscriptions(stream);
        place = (SubscriptionPlace){0};
    }
    while (place.group < stream->groups.count && !is_at(stream, place, peer, id)) {
        if (++place.member == stream->groups.items[place.group].members.count)
            place = (SubscriptionPlace){.group = place.group + 1};
    }
    *member = place.member;
    return place.group < stream->groups.count ? &stream->groups.items[place.group] : NULL;
}

int stream_count_subscriptions(const Stream *stream, const Peer *peer)
{
    int count = 0;
    for (int i = 0; i < stream->groups.count; i++) {
        const SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++)
            count += group->members.items[member].peer == peer;
    }
    return count;
}

/* A group goes with its last member. */
void stream_unsubscribe(Stream *stream, SubscriberGroup *group, int member)
{
    assert(member >= 0 && member < group->members.count);
    Subscription *leaving = &group->members.items[member];
    subscription_report_loss(stream, leaving, true);
    charge(leaving, 0);
    leaving->peer->release(leaving->peer);
    recent_keys_free(&leaving->sent_events);
    memmove(leaving, leaving + 1, sizeof *leaving * (size_t)(--group->members.count - member));
    if (group->members.count)
        return;
    frame_source_free(group->source);
    free(group->members.items);
    const SubscriberGroup *last = &stream->groups.items[--stream->groups.count];
    memmove(group, group + 1, sizeof *group * (size_t)(last - group));
}

static void drop_subscriptions(Stream *stream, bool closed_only)
{
    for (int i = stream->groups.count - 1; i >= 0; i--) {
        SubscriberGroup *group = &stream->groups.items[i];
        for (int member = group->members.count - 1; member >= 0; member--) {
            Peer *peer = group->members.items[member].peer;
            if (!closed_only || peer->is_closed(peer))
                stream_unsubscribe(stream, group, member);
        }
    }
}

static bool is_anyone(const Subscription *subscription, const View *view)
{
    (void)subscription, (void)view;
    return true;
}

/* With NULL, whether it is no player's. */
static bool is_of_view(const Subscription *subscription, const View *view)
{
    return subscription->view == view;
}

typedef bool Audience(const Subscription *subscription, const View *view);

static void notify(Stream *stream, Audience *hears, const View *view, const char *method,
                   Bytes params)
{
    Buffer *message = stream_open_notification(stream, method);
    json_verbatim(message, NULL, params);
    json_close_object(message);
    KeySet told = {0};
    for (int i = 0; i < stream->groups.count; i++) {
        const SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++) {
            Peer *peer = group->members.items[member].peer;
            if (key_set_has(&told, key_of(peer, 0)) || !hears(&group->members.items[member], view))
                continue;
            key_set_add(&told, key_of(peer, 0));
            peer->send(peer, MESSAGE_TEXT, buffer_bytes(message), (Bytes){0});
        }
    }
    free(told.slots);
}

void stream_notify(Stream *stream, const char *method, Bytes params)
{
    /* Its message quotes the script, and may name any actor. */
    bool is_private = strcmp(method, "world.reload_failed") == 0;
    notify(stream, is_private ? is_of_view : is_anyone, NULL, method, params);
}

void stream_remove_view(Stream *stream, View *view)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", stream->world_name);
    json_text(&params, "view", view->grant->view);
    json_close_object(&params);
    notify(stream, is_of_view, view, "view.removed", buffer_bytes(&params));
    buffer_free(&params);
    for (int i = stream->groups.count - 1; i >= 0; i--) {
        SubscriberGroup *group = &stream->groups.items[i];
        /* A player's subscription shares its group with no other. */
        if (group->members.items[0].view == view)
            stream_unsubscribe(stream, group, 0);
    }
    views_remove(&stream->views, view);
}

static void report_losses(Stream *stream, bool now)
{
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++)
            subscription_report_loss(stream, &group->members.items[member], now);
    }
}

static void on_closed(void *context)
{
    Stream *stream = context;
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", stream->world_name);
    json_close_object(&params);
    report_losses(stream, true);
    stream_notify(stream, "world.destroyed", buffer_bytes(&params));
    buffer_free(&params);
    drop_subscriptions(stream, false);
    free(stream->groups.items);
    free(stream->found.places.items);
    hash_index_free(&stream->found.keys);
    views_free(&stream->views);
    actor_index_free(&stream->index);
    encoder_pool_free(&stream->encoders);
    free(stream->event_ends.items);
    buffer_free(&stream->head);
    buffer_free(&stream->event_texts);
    free(stream);
}

static void on_ticked(void *context, bool stepped)
{
    Stream *stream = context;
    actor_index_invalidate(&stream->index);
    drop_subscriptions(stream, true);
    report_losses(stream, false);
    views_update(&stream->views);
    frame_share_begin(stream);
    stream_plan_frames(stream, stepped);
    frame_share_count(stream);
    stream_send_events(stream);
    stream_send_frames(stream);
    frame_share_end(stream);
    if (stream->growth || stream->world->tick % 8 == 0)
        charge_all(stream);
}

static void forget_sent_events(Stream *stream)
{
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++)
            recent_keys_free(&group->members.items[member].sent_events);
    }
}

static void on_restarted(void *context)
{
    Stream *stream = context;
    /* After a restore of the past, their ids go to other events. */
    if (stream->world->tick < stream->index.tick)
        forget_sent_events(stream);
    stream->epoch++;
    actor_index_invalidate(&stream->index);
    views_update(&stream->views);
    stream_restart_frames(stream);
}

static void on_corrected(void *context, const EventCorrections *corrections, int first)
{
    Stream *stream = context;
    actor_index_invalidate(&stream->index);
    views_note_rollback(&stream->views);
    stream_send_corrections(stream, corrections, first);
}

static void on_notify(void *context, const char *method, Bytes params)
{
    stream_notify(context, method, params);
}

void stream_attach(Session *session)
{
    if (session->observer.context)
        on_closed(stream_of(session));
    Stream *stream = memory_new(sizeof *stream);
    *stream = (Stream){.world_name = session->name,
                       .world = session->world,
                       .index = {.world = session->world},
                       .encoders = {session->name, .world = session->world},
                       .views = {.index = &stream->index},
                       .log = &session->log};
    session->observer =
        (SessionObserver){stream, on_ticked, on_corrected, on_restarted, on_notify, on_closed};
}

Stream *stream_of(const Session *session)
{
    assert(session->observer.closed == on_closed);
    return session->observer.context;
}

void stream_poll(Stream *stream)
{
    drop_subscriptions(stream, true);
    report_losses(stream, false);
    stream_catch_up(stream);
    charge_all(stream);
}
