/* What the files of the stream share. */
#pragma once
#include "stream/frame_source.h"
#include "stream/stream.h"

typedef enum {
    FRAMES_OFF,
    FRAMES_IN_STEP, /* it had the feed's last frame */
    FRAMES_JOINING, /* it had a key frame of its own, and needs the feed's */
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

/* The subscriptions that share a feed. */
typedef struct {
    FrameSource *feed;
    LIST(Subscription) members;
} SubscriberGroup;

struct Stream {
    const char *world_name;
    World *world;
    uint32_t epoch;
    LIST(SubscriberGroup) audiences;
    Buffer head;             /* of the message being sent */
    Buffer event_texts;      /* the last tick's events, each as the end of a notification */
    LIST(size_t) event_ends; /* within those */
};

/* Takes a reference to the peer, and unless `frames` is FRAMES_OFF sends it a key frame. */
void stream_subscribe(Stream *stream, Subscription subscription, const FrameSettings *settings);

/* NULL if the peer has no such subscription to this world. */
SubscriberGroup *stream_find(Stream *stream, const Peer *peer, int64_t id, int *member);
int stream_count_subscriptions(const Stream *stream, const Peer *peer);
void stream_unsubscribe(Stream *stream, SubscriberGroup *audience, int member);

/* Starts a notification in `stream->head`, as far as its params `world` and `subscription`. */
Buffer *subscription_open_notification(Stream *stream, const Subscription *subscription,
                                       const char *method);

/* Sends the last tick's events to those who want them. */
void stream_send_events(Stream *stream);

/* Sends events.lost, if any were and, unless `now`, the peer has since caught up. */
void subscription_report_loss(Stream *stream, Subscription *subscription, bool now);

/* Sends the feed's next frame to the members that can take it. */
void audience_send_frame(Stream *stream, SubscriberGroup *audience, bool stepped);

/* Sends a key frame of the present to one member, and leaves the others as they are. */
void audience_send_key(Stream *stream, SubscriberGroup *audience, Subscription *member);

/* Whether it has missed frames, and has since read nearly all that was queued. */
bool subscription_has_caught_up(const Subscription *subscription);

void audience_restart(Stream *stream, SubscriberGroup *audience);
