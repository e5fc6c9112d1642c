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

typedef struct Member Member;
typedef struct Tenant Tenant;
typedef struct Broadcast Broadcast;
typedef struct Letter Letter;

/* A Peer that belongs to a tenant, and keeps it alive. */
typedef struct {
    Peer peer;
    Tenant *tenant;
} Outlet;

/* The requests on one subject. They run in order. */
typedef struct {
    Outlet outlet;
    natsSubscription *subscription;
    Queue queue;
    atomic_int unanswered; /* its job runs while there are any */
    RequestRunner requests;
    natsMsg *current;
    bool runs, replied; /* of that one */
} Mailbox;

/* A world of the fleet, while it is on this daemon. */
struct Tenant {
    Member *member;
    WorldRunner *runner;
    Token token;
    uint64_t term;
    atomic_int references;
    atomic_bool evicted;   /* it is no longer ours, so nothing more may be said for it */
    atomic_bool destroyed; /* by a client */
    Mailbox mailboxes[2];  /* to watch, and to control */
    _Atomic size_t queued; /* bytes that wait for the courier */

    uv_mutex_t lock;
    Buffer events;     /* a line each */
    Letter *last_word; /* the reply to world.destroy, kept until the name is free */
    bool has_ended;    /* so nothing more is kept */

    /* The holder's. */
    LIST(Broadcast *) broadcasts;
    JobWaiter pulse;
    bool pulsing;
    uint32_t last_broadcast;

    /* The herald's. */
    Outlet listener;
    _Atomic size_t unstored; /* bytes */
    Buffer batch;            /* sent again, under one id, until there is a receipt */
    uint64_t batches;
    _Atomic uint64_t stored; /* the stream's number for the last */

    /* The keeper's. */
    Deed deed;
    uint64_t revision, fingerprint, save_at;
    size_t saved_size;
    double saved_time; /* the world's */
};

struct Member {
    Extension extension;
    FleetSettings settings;
    ConnectionSet *board;
    NatsLink traffic, store; /* apart, so that frames do not hold up the lease */
    Lease lease;
    uv_thread_t threads[3];
    int thread_count;
    atomic_bool leaving, silent; /* the second ends the courier and the herald */
    _Atomic uint64_t saves, failed_saves, recoveries;
    atomic_int receivers; /* mailboxes that libnats may still call */

    uv_mutex_t lock;
    LIST(Tenant *) tenants; /* only the keeper changes it */
    uv_cond_t has_letters, has_events;
    Letter *letters, **letters_end;
    Subject echo_subject, receipt_subject; /* what those of heartbeats and batches begin with */
    Queue receipts;

    /* The keeper's. */
    Queue desk;
    natsSubscription *enquiries, *orders, *offers, *echoes, *receipt_feed;
    Survey survey;
    Arena strays_arena;
    KeyList strays; /* tokens of worlds that may have no daemon */
    uint64_t survey_at, search_at;
    LogThrottle unreadable_deeds;
    int tended; /* the index of the last */
    bool handed_over;
};

/* tenant.c */

Tenant *tenant_new(Member *member, WorldRunner *runner);
Tenant *tenant_retain(Tenant *tenant);
void tenant_release(Tenant *tenant);
bool tenant_may_speak(const Tenant *tenant);

/* Fills in all but `send`. */
void outlet_init(Outlet *outlet, Tenant *tenant, AccessRole role);
Tenant *tenant_of(Peer *peer);

/* Runs `task` on the pool, holding the stage unless that is NULL, and waits for it. */
void member_run(Member *member, WorldRunner *runner, void (*task)(void *context), void *context);

/* Returns a new reference, or NULL. */
Tenant *member_find(Member *member, const char *token);

/* metrics.c */

void member_write_metrics(Extension *extension, Buffer *out);

/* mailbox.c */

void mailbox_init(Mailbox *mailbox, Tenant *tenant, AccessRole role);
void mailbox_open(Mailbox *mailbox);

/* broadcast.c */

/* Peer's `broadcast`. */
bool broadcast_subscribe(Peer *peer, const FrameSettings *settings, bool frames, Buffer *result,
                         Error *err);

/* NATS has said that a heartbeat found nobody. `subject` is its reply's. */
void broadcast_note_silence(Member *member, const char *subject);
void broadcasts_free(Tenant *tenant);

/* courier.c */

Letter *letter_new(Tenant *tenant, Postmark postmark, Bytes head, Bytes body);
void letter_post(Letter *letter);
void letter_free(Letter *letter);
void courier_run(void *context);

/* herald.c */

/* The holder subscribes it to the world's events. */
void herald_listen(Tenant *tenant);
void herald_run(void *context);

/* tenancy.c, for the keeper */

bool tenancy_create(Member *member, const char *world, const char *script, const bool *paused,
                    int *code, Error *err);

/* Resumes the world here, if it has no daemon. */
void tenancy_adopt(Member *member, const char *token);

/* Saves the world if that is due, and sees to one that was destroyed. */
void tenancy_tend(Tenant *tenant);
bool tenancy_save(Tenant *tenant, Error *err);
bool tenancy_hand_over(Tenant *tenant);

/* Ends it here without a word to NATS. */
void tenancy_evict(Tenant *tenant);

/* desk.c, for the keeper */

void desk_serve(Member *member, natsMsg *message);
bool member_has_room(Member *member);

/* Takes orders for worlds while it has room, and enquiries while it is `open`. */
void desk_update(Member *member, bool open);
