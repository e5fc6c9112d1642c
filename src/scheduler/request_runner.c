#include "scheduler/request_runner.h"

#include <assert.h>
#include <string.h>

enum {
    SLICES_PER_YIELD = 500,
    SMALL_MESSAGE = 64 << 10,
    AFTER_TICK_BEGINS = 300000, /* nanoseconds by which a clock has surely taken its lock */
};

static const uint64_t MAX_DEFERRAL = 3000000000;

/* A reader that has closed its side may have gone, or may still be reading, as `nc` does. These are
 * the nanoseconds of work that it then gets, and the most that one request counts for. */
enum { HALF_CLOSED_WORK = 500000000, MAX_CHARGE = 25000000 };

static bool is_reader(const RequestRunner *requests)
{
    return requests->message.peer->role < ACCESS_CONTROL;
}

static bool keeps_its_worlds(const RequestRunner *requests)
{
    return requests->message.is_batch && !is_reader(requests);
}

static WorldRunner *locked_runner(const RequestRunner *requests, const char *world)
{
    for (int i = requests->locked.count - 1; i >= 0; i--) {
        if (strcmp(requests->locked.items[i]->session->name, world) == 0)
            return requests->locked.items[i];
    }
    return NULL;
}

static void compile(RequestRunner *requests, const Session *session)
{
    if (!requests->compiled)
        requests->revision = compiled_script_load(session->name, session->path, session->settings);
    requests->compiled = true;
}

static void unlock_world(RequestRunner *requests, WorldRunner *runner)
{
    int index = requests->locked.count - 1;
    while (requests->locked.items[index] != runner)
        index--;
    requests->locked.items[index] = requests->locked.items[--requests->locked.count];
    job_lock_leave(&runner->lock);
    /* A compiled script refers to its world's name. */
    compiled_script_free(&requests->revision);
    requests->compiled = false;
    runner_release(runner);
}

static void await_mark(RequestRunner *requests, LogMark mark, bool is_change)
{
    LogMark *last =
        requests->marks.count ? &requests->marks.items[requests->marks.count - 1] : NULL;
    requests->has_changed |= is_change;
    if (last && last->log == mark.log)
        last->position = MAX(last->position, mark.position);
    else
        LIST_PUSH(requests->marks, (LogMark){world_log_retain(mark.log), mark.position});
}

static void unlock_all(RequestRunner *requests)
{
    while (requests->locked.count)
        unlock_world(requests, requests->locked.items[requests->locked.count - 1]);
    if (requests->has_multi_world_lock)
        job_lock_leave(registry_multi_world_lock(requests->registry));
    requests->has_multi_world_lock = false;
}

static void unlock_for_now(RequestRunner *requests, WorldRunner *runner)
{
    requests->wanted = runner_retain(runner);
    unlock_all(requests);
}

static bool create_world(void *context, const char *name, const char *script, const bool *paused,
                         int *code, Error *err)
{
    RequestRunner *requests = context;
    WorldRunner *runner = registry_create(requests->registry, name, script, paused, code, err);
    if (runner)
        LIST_PUSH(requests->locked, runner);
    if (runner && runner->session->log)
        await_mark(requests, session_log_mark(runner->session), true);
    return runner != NULL;
}

static void destroy_world(void *context, Session *session)
{
    RequestRunner *requests = context;
    WorldRunner *runner = locked_runner(requests, session->name);
    StateFolder *state = registry_state_folder(requests->registry);
    if (session->log)
        await_mark(requests, world_log_next(session->log), true);
    /* Before the name is free, or this could remove the save of a new world of this name. */
    if (state)
        requests->save_job = state_folder_remove(state, runner);
    registry_destroy(requests->registry, runner);
}

static bool save_world(void *context, Session *session, Error *err)
{
    RequestRunner *requests = context;
    WorldRunner *runner = locked_runner(requests, session->name);
    StateFolder *state = registry_state_folder(requests->registry);
    if (runner->lease)
        return FAIL(err, "to save a fleet's world, send this through NATS, and not in a batch");
    if (!state)
        return FAIL(err, "this daemon has nowhere to save; serve with --state DIR");
    requests->save_job = state_folder_save(state, runner);
    return requests->saving = true;
}

static bool end_save(void *context, size_t *size, Error *err)
{
    RequestRunner *requests = context;
    requests->saving = false;
    *size = requests->save_result.size;
    *err = requests->save_result.error;
    return !requests->save_result.failed;
}

/* The world is unlocked meanwhile, except in a batch. */
static bool await_disk(RequestRunner *requests)
{
    if (!requests->save_job)
        return true;
    if (!requests->message.is_batch && requests->locked.count)
        unlock_world(requests, requests->locked.items[0]);
    if (!save_job_await(requests->save_job, &requests->waiter, &requests->save_result))
        return false;
    requests->save_job = NULL;
    return true;
}

static void list_worlds(void *context, Buffer *out)
{
    registry_list(((RequestRunner *)context)->registry, out);
}

static double lag_of_world(void *context, Session *session)
{
    return runner_gauges(locked_runner(context, session->name)).of[GAUGE_LAG];
}

/* `runner` is NULL for a request that is about no world. */
static void run_request(RequestRunner *requests, MethodKind needs, WorldRunner *runner)
{
    assert(!runner || job_lock_is_held(&runner->lock));
    const WorldTable worlds = {requests,    create_world, destroy_world, list_worlds,
                               runner_tick, lag_of_world, save_world,    end_save};
    Workers workers = threads_workers(requests->threads);
    bool may_tick = runner && runner->running && !keeps_its_worlds(requests);
    if (runner && needs == NEEDS_RECOMPILE)
        compile(requests, runner->session);
    LogMark before =
        runner && runner->session->log ? session_log_mark(runner->session) : (LogMark){0};
    uint64_t charged_from = requests->has_closed_its_side ? clock_now() : 0;
    WorldRunner *keeper = requests->kept.runner;
    rpc_message_run(&requests->message,
                    &(Call){.worlds = &worlds,
                            .session = runner ? runner->session : NULL,
                            .compiled = &requests->revision,
                            .scratch = workers.scratch(workers.context),
                            .tick_due_at = may_tick ? runner->due_at : 0,
                            .models_lock = keeper ? &keeper->models_lock : NULL});
    if (charged_from)
        requests->time_since_closing += MIN(clock_now() - charged_from, (uint64_t)MAX_CHARGE);
    Continuation *continuation = &requests->message.continuation;
    if (continuation->release) {
        assert(runner && !requests->kept.runner);
        requests->kept.runner = runner_retain(runner);
        requests->kept.release = continuation->release;
        requests->kept.data = continuation->kept;
        continuation->release = NULL;
    }
    requests->compiled = false;
    if (before.log) {
        LogMark after = session_log_mark(runner->session);
        await_mark(requests, after, after.position != before.position);
    }
    if (runner)
        runner_refresh(runner);
    if (runner && runner->destroyed)
        unlock_world(requests, runner);
}

static void release_kept(RequestRunner *requests)
{
    WorldRunner *runner = requests->kept.runner;
    if (!runner || requests->message.continuation.unfinished)
        return;
    requests->kept.runner = NULL;
    if (locked_runner(requests, runner->session->name) != runner) {
        runner_run_locked(runner, requests->kept.release, requests->kept.data);
        return;
    }
    requests->kept.release(requests->kept.data);
    runner_release(runner);
}

/* A client with no role yet may be a controller whose `hello` is next. */
static bool is_abandoned(const RequestRunner *requests)
{
    return is_reader(requests) && requests->message.peer->role != ACCESS_NONE &&
           (requests->has_gone || requests->time_since_closing > HALF_CLOSED_WORK);
}

static void refuse_abandoned(RequestRunner *requests)
{
    rpc_message_refuse(&requests->message, RPC_WRONG_STATE,
                       &(Error){"not run: this client has closed its connection"});
}

/* Readers run these one at a time for each world, and in a share of one core. A renderer that loads
 * several characters is not made to wait between them, and a batch that holds the world does not
 * wait at all. */
static bool run_rest(RequestRunner *requests)
{
    JobLock *lock = &requests->kept.runner->long_reads;
    bool uses_models = requests->message.continuation.uses_models;
    bool runs_alone = is_reader(requests) || (uses_models && !keeps_its_worlds(requests));
    TurnKind turn = !is_reader(requests) ? TURN_FIRST : uses_models ? TURN_IN_ORDER : TURN_RATIONED;
    if (!keeps_its_worlds(requests))
        unlock_all(requests);
    if (runs_alone && !job_lock_enter_as(lock, &requests->waiter, turn))
        return false;
    if (is_abandoned(requests))
        refuse_abandoned(requests);
    else
        run_request(requests, NEEDS_NOTHING, NULL);
    if (runs_alone)
        job_lock_leave(lock);
    return true;
}

static void resume_after_tick(RequestRunner *requests, WorldRunner *runner)
{
    uint64_t now = clock_now(), due_at = CLAMP(runner->due_at, now, now + MAX_DEFERRAL);
    unlock_for_now(requests, runner);
    threads_post_at(requests->threads, &requests->waiter.job, due_at + AFTER_TICK_BEGINS);
}

/* A long read begins just after a tick, unless it will end before the next. */
static bool run_read(RequestRunner *requests, WorldRunner *runner)
{
    int kind = (int)(requests->message.method - method_table);
    uint64_t start = clock_now();
    if (!requests->deferred_at)
        requests->deferred_at = start;
    if (start < requests->deferred_at + MAX_DEFERRAL && runner_is_too_near_a_tick(runner, kind)) {
        resume_after_tick(requests, runner);
        return false;
    }
    requests->deferred_at = 0;
    run_request(requests, NEEDS_WORLD, runner);
    runner_note_read(runner, kind, clock_now() - start);
    return true;
}

static bool run_in_world(RequestRunner *requests, MethodKind needs, WorldRunner *runner)
{
    const Method *method = requests->message.method;
    bool steps = method && needs == NEEDS_WORLD && strcmp(method->name, "world.step") == 0;
    bool adds =
        steps || !method || (needs == CHANGES_WORLD && method->input != INPUT_ACTOR_DESPAWN);
    Error err;
    requests->has_stepped |= steps;
    if (!adds) {
        run_request(requests, needs, runner);
    } else if (runner_lacks_memory(runner)) {
        memory_fail(&err);
        error_prepend(&err, "the world stands still, as it keeps growing: ");
        rpc_message_refuse(&requests->message, RPC_WRONG_STATE, &err);
    } else {
        memory_growth_begin(&runner->growth);
        run_request(requests, needs, runner);
        memory_growth_end(&runner->growth);
    }
    if (!requests->message.continuation.may_unlock)
        return true;
    resume_after_tick(requests, runner);
    return false;
}

/* Also compiles the world's script if that is needed, before taking its lock. */
static void find_world(RequestRunner *requests, MethodKind needs, const char *world)
{
    Error err;
    if (is_reader(requests))
        unlock_all(requests);
    requests->wanted = registry_find(requests->registry, world, &err);
    if (!requests->wanted)
        rpc_message_refuse(&requests->message, RPC_INVALID_PARAMS, &err);
    else if (needs == NEEDS_RECOMPILE)
        compile(requests, requests->wanted->session);
}

/* If the world was destroyed meanwhile, its name is looked up again. */
static bool lock_wanted(RequestRunner *requests)
{
    WorldRunner *runner = requests->wanted;
    if (!job_lock_enter_as(&runner->lock, &requests->waiter,
                           is_reader(requests) ? TURN_RATIONED : TURN_IN_ORDER))
        return false;
    requests->locked_at = clock_now();
    requests->wanted = NULL;
    LIST_PUSH(requests->locked, runner);
    if (runner->destroyed)
        unlock_world(requests, runner);
    if (requests->kept.runner && !requests->locked.count)
        rpc_message_refuse(&requests->message, RPC_WRONG_STATE,
                           &(Error){"the world was destroyed meanwhile"});
    return true;
}

/* Returns false if the job will run again. */
static bool dispatch(RequestRunner *requests, MethodKind needs, const char *world)
{
    WorldRunner *runner = needs == NEEDS_NOTHING ? NULL : locked_runner(requests, world);
    const Method *method = requests->message.method;
    Error err;
    if (requests->message.continuation.rest)
        return run_rest(requests);
    if (requests->saving) {
        run_request(requests, needs, NULL);
        return true;
    }
    if (is_abandoned(requests))
        refuse_abandoned(requests);
    else if (!method_check_role(method, requests->message.peer->role, &err) ||
             !peer_may_use(requests->message.peer, needs == NEEDS_NOTHING ? NULL : world, &err))
        rpc_message_refuse(&requests->message, RPC_NOT_ALLOWED, &err);
    else if (registry_is_stopping(requests->registry))
        rpc_message_refuse(&requests->message, RPC_WRONG_STATE, &(Error){"the daemon is stopping"});
    else if (runner && runner_is_suspended(runner))
        rpc_message_refuse(
            &requests->message, RPC_WRONG_STATE,
            &(Error){"the world stands still: it is moving, or its lease has run out"});
    else if (runner)
        return method && method->role < ACCESS_CONTROL && !keeps_its_worlds(requests)
                   ? run_read(requests, runner)
                   : run_in_world(requests, needs, runner);
    else if (needs == NEEDS_NOTHING)
        run_request(requests, needs, NULL);
    else
        find_world(requests, needs, world);
    return true;
}

/* At the end of a slice. A long world.step outside a batch lets others in now and then. */
static void yield_worlds(RequestRunner *requests)
{
    const Continuation *continuation = &requests->message.continuation;
    if (keeps_its_worlds(requests) || !requests->locked.count)
        return;
    if (continuation->rest || (is_reader(requests) && !continuation->unfinished)) {
        unlock_all(requests);
    } else if (continuation->unfinished && ++requests->slices_locked >= SLICES_PER_YIELD) {
        requests->slices_locked = 0;
        unlock_for_now(requests, requests->locked.items[0]);
    }
}

/* A reader's turn is a whole slice, so that a short batch sees one tick. */
static bool is_slice_over(const RequestRunner *requests, uint64_t slice_end)
{
    bool has_turn = is_reader(requests) && requests->locked.count;
    return clock_now() > (has_turn ? requests->locked_at + SLICE_NANOSECONDS : slice_end);
}

/* The reply goes out before the next tick's frames can, unless a reader's is slow to send. */
static void finish(RequestRunner *requests)
{
    RpcMessage *message = &requests->message;
    if (!keeps_its_worlds(requests) && message->replies.size + message->size > SMALL_MESSAGE &&
        !message->inputs.first)
        unlock_all(requests);
    rpc_message_finish(message, (Hold){requests->has_changed ? HOLD_CHANGE : HOLD_READ,
                                       requests->marks.count, .marks = requests->marks.items});
    while (requests->marks.count)
        world_log_release(requests->marks.items[--requests->marks.count].log);
    requests->has_changed = false;
    unlock_all(requests);
    requests->slices_locked = 0;
    requests->deferred_at = 0;
}

/* A batch may begin with the `hello` that makes it a controller's. */
static bool lock_for_many_worlds(RequestRunner *requests)
{
    if (!requests->message.spans_worlds || requests->has_multi_world_lock || is_reader(requests))
        return true;
    unlock_all(requests);
    if (!job_lock_enter(registry_multi_world_lock(requests->registry), &requests->waiter))
        return false;
    return requests->has_multi_world_lock = true;
}

bool requests_continue(RequestRunner *requests, uint64_t slice_end)
{
    requests->waiter.job.cost = 0;
    for (bool first = true;; first = false) {
        if (!lock_for_many_worlds(requests) || !await_disk(requests) ||
            (requests->wanted && !lock_wanted(requests)))
            return false;
        release_kept(requests);
        if (!requests->message.request && !requests->message.binary.data)
            break;
        if (!first && is_slice_over(requests, slice_end)) {
            yield_worlds(requests);
            requests->waiter.job.cost = SLICE_NANOSECONDS;
            threads_post(requests->threads, &requests->waiter.job);
            return false;
        }
        MethodKind needs;
        const char *world;
        if (!rpc_message_skip_invalid(&requests->message) &&
            rpc_message_next(&requests->message, &needs, &world) &&
            !dispatch(requests, needs, world))
            return false;
    }
    finish(requests);
    return true;
}

void requests_free(RequestRunner *requests)
{
    assert(!requests->locked.count && !requests->has_multi_world_lock);
    free(requests->locked.items);
    free(requests->marks.items);
    buffer_free(&requests->message.replies);
}
