#include <string.h>

#include "fleet/member.h"

Tenant *tenant_new(Member *member, WorldRunner *runner)
{
    Tenant *tenant = memory_new(sizeof *tenant);
    tenant->member = member;
    tenant->runner = runner;
    tenant->token = token_of(runner->session->name);
    atomic_init(&tenant->references, 1);
    uv_mutex_init(&tenant->lock);
    mailbox_init(&tenant->mailboxes[0], tenant, ACCESS_WATCH);
    mailbox_init(&tenant->mailboxes[1], tenant, ACCESS_CONTROL);
    return tenant;
}

Tenant *tenant_retain(Tenant *tenant)
{
    atomic_fetch_add(&tenant->references, 1);
    return tenant;
}

void tenant_release(Tenant *tenant)
{
    if (atomic_fetch_sub(&tenant->references, 1) > 1)
        return;
    for (int i = 0; i < COUNT_OF(tenant->mailboxes); i++) {
        queue_free(&tenant->mailboxes[i].queue);
        requests_free(&tenant->mailboxes[i].requests);
    }
    broadcasts_free(tenant);
    buffer_free(&tenant->events);
    buffer_free(&tenant->batch);
    uv_mutex_destroy(&tenant->lock);
    runner_release(tenant->runner);
    free(tenant);
}

bool tenant_may_speak(const Tenant *tenant)
{
    /* In this order, since a new lease is taken only after the old one's tenants are evicted. */
    return lease_is_valid(&tenant->member->lease) && !tenant->evicted;
}

Tenant *tenant_of(Peer *peer)
{
    return CONTAINER_OF(peer, Outlet, peer)->tenant;
}

static size_t backlog(Peer *peer)
{
    return tenant_of(peer)->queued;
}

static bool is_closed(Peer *peer)
{
    (void)peer;
    return false;
}

static void retain(Peer *peer)
{
    tenant_retain(tenant_of(peer));
}

static void release(Peer *peer)
{
    tenant_release(tenant_of(peer));
}

/* The subject gives the role, and no token changes it. */
static void admit(Peer *peer, AccessRole role)
{
    (void)peer, (void)role;
}

void outlet_init(Outlet *outlet, Tenant *tenant, AccessRole role)
{
    ConnectionSet *board = tenant->member->board;
    outlet->tenant = tenant;
    outlet->peer = (Peer){.backlog = backlog,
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
} Errand;

static void run_errand(Job *job)
{
    Errand *errand = CONTAINER_OF(job, Errand, turn.job);
    if (errand->runner && !job_lock_enter(&errand->runner->gate, &errand->turn))
        return;
    errand->task(errand->context);
    if (errand->runner)
        job_lock_leave(&errand->runner->gate);
    uv_sem_post(&errand->done);
}

void member_run(Member *member, WorldRunner *runner, void (*task)(void *context), void *context)
{
    Errand errand = {
        .turn.job.run = run_errand, .runner = runner, .task = task, .context = context};
    uv_sem_init(&errand.done, 0);
    threads_post(member->board->threads, &errand.turn.job);
    uv_sem_wait(&errand.done);
    uv_sem_destroy(&errand.done);
}

Tenant *member_find(Member *member, const char *token)
{
    Tenant *found = NULL;
    uv_mutex_lock(&member->lock);
    for (int i = 0; i < member->tenants.count && !found; i++) {
        if (strcmp(member->tenants.items[i]->token.text, token) == 0)
            found = tenant_retain(member->tenants.items[i]);
    }
    uv_mutex_unlock(&member->lock);
    return found;
}
