#include "server/requests.h"

#include <string.h>

static void let_go(Requests *requests)
{
    if (requests->holding)
        stage_leave(requests->stage);
    /* A compiled script refers to its world's name. */
    revision_free(&requests->revision);
    if (requests->stage)
        stage_release(requests->stage);
    requests->stage = NULL;
    requests->holding = requests->compiled = false;
}

/* A batch sees no ticks but its own, even if it turns to another world and back. */
static void stop_clock(Requests *requests)
{
    for (int i = 0; i < requests->stopped.count; i++) {
        if (requests->stopped.items[i] == requests->stage)
            return;
    }
    atomic_fetch_add(&requests->stage->batches, 1);
    LIST_PUSH(requests->stopped, stage_retain(requests->stage));
}

static void restart_clocks(Requests *requests)
{
    for (int i = 0; i < requests->stopped.count; i++) {
        atomic_fetch_sub(&requests->stopped.items[i]->batches, 1);
        stage_release(requests->stopped.items[i]);
    }
    requests->stopped.count = 0;
}

static void run_request(Requests *requests)
{
    Call call = {.worlds = registry_worlds(requests->registry),
                 .host = requests->holding ? requests->stage->host : NULL,
                 .revision = &requests->revision,
                 .scratch = requests->workers.scratch(requests->workers.context)};
    exchange_run(&requests->exchange, &call);
    requests->compiled = false;
    if (requests->holding)
        stage_notice(requests->stage);
}

/* Finds the world, and compiles its script if that is needed, without holding it. */
static bool approach(Requests *requests, Needs needs, const char *world)
{
    Error err;
    requests->stage = registry_find(requests->registry, world, &err);
    if (!requests->stage) {
        exchange_refuse(&requests->exchange, &err);
        return false;
    }
    const Host *host = requests->stage->host;
    requests->compiled = needs == NEEDS_REVISION;
    if (requests->compiled)
        requests->revision = revision_compile(host->name, host->path, host->settings);
    return true;
}

static bool serves(const Requests *requests, Needs needs, const char *world)
{
    return needs != NEEDS_NOTHING && !requests->stage->destroyed &&
           strcmp(requests->stage->host->name, world) == 0 &&
           (needs != NEEDS_REVISION || requests->compiled);
}

bool requests_continue(Requests *requests)
{
    Needs needs;
    const char *world;
    while (exchange_next(&requests->exchange, &needs, &world)) {
        if (requests->holding && !serves(requests, needs, world))
            let_go(requests);
        if (needs == NEEDS_NOTHING || requests->holding) {
            run_request(requests);
        } else if (requests->stage || approach(requests, needs, world)) {
            if (!stage_take(requests->stage, &requests->turn))
                return false;
            requests->holding = true;
            if (requests->exchange.is_batch)
                stop_clock(requests);
        }
    }
    /* The reply goes out before the next tick's frames can. */
    exchange_finish(&requests->exchange);
    restart_clocks(requests);
    let_go(requests);
    return true;
}

void requests_free(Requests *requests)
{
    free(requests->stopped.items);
    buffer_free(&requests->exchange.replies);
}
