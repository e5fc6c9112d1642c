/* A world's stay on this daemon, from its creation or adoption to its end or hand-over. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json_write.h"
#include "fleet/member.h"
#include "os/log.h"
#include "session/session_save.h"
#include "stream/subscription.h"

/* A lease that is never valid, for a world that is not yet ours or is leaving. */
static const _Atomic uint64_t STANDSTILL = 0;

/* Each daemon that a world comes to has this many epochs to itself. */
enum { EPOCHS_PER_MOVE = 1 << 16 };

typedef struct {
    Member *member;
    const char *world, *script;
    const bool *paused;
    Bytes save;
    int code;
    Error *err;
    Tenant *tenant;
} Arrival;

static void build(void *context)
{
    Arrival *arrival = context;
    Registry *registry = arrival->member->board->registry;
    WorldRunner *runner = arrival->save.size
                              ? registry_resume(registry, arrival->world, arrival->script,
                                                arrival->save, arrival->err)
                              : registry_create(registry, arrival->world, arrival->script,
                                                arrival->paused, &arrival->code, arrival->err);
    if (!runner)
        return;
    if (arrival->paused)
        runner->session->paused = *arrival->paused;
    runner->lease = &STANDSTILL;
    arrival->tenant = tenant_new(arrival->member, runner);
    herald_listen(arrival->tenant);
    runner_refresh(runner);
    job_lock_leave(&runner->gate);
}

static void announce_move(const Tenant *tenant, bool exact)
{
    const Session *session = tenant->runner->session;
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", session->name);
    json_integer(&params, "tick", session->world->tick);
    json_bool(&params, "exact", exact);
    json_close_object(&params);
    stream_notify(session->stream, "world.moved", buffer_bytes(&params));
    buffer_free(&params);
}

static void start_running(void *context)
{
    Tenant *tenant = context;
    WorldRunner *runner = tenant->runner;
    runner->lease = &tenant->member->lease.until;
    runner->session->stream->epoch = (uint32_t)tenant->deed.moves * EPOCHS_PER_MOVE;
    if (tenant->deed.moves)
        announce_move(tenant, tenant->deed.exact);
    tenant->deed.exact = false;
}

static uint64_t save_interval(const Member *member)
{
    return (uint64_t)(member->settings.save_interval * 1e9);
}

/* Worlds that arrive together are not saved together. */
static void settle_in(Tenant *tenant)
{
    Member *member = tenant->member;
    uint64_t interval = save_interval(member);
    tenant->term = tenant->revision;
    tenant->save_at = clock_now() + interval - interval / 16 * (tenant->term % 13);
    uv_mutex_lock(&member->lock);
    LIST_PUSH(member->tenants, tenant);
    uv_cond_signal(&member->has_events);
    uv_mutex_unlock(&member->lock);
    member_run(member, tenant->runner, start_running, tenant);
    for (int i = 0; i < COUNT_OF(tenant->mailboxes); i++)
        mailbox_open(&tenant->mailboxes[i]);
}

static void remove_world(void *context)
{
    Tenant *tenant = context;
    WorldRunner *runner = tenant->runner;
    if (!runner->destroyed)
        registry_destroy(tenant->member->board->registry, runner);
    runner_refresh(runner);
    threads_hasten(runner->threads, &tenant->pulse.job);
}

static Letter *take_last_word(Tenant *tenant)
{
    uv_mutex_lock(&tenant->lock);
    Letter *letter = tenant->last_word;
    tenant->last_word = NULL;
    tenant->has_ended = true;
    uv_mutex_unlock(&tenant->lock);
    return letter;
}

void tenancy_evict(Tenant *tenant)
{
    Member *member = tenant->member;
    tenant->evicted = true;
    member_run(member, tenant->runner, remove_world, tenant);
    for (int i = 0; i < COUNT_OF(tenant->mailboxes); i++)
        subscription_drain(&tenant->mailboxes[i].subscription, NULL);
    Letter *unsent = take_last_word(tenant);
    if (unsent)
        letter_free(unsent);
    uv_mutex_lock(&member->lock);
    for (int i = member->tenants.count - 1; i >= 0; i--) {
        if (member->tenants.items[i] == tenant)
            member->tenants.items[i] = member->tenants.items[--member->tenants.count];
    }
    uv_mutex_unlock(&member->lock);
    tenant_release(tenant);
}

typedef struct {
    Tenant *tenant;
    bool only_if_changed;
    SaveWriter *saving;
    uint64_t fingerprint;
    double time;
} Capture;

static void begin_capture(void *context)
{
    Capture *capture = context;
    WorldRunner *runner = capture->tenant->runner;
    if (runner->destroyed)
        return;
    capture->fingerprint = host_fingerprint(runner->session);
    capture->time = world_time(runner->session->world);
    if (!capture->only_if_changed || capture->fingerprint != capture->tenant->fingerprint)
        capture->saving = saving_begin(runner->session);
}

static void end_capture(void *context)
{
    saving_free(((Capture *)context)->saving);
}

/* A conflict while the deed still names this daemon was with a write of its own, whose receipt
 * never came. */
static Outcome refresh_revision(Tenant *tenant, Error *err)
{
    Deed deed;
    uint64_t revision;
    if (!store_get_deed(&tenant->member->store, tenant->token.text, &deed, &revision, err))
        return STORE_FAILED;
    if (strcmp(deed.daemon.text, tenant->member->lease.id.text) != 0)
        return STORE_CONFLICT;
    tenant->revision = revision;
    return STORE_DONE;
}

static Outcome put_deed(Tenant *tenant, const Deed *deed, Error *err)
{
    NatsLink *store = &tenant->member->store;
    Outcome outcome = store_put_deed(store, tenant->token.text, deed, &tenant->revision, err);
    if (outcome == STORE_CONFLICT && (outcome = refresh_revision(tenant, err)) == STORE_DONE)
        outcome = store_put_deed(store, tenant->token.text, deed, &tenant->revision, err);
    return outcome;
}

/* The chunks go first, and the old ones last, so the deed always names a whole save. */
static Outcome commit(Tenant *tenant, Bytes save, Deed deed, Error *err)
{
    NatsLink *store = &tenant->member->store;
    SaveHeading heading;
    uint64_t first = 0;
    if (!save_read_heading(save, &heading, err) ||
        !store_write_save(store, tenant->token.text, save, &deed, &first, err))
        return STORE_FAILED;
    deed.tick = heading.tick;
    snprintf(deed.hash.text, sizeof deed.hash.text, "%016" PRIx64, heading.hash);
    Outcome outcome = put_deed(tenant, &deed, err);
    if (outcome == STORE_DONE) {
        tenant->deed = deed;
        store_drop_saves(store, tenant->token.text, first);
    }
    return outcome;
}

static Outcome save(Tenant *tenant, Deed deed, bool only_if_changed, Error *err)
{
    Capture capture = {tenant, .only_if_changed = only_if_changed};
    member_run(tenant->member, tenant->runner, begin_capture, &capture);
    if (!capture.saving)
        return STORE_DONE;
    Buffer bytes = {0};
    saving_write(capture.saving, &bytes);
    member_run(tenant->member, tenant->runner, end_capture, &capture);
    Outcome outcome = commit(tenant, buffer_bytes(&bytes), deed, err);
    tenant->fingerprint = outcome == STORE_DONE ? capture.fingerprint : 0;
    tenant->member->saves += outcome == STORE_DONE;
    tenant->member->failed_saves += outcome != STORE_DONE;
    tenant->saved_size = bytes.size;
    tenant->saved_time = capture.time;
    buffer_free(&bytes);
    return outcome;
}

bool tenancy_create(Member *member, const char *world, const char *script, const bool *paused,
                    int *code, Error *err)
{
    Deed deed;
    uint64_t revision;
    if (!name_check("a world's name", world, err) ||
        !store_get_deed(&member->store, token_of(world).text, &deed, &revision, err))
        return false;
    if (deed.save.text[0])
        return FAIL(err, "there is already a world '%s'", world);
    if ((size_t)snprintf(deed.script, sizeof deed.script, "%s", script) >= sizeof deed.script)
        return FAIL(err, "a script's path is at most %zu bytes", sizeof deed.script - 1);
    Arrival arrival = {member, world, script, paused, .code = *code, .err = err};
    member_run(member, NULL, build, &arrival);
    *code = arrival.code;
    if (!arrival.tenant)
        return false;
    deed.daemon = member->lease.id;
    arrival.tenant->revision = revision;
    Outcome outcome = save(arrival.tenant, deed, false, err);
    if (outcome == STORE_DONE) {
        settle_in(arrival.tenant);
        return true;
    }
    tenancy_evict(arrival.tenant);
    if (outcome == STORE_CONFLICT)
        return FAIL(err, "there is already a world '%s'", world);
    *code = RPC_WRONG_STATE;
    return FAIL_IN(err, "world '%s' could not be stored in NATS: ", world);
}

/* One that names this daemon and is not here was claimed, or created, without a receipt. */
static bool is_stray(Member *member, const char *token, const Deed *deed)
{
    if (strcmp(deed->daemon.text, member->lease.id.text) != 0)
        return deed->save.text[0] && lease_is_gone(&member->store, &member->survey, &deed->daemon);
    Tenant *tenant = member_find(member, token);
    if (tenant)
        tenant_release(tenant);
    return !tenant;
}

static Tenant *resume(Member *member, const char *world, const Deed *deed, Error *err)
{
    Buffer bytes = {0};
    SaveHeading heading;
    Arrival arrival = {member, world, deed->script, &heading.paused, .err = err};
    if (store_read_save(&member->store, token_of(world).text, deed, &bytes, err) &&
        save_read_heading(buffer_bytes(&bytes), &heading, err)) {
        arrival.save = buffer_bytes(&bytes);
        member_run(member, NULL, build, &arrival);
    }
    buffer_free(&bytes);
    return arrival.tenant;
}

static void report_unreadable(Member *member, const char *world, Error *err)
{
    error_prepend(err, "world '%s' cannot be resumed here, should its daemon fail: ", world);
    log_throttled(&member->unreadable_deeds, err->message);
}

void tenancy_adopt(Member *member, const char *token)
{
    WorldName world;
    Deed found;
    uint64_t revision = 0;
    Error err;
    if (!token_read_world(token, &world))
        return;
    bool readable = store_get_deed(&member->store, token, &found, &revision, &err);
    if (!readable && revision)
        report_unreadable(member, world.text, &err);
    if (!readable || !is_stray(member, token, &found))
        return;
    Deed claim = found;
    claim.daemon = member->lease.id;
    claim.moves++;
    claim.exact = false;
    if (store_put_deed(&member->store, token, &claim, &revision, &err) != STORE_DONE)
        return;
    Tenant *tenant = resume(member, world.text, &claim, &err);
    if (!tenant) {
        error_prepend(&err, "cannot be resumed here, and is left to the fleet: ");
        log_for_world(world.text, LOG_ERROR, err.message);
        found.daemon = (Id){0};
        store_put_deed(&member->store, token, &found, &revision, &err);
        return;
    }
    member->recoveries += !found.exact;
    tenant->deed = claim;
    tenant->deed.exact = found.exact;
    tenant->revision = revision;
    settle_in(tenant);
    natsConnection_FlushTimeout(member->traffic.connection, PATIENCE_MILLISECONDS);
    error_format(&err, "%s at tick %" PRId64 ", with the hash %s",
                 found.exact ? "taken over" : "recovered from its last save", claim.tick,
                 claim.hash.text);
    log_for_world(world.text, LOG_INFO, err.message);
}

static bool has_requests(const Tenant *tenant)
{
    return tenant->mailboxes[0].unanswered || tenant->mailboxes[1].unanswered;
}

static bool has_more_to_say(const Tenant *tenant)
{
    return has_requests(tenant) || tenant->queued || tenant->unstored;
}

static void wait_while(bool (*is_busy)(const Tenant *tenant), const Tenant *tenant)
{
    uint64_t deadline = clock_now() + PATIENCE_MILLISECONDS * MILLISECOND;
    while (is_busy(tenant) && tenant_may_speak(tenant) && clock_now() < deadline)
        uv_sleep(1);
}

/* From here on, NATS tells a caller that nobody is listening, so it knows to send again. */
static void close_mailboxes(Tenant *tenant)
{
    for (int i = 0; i < COUNT_OF(tenant->mailboxes); i++)
        subscription_drain(&tenant->mailboxes[i].subscription, &tenant->member->traffic);
    wait_while(has_requests, tenant);
}

static void wind_up(Tenant *tenant)
{
    NatsLink *store = &tenant->member->store;
    Subject key = subject_format("world.%s", tenant->token.text);
    Error err;
    close_mailboxes(tenant);
    wait_while(has_more_to_say, tenant);
    Outcome outcome = refresh_revision(tenant, &err);
    if (outcome == STORE_DONE)
        outcome = store_remove(store, key.text, tenant->revision, &err);
    if (outcome == STORE_FAILED)
        return;
    if (outcome == STORE_DONE)
        store_drop_save(store, tenant->token.text, &tenant->deed.save);
    Letter *reply = take_last_word(tenant);
    if (reply)
        letter_post(reply);
    wait_while(has_more_to_say, tenant);
    tenancy_evict(tenant);
}

void tenancy_tend(Tenant *tenant)
{
    static LogThrottle throttle;
    if (tenant->destroyed) {
        wind_up(tenant);
        return;
    }
    if (clock_now() < tenant->save_at)
        return;
    Error err;
    tenant->save_at = clock_now() + save_interval(tenant->member);
    Outcome outcome = save(tenant, tenant->deed, true, &err);
    if (outcome == STORE_CONFLICT) {
        log_for_world(tenant->runner->session->name, LOG_WARNING, "is no longer this daemon's");
        tenancy_evict(tenant);
    } else if (outcome == STORE_FAILED) {
        error_prepend(&err, "world '%s' was not saved: ", tenant->runner->session->name);
        log_throttled(&throttle, err.message);
    }
}

bool tenancy_save(Tenant *tenant, Error *err)
{
    return save(tenant, tenant->deed, false, err) == STORE_DONE ||
           FAIL_IN(err, "the save was not stored in NATS: ");
}

static void stand_still(void *tenant)
{
    ((Tenant *)tenant)->runner->lease = &STANDSTILL;
}

bool tenancy_hand_over(Tenant *tenant)
{
    Member *member = tenant->member;
    close_mailboxes(tenant);
    member_run(member, tenant->runner, stand_still, tenant);
    if (tenant->destroyed) {
        wind_up(tenant);
        return true;
    }
    wait_while(has_more_to_say, tenant);
    Deed deed = tenant->deed;
    deed.daemon = (Id){0};
    deed.exact = true;
    Error err;
    bool saved = save(tenant, deed, false, &err) == STORE_DONE;
    if (saved) {
        link_publish(&member->store,
                     &(Postmark){.subject = subject_format("%s.adopt", member->store.fleet).text},
                     (Bytes){(const uint8_t *)tenant->token.text, strlen(tenant->token.text)});
        error_format(&err, "handed over at tick %" PRId64, tenant->deed.tick);
    } else {
        error_prepend(&err, "not handed over, so it will go on from its last save: ");
    }
    log_for_world(tenant->runner->session->name, saved ? LOG_INFO : LOG_ERROR, err.message);
    bool is_whole = !tenant->unstored;
    if (!is_whole)
        log_for_world(tenant->runner->session->name, LOG_ERROR, "its last events were not stored");
    tenancy_evict(tenant);
    return saved && is_whole;
}
