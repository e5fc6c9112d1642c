#include "fleet/lease.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "os/log.h"
#include "os/threads.h"

enum { RENEWALS_PER_LEASE = 4, POLL_MILLISECONDS = 20 };

NatsSubject lease_key(const FleetId *daemon)
{
    return subject_format("daemon.%s", daemon->text);
}

bool lease_is_valid(const Lease *lease)
{
    return clock_now() < lease->until;
}

FleetId lease_id(Lease *lease)
{
    uv_mutex_lock(&lease->lock);
    FleetId id = lease->id;
    uv_mutex_unlock(&lease->lock);
    return id;
}

/* Needs the lock. A tenth is left for clocks that run at different rates. */
static void update_expiry(Lease *lease)
{
    uint64_t until = lease->renewed_at + (lease->duration + lease->grace) / 10 * 9;
    for (int i = 0; i < lease->witness_count; i++) {
        uint64_t from = MAX(lease->renewed_at, lease->witnesses[i].confirmed_at);
        until = MIN(until, from + lease->duration / 10 * 9);
    }
    lease->until = lease->renewed_at ? until : 0;
}

static void expire(Lease *lease)
{
    uv_mutex_lock(&lease->lock);
    lease->renewed_at = 0;
    lease->witness_count = 0;
    update_expiry(lease);
    uv_mutex_unlock(&lease->lock);
}

void lease_confirm(Lease *lease, const FleetId *peer, uint64_t sent_at)
{
    uv_mutex_lock(&lease->lock);
    int index = 0;
    while (index < lease->witness_count && strcmp(lease->witnesses[index].id.text, peer->text) != 0)
        index++;
    if (index == lease->witness_count && index < MAX_WITNESSES) {
        lease->witnesses[lease->witness_count++] = (Witness){.id = *peer};
        lease->has_new_witness = true;
    }
    if (index < lease->witness_count && sent_at <= clock_now())
        lease->witnesses[index].confirmed_at = MAX(lease->witnesses[index].confirmed_at, sent_at);
    update_expiry(lease);
    uv_mutex_unlock(&lease->lock);
}

/* Leaves out the witnesses that have stopped answering, and marks them in `dropped`. */
static void write_value(Lease *lease, Buffer *value, bool dropped[MAX_WITNESSES])
{
    buffer_add_format(value, "%" PRIu64, (lease->duration + lease->grace) / MILLISECOND);
    if (lease->grace)
        buffer_add_format(value, " %" PRIu64, lease->duration / MILLISECOND);
    uv_mutex_lock(&lease->lock);
    lease->has_new_witness = false;
    for (int i = 0; i < lease->witness_count; i++) {
        dropped[i] = clock_now() > lease->witnesses[i].confirmed_at + lease->duration / 2;
        if (!dropped[i])
            buffer_add_format(value, " %s", lease->witnesses[i].id.text);
    }
    uv_mutex_unlock(&lease->lock);
}

/* A witness counts until a write that leaves it out is known to have succeeded. */
static StoreResult renew(Lease *lease, Error *err)
{
    uint64_t sent_at = clock_now();
    Buffer value = {0};
    bool dropped[MAX_WITNESSES] = {0};
    write_value(lease, &value, dropped);
    StoreResult result = store_put(lease->link, lease_key(&lease->id).text, buffer_bytes(&value),
                                   NULL, &lease->revision, err);
    buffer_free(&value);
    if (result != STORE_DONE)
        return result;
    uv_mutex_lock(&lease->lock);
    for (int i = MAX_WITNESSES - 1; i >= 0; i--) {
        if (dropped[i])
            lease->witnesses[i] = lease->witnesses[--lease->witness_count];
    }
    lease->renewed_at = sent_at;
    update_expiry(lease);
    uv_mutex_unlock(&lease->lock);
    return result;
}

/* Only this daemon gives its key a value. So if it has one, the conflict was with a renewal whose
 * acknowledgement was lost. */
static void check_key(Lease *lease)
{
    Buffer value = {0};
    uint64_t revision;
    bool read = store_get(lease->link, lease_key(&lease->id).text, &value, &revision, &(Error){0});
    if (read && value.size) {
        lease->revision = revision;
    } else if (read) {
        expire(lease);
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
        if (now < due && !lease->has_new_witness)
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
    uv_mutex_lock(&lease->lock);
    lease->id = fleet_id_random();
    uv_mutex_unlock(&lease->lock);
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
    expire(lease);
    lease->taken = false;
    if (answered)
        store_remove(lease->link, lease_key(&lease->id).text, lease->revision, &(Error){0});
}
