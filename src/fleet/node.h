/* What the files of a member daemon share.
 *
 * Only its own threads ever wait for NATS. The pool and libnats' callbacks put things in queues.
 *
 *   keeper    creates, adopts, saves and hands over worlds       keeper.c, desk.c, tenancy.c
 *   renewer   keeps the lease                                    lease.c
 *   courier   publishes replies and frames                       courier.c
 *   herald    stores events                                      herald.c
 *   the pool  carries out requests, and makes frames             mailbox.c, broadcast.c */
#pragma once
#include "fleet/fleet.h"
#include "fleet/lease.h"
#include "fleet/queue.h"
#include "os/log.h"
#include "scheduler/request_runner.h"

typedef struct FleetNode FleetNode;
typedef struct OwnedWorld OwnedWorld;
typedef struct Broadcast Broadcast;
typedef struct OutgoingMessage OutgoingMessage;

/* A Peer that belongs to a tenant, and keeps it alive. */
typedef struct {
    Peer peer;
    OwnedWorld *owned;
} NatsPeer;

/* The requests on one subject. They run in order. */
typedef struct {
    NatsPeer nats_peer;
    natsSubscription *subscription;
    NatsQueue queue;
    atomic_int unanswered; /* its job runs while there are any */
    RequestRunner requests;
    natsMsg *current;
    bool runs, replied; /* of that one */
} RequestQueue;

/* A world of the fleet, while it is on this daemon. */
struct OwnedWorld {
    FleetNode *node;
    WorldRunner *runner;
    WorldKey key;
    uint64_t term;
    atomic_int references;
    atomic_bool evicted;            /* it is no longer ours, so nothing more may be said for it */
    atomic_bool destroyed;          /* by a client */
    RequestQueue request_queues[2]; /* to watch, and to control */
    _Atomic size_t queued;          /* bytes that wait for the courier */

    uv_mutex_t lock;
    Buffer events;                  /* a line each */
    OutgoingMessage *destroy_reply; /* the reply to world.destroy, kept until the name is free */
    bool has_ended;                 /* so nothing more is kept */

    /* The holder's. */
    LIST(Broadcast *) broadcasts;
    JobWaiter heartbeat;
    bool heartbeat_scheduled;
    uint32_t last_broadcast;

    /* The herald's. */
    NatsPeer listener;
    _Atomic size_t unstored; /* bytes */
    Buffer batch;            /* sent again, under one id, until there is a receipt */
    uint64_t batches;
    _Atomic uint64_t stored; /* the stream's number for the last */

    /* The keeper's. */
    WorldRecord world_record;
    uint64_t revision, fingerprint, save_at;
    size_t saved_size;
    double saved_time; /* the world's */
};

struct FleetNode {
    Extension extension;
    FleetSettings settings;
    ConnectionSet *connections;
    NatsLink traffic, store; /* apart, so that frames do not hold up the lease */
    Lease lease;
    uv_thread_t threads[3];
    uv_thread_t coordinator; /* set by that thread, for assertions */
    int thread_count;
    atomic_bool leaving, output_stopped; /* the second ends the courier and the herald */
    _Atomic uint64_t saves, failed_saves, recoveries;
    atomic_int receivers; /* mailboxes that libnats may still call */

    uv_mutex_t lock;
    LIST(OwnedWorld *) owned_worlds; /* only the keeper changes it */
    uv_cond_t has_outgoing_messages, has_events;
    OutgoingMessage *outgoing_messages, **outgoing_messages_end;
    NatsSubject heartbeat_inbox, ack_inbox; /* what those of heartbeats and batches begin with */
    NatsQueue acks;

    /* The keeper's. */
    NatsQueue control;
    natsSubscription *queries, *create_requests, *adopt_requests, *heartbeat_replies,
        *ack_subscription;
    PeerLeases peers;
    Arena orphans_arena;
    KeyList orphans; /* tokens of worlds that may have no daemon */
    uint64_t peer_poll_at, search_at;
    LogThrottle unreadable_records;
    int last_polled; /* the index of the last */
    bool handed_over;
};

/* For assertions. */
static inline bool is_coordinator(const FleetNode *node)
{
    uv_thread_t self = uv_thread_self();
    return uv_thread_equal(&self, &node->coordinator);
}

/* tenant.c */

OwnedWorld *owned_new(FleetNode *node, WorldRunner *runner);
OwnedWorld *owned_retain(OwnedWorld *owned);
void owned_release(OwnedWorld *owned);
bool owned_may_publish(const OwnedWorld *owned);

/* Fills in all but `send`. */
void nats_peer_init(NatsPeer *nats_peer, OwnedWorld *owned, AccessRole role);
OwnedWorld *owned_of(Peer *peer);

/* Runs `task` on the pool, holding the stage unless that is NULL, and waits for it. */
void fleet_node_run(FleetNode *node, WorldRunner *runner, void (*task)(void *context),
                    void *context);

/* Returns a new reference, or NULL. */
OwnedWorld *fleet_node_find(FleetNode *node, const char *key);

/* metrics.c */

void fleet_node_write_metrics(Extension *extension, Buffer *out);

/* mailbox.c */

void request_queue_init(RequestQueue *request_queue, OwnedWorld *owned, AccessRole role);
void request_queue_open(RequestQueue *request_queue);

/* broadcast.c */

/* Peer's `broadcast`. */
bool broadcast_subscribe(Peer *peer, const FrameSettings *settings, bool frames, Buffer *result,
                         Error *err);

/* NATS has said that a heartbeat found nobody. `subject` is its reply's. */
void broadcast_note_no_responders(FleetNode *node, const char *subject);
void broadcasts_free(OwnedWorld *owned);

/* courier.c */

OutgoingMessage *outgoing_new(OwnedWorld *owned, MessageHeaders headers, Bytes head, Bytes body);
void outgoing_post(OutgoingMessage *outgoing);
void outgoing_free(OutgoingMessage *outgoing);
void publisher_run(void *context);

/* herald.c */

/* The holder subscribes it to the world's events. */
void event_writer_listen(OwnedWorld *owned);
void event_writer_run(void *context);

/* tenancy.c, for the keeper */

bool ownership_create(FleetNode *node, const char *world, const char *script, const bool *paused,
                      int *code, Error *err);

/* Resumes the world here, if it has no daemon. */
void ownership_adopt(FleetNode *node, const char *key);

/* Saves the world if that is due, and sees to one that was destroyed. */
void ownership_poll(OwnedWorld *owned);
bool ownership_save(OwnedWorld *owned, Error *err);
bool ownership_hand_over(OwnedWorld *owned);

/* Ends it here without a word to NATS. */
void ownership_evict(OwnedWorld *owned);

/* desk.c, for the keeper */

void control_serve(FleetNode *node, natsMsg *message);
bool fleet_node_has_room(FleetNode *node);

/* Takes orders for worlds while it has room, and enquiries while it is `open`. */
void control_update(FleetNode *node, bool open);
