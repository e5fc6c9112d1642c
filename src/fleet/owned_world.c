/* An owned world's lifetime, its peers, and running a task under its lock. */
#include <assert.h>
#include <string.h>

#include "fleet/node.h"

OwnedWorld *owned_new(FleetNode *node, WorldRunner *runner)
{
    OwnedWorld *owned = memory_new(sizeof *owned);
    owned->node = node;
    owned->runner = runner;
    owned->key = world_key_of(runner->session->name);
    atomic_init(&owned->references, 1);
    uv_mutex_init(&owned->lock);
    reply_cache_init(&owned->replies);
    request_queue_init(&owned->request_queues[0], owned, ACCESS_WATCH);
    request_queue_init(&owned->request_queues[1], owned, ACCESS_CONTROL);
    return owned;
}

OwnedWorld *owned_retain(OwnedWorld *owned)
{
    atomic_fetch_add(&owned->references, 1);
    return owned;
}

void owned_release(OwnedWorld *owned)
{
    if (atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    for (int i = 0; i < COUNT_OF(owned->request_queues); i++) {
        queue_free(&owned->request_queues[i].queue);
        outbox_free(&owned->request_queues[i].outbox);
        requests_free(&owned->request_queues[i].requests);
    }
    broadcasts_free(owned);
    reply_cache_free(&owned->replies);
    buffer_free(&owned->events.lines);
    free(owned->events.runs.items);
    buffer_free(&owned->log.span);
    buffer_free(&owned->log.entry);
    buffer_free(&owned->log.logged_events);
    uv_mutex_destroy(&owned->lock);
    runner_release(owned->runner);
    free(owned);
}

bool owned_may_publish(const OwnedWorld *owned)
{
    /* In this order, since a new lease is taken only after the old one's worlds are evicted. */
    return lease_is_valid(&owned->node->lease) && !owned->evicted;
}

OwnedWorld *owned_of(Peer *peer)
{
    return CONTAINER_OF(peer, NatsPeer, peer)->owned;
}

static size_t backlog(Peer *peer)
{
    return owned_of(peer)->queued;
}

static bool is_closed(Peer *peer)
{
    (void)peer;
    return false;
}

static void retain(Peer *peer)
{
    owned_retain(owned_of(peer));
}

static void release(Peer *peer)
{
    owned_release(owned_of(peer));
}

/* The subject gives the role, and no token changes it. */
static void admit(Peer *peer, AccessRole role)
{
    (void)peer, (void)role;
}

void nats_peer_init(NatsPeer *nats_peer, OwnedWorld *owned, AccessRole role)
{
    ConnectionSet *connections = owned->node->connections;
    nats_peer->owned = owned;
    nats_peer->peer = (Peer){.backlog = backlog,
                             .is_closed = is_closed,
                             .retain = retain,
                             .release = release,
                             .admit = admit,
                             .access = connections->access,
                             .limits = connections->limits,
                             .traffic = &connections->traffic,
                             .role = role};
}

typedef struct {
    JobWaiter waiter;
    WorldRunner *runner;
    void (*task)(void *context);
    void *context;
    uv_sem_t done;
} PoolCall;

static void run_pool_call(Job *job)
{
    PoolCall *pool_call = CONTAINER_OF(job, PoolCall, waiter.job);
    if (pool_call->runner && !job_lock_enter(&pool_call->runner->lock, &pool_call->waiter))
        return;
    pool_call->task(pool_call->context);
    if (pool_call->runner)
        job_lock_leave(&pool_call->runner->lock);
    uv_sem_post(&pool_call->done);
}

void fleet_node_run(FleetNode *node, WorldRunner *runner, void (*task)(void *context),
                    void *context)
{
    assert(is_coordinator(node));
    PoolCall pool_call = {
        .waiter.job.run = run_pool_call, .runner = runner, .task = task, .context = context};
    uv_sem_init(&pool_call.done, 0);
    threads_post(node->connections->threads, &pool_call.waiter.job);
    uv_sem_wait(&pool_call.done);
    uv_sem_destroy(&pool_call.done);
}

OwnedWorld *fleet_node_find(FleetNode *node, const char *key)
{
    OwnedWorld *found = NULL;
    uv_mutex_lock(&node->lock);
    for (int i = 0; i < node->owned_worlds.count && !found; i++) {
        if (strcmp(node->owned_worlds.items[i]->key.text, key) == 0)
            found = owned_retain(node->owned_worlds.items[i]);
    }
    uv_mutex_unlock(&node->lock);
    return found;
}

void owned_wait_while(bool (*is_busy)(const OwnedWorld *owned), const OwnedWorld *owned)
{
    uint64_t deadline = clock_now() + owned->node->store.patience;
    while (is_busy(owned) && owned_may_publish(owned) && clock_now() < deadline)
        uv_sleep(1);
}
