/* Sending frames. A slow reader skips some, and goes on from a key frame. */
#include "base/json_write.h"
#include "os/threads.h"
#include "stream/subscription.h"

/* Queued bytes: past one of the first two a reader loses frames, until it is below the third. */
enum { RUNNING_BACKLOG = 1 << 20, STEPPED_BACKLOG = 16 << 20, CAUGHT_UP_BACKLOG = 256 << 10 };
enum { MAX_KEY_ALLOWANCE = 12 << 20, CATCH_UP_NANOSECONDS = 2000000, UNCHECKED_ACTORS = 16 };

typedef enum {
    PACE_SHARED,  /* it takes every frame */
    PACE_PRIVATE, /* it takes this one, from encoders of its own, since it may skip the next */
    PACE_SKIP,    /* it goes without this one, and its next is still a delta */
} Pace;

/* Steps that come half again as fast as the clock are a job and not a game, and whoever follows
 * those wants every frame. These are the seconds gained that show it, and the most that count. */
static const double HURRIED_SPEED = 1.5, HURRIED_LEAD = 0.25, MAX_LEAD = 2;

static void measure_lead(Stream *stream, bool stepped)
{
    double now = pacer_now(), gain = 1 / stream->world->definition->tick_rate -
                                     HURRIED_SPEED * (now - stream->ticked_at);
    stream->lead = stepped ? CLAMP(stream->lead + gain, 0, MAX_LEAD) : 0;
    stream->ticked_at = now;
}

static Pace choose_pace(const Stream *stream, Subscription *subscription, double now)
{
    Pacer *pacer = subscription->peer->pacer;
    bool skips = stream->lead < HURRIED_LEAD && !pacer_allows(pacer, subscription->id, now);
    subscription->is_paced =
        skips || (subscription->is_paced && pacer_is_slow(pacer, subscription->key_size, now));
    return skips ? PACE_SKIP : subscription->is_paced ? PACE_PRIVATE : PACE_SHARED;
}

static size_t backlog(const Subscription *subscription)
{
    Peer *peer = subscription->peer;
    return peer->backlog(peer) + (peer->unprinted ? peer->unprinted(peer) : 0);
}

static bool subscription_has_caught_up(const Subscription *subscription)
{
    return subscription->frames == FRAMES_BEHIND &&
           backlog(subscription) <= peer_scale_backlog(subscription->peer, CAUGHT_UP_BACKLOG);
}

/* Key frames are allowed for, or a crowd's would itself put the reader behind, again and again. */
static bool is_overloaded(const Subscription *subscription, bool stepped)
{
    size_t allowance = MIN(2 * subscription->key_size, (size_t)MAX_KEY_ALLOWANCE);
    return backlog(subscription) >
           peer_scale_backlog(subscription->peer,
                              allowance + (stepped ? STEPPED_BACKLOG : RUNNING_BACKLOG));
}

static void send_frame(Stream *stream, Subscription *to, const FrameSettings *settings,
                       const FrameBodies *bodies, bool key)
{
    Format format = settings->format;
    Bytes body = key ? bodies->key : bodies->delta;
    Buffer *head = &stream->head;
    head->size = 0;
    if (format == FORMAT_JSON)
        json_integer(subscription_open_notification(stream, to, "frame"), "epoch", stream->epoch);
    else
        frame_write_header(head, &(FrameHeader){format_encoding(format), key, to->id, stream->epoch,
                                                to->sequence, stream->world->tick,
                                                settings->mixed_rates});
    if (format != FORMAT_JSON)
        pacer_sent(to->peer->pacer, (FrameId){to->id, to->sequence}, body.size, pacer_now());
    if (format != FORMAT_JSON)
        to->peer->send(to->peer, MESSAGE_BINARY, buffer_bytes(head), body);
    else if (to->peer->send_json)
        to->peer->send_json(to->peer, buffer_bytes(head), bodies->json);
    else
        to->peer->send(to->peer, MESSAGE_TEXT, buffer_bytes(head),
                       json_frame_print(bodies->json, UINT64_MAX));
    traffic_count(to->peer->traffic, TRAFFIC_FRAMES_SENT, 1);
    to->sequence++;
    if (key)
        to->key_size = bodies->json ? json_frame_size(bodies->json) : body.size;
}

static void check_backlog(Subscription *member, bool stepped)
{
    if (subscription_has_caught_up(member))
        member->frames = FRAMES_JOINING;
    else if (member->frames != FRAMES_OFF && is_overloaded(member, stepped))
        member->frames = FRAMES_BEHIND;
}

static bool has_member(const SubscriberGroup *group, FrameState frames)
{
    for (int i = 0; i < group->members.count; i++) {
        if (group->members.items[i].frames == frames)
            return true;
    }
    return false;
}

static void write_names(Buffer *out, const char *key, const ActorNames *names)
{
    json_open_array(out, key);
    for (int i = 0; i < names->count; i++)
        json_text(out, NULL, names->items[i]);
    json_close_array(out);
}

static void send_changes(Stream *stream, const Subscription *to, const FrameBodies *bodies)
{
    if (!bodies->entered->count && !bodies->left->count)
        return;
    Buffer *message = subscription_open_notification(stream, to, "subscription.changed");
    json_integer(message, "tick", stream->world->tick);
    write_names(message, "entered", bodies->entered);
    write_names(message, "left", bodies->left);
    buffer_add_text(message, "}}");
    to->peer->send(to->peer, MESSAGE_TEXT, buffer_bytes(message), (Bytes){0});
}

static void send_bodies(Stream *stream, Subscription *to, const FrameSource *source,
                        const FrameBodies *bodies)
{
    bool key = to->frames != FRAMES_IN_STEP || !bodies->delta.size;
    send_changes(stream, to, bodies);
    send_frame(stream, to, frame_source_settings(source), bodies, key);
    to->frames = FRAMES_IN_STEP;
    to->has_skipped = false;
}

static bool takes_frames(const Subscription *member)
{
    return member->frames == FRAMES_IN_STEP || member->frames == FRAMES_JOINING;
}

/* A member that is not at the shared pace gets a group of its own, at the end of the list. Returns
 * the pace of those that stay. */
static Pace pace_group(Stream *stream, int index, double now)
{
    if (frame_source_settings(stream->groups.items[index].source)->format == FORMAT_JSON)
        return PACE_SHARED;
    Pace pace = PACE_SHARED;
    for (int i = stream->groups.items[index].members.count - 1; i >= 0; i--) {
        SubscriberGroup *group = &stream->groups.items[index];
        Subscription *member = &group->members.items[i];
        pace = takes_frames(member) ? choose_pace(stream, member, now) : PACE_SHARED;
        if (pace != PACE_SHARED && group->members.count > 1) {
            subscriber_group_isolate(stream, group, i);
            pace = PACE_SHARED;
        }
    }
    return pace;
}

/* For a selection that has grown. The estimate ignores shared encoders, so a group that does not
 * fit beside others waits for the next tick, and only one that does not fit alone is shed. */
static bool make_room(Stream *stream, SubscriberGroup *group)
{
    const SelectedActors *actors = selector_update(frame_source_selector(group->source));
    int added = actors->count - group->actor_count;
    Peer *peer = group->members.items[0].peer;
    if (added > 0 && added < UNCHECKED_ACTORS)
        return true;
    size_t bytes =
        added > 0 ? selected_actors_memory(actors) / (size_t)actors->count * (size_t)added : 0;
    if (bytes && !stream->growth && peer->memory)
        memory_make_room_or_shed(peer->memory, bytes);
    if (bytes && (peer->is_closed(peer) ||
                  !memory_make_room(peer->memory, stream->growth + bytes,
                                    stream->growth ? FOR_EXTRAS : FOR_SURVIVAL, &(Error){0})))
        return false;
    stream->growth += bytes;
    group->actor_count = actors->count;
    return true;
}

static FrameRequest request_of(const SubscriberGroup *group)
{
    return (FrameRequest){.delta = has_member(group, FRAMES_IN_STEP),
                          .key = has_member(group, FRAMES_JOINING)};
}

static void plan_group(Stream *stream, SubscriberGroup *group, Pace pace)
{
    FrameRequest request = request_of(group);
    if (pace != PACE_SKIP && (request.delta || request.key) && !make_room(stream, group))
        pace = PACE_SKIP;
    group->is_planned = pace != PACE_SKIP && (request.delta || request.key);
    if (group->is_planned)
        frame_source_plan(group->source, request);
    for (int i = 0; i < group->members.count; i++) {
        Subscription *member = &group->members.items[i];
        if (member->visible_events)
            selector_update(frame_source_selector(group->source));
        member->has_skipped |= pace == PACE_SKIP;
        member->sequence += !takes_frames(member);
        if (member->frames == FRAMES_BEHIND || pace == PACE_SKIP)
            traffic_count(member->peer->traffic, TRAFFIC_FRAMES_DROPPED, 1);
    }
}

static void check_backlogs(SubscriberGroup *group, bool stepped)
{
    for (int i = 0; i < group->members.count; i++)
        check_backlog(&group->members.items[i], stepped);
}

void stream_plan_frames(Stream *stream, bool stepped)
{
    measure_lead(stream, stepped);
    encoder_pool_begin_tick(&stream->encoders);
    for (int i = 0; i < stream->groups.count; i++) {
        if (stream->world->tick % frame_source_settings(stream->groups.items[i].source)->interval)
            continue;
        check_backlogs(&stream->groups.items[i], stepped);
        if (stream->groups.items[i].sits_out) {
            plan_group(stream, &stream->groups.items[i], PACE_SKIP);
            continue;
        }
        Pace pace = pace_group(stream, i, stream->ticked_at);
        SubscriberGroup *group = &stream->groups.items[i];
        frame_source_set_private(group->source, pace != PACE_SHARED);
        plan_group(stream, group, pace);
    }
    /* Before the events, so that a reader's events and frame leave in one write. */
    encoder_pool_run(&stream->encoders);
}

static void send_to_members(Stream *stream, SubscriberGroup *group, const FrameBodies *bodies)
{
    for (int i = 0; i < group->members.count; i++) {
        if (takes_frames(&group->members.items[i]))
            send_bodies(stream, &group->members.items[i], group->source, bodies);
    }
}

void stream_send_frames(Stream *stream)
{
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        if (!group->is_planned)
            continue;
        group->is_planned = false;
        FrameBodies bodies = frame_source_write(group->source);
        send_to_members(stream, group, &bodies);
    }
}

static FrameBodies write_alone(Stream *stream, FrameSource *source, FrameRequest request)
{
    request.is_alone = true;
    actor_index_invalidate(&stream->index);
    frame_source_plan(source, request);
    return frame_source_write(source);
}

/* The source's last frame may be older than the present, and making another would break the chain
 * of deltas for those in step. If there are any, the key frame comes from a source made for it. */
void subscriber_group_send_key(Stream *stream, SubscriberGroup *group, Subscription *member)
{
    member->frames = FRAMES_JOINING;
    bool is_apart = has_member(group, FRAMES_IN_STEP);
    FrameSource *source = is_apart ? frame_source_split(group->source) : group->source;
    FrameBodies bodies = write_alone(stream, source, (FrameRequest){.key = true});
    send_bodies(stream, member, source, &bodies);
    if (is_apart) {
        member->frames = FRAMES_JOINING;
        frame_source_free(source);
    } else {
        group->actor_count = selector_update(frame_source_selector(source))->count;
    }
}

/* The frame moves the source on, so all of its members take it. */
static void make_up_for_skip(Stream *stream, int index)
{
    if (pace_group(stream, index, pacer_now()) == PACE_SKIP)
        return;
    SubscriberGroup *group = &stream->groups.items[index];
    FrameRequest request = request_of(group);
    if (!request.delta && !request.key)
        return;
    FrameBodies bodies = write_alone(stream, group->source, request);
    send_to_members(stream, group, &bodies);
}

void stream_catch_up(Stream *stream)
{
    actor_index_invalidate(&stream->index);
    uint64_t rations_end = clock_now() + CATCH_UP_NANOSECONDS;
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        bool has_skipped = false;
        for (int at = 0; at < group->members.count; at++) {
            Subscription *member = &group->members.items[at];
            bool has_missed = member->has_skipped || member->frames == FRAMES_BEHIND;
            if (!has_missed || (member->is_rationed && clock_now() > rations_end) ||
                !make_room(stream, group))
                continue;
            if (subscription_has_caught_up(member))
                subscriber_group_send_key(stream, group, member);
            has_skipped |= member->has_skipped && takes_frames(member);
        }
        if (has_skipped)
            make_up_for_skip(stream, i);
    }
}

void stream_restart_frames(Stream *stream)
{
    actor_index_invalidate(&stream->index);
    for (int i = 0; i < stream->groups.count; i++)
        frame_source_restart(stream->groups.items[i].source);
    for (int i = 0; i < stream->groups.count; i++) {
        SubscriberGroup *group = &stream->groups.items[i];
        for (int member = 0; member < group->members.count; member++) {
            if (group->members.items[member].frames == FRAMES_IN_STEP)
                group->members.items[member].frames = FRAMES_JOINING;
        }
        check_backlogs(group, true);
        plan_group(stream, group, PACE_SHARED);
    }
    stream_send_frames(stream);
}
