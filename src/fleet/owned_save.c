/* Stores an owned world's save, and cuts its log. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fleet/node.h"
#include "session/session_save.h"

static bool awaits_log(const OwnedWorld *owned)
{
    MarkState state = log_mark_state(owned->awaited);
    return state == MARK_WAITING || state == MARK_DELAYED;
}

typedef struct {
    OwnedWorld *owned;
    bool only_if_changed;
    SaveWriter *saving;
    uint64_t position; /* in the log */
    double time;
} PendingSave;

static void begin_save(void *context)
{
    PendingSave *pending = context;
    WorldRunner *runner = pending->owned->runner;
    if (runner->destroyed)
        return;
    pending->position = world_log_end(runner->session->log);
    pending->time = world_time(runner->session->world);
    if (!pending->only_if_changed || pending->position != pending->owned->saved_position)
        pending->saving = save_writer_new(runner->session);
}

static void end_save(void *context)
{
    save_writer_free(((PendingSave *)context)->saving);
}

StoreResult owned_refresh_revision(OwnedWorld *owned, Error *err)
{
    WorldRecord world_record;
    uint64_t revision;
    if (!store_get_world_record(&owned->node->store, owned->key.text, &world_record, &revision,
                                err))
        return STORE_FAILED;
    if (strcmp(world_record.daemon.text, owned->node->lease.id.text) != 0)
        return STORE_CONFLICT;
    owned->revision = revision;
    return STORE_DONE;
}

/* If the record still names this daemon, the conflict was with a write of its own, whose
 * acknowledgement was lost. */
static StoreResult put_world_record(OwnedWorld *owned, const WorldRecord *world_record, Error *err)
{
    NatsLink *store = &owned->node->store;
    StoreResult result =
        store_put_world_record(store, owned->key.text, world_record, &owned->revision, err);
    if (result == STORE_CONFLICT && (result = owned_refresh_revision(owned, err)) == STORE_DONE)
        result =
            store_put_world_record(store, owned->key.text, world_record, &owned->revision, err);
    return result;
}

/* Writes the new chunks first and removes the old ones last, so the record always names a whole
 * save. */
static StoreResult commit(OwnedWorld *owned, Bytes save, WorldRecord world_record, Error *err)
{
    NatsLink *store = &owned->node->store;
    SaveHeading heading;
    uint64_t first = 0;
    if (!save_read_heading(save, &heading, err) ||
        !store_write_save(store, owned->key.text, save, &world_record, &first, err))
        return STORE_FAILED;
    world_record.tick = heading.tick;
    snprintf(world_record.hash.text, sizeof world_record.hash.text, "%016" PRIx64, heading.hash);
    StoreResult result = put_world_record(owned, &world_record, err);
    if (result == STORE_DONE) {
        owned->world_record = world_record;
        store_drop_saves(store, owned->key.text, first);
    }
    return result;
}

/* It waits for the log, whose events the save does not hold. If that is stuck, the cut may be what
 * gives it room. */
StoreResult owned_save(OwnedWorld *owned, WorldRecord world_record, bool only_if_changed,
                       Error *err)
{
    assert(is_coordinator(owned->node));
    PendingSave pending = {owned, .only_if_changed = only_if_changed};
    uint64_t cut = owned->log.cut;
    fleet_node_run(owned->node, owned->runner, begin_save, &pending);
    if (!pending.saving)
        return STORE_DONE;
    owned->awaited = (LogMark){owned->log.world_log, pending.position};
    log_mark_demand(owned->awaited);
    Buffer bytes = {0};
    save_writer_write(pending.saving, &bytes);
    fleet_node_run(owned->node, owned->runner, end_save, &pending);
    if (owned->term)
        owned_wait_while(awaits_log, owned);
    StoreResult result = commit(owned, buffer_bytes(&bytes), world_record, err);
    if (result == STORE_DONE) {
        owned->saved_position = pending.position;
        log_store_cut(&owned->node->store, owned->key.text, cut);
    }
    owned->node->saves += result == STORE_DONE;
    owned->node->failed_saves += result != STORE_DONE;
    owned->saved_size = bytes.size;
    owned->saved_time = pending.time;
    buffer_free(&bytes);
    return result;
}
