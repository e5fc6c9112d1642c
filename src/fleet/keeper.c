/* A daemon's life in the fleet: joining, keeping watch, and leaving. */
#include <signal.h>
#include <string.h>

#include "base/hash.h"
#include "fleet/member.h"
#include "os/log.h"

enum {
    NAP_MILLISECONDS = 20,
    JOIN_RETRY_MILLISECONDS = 250,
    SURVEYS_PER_LEASE = 6,
    LEASES_PER_SEARCH = 4, /* besides whenever a daemon has gone, or this one has room again */
};

static void hear_echo(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                      void *member)
{
    (void)connection, (void)subscription;
    if (natsMsg_IsNoResponders(message))
        broadcast_note_silence(member, natsMsg_GetSubject(message));
    natsMsg_Destroy(message);
}

static bool open_links(Member *member, Error *err)
{
    const FleetAddress *address = &member->settings.address;
    NatsLink *traffic = &member->traffic;
    if ((!member->store.connection && !link_open(&member->store, address, LINK_STORE, err)) ||
        (!traffic->connection && !link_open(traffic, address, LINK_TRAFFIC, err)))
        return false;
    if (!member->echoes)
        natsConnection_Subscribe(&member->echoes, traffic->connection,
                                 subject_format("%s.>", member->echo_subject.text).text, hear_echo,
                                 member);
    if (!member->receipt_feed)
        member->receipt_feed =
            queue_subscribe(&member->receipts, traffic,
                            subject_format("%s.>", member->receipt_subject.text).text, NULL);
    return true;
}

static void join(Member *member)
{
    static LogThrottle throttle;
    Error err;
    if (!open_links(member, &err) ||
        !store_prepare(&member->store, (int)member->settings.replicas, &err) ||
        !lease_take(&member->lease, &err)) {
        error_prepend(&err, "has not joined the fleet yet: ");
        log_throttled(&throttle, err.message);
        uv_sleep(JOIN_RETRY_MILLISECONDS);
        return;
    }
    desk_update(member, true);
    natsConnection_FlushTimeout(member->traffic.connection, PATIENCE_MILLISECONDS);
    member->search_at = 0;
    log_line(LOG_INFO, "joined the fleet '%s' as daemon %s", member->store.fleet,
             member->lease.id.text);
}

static void give_up_worlds(Member *member)
{
    while (member->tenants.count)
        tenancy_evict(member->tenants.items[0]);
    lease_end(&member->lease);
}

/* In an order of its own, so that daemons seldom reach for the same world. */
static void list_strays(Member *member)
{
    KeyList *strays = &member->strays;
    strays->count = 0;
    arena_free(&member->strays_arena);
    bool listed = store_list(&member->store, "world", &member->strays_arena, strays, &(Error){0});
    /* More daemons search less often each, so the fleet as a whole keeps its pace. */
    uint64_t leases = LEASES_PER_SEARCH * ((uint64_t)member->survey.count + 1);
    member->search_at = listed ? clock_now() + leases * member->lease.duration : 0;
    uint64_t random = clock_now();
    for (int i = strays->count - 1; i > 0; i--) {
        int other = (int)(random_next(&random) * (i + 1));
        const char *token = strays->items[other];
        strays->items[other] = strays->items[i];
        strays->items[i] = token;
    }
}

static void keep_watch(Member *member)
{
    if (clock_now() >= member->survey_at) {
        member->survey_at = clock_now() + member->lease.duration / SURVEYS_PER_LEASE;
        if (lease_survey(&member->lease, &member->survey))
            member->search_at = 0;
    }
    if (!lease_is_valid(&member->lease) || !link_is_up(&member->store))
        return;
    if (!member_has_room(member)) {
        member->search_at = 0;
        member->strays.count = 0;
    } else if (member->strays.count) {
        tenancy_adopt(member, member->strays.items[--member->strays.count]);
    } else if (clock_now() >= member->search_at) {
        list_strays(member);
    }
}

/* Saves stop at a deadline and go on from there next time, so that they starve nothing. */
static void tend_worlds(Member *member)
{
    uint64_t deadline = clock_now() + NAP_MILLISECONDS * MILLISECOND;
    for (int left = member->tenants.count; left > 0 && clock_now() < deadline; left--) {
        if (!lease_is_valid(&member->lease) || !link_is_up(&member->store))
            return;
        member->tended = (member->tended + 1) % member->tenants.count;
        tenancy_tend(member->tenants.items[member->tended]);
    }
}

static bool serve_desk(Member *member, uint64_t nanoseconds)
{
    natsMsg *message = queue_take(&member->desk, nanoseconds);
    if (message)
        desk_serve(member, message);
    natsMsg_Destroy(message);
    return message != NULL;
}

static void work(Member *member)
{
    bool valid = lease_is_valid(&member->lease);
    desk_update(member, valid);
    bool is_searching = valid && member->strays.count && link_is_up(&member->store);
    serve_desk(member, is_searching ? 0 : NAP_MILLISECONDS * MILLISECOND);
    tend_worlds(member);
    keep_watch(member);
}

/* A lease that has only run out may yet be renewed, if NATS is about to be back. */
static bool await_lease(Member *member)
{
    uint64_t deadline = clock_now() + PATIENCE_MILLISECONDS * MILLISECOND;
    while (!(lease_is_valid(&member->lease) && link_is_up(&member->store))) {
        if (member->lease.revoked || clock_now() > deadline)
            return false;
        uv_sleep(NAP_MILLISECONDS);
    }
    return true;
}

static void clear_desk(Member *member)
{
    while (lease_is_valid(&member->lease) && serve_desk(member, 0))
        continue;
}

/* One world at a time, so that the others run on until it is their turn. */
static void depart(Member *member)
{
    desk_update(member, false);
    for (int left = member->tenants.count; left > 0 && await_lease(member); left--) {
        clear_desk(member);
        member->handed_over &= tenancy_hand_over(member->tenants.items[member->tenants.count - 1]);
    }
    clear_desk(member);
    member->handed_over &= !member->tenants.count || member->lease.revoked;
    give_up_worlds(member);
    subscription_drain(&member->echoes, NULL);
    subscription_drain(&member->receipt_feed, NULL);
}

static void keeper_run(void *context)
{
    Member *member = context;
    while (!member->leaving) {
        if (!member->lease.taken) {
            join(member);
        } else if (member->lease.revoked) {
            log_line(LOG_WARNING, "the lease was revoked, so the fleet's worlds here are dropped");
            desk_update(member, false);
            give_up_worlds(member);
        } else {
            work(member);
        }
    }
    depart(member);
    nats_ReleaseThreadMemory();
}

/* Threads inherit the mask, so libnats' never get the daemon's signals. */
static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

/* The keeper is last, since it needs the other two. */
static bool start(Extension *extension, ConnectionSet *board, Error *err)
{
    static const uv_thread_cb runs[] = {courier_run, herald_run, keeper_run};
    Member *member = CONTAINER_OF(extension, Member, extension);
    member->board = board;
    sigset_t before = block_signals();
    int *count = &member->thread_count;
    while (*count < COUNT_OF(runs) &&
           !uv_thread_create(&member->threads[*count], runs[*count], member))
        ++*count;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return *count == COUNT_OF(runs) || FAIL(err, "the system refuses a thread");
}

static bool leave(Extension *extension)
{
    Member *member = CONTAINER_OF(extension, Member, extension);
    member->leaving = true;
    if (member->thread_count == COUNT_OF(member->threads))
        uv_thread_join(&member->threads[--member->thread_count]);
    uv_mutex_lock(&member->lock);
    member->silent = true;
    uv_cond_signal(&member->has_letters);
    uv_cond_signal(&member->has_events);
    uv_mutex_unlock(&member->lock);
    while (member->thread_count)
        uv_thread_join(&member->threads[--member->thread_count]);
    while (member->receivers)
        uv_sleep(1);
    return member->handed_over;
}

static void free_member(Extension *extension)
{
    Member *member = CONTAINER_OF(extension, Member, extension);
    links_close((NatsLink *[]){&member->traffic, &member->store}, 2);
    queue_free(&member->desk);
    queue_free(&member->receipts);
    uv_cond_destroy(&member->has_letters);
    uv_cond_destroy(&member->has_events);
    uv_mutex_destroy(&member->lock);
    arena_free(&member->strays_arena);
    free((void *)member->strays.items);
    free((void *)member->tenants.items);
    free(member->survey.items);
    free(member);
}

Extension *fleet_new(const FleetSettings *settings, Error *err)
{
    sigset_t before = block_signals();
    bool valid = link_check_settings(&settings->address, err);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    Member *member = memory_new(sizeof *member);
    member->extension = (Extension){start, member_write_metrics, leave, free_member};
    member->settings = *settings;
    member->handed_over = true;
    member->lease.link = &member->store;
    member->lease.duration = (uint64_t)(settings->lease * 1e3) * MILLISECOND;
    member->letters_end = &member->letters;
    member->echo_subject = subject_format("%s.inbox.%s", settings->address.name, id_random().text);
    member->receipt_subject =
        subject_format("%s.inbox.%s", settings->address.name, id_random().text);
    uv_mutex_init(&member->lock);
    uv_cond_init(&member->has_letters);
    uv_cond_init(&member->has_events);
    queue_init(&member->desk);
    queue_init(&member->receipts);
    if (!valid)
        free_member(&member->extension);
    return valid ? &member->extension : NULL;
}
