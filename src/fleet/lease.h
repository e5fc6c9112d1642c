/* A daemon's lease, which covers all its worlds, and its watch on the others'.
 *
 * A daemon rewrites its key a few times a lease. Whoever sees one revision of it for a whole lease
 * removes the key, on condition of that revision. The holder counts less than a lease from before
 * it sent the write, so it has stopped by then, and no two clocks are ever compared. */
#pragma once
#include <uv.h>

#include "fleet/store.h"

typedef struct {
    NatsLink *link;
    uint64_t duration;      /* nanoseconds */
    _Atomic uint64_t until; /* on clock_now's clock */
    atomic_bool revoked;    /* for good, unlike one that has only run out */
    /* From lease_take to lease_end. */
    bool taken;
    FleetId id;
    uint64_t revision;
    uv_thread_t renewer;
    atomic_bool ending;
} Lease;

/* Under a new id. A thread renews it until lease_end. */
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

/* Looks at the others' leases, and revokes those that have run out. Returns whether a daemon has
 * gone since the last look. */
bool lease_poll_peers(Lease *own, PeerLeases *peers);

/* Whether that daemon's worlds may be taken. One that the survey saw is taken to be there. */
bool lease_is_gone(NatsLink *link, const PeerLeases *peers, const FleetId *daemon);
