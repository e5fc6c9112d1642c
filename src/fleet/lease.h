/* A daemon's lease, which covers all its worlds.
 *
 * A daemon rewrites its key several times per lease. A peer that sees one revision for a whole
 * lease removes the key, on condition of that revision. The owner counts less than a lease from
 * before it sent the write, so it has stopped by then, and no two clocks are ever compared.
 *
 * A cluster takes no writes while it elects a leader, which takes longer than a lease. So there the
 * key names a few peers as witnesses, and all others must wait for an election as well. A witness
 * that answers a heartbeat, which needs no leader, promises not to revoke for a lease from then. */
#pragma once
#include <uv.h>

#include "fleet/store.h"

enum { MAX_WITNESSES = 4 };

typedef struct {
    FleetId id;
    uint64_t confirmed_at; /* when the last heartbeat that it answered was sent */
} Witness;

typedef struct {
    NatsLink *link;
    uint64_t duration;      /* nanoseconds */
    _Atomic uint64_t grace; /* what is added for an election; 0 without replicas */
    _Atomic uint64_t until; /* on clock_now's clock */
    atomic_bool revoked;    /* permanent, unlike an expiry */

    uv_mutex_t lock; /* guards the next four; the coordinator may read `id` without it */
    FleetId id;
    uint64_t renewed_at;              /* 0 while there is no lease */
    Witness witnesses[MAX_WITNESSES]; /* all that the key may name */
    int witness_count;
    atomic_bool has_new_witness;

    /* Valid from lease_take to lease_end. */
    bool taken;
    uint64_t revision;
    uv_thread_t renewer;
    atomic_bool ending;
} Lease;

/* Its value is the milliseconds that a peer must wait, so that daemons need not agree on them. In a
 * cluster, those that a witness must wait and the witnesses' ids follow, with spaces between. */
NatsSubject lease_key(const FleetId *daemon);

/* Takes the lease under a new id. A thread renews it until lease_end. */
bool lease_take(Lease *lease, Error *err);
bool lease_is_valid(const Lease *lease);
FleetId lease_id(Lease *lease);

/* Notes that a peer has answered the heartbeat that was sent at that time. */
void lease_confirm(Lease *lease, const FleetId *peer, uint64_t sent_at);

/* Removes the key, which frees any world that still names it. */
void lease_end(Lease *lease);
