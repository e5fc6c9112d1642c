/* Frames for any number of readers. All that ask for the same thing share a subject, and to the
 * world they are one subscriber.
 *
 * Readers are not counted. A heartbeat on the subject asks for a reply, which none of them sends,
 * and NATS itself says when there was nobody to hear it. */
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/json_write.h"
#include "fleet/member.h"
#include "stream/subscription.h"

enum { PULSE_MILLISECONDS = 1000, PULSES_PER_KEY = 2, PULSES_OF_GRACE = 2 };

struct Broadcast {
    Outlet outlet;
    uint64_t hash; /* of its settings */
    uint32_t id;
    Subject subject;
    int pulses, asked_at; /* the second is a count of pulses too */
    atomic_int unheard;   /* the last pulse that nobody heard */
};

static uint64_t hash_names(uint64_t hash, const Names *names)
{
    hash = hash_word(hash, names ? (uint64_t)names->count + 1 : 0);
    for (int i = 0; names && i < names->count; i++)
        hash = hash_bytes(hash, names->items[i], strlen(names->items[i]) + 1);
    return hash;
}

static uint64_t hash_settings(const FrameSettings *settings)
{
    const double numbers[] = {settings->format, settings->interval, settings->precision,
                              settings->share,  settings->morphs,   settings->clips};
    uint64_t hash = hash_bytes(0, numbers, sizeof numbers);
    hash = hash_names(hash_names(hash, settings->actors), settings->joints);
    return settings->has_near ? hash_bytes(hash, &settings->near, sizeof settings->near) : hash;
}

/* Notifications other than frames go with the events. */
static void send_frame(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    const Broadcast *broadcast = CONTAINER_OF(peer, Broadcast, outlet.peer);
    if (kind == MESSAGE_BINARY || body.size)
        letter_post(letter_new(tenant_of(peer), (Postmark){.subject = broadcast->subject.text},
                               head, body));
}

static Subscription *subscription_of(Broadcast *broadcast, SubscriberGroup **audience)
{
    int index;
    *audience = stream_find(broadcast->outlet.tenant->runner->session->stream,
                            &broadcast->outlet.peer, broadcast->id, &index);
    return &(*audience)->members.items[index];
}

static void make_next_a_key(Subscription *subscription)
{
    if (subscription->frames == FRAMES_IN_STEP)
        subscription->frames = FRAMES_JOINING;
}

static void end_broadcast(Tenant *tenant, int index)
{
    Broadcast *broadcast = tenant->broadcasts.items[index];
    SubscriberGroup *audience;
    const Subscription *subscription = subscription_of(broadcast, &audience);
    stream_unsubscribe(tenant->runner->session->stream, audience,
                       (int)(subscription - audience->members.items));
    uv_mutex_lock(&tenant->lock);
    tenant->broadcasts.items[index] = tenant->broadcasts.items[--tenant->broadcasts.count];
    uv_mutex_unlock(&tenant->lock);
    free(broadcast);
}

/* A heartbeat says how far frames and events have come, so the loss of the last one shows too. */
static void beat(Broadcast *broadcast)
{
    Tenant *tenant = broadcast->outlet.tenant;
    SubscriberGroup *audience;
    Subscription *subscription = subscription_of(broadcast, &audience);
    if (++broadcast->pulses % PULSES_PER_KEY == 0 && !tenant->runner->session->paused)
        make_next_a_key(subscription);
    Subject echo = subject_format("%s.%s.%" PRIu32 ".%d", tenant->member->echo_subject.text,
                                  tenant->token.text, broadcast->id, broadcast->pulses);
    letter_post(letter_new(tenant,
                           (Postmark){broadcast->subject.text, echo.text,
                                      .frames = subscription->sequence, .events = tenant->stored},
                           (Bytes){0}, (Bytes){0}));
}

static void pulse(Job *job)
{
    Tenant *tenant = CONTAINER_OF(job, Tenant, pulse.job);
    WorldRunner *runner = tenant->runner;
    if (!job_lock_enter(&runner->gate, &tenant->pulse))
        return;
    for (int i = tenant->broadcasts.count - 1; i >= 0 && !runner->destroyed; i--) {
        Broadcast *broadcast = tenant->broadcasts.items[i];
        if (broadcast->unheard >= broadcast->asked_at + PULSES_OF_GRACE)
            end_broadcast(tenant, i);
        else
            beat(broadcast);
    }
    bool again = tenant->pulsing = tenant->broadcasts.count && !runner->destroyed;
    if (again)
        threads_post_at(runner->threads, &tenant_retain(tenant)->pulse.job,
                        clock_now() + PULSE_MILLISECONDS * MILLISECOND);
    job_lock_leave(&runner->gate);
    tenant_release(tenant);
}

static Broadcast *start(Tenant *tenant, const FrameSettings *settings, bool frames, uint64_t hash)
{
    Broadcast *broadcast = memory_new(sizeof *broadcast);
    outlet_init(&broadcast->outlet, tenant, ACCESS_WATCH);
    broadcast->outlet.peer.send = send_frame;
    broadcast->hash = hash;
    broadcast->id = ++tenant->last_broadcast;
    broadcast->subject = subject_format("%s.frames.%s.%016" PRIx64, tenant->member->traffic.fleet,
                                        tenant->token.text, hash);
    uv_mutex_lock(&tenant->lock);
    LIST_PUSH(tenant->broadcasts, broadcast);
    uv_mutex_unlock(&tenant->lock);
    stream_subscribe(tenant->runner->session->stream,
                     (Subscription){&broadcast->outlet.peer, broadcast->id,
                                    .frames = frames ? FRAMES_JOINING : FRAMES_OFF},
                     settings);
    if (!tenant->pulsing) {
        tenant->pulsing = true;
        tenant->pulse.job.run = pulse;
        threads_post_at(tenant->runner->threads, &tenant_retain(tenant)->pulse.job,
                        clock_now() + PULSE_MILLISECONDS * MILLISECOND);
    }
    return broadcast;
}

/* In a running world the next frame becomes the key, so a rush of readers costs little. */
static void give_key(Broadcast *broadcast)
{
    Session *session = broadcast->outlet.tenant->runner->session;
    SubscriberGroup *audience;
    Subscription *subscription = subscription_of(broadcast, &audience);
    make_next_a_key(subscription);
    bool is_long_wait = session->paused || frame_source_settings(audience->feed)->interval >
                                               session->world->definition->tick_rate / 4;
    if (is_long_wait && subscription->frames == FRAMES_JOINING)
        audience_send_key(session->stream, audience, subscription);
}

bool broadcast_subscribe(Peer *peer, const FrameSettings *settings, bool frames, Buffer *result,
                         Error *err)
{
    Tenant *tenant = tenant_of(peer);
    if (tenant->runner->destroyed)
        return FAIL(err, "the world has been destroyed");
    uint64_t hash = frames ? hash_settings(settings) : 0;
    Broadcast *broadcast = NULL;
    for (int i = 0; i < tenant->broadcasts.count && !broadcast; i++)
        broadcast = tenant->broadcasts.items[i]->hash == hash ? tenant->broadcasts.items[i] : NULL;
    if (broadcast)
        give_key(broadcast);
    else if (limit_allows(peer->limits, LIMIT_SUBSCRIPTIONS, tenant->broadcasts.count + 1, err))
        broadcast = start(tenant, settings, frames, hash);
    else
        return false;
    broadcast->asked_at = broadcast->pulses;
    json_integer(result, "subscription", broadcast->id);
    json_text(result, "subject", broadcast->subject.text);
    json_integer(result, "events", (int64_t)tenant->stored);
    return true;
}

void broadcast_note_silence(Member *member, const char *subject)
{
    Subject rest = subject_format("%s", subject + strlen(member->echo_subject.text) + 1);
    char *next = strchr(rest.text, '.');
    if (!next)
        return;
    *next++ = 0;
    unsigned long id = strtoul(next, &next, 10);
    Tenant *tenant = *next ? member_find(member, rest.text) : NULL;
    if (!tenant)
        return;
    uv_mutex_lock(&tenant->lock);
    for (int i = 0; i < tenant->broadcasts.count; i++) {
        if (tenant->broadcasts.items[i]->id == id)
            tenant->broadcasts.items[i]->unheard = (int)strtol(next + 1, NULL, 10);
    }
    uv_mutex_unlock(&tenant->lock);
    tenant_release(tenant);
}

void broadcasts_free(Tenant *tenant)
{
    for (int i = 0; i < tenant->broadcasts.count; i++)
        free(tenant->broadcasts.items[i]);
    free((void *)tenant->broadcasts.items);
}
