/* A daemon's state as a node of a fleet, and the functions that this folder's files share.
 *
 * Only the node's own threads wait for NATS. The pool and libnats' callbacks only fill queues,
 * except that `hello` is answered at once.
 *
 *   coordinator   creates, adopts, saves and hands over worlds   coordinator.c, ownership.c,
 *                                                                owned_save.c, control_requests.c
 *   query server  answers requests to the fleet as a whole       control_requests.c
 *   heartbeat     on a cluster, keeps in touch with the others   heartbeat.c
 *   renewer       renews the lease                               lease.c
 *   publisher     publishes replies and frames                   publisher.c
 *   log writer    stores the worlds' logs and events             log_writer.c
 *   the pool      runs requests, and encodes frames              request_queue.c, broadcast.c */
#pragma once
#include "fleet/fleet.h"
#include "fleet/log_store.h"
#include "fleet/peer_leases.h"
#include "fleet/queue.h"
#include "fleet/reply_cache.h"
#include "os/log.h"
#include "scheduler/request_runner.h"
#include "stream/outbox.h"

/* A time or a position that is not reached. */
static const uint64_t NEVER = UINT64_MAX;

typedef struct FleetNode FleetNode;
typedef struct OwnedWorld OwnedWorld;
typedef struct Broadcast Broadcast;
typedef struct OutgoingMessage OutgoingMessage;

/* A Peer whose references are those of an OwnedWorld. */
typedef struct {
    Peer peer;
    OwnedWorld *owned;
} NatsPeer;

/* The requests on one of a world's subjects. They run in order. */
typedef struct {
    NatsPeer nats_peer;
    natsSubscription *subscription;
    NatsQueue queue;
    atomic_int unanswered; /* its job runs while there are any */
    RequestRunner requests;
    natsMsg *current;
    bool runs, replied; /* of `current` */
    Outbox outbox;
} RequestQueue;

/* Lines that belong to the log up to that position. */
typedef struct {
    uint64_t position;
    size_t size;
} EventRun;

/* Notifications that the log has not taken yet. Guarded by the OwnedWorld's lock. */
typedef struct {
    NatsPeer listener;
    Buffer lines;
    LIST(EventRun) runs;
    _Atomic uint64_t first_position; /* of the first run, or NEVER; needs no lock */
} EventQueue;

/* The end of a span. */
typedef struct {
    uint64_t sequence, events_end;
} CutPoint;

/* Once the world is among the node's, only the log writer thread uses more than the atomics. */
typedef struct {
    WorldLog *world_log;
    atomic_bool is_awaited;
    atomic_bool is_discarded;  /* the world's key has gone, so events need no log any more */
    _Atomic uint64_t sequence; /* of the last stored entry */
    _Atomic uint64_t cut;      /* no entry before this one is needed by a save that begins now */
    CutPoint candidate, latest;

    SpanHeader span_header; /* of the span that is being stored, or of the last */
    Buffer span, entry;     /* the entry is on its way */
    size_t span_stored;
    int conflicts;
    uint64_t idle_until, overdue_at;

    Buffer logged_events; /* the first `batch_size` bytes are on their way */
    size_t batch_size;
    uint64_t events_stored; /* bytes, in this term */
    uint64_t resend_at[2];  /* the entry, and the batch */
} LogWriter;

/* A world of the fleet, while this daemon owns it. */
struct OwnedWorld {
    FleetNode *node;
    WorldRunner *runner;
    WorldKey key;
    uint64_t term;
    atomic_int references;
    atomic_bool evicted;            /* no longer owned, so nothing may be published */
    atomic_bool destroyed;          /* by a client */
    RequestQueue request_queues[2]; /* for the roles watch and control */
    ReplyCache replies;
    _Atomic size_t queued; /* bytes that wait for the publisher */

    uv_mutex_t lock;
    EventQueue events;

    /* Guarded by the world's lock. Changing `broadcasts` needs `lock` too. */
    LIST(Broadcast *) broadcasts;
    JobWaiter heartbeat;
    bool heartbeat_scheduled;
    uint32_t last_broadcast;

    LogWriter log;
    _Atomic size_t unstored; /* bytes of events that their stream does not have yet */
    _Atomic uint64_t stored; /* the last batch's sequence number in that stream */

    /* Used only by the coordinator, and by the tasks that it waits for. */
    WorldRecord world_record;
    uint64_t revision, save_at;
    uint64_t saved_position; /* in the log */
    LogMark awaited;         /* by the save that is being stored */
    size_t saved_size;
    double saved_time; /* the world's */
};

/* What NATS gives to one of the daemons. */
typedef enum { GROUP_CREATE, GROUP_ADOPT, GROUP_QUERY, GROUP_SUBJECT_COUNT } GroupSubject;

struct FleetNode {
    Extension extension;
    FleetSettings settings;
    ConnectionSet *connections;
    NatsLink traffic, store, log_link; /* so that frames and saves delay neither logs nor lease */
    Lease lease;
    PeerLeases peers;
    uv_thread_t threads[4];
    uv_thread_t coordinator; /* set by that thread, for assertions */
    int thread_count;
    atomic_bool leaving, output_stopped; /* the second ends the coordinator's helpers */
    _Atomic uint64_t saves, failed_saves, recoveries;
    atomic_int receivers; /* request queues that libnats may still call */

    uv_mutex_t lock;                 /* guards `owned_worlds` and `outgoing_messages` */
    LIST(OwnedWorld *) owned_worlds; /* only the coordinator changes it */
    uv_cond_t has_outgoing_messages;
    OutgoingMessage *outgoing_messages, **outgoing_messages_end;
    NatsSubject heartbeat_inbox, ack_inbox; /* prefixes of reply subjects */
    NatsQueue acks;

    NatsQueue control, queries, heartbeats;
    NatsSubject witness_inbox;
    atomic_bool heartbeats_stopped;
    _Atomic uint64_t group; /* the number of the daemons' queue group */
    uv_mutex_t group_lock;  /* guards the next two */
    uint64_t subscribed_group;
    natsSubscription *group_subscriptions[GROUP_SUBJECT_COUNT];

    /* Used only by the coordinator. */
    natsSubscription *heartbeat_replies, *ack_subscription;
    uv_thread_t heartbeat_thread;
    bool has_heartbeats;
    Arena orphans_arena;
    KeyList orphans; /* keys of worlds that may have no owner */
    uint64_t peer_poll_at, search_at;
    LogThrottle unreadable_records;
    int last_polled; /* an index into `owned_worlds` */
    bool handed_over;
};

/* For assertions. */
static inline bool is_coordinator(const FleetNode *node)
{
    uv_thread_t self = uv_thread_self();
    return uv_thread_equal(&self, &node->coordinator);
}

/* owned_world.c */

OwnedWorld *owned_new(FleetNode *node, WorldRunner *runner);
OwnedWorld *owned_retain(OwnedWorld *owned);
void owned_release(OwnedWorld *owned);
bool owned_may_publish(const OwnedWorld *owned);

/* Fills in all but `send`. */
void nats_peer_init(NatsPeer *nats_peer, OwnedWorld *owned, AccessRole role);
OwnedWorld *owned_of(Peer *peer);

/* For the coordinator. Runs `task` on the pool and waits for it, under the lock of `runner` unless
 * that is NULL. */
void fleet_node_run(FleetNode *node, WorldRunner *runner, void (*task)(void *context),
                    void *context);

/* Returns a new reference, or NULL. */
OwnedWorld *fleet_node_find(FleetNode *node, const char *key);

/* For the coordinator. Gives up without a lease, or after the store's patience. */
void owned_wait_while(bool (*is_busy)(const OwnedWorld *owned), const OwnedWorld *owned);

/* owned_save.c, on the coordinator only */

/* Stores a save, and then `world_record` with that in it. */
StoreResult owned_save(OwnedWorld *owned, WorldRecord world_record, bool only_if_changed,
                       Error *err);

/* Reads the record's revision again. It is a conflict if that names another daemon. */
StoreResult owned_refresh_revision(OwnedWorld *owned, Error *err);

/* metrics.c */

void fleet_node_write_metrics(Extension *extension, Buffer *out);

/* request_queue.c */

void request_queue_init(RequestQueue *request_queue, OwnedWorld *owned, AccessRole role);
void request_queue_open(RequestQueue *request_queue);

/* broadcast.c */

/* Implements Peer.broadcast. */
bool broadcast_subscribe(Peer *peer, const FrameSettings *settings, bool frames, Buffer *result,
                         Error *err);

/* Call it when NATS reports that a heartbeat had no subscriber. `subject` is the reply's. */
void broadcast_note_no_responders(FleetNode *node, const char *subject);
void broadcasts_free(OwnedWorld *owned);

/* publisher.c */

OutgoingMessage *outgoing_new(OwnedWorld *owned, MessageHeaders headers, Bytes head, Bytes body);
void outgoing_post(OutgoingMessage *outgoing);
void outgoing_free(OutgoingMessage *outgoing);
void publisher_run(void *context);

/* event_queue.c */

/* Subscribes to the world's notifications. Needs the world's lock. */
void event_queue_listen(OwnedWorld *owned);

/* Moves the lines that belong to the log up to `position` to `out`. One that is too long for a
 * message is reported as lost. */
void event_queue_take(OwnedWorld *owned, uint64_t position, Buffer *out);

/* log_writer.c */

/* Starts the world's log, which ownership_evict closes. Needs the world's lock. */
void log_writer_attach(OwnedWorld *owned);
void log_writer_run(void *context);

/* ownership.c, on the coordinator only */

/* It succeeds again for the same `creator`, unless that is empty. */
bool ownership_create(FleetNode *node, const char *world, const char *script, const bool *paused,
                      FleetId creator, int *code, Error *err);

/* Resumes the world here, if it has no owner. */
void ownership_adopt(FleetNode *node, const char *key);

/* Saves the world if that is due, or finishes destroying it. */
void ownership_poll(OwnedWorld *owned);
bool ownership_save(OwnedWorld *owned, Error *err);
bool ownership_hand_over(OwnedWorld *owned);

/* Removes it from this daemon, and changes nothing in NATS. */
void ownership_evict(OwnedWorld *owned);

/* heartbeat.c, on the coordinator only */

/* Does nothing without replicas. It waits a moment, to learn the queue group. */
bool heartbeats_start(FleetNode *node, Error *err);
void heartbeats_stop(FleetNode *node);

/* control_requests.c */

void query_server_run(void *context);

/* Moves the subscriptions to the present queue group, unless they are being changed. */
void control_follow_group(FleetNode *node);

/* The rest is for the coordinator only. */
void control_serve(FleetNode *node, natsMsg *message);
bool fleet_node_has_room(FleetNode *node);

/* Subscribes to queries while the node is `open`, and to requests to create or adopt while it also
 * has room. */
void control_update(FleetNode *node, bool open);
