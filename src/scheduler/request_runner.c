#include "scheduler/request_runner.h"

#include <string.h>

#include "rollback/rollback.h"

enum { SLICES_PER_HOLD = 500 };

static WorldRunner *held_runner(const RequestRunner *requests, const char *world)
{
    for (int i = requests->held.count - 1; i >= 0; i--) {
        if (strcmp(requests->held.items[i]->session->name, world) == 0)
            return requests->held.items[i];
    }
    return NULL;
}

static void compile(RequestRunner *requests, const Session *session)
{
    if (!requests->compiled)
        requests->revision = revision_compile(session->name, session->path, session->settings);
    requests->compiled = true;
}

static void let_go(RequestRunner *requests, WorldRunner *runner)
{
    int index = requests->held.count - 1;
    while (requests->held.items[index] != runner)
        index--;
    requests->held.items[index] = requests->held.items[--requests->held.count];
    job_lock_leave(&runner->gate);
    /* A compiled script refers to its world's name. */
    revision_free(&requests->revision);
    requests->compiled = false;
    runner_release(runner);
}

static bool create_world(void *context, const char *name, const char *script, const bool *paused,
                         int *code, Error *err)
{
    RequestRunner *requests = context;
    WorldRunner *runner = registry_create(requests->registry, name, script, paused, code, err);
    if (runner)
        LIST_PUSH(requests->held, runner);
    return runner != NULL;
}

static void destroy_world(void *context, Session *session)
{
    RequestRunner *requests = context;
    WorldRunner *runner = held_runner(requests, session->name);
    /* Before the name is free, or this could remove the save of its next bearer. */
    if (runner->state)
        requests->storing = state_folder_remove(runner->state, session->name);
    registry_destroy(requests->registry, runner);
}

static bool save_world(void *context, Session *session, Error *err)
{
    RequestRunner *requests = context;
    WorldRunner *runner = held_runner(requests, session->name);
    if (runner->lease)
        return FAIL(err, "to save a fleet's world, send this through NATS, and not in a batch");
    if (!runner->state)
        return FAIL(err, "this daemon has nowhere to save; serve with --state DIR");
    requests->storing = state_folder_save(runner->state, runner);
    return requests->saving = true;
}

static bool end_save(void *context, size_t *size, Error *err)
{
    RequestRunner *requests = context;
    requests->saving = false;
    *size = requests->stored.size;
    *err = requests->stored.error;
    return !requests->stored.failed;
}

/* The world runs on meanwhile, unless a batch holds it. */
static bool await_disk(RequestRunner *requests)
{
    if (!requests->storing)
        return true;
    if (!requests->exchange.is_batch && requests->held.count)
        let_go(requests, requests->held.items[0]);
    if (!storing_await(requests->storing, &requests->turn, &requests->stored))
        return false;
    requests->storing = NULL;
    return true;
}

static void list_worlds(void *context, Buffer *out)
{
    registry_list(((RequestRunner *)context)->registry, out);
}

static double lag_of_world(void *context, Session *session)
{
    return runner_gauges(held_runner(context, session->name)).of[GAUGE_LAG];
}

/* `runner` is NULL for a request that is about no world. */
static void run_request(RequestRunner *requests, MethodKind needs, WorldRunner *runner)
{
    const WorldTable worlds = {requests,    create_world, destroy_world, list_worlds,
                               runner_tick, lag_of_world, save_world,    end_save};
    Workers workers = threads_workers(requests->threads);
    if (runner && needs == NEEDS_REVISION)
        compile(requests, runner->session);
    rpc_message_run(&requests->exchange, &(Call){.worlds = &worlds,
                                                 .session = runner ? runner->session : NULL,
                                                 .revision = &requests->revision,
                                                 .scratch = workers.scratch(workers.context)});
    requests->compiled = false;
    if (runner)
        runner_refresh(runner);
    if (runner && runner->destroyed)
        let_go(requests, runner);
}

/* Finds the world, and compiles its script if that is needed, without holding it. */
static void approach(RequestRunner *requests, MethodKind needs, const char *world)
{
    Error err;
    requests->wanted = registry_find(requests->registry, world, &err);
    if (!requests->wanted)
        rpc_message_refuse(&requests->exchange, RPC_INVALID_PARAMS, &err);
    else if (needs == NEEDS_REVISION)
        compile(requests, requests->wanted->session);
}

/* If the world was destroyed meanwhile, its name is looked up anew. */
static bool take_wanted(RequestRunner *requests)
{
    WorldRunner *runner = requests->wanted;
    if (!job_lock_enter(&runner->gate, &requests->turn))
        return false;
    requests->wanted = NULL;
    LIST_PUSH(requests->held, runner);
    if (runner->destroyed)
        let_go(requests, runner);
    return true;
}

static void take_up(RequestRunner *requests, MethodKind needs, const char *world)
{
    WorldRunner *runner = needs == NEEDS_NOTHING ? NULL : held_runner(requests, world);
    const Method *method = requests->exchange.method;
    Error err;
    if (requests->saving)
        run_request(requests, needs, NULL);
    else if (!method_check_role(method, requests->exchange.peer->role, &err))
        rpc_message_refuse(&requests->exchange, RPC_NOT_ALLOWED, &err);
    else if (registry_is_stopping(requests->registry))
        rpc_message_refuse(&requests->exchange, RPC_WRONG_STATE,
                           &(Error){"the daemon is stopping"});
    else if (runner && runner_is_suspended(runner))
        rpc_message_refuse(
            &requests->exchange, RPC_WRONG_STATE,
            &(Error){"the world stands still: it is moving, or its lease has run out"});
    else if (runner || needs == NEEDS_NOTHING)
        run_request(requests, needs, runner);
    else
        approach(requests, needs, world);
}

/* A long step that is no part of a batch lets those who wait for its world in between its ticks. */
static void give_way(RequestRunner *requests)
{
    const RpcMessage *exchange = &requests->exchange;
    bool is_lone_step = !exchange->is_batch && exchange->progress.unfinished &&
                        strcmp(exchange->method->name, "world.step") == 0;
    requests->slices_held = is_lone_step ? requests->slices_held + 1 : 0;
    if (requests->slices_held < SLICES_PER_HOLD)
        return;
    requests->slices_held = 0;
    requests->wanted = runner_retain(requests->held.items[0]);
    let_go(requests, requests->wanted);
}

/* The reply goes out before the next tick's frames can. */
static void finish(RequestRunner *requests)
{
    for (int i = 0; i < requests->held.count; i++)
        rollback_catch_up(requests->held.items[i]->session->rollback);
    rpc_message_finish(&requests->exchange);
    while (requests->held.count)
        let_go(requests, requests->held.items[requests->held.count - 1]);
    if (requests->may_hold_several)
        job_lock_leave(registry_gate(requests->registry));
    requests->may_hold_several = false;
    requests->slices_held = 0;
}

bool requests_continue(RequestRunner *requests, uint64_t slice_end)
{
    if (requests->exchange.spans_worlds && !requests->may_hold_several) {
        if (!job_lock_enter(registry_gate(requests->registry), &requests->turn))
            return false;
        requests->may_hold_several = true;
    }
    MethodKind needs;
    const char *world;
    for (bool first = true; rpc_message_next(&requests->exchange, &needs, &world); first = false) {
        if (!await_disk(requests) || (requests->wanted && !take_wanted(requests)))
            return false;
        if (!first && clock_now() > slice_end) {
            give_way(requests);
            threads_post(requests->threads, &requests->turn.job);
            return false;
        }
        take_up(requests, needs, world);
    }
    if (!await_disk(requests))
        return false;
    finish(requests);
    return true;
}

void requests_free(RequestRunner *requests)
{
    free(requests->held.items);
    buffer_free(&requests->exchange.replies);
}
