#include "scheduler/request_runner.h"

#include <assert.h>
#include <string.h>

enum { SLICES_PER_YIELD = 500 };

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
    /* Before the name is free, or this could remove the save of a new world of this name. */
    if (state) {
        await_mark(requests, world_log_next(session->log), true);
        requests->save_job = state_folder_remove(state, runner);
    }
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
    if (runner && needs == NEEDS_RECOMPILE)
        compile(requests, runner->session);
    LogMark before =
        runner && runner->session->log ? session_log_mark(runner->session) : (LogMark){0};
    rpc_message_run(&requests->message, &(Call){.worlds = &worlds,
                                                .session = runner ? runner->session : NULL,
                                                .compiled = &requests->revision,
                                                .scratch = workers.scratch(workers.context)});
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

/* Also compiles the world's script if that is needed, before taking its lock. */
static void find_world(RequestRunner *requests, MethodKind needs, const char *world)
{
    Error err;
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
    if (!job_lock_enter(&runner->lock, &requests->waiter))
        return false;
    requests->wanted = NULL;
    LIST_PUSH(requests->locked, runner);
    if (runner->destroyed)
        unlock_world(requests, runner);
    return true;
}

static void dispatch(RequestRunner *requests, MethodKind needs, const char *world)
{
    WorldRunner *runner = needs == NEEDS_NOTHING ? NULL : locked_runner(requests, world);
    const Method *method = requests->message.method;
    Error err;
    if (requests->saving)
        run_request(requests, needs, NULL);
    else if (!method_check_role(method, requests->message.peer->role, &err))
        rpc_message_refuse(&requests->message, RPC_NOT_ALLOWED, &err);
    else if (registry_is_stopping(requests->registry))
        rpc_message_refuse(&requests->message, RPC_WRONG_STATE, &(Error){"the daemon is stopping"});
    else if (runner && runner_is_suspended(runner))
        rpc_message_refuse(
            &requests->message, RPC_WRONG_STATE,
            &(Error){"the world stands still: it is moving, or its lease has run out"});
    else if (runner || needs == NEEDS_NOTHING)
        run_request(requests, needs, runner);
    else
        find_world(requests, needs, world);
}

/* Between the ticks of a long world.step outside a batch, lets other jobs take the lock. */
static void yield_world(RequestRunner *requests)
{
    const RpcMessage *message = &requests->message;
    bool is_lone_step = !message->is_batch && message->continuation.unfinished &&
                        strcmp(message->method->name, "world.step") == 0;
    requests->slices_locked = is_lone_step ? requests->slices_locked + 1 : 0;
    if (requests->slices_locked < SLICES_PER_YIELD)
        return;
    requests->slices_locked = 0;
    requests->wanted = runner_retain(requests->locked.items[0]);
    unlock_world(requests, requests->wanted);
}

/* The reply goes out before the next tick's frames can. */
static void finish(RequestRunner *requests)
{
    rpc_message_finish(&requests->message,
                       (Hold){requests->has_changed ? HOLD_CHANGE : HOLD_READ,
                              requests->marks.count, .marks = requests->marks.items});
    while (requests->marks.count)
        world_log_release(requests->marks.items[--requests->marks.count].log);
    requests->has_changed = false;
    while (requests->locked.count)
        unlock_world(requests, requests->locked.items[requests->locked.count - 1]);
    if (requests->has_multi_world_lock)
        job_lock_leave(registry_multi_world_lock(requests->registry));
    requests->has_multi_world_lock = false;
    requests->slices_locked = 0;
}

bool requests_continue(RequestRunner *requests, uint64_t slice_end)
{
    if (requests->message.spans_worlds && !requests->has_multi_world_lock) {
        if (!job_lock_enter(registry_multi_world_lock(requests->registry), &requests->waiter))
            return false;
        requests->has_multi_world_lock = true;
    }
    MethodKind needs;
    const char *world;
    for (bool first = true; rpc_message_next(&requests->message, &needs, &world); first = false) {
        if (!await_disk(requests) || (requests->wanted && !lock_wanted(requests)))
            return false;
        if (!first && clock_now() > slice_end) {
            yield_world(requests);
            threads_post(requests->threads, &requests->waiter.job);
            return false;
        }
        dispatch(requests, needs, world);
    }
    if (!await_disk(requests))
        return false;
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
