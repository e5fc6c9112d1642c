/* Ownership of a world: creating or adopting it, and destroying it or handing it over. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json_write.h"
#include "fleet/node.h"
#include "os/log.h"
#include "session/session_save.h"
#include "step/world_hash.h"
#include "stream/stream.h"

/* Suspends a world that is not yet owned, or is being handed over. */
static const _Atomic uint64_t EXPIRED_LEASE = 0;

/* Each owner of a world has a range of this many epochs. */
enum { EPOCHS_PER_MOVE = 1 << 16 };

typedef struct {
    FleetNode *node;
    const char *world, *script;
    const bool *paused;
    StoredWorld stored;
    int code;
    Error *err;
    OwnedWorld *owned;
    int64_t tick;
    uint64_t hash;
} PendingWorld;

static void build(void *context)
{
    PendingWorld *pending = context;
    Registry *registry = pending->node->connections->registry;
    WorldRunner *runner = pending->stored.save.size
                              ? registry_resume(registry, pending->world, pending->script,
                                                pending->stored, pending->err)
                              : registry_create(registry, pending->world, pending->script,
                                                pending->paused, &pending->code, pending->err);
    if (!runner)
        return;
    pending->tick = runner->session->world->tick;
    pending->hash = world_hash(runner->session->world);
    runner->lease = &EXPIRED_LEASE;
    pending->owned = owned_new(pending->node, runner);
    log_writer_attach(pending->owned);
    runner_refresh(runner);
    job_lock_leave(&runner->lock);
}

static void announce_move(const OwnedWorld *owned, bool exact)
{
    const Session *session = owned->runner->session;
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", session->name);
    json_integer(&params, "tick", session->world->tick);
    json_bool(&params, "exact", exact);
    json_close_object(&params);
    stream_notify(stream_of(session), "world.moved", buffer_bytes(&params));
    buffer_free(&params);
}

static void start_running(void *context)
{
    OwnedWorld *owned = context;
    WorldRunner *runner = owned->runner;
    runner->lease = &owned->node->lease.until;
    stream_of(runner->session)->epoch = (uint32_t)owned->world_record.moves * EPOCHS_PER_MOVE;
    if (owned->world_record.moves)
        announce_move(owned, owned->world_record.exact);
    owned->world_record.exact = false;
}

static uint64_t save_interval(const FleetNode *node)
{
    return (uint64_t)(node->settings.save_interval * 1e9);
}

/* Worlds that arrive together are not saved together. */
static void activate(OwnedWorld *owned, uint64_t fence)
{
    FleetNode *node = owned->node;
    uint64_t interval = save_interval(node);
    owned->term = owned->revision;
    owned->log.sequence = fence;
    owned->save_at = clock_now() + interval - interval / 16 * (owned->term % 13);
    uv_mutex_lock(&node->lock);
    LIST_PUSH(node->owned_worlds, owned);
    uv_mutex_unlock(&node->lock);
    queue_wake(&node->acks);
    fleet_node_run(node, owned->runner, start_running, owned);
    for (int i = 0; i < COUNT_OF(owned->request_queues); i++)
        request_queue_open(&owned->request_queues[i]);
}

static void remove_world(void *context)
{
    OwnedWorld *owned = context;
    WorldRunner *runner = owned->runner;
    if (!runner->destroyed)
        registry_destroy(owned->node->connections->registry, runner);
    runner_refresh(runner);
    threads_run_now(runner->threads, &owned->heartbeat.job);
}

void ownership_evict(OwnedWorld *owned)
{
    assert(is_coordinator(owned->node));
    FleetNode *node = owned->node;
    owned->evicted = true;
    world_log_close(owned->log.world_log, false);
    fleet_node_run(node, owned->runner, remove_world, owned);
    for (int i = 0; i < COUNT_OF(owned->request_queues); i++)
        subscription_drain(&owned->request_queues[i].subscription, NULL);
    uv_mutex_lock(&node->lock);
    for (int i = node->owned_worlds.count - 1; i >= 0; i--) {
        if (node->owned_worlds.items[i] == owned)
            node->owned_worlds.items[i] = node->owned_worlds.items[--node->owned_worlds.count];
    }
    uv_mutex_unlock(&node->lock);
    owned_release(owned);
}

static bool has_requests(const OwnedWorld *owned)
{
    return owned->request_queues[0].unanswered || owned->request_queues[1].unanswered;
}

static bool has_events(const OwnedWorld *owned)
{
    return owned->unstored;
}

/* In the order in which a reply passes through them. */
static bool has_pending_output(const OwnedWorld *owned)
{
    return has_requests(owned) || outbox_size(&owned->request_queues[0].outbox) ||
           outbox_size(&owned->request_queues[1].outbox) || owned->queued || has_events(owned);
}

/* Another copy of the same request may have created it. */
static bool check_creator(FleetNode *node, const char *world, const FleetId *creator, Error *err)
{
    WorldRecord found;
    return (creator->text[0] &&
            store_get_world_record(&node->store, world_key_of(world).text, &found, &(uint64_t){0},
                                   err) &&
            strcmp(found.creator.text, creator->text) == 0) ||
           FAIL(err, "there is already a world '%s'", world);
}

bool ownership_create(FleetNode *node, const char *world, const char *script, const bool *paused,
                      FleetId creator, int *code, Error *err)
{
    assert(is_coordinator(node));
    WorldRecord world_record;
    uint64_t revision;
    if (!name_check("a world's name", world, err) ||
        !store_get_world_record(&node->store, world_key_of(world).text, &world_record, &revision,
                                err))
        return false;
    if (world_record.save.text[0])
        return check_creator(node, world, &creator, err);
    if ((size_t)snprintf(world_record.script, sizeof world_record.script, "%s", script) >=
        sizeof world_record.script)
        return FAIL(err, "a script's path is at most %zu bytes", sizeof world_record.script - 1);
    PendingWorld pending = {node, world, script, paused, .code = *code, .err = err};
    fleet_node_run(node, NULL, build, &pending);
    *code = pending.code;
    if (!pending.owned)
        return false;
    world_record.daemon = node->lease.id;
    world_record.creator = creator;
    pending.owned->revision = revision;
    StoreResult result = owned_save(pending.owned, world_record, false, err);
    uint64_t fence;
    if (result == STORE_DONE &&
        log_store_fence(&node->store, pending.owned->key.text, pending.owned->revision,
                        world_log_id(pending.owned->log.world_log), &fence, err)) {
        activate(pending.owned, fence);
        return true;
    }
    ownership_evict(pending.owned);
    if (result == STORE_CONFLICT)
        return check_creator(node, world, &creator, err);
    *code = RPC_WRONG_STATE;
    return FAIL_IN(err, "world '%s' could not be stored in NATS: ", world);
}

/* A record that names this daemon, for a world that is not here, comes from a write whose
 * acknowledgement was lost. */
static bool is_orphan(FleetNode *node, const char *key, const WorldRecord *world_record)
{
    if (strcmp(world_record->daemon.text, node->lease.id.text) != 0)
        return world_record->save.text[0] &&
               peer_is_gone(&node->peers, &node->store, &world_record->daemon);
    OwnedWorld *owned = fleet_node_find(node, key);
    if (owned)
        owned_release(owned);
    return !owned;
}

/* An exact hand-over has left no events to store. If their stream lacks some, they have expired. */
static OwnedWorld *resume(PendingWorld *pending, const WorldRecord *world_record, uint64_t term,
                          uint64_t *fence)
{
    NatsLink *store = &pending->node->store;
    WorldKey key = world_key_of(pending->world);
    Error *err = pending->err;
    Buffer bytes = {0};
    SaveHeading heading = {0};
    bool read = store_read_save(store, key.text, world_record, &bytes, err) &&
                save_read_heading(buffer_bytes(&bytes), &heading, err);
    RecoveredLog recovered = {.from = heading.log};
    if (read && log_store_fence(store, key.text, term, heading.log.id, fence, err) &&
        log_store_recover(store, *fence, &recovered, err) &&
        (world_record->exact || events_complete(store, key.text, &recovered, err))) {
        pending->stored = (StoredWorld){buffer_bytes(&bytes), buffer_bytes(&recovered.log)};
        fleet_node_run(pending->node, NULL, build, pending);
    }
    if (pending->owned)
        pending->owned->saved_position = heading.log.position;
    recovered_log_free(&recovered);
    buffer_free(&bytes);
    return pending->owned;
}

static void report_unreadable(FleetNode *node, const char *world, Error *err)
{
    error_prepend(err, "world '%s' cannot be resumed here, should its daemon fail: ", world);
    log_throttled(&node->unreadable_records, err->message);
}

void ownership_adopt(FleetNode *node, const char *key)
{
    assert(is_coordinator(node));
    WorldName world;
    WorldRecord found;
    uint64_t revision = 0;
    Error err;
    if (!world_key_parse(key, &world))
        return;
    bool readable = store_get_world_record(&node->store, key, &found, &revision, &err);
    if (!readable && revision)
        report_unreadable(node, world.text, &err);
    if (!readable || !is_orphan(node, key, &found))
        return;
    WorldRecord claim = found;
    claim.daemon = node->lease.id;
    claim.moves++;
    claim.exact = false;
    if (store_put_world_record(&node->store, key, &claim, &revision, &err) != STORE_DONE)
        return;
    PendingWorld pending = {node, world.text, claim.script, .err = &err};
    uint64_t fence;
    OwnedWorld *owned = resume(&pending, &found, revision, &fence);
    if (!owned) {
        error_prepend(&err, "cannot be resumed here, and is left to the fleet: ");
        log_for_world(world.text, LOG_ERROR, err.message);
        found.daemon = (FleetId){0};
        store_put_world_record(&node->store, key, &found, &revision, &err);
        return;
    }
    node->recoveries += !found.exact;
    owned->world_record = claim;
    owned->world_record.exact = found.exact;
    owned->revision = revision;
    activate(owned, fence);
    natsConnection_FlushTimeout(node->traffic.connection, NATS_TIMEOUT_MILLISECONDS);
    error_format(&err, "%s at tick %" PRId64 ", with the hash %016" PRIx64,
                 found.exact ? "taken over" : "recovered from its last save and its log",
                 pending.tick, pending.hash);
    log_for_world(world.text, LOG_INFO, err.message);
}

/* From here on NATS answers "no responders", so a client knows that it can retry. */
static void close_request_queues(OwnedWorld *owned)
{
    for (int i = 0; i < COUNT_OF(owned->request_queues); i++)
        subscription_drain(&owned->request_queues[i].subscription, &owned->node->traffic);
    owned_wait_while(has_requests, owned);
}

/* Closing the log lets the reply go. If the key has gone already, the acknowledgement of its
 * removal was lost. */
static void finish_destroy(OwnedWorld *owned)
{
    FleetNode *node = owned->node;
    NatsLink *store = &node->store;
    WorldRecord found;
    uint64_t revision;
    Error err;
    close_request_queues(owned);
    if (!store_get_world_record(store, owned->key.text, &found, &revision, &err))
        return;
    bool is_own = strcmp(found.daemon.text, node->lease.id.text) == 0;
    if (is_own && store_remove(store, subject_format("world.%s", owned->key.text).text, revision,
                               &err) != STORE_DONE)
        return;
    if (is_own || !found.save.text[0]) {
        owned->log.is_discarded = true;
        queue_wake(&node->acks);
        store_drop_save(store, owned->key.text, &owned->world_record.save);
        owned_wait_while(has_events, owned);
        log_store_cut(store, owned->key.text, owned->log.sequence + 1);
        world_log_close(owned->log.world_log, true);
        owned_wait_while(has_pending_output, owned);
    }
    ownership_evict(owned);
}

/* If NATS has only lost its log, the key still names this daemon. A save then keeps what the log
 * had, and a search adopts the world anew. */
static void give_up(OwnedWorld *owned)
{
    Error err;
    if (owned_refresh_revision(owned, &err) == STORE_DONE)
        owned_save(owned, owned->world_record, true, &err);
    log_for_world(owned->runner->session->name, LOG_WARNING, "is no longer this daemon's");
    owned->node->search_at = 0;
    ownership_evict(owned);
}

void ownership_poll(OwnedWorld *owned)
{
    assert(is_coordinator(owned->node));
    static LogThrottle throttle;
    if (owned->evicted) {
        give_up(owned);
        return;
    }
    if (owned->destroyed) {
        finish_destroy(owned);
        return;
    }
    if (clock_now() < owned->save_at)
        return;
    Error err;
    owned->save_at = clock_now() + save_interval(owned->node);
    StoreResult result = owned_save(owned, owned->world_record, true, &err);
    if (result == STORE_CONFLICT) {
        give_up(owned);
    } else if (result == STORE_FAILED) {
        error_prepend(&err, "world '%s' was not saved: ", owned->runner->session->name);
        log_throttled(&throttle, err.message);
    }
}

bool ownership_save(OwnedWorld *owned, Error *err)
{
    assert(is_coordinator(owned->node));
    return owned_save(owned, owned->world_record, false, err) == STORE_DONE ||
           FAIL_IN(err, "the save was not stored in NATS: ");
}

static void suspend(void *owned)
{
    ((OwnedWorld *)owned)->runner->lease = &EXPIRED_LEASE;
}

bool ownership_hand_over(OwnedWorld *owned)
{
    assert(is_coordinator(owned->node));
    FleetNode *node = owned->node;
    close_request_queues(owned);
    fleet_node_run(node, owned->runner, suspend, owned);
    if (owned->destroyed) {
        finish_destroy(owned);
        return true;
    }
    owned_wait_while(has_pending_output, owned);
    WorldRecord world_record = owned->world_record;
    world_record.daemon = (FleetId){0};
    world_record.exact = !has_events(owned);
    Error err;
    bool saved = owned_save(owned, world_record, false, &err) == STORE_DONE;
    if (saved) {
        link_publish(
            &node->store,
            &(MessageHeaders){.subject = subject_format("%s.adopt", node->store.fleet).text},
            (Bytes){(const uint8_t *)owned->key.text, strlen(owned->key.text)});
        error_format(&err, "handed over at tick %" PRId64, owned->world_record.tick);
    } else {
        error_prepend(&err, "not handed over, so it will go on from its log: ");
    }
    log_for_world(owned->runner->session->name, saved ? LOG_INFO : LOG_ERROR, err.message);
    bool is_whole = !has_events(owned);
    if (!is_whole)
        log_for_world(owned->runner->session->name, LOG_ERROR, "its last events were not stored");
    ownership_evict(owned);
    return saved && is_whole;
}
