#include "script/callback.h"

#include "save/parts.h"
#include "script/baseline.h"
#include "script/errors.h"
#include "script/watchdog.h"

/* The writes after which this call is to stop, or -1. Moves the stop's state to `call`. */
static int64_t take_expected_stop(Script *script, DisabledCallback *call)
{
    for (int i = 0; i < script->expected_stops.count; i++) {
        DisabledCallback *expected = &script->expected_stops.items[i];
        if (expected->call != call->call || expected->function != call->function)
            continue;
        int64_t writes = expected->writes;
        call->state = expected->state;
        *expected = script->expected_stops.items[--script->expected_stops.count];
        return writes;
    }
    return -1;
}

static void stop_as_expected(Callback *callback)
{
    callback->budget.limit = LIMIT_CALLBACK_TIME;
    budget_stop(&callback->budget);
}

void callback_count_write(lua_State *lua)
{
    Callback *callback = script_of(lua)->callback;
    if (!callback)
        return;
    if (callback->progress.writes == callback->last_write)
        stop_as_expected(callback);
    watchdog_poll(lua);
    if (++callback->progress.writes == callback->last_write) {
        callback->budget.spent = 0;
        callback->budget.limit = LIMIT_CALLBACK_TIME;
    }
}

void callback_check_memory(lua_State *lua)
{
    Script *script = script_of(lua);
    if (!script->callback || !script->options.has_memory || script->options.replays ||
        script->options.has_memory(0, script->world->starting))
        return;
    script->callback->budget.limit = LIMIT_MEMORY;
    budget_stop(&script->callback->budget);
}

/* Counts a call's time, and says whether its function is to be stopped for the tick's sake. That is
 * one that has taken at least an average share, so the quick ones beside a slow one go on. */
static bool overruns_tick(Script *script, FunctionId function, int milliseconds)
{
    if (!script->world->ticking || script->options.replays)
        return false;
    if (script->timed_tick != script->world->tick)
        script->tick_times.count = 0;
    script->timed_tick = script->world->tick;
    int own = 0;
    while (own < script->tick_times.count && script->tick_times.items[own].function != function)
        own++;
    if (own == script->tick_times.count)
        LIST_PUSH(script->tick_times, (FunctionTime){.function = function});
    FunctionTime *times = script->tick_times.items;
    times[own].milliseconds += milliseconds;
    int64_t total = 0;
    for (int i = 0; i < script->tick_times.count; i++)
        total += times[i].milliseconds;
    if (total <= script->options.limits.of[LIMIT_TICK_TIME] ||
        times[own].milliseconds * script->tick_times.count < total)
        return false;
    times[own] = times[--script->tick_times.count];
    return true;
}

void callback_save_heap(Script *script, Buffer *out)
{
    if (script->has_heap_state)
        script->world->script.save_all_vars(script, out);
}

static int restore_baseline(lua_State *lua)
{
    baseline_restore(lua);
    return 0;
}

void callback_load_heap(Script *script, Bytes saved)
{
    if (!saved.size && script->has_heap_state)
        script_run_or_log(script, restore_baseline, NULL);
    else if (saved.size && all_vars_are_valid(saved, script->world->actors.count))
        script->world->script.load_all_vars(script, saved);
}

/* How far it had got outside vars is not counted, so a replay is given the result. */
static void disable(Script *script, const Callback *callback, Error *err)
{
    DisabledCallback stop = callback->progress;
    if (callback->last_write >= 0)
        callback_load_heap(script, buffer_bytes(&stop.state));
    else
        callback_save_heap(script, &stop.state);
    LIST_PUSH(script->stops, stop);
    lua_Debug info;
    lua_rawgeti(script->lua, LUA_REGISTRYINDEX, stop.function);
    /* A wrapper in C, as in script/ground.h, has the user's function first. */
    if (lua_iscfunction(script->lua, -1) && lua_getupvalue(script->lua, -1, 1))
        lua_remove(script->lua, -2);
    lua_getinfo(script->lua, ">S", &info);
    Error cause = *err;
    error_format(err, "%.500s; the function at %s:%d is switched off until the next reload",
                 cause.message, info.source + 1, info.linedefined);
}

bool callback_run(Script *script, CallbackBody *body, ScriptCall *call, Error *err)
{
    err->message[0] = 0;
    if (callback_is_disabled(script, call->function))
        return false;
    Callback callback = {.progress = {call->function, .call = ++script->calls}},
             *outer = script->callback;
    callback.last_write = take_expected_stop(script, &callback.progress);
    /* A replay may be slower than the run that it repeats, so its clock starts at the last write.
     */
    callback.budget =
        (TimeBudget){script->lua, &script->options.limits,
                     .limit = callback.last_write > 0 ? LIMIT_LOAD_TIME : LIMIT_CALLBACK_TIME};
    script->callback = &callback;
    script->is_collected = false;
    /* What `next` keeps is in no snapshot, so it must not outlast a callback. */
    script->has_sorted_keys &= outer != NULL;
    budget_begin(&callback.budget);
    int status = body(script, call, err);
    budget_end(&callback.budget);
    script->callback = outer;
    bool stopped = callback.budget.stopped || callback.last_write >= 0 || status == LUA_ERRMEM;
    /* After `return pcall(...)` there is no instruction left to raise the error again. */
    if (stopped && status == LUA_OK)
        *err = callback.budget.is_raised ? script->last_stop : (Error){"stopped, as recorded"};
    if (!stopped && callback.budget.spent &&
        overruns_tick(script, call->function, callback.budget.spent)) {
        stopped = true;
        limit_fail(&script->options.limits, LIMIT_TICK_TIME, err);
        error_prepend(err, "stopped: ");
    }
    /* What a subset does once it has failed is thrown away, and run again. */
    if (stopped && (callback.last_write >= 0 || !script->world->has_left_subset))
        disable(script, &callback, err);
    return status == LUA_OK && !stopped;
}

void script_require_writable(lua_State *lua, const char *action)
{
    if (script_of(lua)->read_only)
        script_fail(lua,
                    "cannot %s here: a function that gives a value or a condition may only read",
                    action);
    callback_count_write(lua);
}

_Noreturn void callback_fail(lua_State *lua, const char *message)
{
    Script *script = script_of(lua);
    if (script->callback && script->world->has_left_subset)
        budget_stop(&script->callback->budget);
    script_fail(lua, "%s", message);
}

void script_interact(lua_State *lua, uint32_t party)
{
    World *world = script_of(lua)->world;
    if (!world_interact(world, world_caller(world), party))
        callback_fail(lua, OUTSIDE_SUBSET);
}

void script_interact_with_all(lua_State *lua)
{
    if (!world_interact_with_all(script_of(lua)->world))
        callback_fail(lua, OUTSIDE_SUBSET);
}
