/* Sending frames. A slow reader skips some, and goes on from a key frame. */
#include "base/json_write.h"
#include "stream/subscription.h"

/* Queued bytes: past one of the first two a reader loses frames, until it is below the third. */
enum { RUNNING_BACKLOG = 1 << 20, STEPPED_BACKLOG = 16 << 20, CAUGHT_UP_BACKLOG = 256 << 10 };
enum { MAX_KEY_ALLOWANCE = 12 << 20 };

static size_t backlog(const Subscription *subscription)
{
    return subscription->peer->backlog(subscription->peer);
}

bool subscription_has_caught_up(const Subscription *subscription)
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

static void send_frame(Stream *stream, Subscription *to, Format format, Bytes body, bool key)
{
    Buffer *head = &stream->head;
    head->size = 0;
    if (format == FORMAT_JSON)
        json_integer(subscription_open_notification(stream, to, "frame"), "epoch", stream->epoch);
    else
        frame_write_header(head, &(FrameHeader){format_encoding(format), key, to->id, stream->epoch,
                                                to->sequence, stream->world->tick});
    to->peer->send(to->peer, format == FORMAT_JSON ? MESSAGE_TEXT : MESSAGE_BINARY,
                   buffer_bytes(head), body);
    traffic_count(to->peer->traffic, TRAFFIC_FRAMES_SENT, 1);
    to->sequence++;
    if (key)
        to->key_size = body.size;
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

void subscriber_group_send_frame(Stream *stream, SubscriberGroup *group, bool stepped)
{
    for (int i = 0; i < group->members.count; i++)
        check_backlog(&group->members.items[i], stepped);
    bool delta = has_member(group, FRAMES_IN_STEP), key = has_member(group, FRAMES_JOINING);
    FrameBodies bodies =
        delta || key ? frame_source_advance(group->source, delta, key) : (FrameBodies){0};
    for (int i = 0; i < group->members.count; i++) {
        Subscription *member = &group->members.items[i];
        if (member->frames == FRAMES_OFF || member->frames == FRAMES_BEHIND) {
            traffic_count(member->peer->traffic, TRAFFIC_FRAMES_DROPPED,
                          member->frames == FRAMES_BEHIND);
            member->sequence++;
            continue;
        }
        bool joins = member->frames == FRAMES_JOINING;
        send_frame(stream, member, frame_source_settings(group->source)->format,
                   joins ? bodies.key : bodies.delta, joins);
        member->frames = FRAMES_IN_STEP;
    }
}

/* The source's last frame may be older than the present, and making another would break the chain
 * of deltas for those in step. If there are any, the key frame comes from a source made for it. */
void subscriber_group_send_key(Stream *stream, SubscriberGroup *group, Subscription *member)
{
    const FrameSettings *settings = frame_source_settings(group->source);
    bool shared = has_member(group, FRAMES_IN_STEP);
    FrameSource *source =
        shared ? frame_source_new(stream->world_name, stream->world, settings) : group->source;
    send_frame(stream, member, settings->format, frame_source_advance(source, false, true).key,
               true);
    member->frames = shared ? FRAMES_JOINING : FRAMES_IN_STEP;
    if (shared)
        frame_source_free(source);
}

void subscriber_group_restart(Stream *stream, SubscriberGroup *group)
{
    frame_source_restart(group->source);
    for (int i = 0; i < group->members.count; i++) {
        if (group->members.items[i].frames == FRAMES_IN_STEP)
            group->members.items[i].frames = FRAMES_JOINING;
    }
    subscriber_group_send_frame(stream, group, true);
}
