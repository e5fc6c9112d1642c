/* A stream's subscriptions, and the sending of frames and events to them. */
#pragma once
#include "base/hash_index.h"
#include "rollback/event_corrections.h"
#include "stream/actor_index.h"
#include "stream/frame_source.h"
#include "stream/key_set.h"
#include "stream/peer.h"
#include "stream/view.h"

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
    bool is_rationed; /* its frames count for stream/frame_share.h */
    bool is_surplus;  /* rationed, and its peer had several already: it may lose events for time */
    FrameState frames;
    uint32_t sequence; /* of the next frame */
    size_t memory;     /* that its peer's account has been charged for it */
    size_t key_size;   /* of the last key frame it was sent */
    struct {
        int64_t count, from, to;
    } lost;                 /* events that it has not been told it missed */
    bool visible_events;    /* only those of the actors in its frames */
    int64_t renamed_before; /* one past the tick at which an update last changed its names */
    bool has_skipped;       /* a frame since the last that it was sent */
    bool is_paced;          /* its link has been slow, so it has encoders of its own */
    View *view;             /* NULL unless it is a player's */
    /* Where events depend on what it sees: those that it was sent, and that may yet be retracted.
     */
    RecentKeys sent_events;
} Subscription;

/* The subscriptions that share a source. */
typedef struct {
    FrameSource *source;
    LIST(Subscription) members;
    bool is_planned; /* its source has a frame to write */
    bool sits_out;   /* this tick's frame, for want of time */
    int actor_count; /* that there was room for */
} SubscriberGroup;

/* For stream/frame_share.h. */
typedef struct {
    uint64_t began_at;
    double unit_time;       /* nanoseconds for a unit of cost */
    double planned, credit; /* in those units */
    int last_served;
    bool is_short; /* of time, in this tick */
} FrameShare;

typedef struct {
    int group, member;
} SubscriptionPlace;

/* Where the subscriptions were at some time, by peer and id. */
typedef struct {
    LIST(SubscriptionPlace) places;
    HashIndex keys;
    int misses; /* since then */
} SubscriptionIndex;

typedef struct {
    const char *world_name;
    World *world;
    WorldLog *const *log; /* the session's, which may get one later */
    uint32_t epoch;
    ActorIndex index;
    EncoderPool encoders;
    Views views;
    double ticked_at,
        lead; /* the last tick's time, and the seconds by which steps outran the clock */
    LIST(SubscriberGroup) groups;
    FrameShare share;
    size_t growth; /* of memory, that the frames which are planned will cause */
    SubscriptionIndex found;
    Buffer head;             /* of the message being sent */
    Buffer event_texts;      /* the last tick's events, each as the end of a notification */
    LIST(size_t) event_ends; /* within those */
} Stream;

/* Roughly the most that it takes to encode them. */
size_t selected_actors_memory(const SelectedActors *actors);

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

/* Moves a member to a group of its own, unless it has one, and returns that. Its frames go on as
 * they were. Pointers to groups and members are then no longer valid. */
SubscriberGroup *subscriber_group_isolate(Stream *stream, SubscriberGroup *group, int member);

/* Chooses the actors of the frames that are due at this tick, and encodes nothing yet. A tick that
 * a client `stepped` may come in a burst of thousands, so more is queued before a slow reader loses
 * frames. */
void stream_plan_frames(Stream *stream, bool stepped);

/* Sends those frames to the members that can take them. */
void stream_send_frames(Stream *stream);

/* Sends a key frame of the present to one member, and leaves the others as they are. */
void subscriber_group_send_key(Stream *stream, SubscriberGroup *group, Subscription *member);

/* Sends the present to the members that missed frames, and can now take one. */
void stream_catch_up(Stream *stream);

/* Sends every member a key frame at once. */
void stream_restart_frames(Stream *stream);
