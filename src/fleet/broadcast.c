/* Publishes a world's frames for any number of readers. Readers with equal settings share a
 * subject, and are one subscriber to the world.
 *
 * Readers are not counted. A heartbeat on the subject asks for a reply, which no reader sends, and
 * NATS itself answers "no responders" when the subject has no subscriber. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/json_write.h"
#include "fleet/node.h"
#include "stream/selection.h"
#include "stream/stream.h"

enum { HEARTBEAT_MILLISECONDS = 1000, HEARTBEATS_PER_KEY_FRAME = 2, GRACE_HEARTBEATS = 2 };

struct Broadcast {
    NatsPeer nats_peer;
    uint64_t hash; /* of its settings */
    uint32_t id;
    NatsSubject subject;
    int heartbeats, asked_at;   /* both count heartbeats */
    atomic_int last_unanswered; /* the last heartbeat that had no subscriber */
};

static uint64_t hash_settings(const FrameSettings *settings)
{
    const double numbers[] = {settings->format,     settings->interval, settings->precision,
                              settings->share,      settings->morphs,   settings->clips,
                              settings->mixed_rates};
    uint64_t hash = hash_bytes(0, numbers, sizeof numbers);
    return selection_hash(&settings->selection, hash_names(hash, settings->joints));
}

/* Notifications other than frames go with the events. */
static void send_frame(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    const Broadcast *broadcast = CONTAINER_OF(peer, Broadcast, nats_peer.peer);
    if (kind == MESSAGE_BINARY || body.size)
        outgoing_post(outgoing_new(
            owned_of(peer), (MessageHeaders){.subject = broadcast->subject.text}, head, body));
}

static Subscription *subscription_of(Broadcast *broadcast, SubscriberGroup **group)
{
    int index;
    *group = stream_find(stream_of(broadcast->nats_peer.owned->runner->session),
                         &broadcast->nats_peer.peer, broadcast->id, &index);
    return &(*group)->members.items[index];
}

static void make_next_a_key_frame(Subscription *subscription)
{
    if (subscription->frames == FRAMES_IN_STEP)
        subscription->frames = FRAMES_JOINING;
}

static void end_broadcast(OwnedWorld *owned, int index)
{
    assert(job_lock_is_held(&owned->runner->lock));
    Broadcast *broadcast = owned->broadcasts.items[index];
    SubscriberGroup *group;
    const Subscription *subscription = subscription_of(broadcast, &group);
    stream_unsubscribe(stream_of(owned->runner->session), group,
                       (int)(subscription - group->members.items));
    uv_mutex_lock(&owned->lock);
    owned->broadcasts.items[index] = owned->broadcasts.items[--owned->broadcasts.count];
    uv_mutex_unlock(&owned->lock);
    free(broadcast);
}

/* A heartbeat carries the sequence numbers of frames and events, so a reader also notices the loss
 * of the last one. */
static void send_heartbeat(Broadcast *broadcast)
{
    OwnedWorld *owned = broadcast->nats_peer.owned;
    SubscriberGroup *group;
    Subscription *subscription = subscription_of(broadcast, &group);
    if (++broadcast->heartbeats % HEARTBEATS_PER_KEY_FRAME == 0 && !owned->runner->session->paused)
        make_next_a_key_frame(subscription);
    NatsSubject reply = subject_format("%s.%s.%" PRIu32 ".%d", owned->node->heartbeat_inbox.text,
                                       owned->key.text, broadcast->id, broadcast->heartbeats);
    outgoing_post(
        outgoing_new(owned,
                     (MessageHeaders){broadcast->subject.text, reply.text,
                                      .frames = subscription->sequence, .events = owned->stored},
                     (Bytes){0}, (Bytes){0}));
}

static void heartbeat(Job *job)
{
    OwnedWorld *owned = CONTAINER_OF(job, OwnedWorld, heartbeat.job);
    WorldRunner *runner = owned->runner;
    if (!job_lock_enter(&runner->lock, &owned->heartbeat))
        return;
    for (int i = owned->broadcasts.count - 1; i >= 0 && !runner->destroyed; i--) {
        Broadcast *broadcast = owned->broadcasts.items[i];
        if (broadcast->last_unanswered >= broadcast->asked_at + GRACE_HEARTBEATS)
            end_broadcast(owned, i);
        else
            send_heartbeat(broadcast);
    }
    bool again = owned->heartbeat_scheduled = owned->broadcasts.count && !runner->destroyed;
    if (again)
        threads_post_at(runner->threads, &owned_retain(owned)->heartbeat.job,
                        clock_now() + HEARTBEAT_MILLISECONDS * MILLISECOND);
    job_lock_leave(&runner->lock);
    owned_release(owned);
}

static Broadcast *start(OwnedWorld *owned, const FrameSettings *settings, bool frames,
                        uint64_t hash)
{
    assert(job_lock_is_held(&owned->runner->lock));
    Broadcast *broadcast = memory_new(sizeof *broadcast);
    nats_peer_init(&broadcast->nats_peer, owned, ACCESS_WATCH);
    broadcast->nats_peer.peer.send = send_frame;
    broadcast->hash = hash;
    broadcast->id = ++owned->last_broadcast;
    broadcast->subject = subject_format("%s.frames.%s.%016" PRIx64, owned->node->traffic.fleet,
                                        owned->key.text, hash);
    uv_mutex_lock(&owned->lock);
    LIST_PUSH(owned->broadcasts, broadcast);
    uv_mutex_unlock(&owned->lock);
    stream_subscribe(stream_of(owned->runner->session),
                     (Subscription){&broadcast->nats_peer.peer, broadcast->id, .is_rationed = true,
                                    .frames = frames ? FRAMES_JOINING : FRAMES_OFF},
                     settings);
    if (!owned->heartbeat_scheduled) {
        owned->heartbeat_scheduled = true;
        owned->heartbeat.job.run = heartbeat;
        threads_post_at(owned->runner->threads, &owned_retain(owned)->heartbeat.job,
                        clock_now() + HEARTBEAT_MILLISECONDS * MILLISECOND);
    }
    return broadcast;
}

/* In a running world the next frame becomes the key frame, so a burst of new readers costs
 * little. */
static void request_key_frame(Broadcast *broadcast)
{
    Session *session = broadcast->nats_peer.owned->runner->session;
    SubscriberGroup *group;
    Subscription *subscription = subscription_of(broadcast, &group);
    make_next_a_key_frame(subscription);
    bool is_long_wait = session->paused || frame_source_settings(group->source)->interval >
                                               session->world->definition->tick_rate / 4;
    if (is_long_wait && subscription->frames == FRAMES_JOINING)
        subscriber_group_send_key(stream_of(session), group, subscription);
}

bool broadcast_subscribe(Peer *peer, const FrameSettings *settings, bool frames, Buffer *result,
                         Error *err)
{
    OwnedWorld *owned = owned_of(peer);
    if (owned->runner->destroyed)
        return FAIL(err, "the world has been destroyed");
    uint64_t hash = frames ? hash_settings(settings) : 0;
    Broadcast *broadcast = NULL;
    for (int i = 0; i < owned->broadcasts.count && !broadcast; i++)
        broadcast = owned->broadcasts.items[i]->hash == hash ? owned->broadcasts.items[i] : NULL;
    if (broadcast)
        request_key_frame(broadcast);
    else if (limit_allows(peer->limits, LIMIT_SUBSCRIPTIONS, owned->broadcasts.count + 1, err))
        broadcast = start(owned, settings, frames, hash);
    else
        return false;
    broadcast->asked_at = broadcast->heartbeats;
    json_integer(result, "subscription", broadcast->id);
    json_text(result, "subject", broadcast->subject.text);
    json_integer(result, "events", (int64_t)owned->stored);
    return true;
}

void broadcast_note_no_responders(FleetNode *node, const char *subject)
{
    NatsSubject rest = subject_format("%s", subject + strlen(node->heartbeat_inbox.text) + 1);
    char *next = strchr(rest.text, '.');
    if (!next)
        return;
    *next++ = 0;
    unsigned long id = strtoul(next, &next, 10);
    OwnedWorld *owned = *next ? fleet_node_find(node, rest.text) : NULL;
    if (!owned)
        return;
    uv_mutex_lock(&owned->lock);
    for (int i = 0; i < owned->broadcasts.count; i++) {
        if (owned->broadcasts.items[i]->id == id)
            owned->broadcasts.items[i]->last_unanswered = (int)strtol(next + 1, NULL, 10);
    }
    uv_mutex_unlock(&owned->lock);
    owned_release(owned);
}

void broadcasts_free(OwnedWorld *owned)
{
    for (int i = 0; i < owned->broadcasts.count; i++)
        free(owned->broadcasts.items[i]);
    free((void *)owned->broadcasts.items);
}
