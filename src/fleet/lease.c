#include "fleet/lease.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "os/log.h"
#include "os/threads.h"

enum { RENEWALS_PER_LEASE = 4, POLL_MILLISECONDS = 20 };

static NatsSubject key_of(const FleetId *daemon)
{
    return subject_format("daemon.%s", daemon->text);
}

bool lease_is_valid(const Lease *lease)
{
    return clock_now() < lease->until;
}

/* The value is the duration in milliseconds, so that daemons need not agree on it. */
static StoreResult renew(Lease *lease, Error *err)
{
    uint64_t sent_at = clock_now();
    NatsSubject value = subject_format("%" PRIu64, lease->duration / MILLISECOND);
    StoreResult result =
        store_put(lease->link, key_of(&lease->id).text,
                  (Bytes){(const uint8_t *)value.text, strlen(value.text)}, &lease->revision, err);
    if (result == STORE_DONE)
        lease->until = sent_at + lease->duration / 10 * 9;
    return result;
}

/* Only this daemon gives its key a value. So if it has one, the conflict was with a renewal whose
 * acknowledgement was lost. */
static void check_key(Lease *lease)
{
    Buffer value = {0};
    uint64_t revision;
    bool read = store_get(lease->link, key_of(&lease->id).text, &value, &revision, &(Error){0});
    if (read && value.size) {
        lease->revision = revision;
    } else if (read) {
        lease->until = 0;
        lease->revoked = true;
    }
    buffer_free(&value);
}

static void keep_renewing(void *context)
{
    Lease *lease = context;
    uint64_t due = clock_now() + lease->duration / RENEWALS_PER_LEASE;
    for (bool lapsed = false; !lease->ending && !lease->revoked; uv_sleep(POLL_MILLISECONDS)) {
        if (lapsed == lease_is_valid(lease)) {
            lapsed = !lapsed;
            log_line(lapsed ? LOG_WARNING : LOG_INFO,
                     lapsed ? "the lease has run out, so the fleet's worlds here stand still"
                            : "the lease is renewed, so the fleet's worlds here go on");
        }
        uint64_t now = clock_now();
        if (now < due)
            continue;
        if (renew(lease, &(Error){0}) == STORE_DONE)
            due = now + lease->duration / RENEWALS_PER_LEASE;
        else
            check_key(lease);
    }
    nats_ReleaseThreadMemory();
}

bool lease_take(Lease *lease, Error *err)
{
    assert(!lease->taken);
    lease->id = fleet_id_random();
    lease->revision = 0;
    lease->revoked = lease->ending = false;
    lease->taken = renew(lease, err) == STORE_DONE &&
                   (uv_thread_create(&lease->renewer, keep_renewing, lease) == 0 ||
                    FAIL(err, "the system refuses a thread"));
    return lease->taken;
}

void lease_end(Lease *lease)
{
    if (!lease->taken)
        return;
    lease->ending = true;
    uv_thread_join(&lease->renewer);
    bool answered = lease_is_valid(lease);
    lease->until = 0;
    lease->taken = false;
    if (answered)
        store_remove(lease->link, key_of(&lease->id).text, lease->revision, &(Error){0});
}

static const PeerLease *peer_lease_of(const PeerLeases *peers, const FleetId *daemon)
{
    for (int i = 0; i < peers->count; i++) {
        if (strcmp(peers->items[i].id.text, daemon->text) == 0)
            return &peers->items[i];
    }
    return NULL;
}

/* Adds the daemon to `present` unless it is gone. Returns false if NATS does not answer. */
static bool poll_peer(NatsLink *link, const char *name, const PeerLeases *past, PeerLeases *present)
{
    PeerLease seen = {0};
    snprintf(seen.id.text, sizeof seen.id.text, "%s", name);
    Buffer value = {0};
    Error err;
    uint64_t asked_at = clock_now();
    bool read = store_get(link, key_of(&seen.id).text, &value, &seen.revision, &err);
    uint64_t duration = strtoull(buffer_text(&value), NULL, 10) * MILLISECOND;
    buffer_free(&value);
    const PeerLease *last = peer_lease_of(past, &seen.id);
    bool unchanged = read && last && last->revision == seen.revision;
    seen.since = unchanged ? last->since : clock_now();
    if (unchanged && asked_at - seen.since >= duration &&
        store_remove(link, key_of(&seen.id).text, seen.revision, &err) == STORE_DONE)
        log_line(LOG_WARNING, "revoked the lease of daemon %s, which has run out", name);
    else if (seen.revision)
        LIST_PUSH(*present, seen);
    return read;
}

bool lease_poll_peers(Lease *own, PeerLeases *peers)
{
    Arena arena = {0};
    KeyList names = {0};
    PeerLeases present = {0};
    bool read = store_list(own->link, "daemon", &arena, &names, &(Error){0}), one_left = false;
    for (int i = 0; read && i < names.count; i++) {
        if (strcmp(names.items[i], own->id.text) != 0)
            read = poll_peer(own->link, names.items[i], peers, &present);
    }
    /* Nobody could renew while NATS was away, so each gets a whole lease from its return. */
    for (int i = 0; i < peers->count; i++) {
        peers->items[i].revision = 0;
        one_left |= read && !peer_lease_of(&present, &peers->items[i].id);
    }
    if (read)
        LIST_COPY(*peers, present);
    free(present.items);
    free((void *)names.items);
    arena_free(&arena);
    return one_left;
}

bool lease_is_gone(NatsLink *link, const PeerLeases *peers, const FleetId *daemon)
{
    if (peer_lease_of(peers, daemon))
        return false;
    Buffer value = {0};
    uint64_t revision;
    bool gone =
        !daemon->text[0] ||
        (store_get(link, key_of(daemon).text, &value, &revision, &(Error){0}) && !value.size);
    buffer_free(&value);
    return gone;
}
