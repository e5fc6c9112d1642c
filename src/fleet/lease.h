/* A daemon's lease, which covers all its worlds, and the monitoring of other daemons' leases.
 *
 * A daemon rewrites its key several times per lease. A peer that sees one revision for a whole
 * lease removes the key, on condition of that revision. The owner counts less than a lease from
 * before it sent the write, so it has stopped by then, and no two clocks are ever compared. */
#pragma once
#include <uv.h>

#include "fleet/store.h"

typedef struct {
    NatsLink *link;
    uint64_t duration;      /* nanoseconds */
    _Atomic uint64_t until; /* on clock_now's clock */
    atomic_bool revoked;    /* permanent, unlike an expiry */
    /* Valid from lease_take to lease_end. */
    bool taken;
    FleetId id;
    uint64_t revision;
    uv_thread_t renewer;
    atomic_bool ending;
} Lease;

/* Takes the lease under a new id. A thread renews it until lease_end. */
bool lease_take(Lease *lease, Error *err);
bool lease_is_valid(const Lease *lease);

/* Removes the key, which frees any world that still names it. */
void lease_end(Lease *lease);

typedef struct {
    FleetId id;
    uint64_t revision, since;
} PeerLease;

/* All zeroes at first; free `items`. */
typedef LIST(PeerLease) PeerLeases;

/* Reads the other daemons' leases, and revokes those that have expired. Returns whether a daemon
 * has gone since the last call. */
bool lease_poll_peers(Lease *own, PeerLeases *peers);

/* Whether that daemon's worlds may be adopted. One that is in `peers` counts as alive. */
bool lease_is_gone(NatsLink *link, const PeerLeases *peers, const FleetId *daemon);
