#include <string.h>

#include "fleet/node.h"

OwnedWorld *owned_new(FleetNode *node, WorldRunner *runner)
{
    OwnedWorld *owned = memory_new(sizeof *owned);
    owned->node = node;
    owned->runner = runner;
    owned->token = token_of(runner->session->name);
    atomic_init(&owned->references, 1);
    uv_mutex_init(&owned->lock);
    request_queue_init(&owned->mailboxes[0], owned, ACCESS_WATCH);
    request_queue_init(&owned->mailboxes[1], owned, ACCESS_CONTROL);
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
    for (int i = 0; i < COUNT_OF(owned->mailboxes); i++) {
        queue_free(&owned->mailboxes[i].queue);
        requests_free(&owned->mailboxes[i].requests);
    }
    broadcasts_free(owned);
    buffer_free(&owned->events);
    buffer_free(&owned->batch);
    uv_mutex_destroy(&owned->lock);
    runner_release(owned->runner);
    free(owned);
}

bool owned_may_speak(const OwnedWorld *owned)
{
    /* In this order, since a new lease is taken only after the old one's tenants are evicted. */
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
    ConnectionSet *board = owned->node->board;
    nats_peer->owned = owned;
    nats_peer->peer = (Peer){.backlog = backlog,
                             .is_closed = is_closed,
                             .retain = retain,
                             .release = release,
                             .admit = admit,
                             .access = board->access,
                             .limits = board->limits,
                             .traffic = &board->traffic,
                             .role = role};
}

typedef struct {
    JobWaiter turn;
    WorldRunner *runner;
    void (*task)(void *context);
    void *context;
    uv_sem_t done;
} PoolCall;

static void run_pool_call(Job *job)
{
    PoolCall *pool_call = CONTAINER_OF(job, PoolCall, turn.job);
    if (pool_call->runner && !job_lock_enter(&pool_call->runner->gate, &pool_call->turn))
        return;
    pool_call->task(pool_call->context);
    if (pool_call->runner)
        job_lock_leave(&pool_call->runner->gate);
    uv_sem_post(&pool_call->done);
}

void fleet_node_run(FleetNode *node, WorldRunner *runner, void (*task)(void *context),
                    void *context)
{
    PoolCall pool_call = {
        .turn.job.run = run_pool_call, .runner = runner, .task = task, .context = context};
    uv_sem_init(&pool_call.done, 0);
    threads_post(node->board->threads, &pool_call.turn.job);
    uv_sem_wait(&pool_call.done);
    uv_sem_destroy(&pool_call.done);
}

OwnedWorld *fleet_node_find(FleetNode *node, const char *token)
{
    OwnedWorld *found = NULL;
    uv_mutex_lock(&node->lock);
    for (int i = 0; i < node->owned_worlds.count && !found; i++) {
        if (strcmp(node->owned_worlds.items[i]->token.text, token) == 0)
            found = owned_retain(node->owned_worlds.items[i]);
    }
    uv_mutex_unlock(&node->lock);
    return found;
}
