/* Monitors the other daemons' leases, and revokes those that run out: see fleet/lease.h. */
#pragma once
#include "fleet/lease.h"

typedef struct {
    FleetId id;
    uint64_t revision, since; /* `since` is 0 after NATS was away */
    uint64_t promised_at;     /* when its heartbeat was last answered */
    bool is_revoking, is_listed;
} PeerLease;

typedef struct {
    uv_mutex_t lock; /* the polling thread alone adds and removes, and reads ids without it */
    LIST(PeerLease) leases;
    atomic_bool has_unknown; /* a heartbeat has come from a daemon that is not listed */
} PeerLeases;

/* Reads the other daemons' leases, and revokes those that have expired. Returns whether a daemon
 * has gone since the last call. */
bool peer_leases_poll(PeerLeases *peers, const Lease *own);

/* Promises not to revoke that daemon's lease as a witness, for the lease's length. Returns false if
 * it is too late for that. Any thread may call it. */
bool peer_leases_promise(PeerLeases *peers, const FleetId *daemon);

/* Whether that daemon's worlds may be adopted. One that is in `peers` counts as alive. */
bool peer_is_gone(PeerLeases *peers, NatsLink *link, const FleetId *daemon);
