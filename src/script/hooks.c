/* How a world calls into its script. Every entry is protected, so no Lua error gets past it. */
#include <math.h>

#include "base/hash.h"
#include "script/all_vars.h"
#include "script/baseline.h"
#include "script/callback.h"
#include "script/errors.h"
#include "script/exported_vars.h"
#include "script/fields.h"
#include "script/formula_compile.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/script.h"
#include "script/values.h"
#include "script/vars_memory.h"
#include "script/vars_proxy.h"
#include "script/watchdog.h"
#include "world/time_scale.h"

/* Seconds of the world's time for which an error that repeats is not logged again. */
static const double QUIET_SECONDS = 10;

static void push_event(lua_State *lua, const Event *event)
{
    Script *script = script_of(lua);
    lua_createtable(lua, 0, 5);
    script->datum.size = 0;
    event_add_id(&script->datum, event, script->world->tick);
    set_text(lua, "id", buffer_text(&script->datum));
    set_integer(lua, "tick", script->world->tick);
    set_text(lua, "actor", event->actor);
    set_text(lua, "name", event->name);
    values_push(lua, event->data);
    lua_setfield(lua, -2, "data");
}

static lua_Debug describe_function(lua_State *lua, FunctionId function, const char *what)
{
    lua_Debug info;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, function);
    lua_getinfo(lua, what, &info);
    return info;
}

/* Most callbacks do, and so need no table made for them. */
static bool takes_actor_alone(lua_State *lua, FunctionId function)
{
    Script *script = script_of(lua);
    FunctionId *known = &script->unary[(unsigned)function % COUNT_OF(script->unary)];
    if (*known == function)
        return true;
    lua_Debug info = describe_function(lua, function, ">u");
    if (info.nparams >= 2 || info.isvararg)
        return false;
    *known = function;
    return true;
}

static void push_arguments(lua_State *lua, const ScriptCall *call)
{
    if (call->actor)
        handle_push_actor(lua, call->actor);
    else
        handle_push_world(lua);
    for (int i = 0; call->numbers && i < 3; i++)
        lua_pushnumber(lua, call->numbers[i]);
    if (call->event)
        push_event(lua, call->event);
    if (call->info) {
        if (takes_actor_alone(lua, call->function))
            return;
        handle_push_state_info(lua, call->info);
    }
    if (call->kind == CALL_WORLD_TICK || call->kind == CALL_ACTOR_TICK ||
        call->kind == CALL_STATE_TICK)
        lua_pushnumber(lua, call->actor ? actor_time_step(call->actor)
                                        : script_of(lua)->world->time_scale /
                                              script_of(lua)->definition.tick_rate);
}

static double take_number(lua_State *lua, FunctionId function)
{
    double number = lua_tonumber(lua, -1);
    bool is_number = lua_type(lua, -1) == LUA_TNUMBER;
    if (is_number && fabs(number) <= MAX_NUMBER)
        return number;
    const char *given = is_number ? lua_tostring(lua, -1) : luaL_typename(lua, -1);
    lua_Debug info = describe_function(lua, function, ">S");
    script_fail(lua, "%s:%d: this function must return a finite number, not %s", info.source + 1,
                info.linedefined, given);
}

static int run_call(lua_State *lua)
{
    ScriptCall *call = lua_touserdata(lua, 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, call->function);
    push_arguments(lua, call);
    lua_call(lua, lua_gettop(lua) - 2, call->numbers ? GROUND_NUMBERS : 1);
    for (int i = 0; call->numbers && i < GROUND_NUMBERS; i++)
        call->numbers[i] = lua_tonumber(lua, i - GROUND_NUMBERS);
    if (call->kind == CALL_NUMBER)
        call->result = take_number(lua, call->function);
    else if (call->kind == CALL_CONDITION)
        call->result = lua_toboolean(lua, -1);
    return 0;
}

/* The commonest calls allocate nothing for their arguments and accept any result. So nothing but
 * the function itself can fail, and they need no run_call around it. */
static int try_call(Script *script, ScriptCall *call, Error *err)
{
    lua_State *lua = script->lua;
    bool is_plain = call->actor && call->actor->script_handle && lua_checkstack(lua, 4) &&
                    (call->kind == CALL_ACTOR_TICK || call->kind == CALL_CONDITION ||
                     (call->info && takes_actor_alone(lua, call->function)));
    if (!is_plain)
        return script_try(script, run_call, call, err);
    bool has_seconds = call->kind == CALL_ACTOR_TICK;
    script_push_locator(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, call->function);
    handle_push_actor(lua, call->actor);
    if (has_seconds)
        lua_pushnumber(lua, actor_time_step(call->actor));
    int status = script_try_pushed(script, 1 + has_seconds, err);
    if (call->kind == CALL_CONDITION)
        call->result = status == LUA_OK && lua_toboolean(lua, -1);
    lua_pop(lua, 2);
    return status;
}

/* on_start may spawn a great many actors, which counts against the time to load. */
static bool run_starting(Script *script, ScriptCall *call, Error *err)
{
    TimeBudget budget = {script->lua, &script->options.limits, .limit = LIMIT_LOAD_TIME};
    budget_begin(&budget);
    bool succeeded = callback_run(script, try_call, call, err);
    budget_end(&budget);
    return succeeded;
}

/* A stop is recorded by the number of its call, so a formula counts as one. */
static bool run_as_formula(Script *script, ScriptCall *call)
{
    if (script->has_heap_state || script->expected_stops.count ||
        callback_is_disabled(script, call->function))
        return false;
    const FormulaStep *steps = formula_for(script, call);
    bool succeeded = steps && formula_run(steps, call);
    script->calls += succeeded;
    return succeeded;
}

static bool run_function(Script *script, ScriptCall *call, Error *err)
{
    bool was_read_only = script->read_only;
    bool only_reads =
        call->kind == CALL_NUMBER || call->kind == CALL_CONDITION || call->kind == CALL_GROUND;
    if (only_reads && run_as_formula(script, call))
        return true;
    script->read_only = only_reads;
    bool succeeded = call->kind == CALL_WORLD ? run_starting(script, call, err)
                                              : callback_run(script, try_call, call, err);
    script->read_only = was_read_only;
    return succeeded;
}

/* A function that may only read can still count or cache in a local. Undoing that costs as much as
 * a checkpoint, so it is first tried without any write. */
static bool run_query(Script *script, ScriptCall *call, Error *err)
{
    script_run_or_log(script, baseline_lock, NULL);
    bool succeeded = run_function(script, call, err), writes = script->heap_lock != HEAP_LOCKED;
    script_run_or_log(script, baseline_unlock, NULL);
    if (!writes)
        return succeeded;
    Buffer before = {0};
    callback_save_heap(script, &before);
    succeeded = run_function(script, call, err);
    callback_load_heap(script, buffer_bytes(&before));
    buffer_free(&before);
    return succeeded;
}

static bool call_function(void *script, ScriptCall *call, Error *err)
{
    return call->is_query ? run_query(script, call, err) : run_function(script, call, err);
}

typedef struct {
    Actor *actor;
    Bytes vars;
} VarsJob;

static int pack_vars(lua_State *lua)
{
    VarsJob *job = lua_touserdata(lua, 1);
    handle_push_vars(lua, job->actor);
    job->vars = values_pack(lua, -1, true);
    return 0;
}

static int set_vars(lua_State *lua)
{
    const VarsJob *job = lua_touserdata(lua, 1);
    Script *script = script_of(lua);
    handle_push_vars(lua, job->actor);
    uint64_t serial = script->next_serial;
    if (job->vars.size)
        values_merge_vars(lua, -1, job->vars);
    if (script->next_serial != serial)
        world_interact(script->world, job->actor ? job->actor->id : PARTY_WORLD, PARTY_TABLES);
    return 0;
}

static int make_room(lua_State *lua)
{
    enum { VARS = 2, ENTRIES };
    const VarsJob *job = lua_touserdata(lua, 1);
    script_check_limit(lua, LIMIT_VARS, (int64_t)job->vars.size);
    if (!job->actor)
        return 0;
    handle_push_vars(lua, job->actor);
    values_push(lua, job->vars);
    proxy_make_room(lua, VARS, ENTRIES);
    return 0;
}

static bool admit_vars(void *script, Actor *actor, Bytes vars, Error *err)
{
    return script_protect(script, make_room, &(VarsJob){actor, vars}, err);
}

static int forget(lua_State *lua)
{
    handle_forget_actor(lua, lua_touserdata(lua, 1));
    return 0;
}

static void save_vars(void *script, Actor *actor, Buffer *out)
{
    VarsJob job = {actor, actor ? actor->character->vars : ((Script *)script)->world_vars};
    if (!actor || actor->script_handle)
        script_run_or_log(script, pack_vars, &job);
    buffer_add(out, job.vars.data, job.vars.size);
}

static void merge_vars(void *script, Actor *actor, Bytes vars)
{
    script_run_or_log(script, set_vars, &(VarsJob){actor, vars});
}

static void forget_actor(void *script, Actor *actor)
{
    if (actor->script_handle)
        script_run_or_log(script, forget, actor);
}

static void report(void *context, const char *message)
{
    Script *script = context;
    uint64_t hash = hash_text(0, message);
    double now = world_time(script->world);
    int oldest = 0;
    for (int i = 0; i < REMEMBERED_ERRORS; i++) {
        if (script->logged[i].hash == hash && script->logged[i].quiet_until > now)
            return;
        if (script->logged[i].quiet_until < script->logged[oldest].quiet_until)
            oldest = i;
    }
    /* Errors that differ each time, by a tick or a name, are held to as many as are remembered. */
    if (script->logged[oldest].quiet_until > now) {
        if (!script->is_flooded)
            script_log(script, LOG_ERROR,
                       "more errors follow; each is sent as a script.error event");
        script->is_flooded = true;
        return;
    }
    script->is_flooded = false;
    script->logged[oldest].hash = hash;
    script->logged[oldest].quiet_until = now + QUIET_SECONDS;
    script_log(script, LOG_ERROR, message);
}

static bool is_separable(void *context)
{
    const Script *script = context;
    return !script->shares_tables && !script->has_heap_state;
}

static void attach(void *script, World *world)
{
    ((Script *)script)->world = world;
}

static void retain(void *script)
{
    ((Script *)script)->other_references++;
}

static void release(void *script)
{
    script_free(script);
}

ScriptHooks script_hooks(Script *script)
{
    return (ScriptHooks){script,
                         attach,
                         call_function,
                         save_vars,
                         merge_vars,
                         all_vars_save,
                         all_vars_load,
                         is_separable,
                         own_vars_save,
                         own_vars_load,
                         forget_actor,
                         report,
                         retain,
                         release,
                         admit_vars,
                         vars_memory_admit,
                         all_vars_complete,
                         exported_vars_save,
                         exported_vars_load};
}
