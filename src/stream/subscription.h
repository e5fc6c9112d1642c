/* A stream's subscriptions, and the sending of frames and events to them. */
#pragma once
#include "rollback/event_corrections.h"
#include "stream/actor_index.h"
#include "stream/frame_source.h"
#include "stream/peer.h"

typedef enum {
    FRAMES_OFF,
    FRAMES_IN_STEP, /* it had the source's last frame */
    FRAMES_JOINING, /* it had a key frame of its own, and needs the source's */
    FRAMES_BEHIND,  /* it has missed some */
} FrameState;

typedef struct {
    Peer *peer;
    uint32_t id;
    bool events, states;
    FrameState frames;
    uint32_t sequence; /* of the next frame */
    size_t key_size;   /* of the last key frame it was sent */
    struct {
        int64_t count, from, to;
    } lost; /* events that it has not been told it missed */
} Subscription;

/* The subscriptions that share a source. */
typedef struct {
    FrameSource *source;
    LIST(Subscription) members;
} SubscriberGroup;

typedef struct {
    const char *world_name;
    World *world;
    uint32_t epoch;
    ActorIndex index;
    LIST(SubscriberGroup) groups;
    Buffer head;             /* of the message being sent */
    Buffer event_texts;      /* the last tick's events, each as the end of a notification */
    LIST(size_t) event_ends; /* within those */
} Stream;

/* Starts a notification in `stream->head`, as far as the key "params". */
Buffer *stream_open_notification(Stream *stream, const char *method);

/* The same, as far as its params `world` and `subscription`. */
Buffer *subscription_open_notification(Stream *stream, const Subscription *subscription,
                                       const char *method);

/* Sends the last tick's events to those who want them. */
void stream_send_events(Stream *stream);

/* Sends the corrections from `first` on. The next frames have the corrected poses. */
void stream_send_corrections(Stream *stream, const EventCorrections *corrections, int first);

/* Sends events.lost, if any were and, unless `now`, the peer has since caught up. */
void subscription_report_loss(Stream *stream, Subscription *subscription, bool now);

/* Sends the source's next frame to the members that can take it. A tick that a client `stepped`
 * may come in a burst of thousands, so more is queued before a slow reader loses frames. */
void subscriber_group_send_frame(Stream *stream, SubscriberGroup *group, bool stepped);

/* Sends a key frame of the present to one member, and leaves the others as they are. */
void subscriber_group_send_key(Stream *stream, SubscriberGroup *group, Subscription *member);

/* Whether it has missed frames, and has since read nearly all that was queued. */
bool subscription_has_caught_up(const Subscription *subscription);

/* Sends every member a key frame at once. */
void subscriber_group_restart(Stream *stream, SubscriberGroup *group);
