/* The coordinator thread: joins the fleet, monitors leases, adopts and saves worlds, and leaves. */
#include <string.h>

#include "base/hash.h"
#include "fleet/node.h"
#include "os/log.h"
#include "os/signals.h"

enum {
    POLL_MILLISECONDS = 20,
    JOIN_RETRY_MILLISECONDS = 250,
    PEER_POLLS_PER_LEASE = 6,
    LEASES_PER_SEARCH = 4, /* besides whenever a daemon has gone, or this one has room again */
};

/* A round of a cluster's election takes 4 to 9 s, and fails if the candidate is behind. A lease
 * allows for fewer rounds than a call, since its grace can delay a recovery. */
enum { GRACE_MILLISECONDS = 16000, PATIENCE_MILLISECONDS = 50000 };

static void on_heartbeat_reply(natsConnection *connection, natsSubscription *subscription,
                               natsMsg *message, void *node)
{
    (void)connection, (void)subscription;
    if (natsMsg_IsNoResponders(message))
        broadcast_note_no_responders(node, natsMsg_GetSubject(message));
    natsMsg_Destroy(message);
}

static bool open_links(FleetNode *node, Error *err)
{
    const FleetAddress *address = &node->settings.address;
    NatsLink *traffic = &node->traffic;
    if ((!node->store.connection && !link_open(&node->store, address, LINK_STORE, err)) ||
        (!node->log_link.connection && !link_open(&node->log_link, address, LINK_LOG, err)) ||
        (!traffic->connection && !link_open(traffic, address, LINK_TRAFFIC, err)))
        return false;
    if (!node->heartbeat_replies)
        natsConnection_Subscribe(&node->heartbeat_replies, traffic->connection,
                                 subject_format("%s.>", node->heartbeat_inbox.text).text,
                                 on_heartbeat_reply, node);
    if (!node->ack_subscription)
        node->ack_subscription = queue_subscribe(&node->acks, &node->log_link,
                                                 subject_format("%s.>", node->ack_inbox.text).text);
    return true;
}

static bool prepare_store(FleetNode *node, Error *err)
{
    int replicas = (int)node->settings.replicas;
    if (!store_prepare(&node->store, &replicas, err))
        return false;
    node->lease.grace = replicas > 1 ? GRACE_MILLISECONDS * MILLISECOND : 0;
    node->store.patience =
        (replicas > 1 ? PATIENCE_MILLISECONDS : NATS_TIMEOUT_MILLISECONDS) * MILLISECOND;
    return true;
}

static void join(FleetNode *node)
{
    static LogThrottle throttle;
    Error err;
    if (!open_links(node, &err) || !prepare_store(node, &err) || !lease_take(&node->lease, &err) ||
        !heartbeats_start(node, &err)) {
        lease_end(&node->lease);
        error_prepend(&err, "has not joined the fleet yet: ");
        log_throttled(&throttle, err.message);
        uv_sleep(JOIN_RETRY_MILLISECONDS);
        return;
    }
    control_update(node, true);
    natsConnection_FlushTimeout(node->traffic.connection, NATS_TIMEOUT_MILLISECONDS);
    node->search_at = 0;
    log_line(LOG_INFO, "joined the fleet '%s' as daemon %s", node->store.fleet,
             node->lease.id.text);
}

static void evict_all(FleetNode *node)
{
    while (node->owned_worlds.count)
        ownership_evict(node->owned_worlds.items[0]);
    lease_end(&node->lease);
}

/* Shuffled, so that daemons seldom compete for the same world. */
static void list_orphans(FleetNode *node)
{
    KeyList *orphans = &node->orphans;
    orphans->count = 0;
    arena_free(&node->orphans_arena);
    bool listed = store_list(&node->store, "world", &node->orphans_arena, orphans, &(Error){0});
    /* With more daemons each searches less often, so the fleet's total rate stays the same. */
    uint64_t leases = LEASES_PER_SEARCH * ((uint64_t)node->peers.leases.count + 1);
    node->search_at = listed ? clock_now() + leases * node->lease.duration : 0;
    uint64_t random = clock_now();
    for (int i = orphans->count - 1; i > 0; i--) {
        int other = (int)(random_next(&random) * (i + 1));
        const char *key = orphans->items[other];
        orphans->items[other] = orphans->items[i];
        orphans->items[i] = key;
    }
}

static void poll_peers_and_orphans(FleetNode *node)
{
    if (clock_now() >= node->peer_poll_at || node->peers.has_unknown) {
        node->peer_poll_at = clock_now() + node->lease.duration / PEER_POLLS_PER_LEASE;
        if (peer_leases_poll(&node->peers, &node->lease))
            node->search_at = 0;
    }
    if (!lease_is_valid(&node->lease) || !link_is_up(&node->store))
        return;
    if (!fleet_node_has_room(node)) {
        node->search_at = 0;
        node->orphans.count = 0;
    } else if (node->orphans.count) {
        ownership_adopt(node, node->orphans.items[--node->orphans.count]);
    } else if (clock_now() >= node->search_at) {
        list_orphans(node);
    }
}

/* Stops at a deadline and continues from there next time, so that saves starve nothing. */
static void poll_worlds(FleetNode *node)
{
    uint64_t deadline = clock_now() + POLL_MILLISECONDS * MILLISECOND;
    for (int left = node->owned_worlds.count; left > 0 && clock_now() < deadline; left--) {
        if (!lease_is_valid(&node->lease) || !link_is_up(&node->store))
            return;
        node->last_polled = (node->last_polled + 1) % node->owned_worlds.count;
        ownership_poll(node->owned_worlds.items[node->last_polled]);
    }
}

static bool serve_control(FleetNode *node, uint64_t nanoseconds)
{
    natsMsg *message = queue_take(&node->control, nanoseconds);
    if (message)
        control_serve(node, message);
    natsMsg_Destroy(message);
    return message != NULL;
}

static void work(FleetNode *node)
{
    bool valid = lease_is_valid(&node->lease);
    control_update(node, valid);
    bool is_searching = valid && node->orphans.count && link_is_up(&node->store);
    serve_control(node, is_searching ? 0 : POLL_MILLISECONDS * MILLISECOND);
    poll_worlds(node);
    poll_peers_and_orphans(node);
}

/* A lease that has expired but is not revoked may still be renewed, if NATS comes back soon. */
static bool await_lease(FleetNode *node)
{
    uint64_t deadline = clock_now() + NATS_TIMEOUT_MILLISECONDS * MILLISECOND + node->lease.grace;
    while (!(lease_is_valid(&node->lease) && link_is_up(&node->store))) {
        if (node->lease.revoked || clock_now() > deadline)
            return false;
        uv_sleep(POLL_MILLISECONDS);
    }
    return true;
}

static void drain_control(FleetNode *node)
{
    while (lease_is_valid(&node->lease) && serve_control(node, 0))
        continue;
}

/* One world at a time, so that the others keep running meanwhile. */
static void hand_over_all(FleetNode *node)
{
    control_update(node, false);
    for (int left = node->owned_worlds.count; left > 0 && await_lease(node); left--) {
        drain_control(node);
        node->handed_over &=
            ownership_hand_over(node->owned_worlds.items[node->owned_worlds.count - 1]);
    }
    drain_control(node);
    node->handed_over &= !node->owned_worlds.count || node->lease.revoked;
    evict_all(node);
    heartbeats_stop(node);
    subscription_drain(&node->heartbeat_replies, NULL);
    subscription_drain(&node->ack_subscription, NULL);
}

static void coordinator_run(void *context)
{
    FleetNode *node = context;
    node->coordinator = uv_thread_self();
    while (!node->leaving) {
        if (!node->lease.taken) {
            join(node);
        } else if (node->lease.revoked) {
            log_line(LOG_WARNING, "the lease was revoked, so the fleet's worlds here are dropped");
            control_update(node, false);
            evict_all(node);
        } else {
            work(node);
        }
    }
    hand_over_all(node);
    nats_ReleaseThreadMemory();
}

/* The coordinator is last, since it needs the others. */
static void start_threads(void *context)
{
    static const uv_thread_cb runs[] = {publisher_run, log_writer_run, query_server_run,
                                        coordinator_run};
    FleetNode *node = context;
    int *count = &node->thread_count;
    while (*count < COUNT_OF(runs) && !uv_thread_create(&node->threads[*count], runs[*count], node))
        ++*count;
}

/* Threads inherit the signal mask, so these and libnats' never get the daemon's signals. */
static bool start(Extension *extension, ConnectionSet *connections, Error *err)
{
    FleetNode *node = CONTAINER_OF(extension, FleetNode, extension);
    node->connections = connections;
    signals_run_blocked(start_threads, node);
    return node->thread_count == COUNT_OF(node->threads) ||
           FAIL(err, "the system refuses a thread");
}

static bool leave(Extension *extension)
{
    FleetNode *node = CONTAINER_OF(extension, FleetNode, extension);
    node->leaving = true;
    if (node->thread_count == COUNT_OF(node->threads))
        uv_thread_join(&node->threads[--node->thread_count]);
    uv_mutex_lock(&node->lock);
    node->output_stopped = true;
    uv_cond_signal(&node->has_outgoing_messages);
    uv_mutex_unlock(&node->lock);
    while (node->thread_count)
        uv_thread_join(&node->threads[--node->thread_count]);
    while (node->receivers)
        uv_sleep(1);
    return node->handed_over;
}

static void free_node(Extension *extension)
{
    FleetNode *node = CONTAINER_OF(extension, FleetNode, extension);
    NatsQueue *queues[] = {&node->control, &node->queries, &node->heartbeats, &node->acks};
    for (int i = 0; i < COUNT_OF(queues); i++)
        queue_close(queues[i]);
    links_close((NatsLink *[]){&node->traffic, &node->store, &node->log_link}, 3);
    for (int i = 0; i < COUNT_OF(queues); i++)
        queue_free(queues[i]);
    uv_mutex_destroy(&node->group_lock);
    uv_mutex_destroy(&node->lease.lock);
    uv_mutex_destroy(&node->peers.lock);
    uv_cond_destroy(&node->has_outgoing_messages);
    uv_mutex_destroy(&node->lock);
    arena_free(&node->orphans_arena);
    free((void *)node->orphans.items);
    free((void *)node->owned_worlds.items);
    free(node->peers.leases.items);
    free(node);
}

typedef struct {
    const FleetAddress *address;
    Error *err;
    bool valid;
} SettingsCheck;

static void check_settings(void *context)
{
    SettingsCheck *check = context;
    check->valid = link_check_settings(check->address, check->err);
}

Extension *fleet_new(const FleetSettings *settings, Error *err)
{
    /* The first call of libnats starts its threads. */
    SettingsCheck check = {&settings->address, .err = err};
    signals_run_blocked(check_settings, &check);
    FleetNode *node = memory_new(sizeof *node);
    node->extension = (Extension){start, fleet_node_write_metrics, leave, free_node};
    node->settings = *settings;
    node->handed_over = true;
    node->lease.link = &node->log_link;
    node->lease.duration = (uint64_t)(settings->lease * 1e3) * MILLISECOND;
    node->outgoing_messages_end = &node->outgoing_messages;
    node->heartbeat_inbox =
        subject_format("%s.inbox.%s", settings->address.name, fleet_id_random().text);
    node->ack_inbox = subject_format("%s.inbox.%s", settings->address.name, fleet_id_random().text);
    node->witness_inbox =
        subject_format("%s.inbox.%s", settings->address.name, fleet_id_random().text);
    uv_mutex_init(&node->lock);
    uv_mutex_init(&node->group_lock);
    uv_mutex_init(&node->lease.lock);
    uv_mutex_init(&node->peers.lock);
    uv_cond_init(&node->has_outgoing_messages);
    queue_init(&node->control);
    queue_init(&node->queries);
    queue_init(&node->heartbeats);
    queue_init(&node->acks);
    if (!check.valid)
        free_node(&node->extension);
    return check.valid ? &node->extension : NULL;
}
