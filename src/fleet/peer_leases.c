#include "fleet/peer_leases.h"

#include <string.h>

#include "os/log.h"
#include "os/threads.h"

static PeerLease *find(PeerLeases *peers, const FleetId *daemon)
{
    for (int i = 0; i < peers->leases.count; i++) {
        if (strcmp(peers->leases.items[i].id.text, daemon->text) == 0)
            return &peers->leases.items[i];
    }
    return NULL;
}

/* `value` is that of its key, as it was at `asked_at` or later. */
static bool has_expired(const PeerLease *peer, const char *value, const FleetId *own,
                        uint64_t asked_at)
{
    char *rest;
    uint64_t for_others = strtoull(value, &rest, 10) * MILLISECOND;
    uint64_t for_witnesses = strtoull(rest, &rest, 10) * MILLISECOND;
    return asked_at >= peer->since + for_others ||
           (strstr(rest, own->text) &&
            asked_at >= MAX(peer->since, peer->promised_at) + for_witnesses);
}

/* Returns whether the lease is to be revoked. That stands until the key changes, since a write
 * that seemed to fail may still arrive. */
static bool note_revision(PeerLeases *peers, const FleetId *daemon, uint64_t revision,
                          const char *value, const FleetId *own, uint64_t asked_at)
{
    uv_mutex_lock(&peers->lock);
    if (!find(peers, daemon))
        LIST_PUSH(peers->leases, (PeerLease){.id = *daemon});
    PeerLease *peer = find(peers, daemon);
    bool is_unchanged = peer->revision == revision && peer->since;
    bool expired = is_unchanged && has_expired(peer, value, own, asked_at);
    peer->is_revoking = expired || (peer->is_revoking && revision <= peer->revision);
    peer->since = is_unchanged ? peer->since : clock_now();
    peer->revision = revision;
    peer->is_listed = true;
    uv_mutex_unlock(&peers->lock);
    return expired;
}

/* Lists the daemon unless it is gone. Returns false if NATS does not answer. */
static bool poll_peer(PeerLeases *peers, const Lease *own, const FleetId *daemon)
{
    Buffer value = {0};
    Error err;
    uint64_t asked_at = clock_now(), revision;
    bool read = store_get(own->link, lease_key(daemon).text, &value, &revision, &err);
    if (read && revision &&
        note_revision(peers, daemon, revision, buffer_text(&value), &own->id, asked_at) &&
        store_remove(own->link, lease_key(daemon).text, revision, &err) == STORE_DONE) {
        log_line(LOG_WARNING, "revoked the lease of daemon %s, which has run out", daemon->text);
        find(peers, daemon)->is_listed = false;
    }
    buffer_free(&value);
    return read;
}

/* Nobody could renew while NATS was away, so each gets a whole lease from its return. */
static bool end_poll(PeerLeases *peers, bool was_answered)
{
    uv_mutex_lock(&peers->lock);
    int before = peers->leases.count;
    for (int i = before - 1; i >= 0; i--) {
        PeerLease *peer = &peers->leases.items[i];
        if (!was_answered)
            peer->since = 0;
        else if (!peer->is_listed)
            *peer = peers->leases.items[--peers->leases.count];
        peer->is_listed = false;
    }
    uv_mutex_unlock(&peers->lock);
    return peers->leases.count < before;
}

bool peer_leases_poll(PeerLeases *peers, const Lease *own)
{
    Arena arena = {0};
    KeyList names = {0};
    peers->has_unknown = false;
    bool read = store_list(own->link, "daemon", &arena, &names, &(Error){0});
    for (int i = 0; read && i < names.count; i++) {
        FleetId daemon =
            fleet_id_of((Bytes){(const uint8_t *)names.items[i], strlen(names.items[i])});
        if (strcmp(daemon.text, own->id.text) != 0)
            read = poll_peer(peers, own, &daemon);
    }
    free((void *)names.items);
    arena_free(&arena);
    return end_poll(peers, read);
}

bool peer_leases_promise(PeerLeases *peers, const FleetId *daemon)
{
    uv_mutex_lock(&peers->lock);
    PeerLease *peer = find(peers, daemon);
    bool promises = peer && !peer->is_revoking;
    if (promises)
        peer->promised_at = clock_now();
    if (!peer)
        peers->has_unknown = true;
    uv_mutex_unlock(&peers->lock);
    return promises;
}

bool peer_is_gone(PeerLeases *peers, NatsLink *link, const FleetId *daemon)
{
    if (find(peers, daemon))
        return false;
    Buffer value = {0};
    uint64_t revision;
    bool gone =
        !daemon->text[0] ||
        (store_get(link, lease_key(daemon).text, &value, &revision, &(Error){0}) && !value.size);
    buffer_free(&value);
    return gone;
}
