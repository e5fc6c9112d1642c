#include "script/handles.h"

#include <string.h>

#include "math/exact.h"
#include "script/callback.h"
#include "script/errors.h"
#include "script/fields.h"
#include "script/interpreter.h"
#include "script/values.h"
#include "script/vector.h"
#include "world/bodies.h"

/* Only their addresses matter: as keys that Lua code cannot make. */
static const char HANDLE_KEY = 0, ACTOR_FALLBACK = 0, WORLD_FALLBACK = 0;

Actor *handle_seek_actor(lua_State *lua, const char *name)
{
    Actor *actor = world_actor_named(script_of(lua)->world, name);
    script_interact(lua, actor ? actor->id : PARTY_ROSTER);
    return actor;
}

Actor *handle_check_actor(lua_State *lua, int index, bool by_name)
{
    World *world = script_of(lua)->world;
    if (by_name && lua_type(lua, index) == LUA_TSTRING) {
        Error err;
        const char *name = lua_tostring(lua, index);
        Actor *actor = handle_seek_actor(lua, name);
        if (actor)
            return actor;
        script_interact(lua, PARTY_WORLD); /* the error suggests another's name */
        world_find_actor(world, name, &err);
        script_fail(lua, "%s", err.message);
    }
    const ActorHandle *handle = handle_test_actor(lua, index);
    if (!handle)
        script_fail(lua, "expected an actor, not %s%s", luaL_typename(lua, index),
                    by_name ? "" : "; write actor:method(), with a colon");
    if (!handle->actor)
        script_fail(lua, "this actor has despawned");
    return handle->actor;
}

bool handle_is_world(lua_State *lua, int index)
{
    const void *value = lua_touserdata(lua, index);
    handle_push_world(lua);
    bool is_world = value == lua_touserdata(lua, -1);
    lua_pop(lua, 1);
    return is_world;
}

World *handle_check_world(lua_State *lua)
{
    if (!handle_is_world(lua, 1))
        script_fail(lua, "expected the world; write world:method(), with a colon");
    return script_of(lua)->world;
}

/* All the fields, and the indexes of those that change. */
static const char *const ACTOR_NAMES[] = {
    "name",        "character",  "alive",    "params",   "vars",          "position", "rotation",
    "root_motion", "time_scale", "grounded", "velocity", "ground_normal", "world"};
enum {
    ACTOR_ALIVE = 2,
    ACTOR_POSITION = 5,
    ACTOR_ROTATION,
    ACTOR_ROOT_MOTION,
    ACTOR_TIME_SCALE,
    ACTOR_GROUNDED,
    ACTOR_VELOCITY,
    ACTOR_GROUND_NORMAL
};
static const char *const WORLD_NAMES[] = {"tick",    "time", "tick_rate", "vars",
                                          "gravity", "wind", "gusts",     "time_scale"};
enum { WORLD_TICK, WORLD_TIME, WORLD_GRAVITY = 4, WORLD_WIND, WORLD_GUSTS, WORLD_TIME_SCALE };

enum { METHOD = -1, UNKNOWN = -2 };

/* Looks the key up in the function's upvalue, and gives a field's index. A method is pushed. */
static int find_member(lua_State *lua)
{
    lua_pushvalue(lua, 2);
    int type = lua_rawget(lua, lua_upvalueindex(1));
    return type == LUA_TNUMBER ? (int)lua_tointeger(lua, -1) : type == LUA_TNIL ? UNKNOWN : METHOD;
}

_Noreturn static void refuse_key(lua_State *lua, const char *owner, const char *const *fields,
                                 int count, const luaL_Reg *api)
{
    const char *names[64];
    memcpy(names, fields, sizeof *names * (size_t)count);
    for (; api->name && count < COUNT_OF(names); api++)
        names[count++] = api->name;
    Error err;
    names_report(names, count, "field",
                 lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "?", &err);
    script_fail(lua, "%s has %s", owner, err.message);
}

/* Fails for a key that is a param, or that other engines' objects have. */
static void refuse_common_mistake(lua_State *lua, const Actor *actor)
{
    static const struct {
        const char *words, *advice;
    } mistakes[] = {
        {" set setfloat setbool setinteger settrigger get getfloat getbool parameters ",
         "its params are fields, as in actor.params.speed = 1; true fires a trigger"},
        {" play crossfade travel ", "write actor:go(\"state\")"},
        {" transform ", "it has a `position` and a `rotation`"},
        {" id ", "an actor goes by its `name`"},
    };
    if (lua_type(lua, 2) != LUA_TSTRING)
        return;
    const char *key = lua_tostring(lua, 2), *word = lua_pushfstring(lua, " %s ", key);
    if (actor && names_find(&actor->run.graph->param_names, key) >= 0)
        script_fail(lua, "an actor has no field '%s'; write actor.params.%s", key, key);
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        if (strcasestr(mistakes[i].words, word))
            script_fail(lua, "an actor has no field '%s'; %s", key, mistakes[i].advice);
    }
}

void handle_push_travel(lua_State *lua, RootDelta travel)
{
    lua_createtable(lua, 0, 2);
    vector_push(lua, (const double[]){travel.x, travel.y, travel.z}, 3);
    lua_setfield(lua, -2, "position");
    set_number(lua, "yaw", travel.yaw * (180 / PI));
}

static void push_root_motion(lua_State *lua, const Actor *actor)
{
    if (actor->character->root_motion == ROOT_MOTION_OFF) {
        lua_pushnil(lua);
        return;
    }
    handle_push_travel(lua, actor->run.state->travelled);
}

/* These are nil without a mover. */
static void push_mover_field(lua_State *lua, const Actor *actor, int member)
{
    const MoverState *state = actor->mover;
    if (!actor->character->mover || (member == ACTOR_GROUND_NORMAL && !state->footing)) {
        lua_pushnil(lua);
    } else if (member == ACTOR_GROUNDED) {
        lua_pushboolean(lua, state->footing != FOOTING_NONE);
    } else {
        DVec3 vector = member == ACTOR_VELOCITY ? state->velocity : state->normal;
        vector_push(lua, (const double[]){vector.x, vector.y, vector.z}, 3);
    }
}

static int read_actor(lua_State *lua)
{
    int member = find_member(lua);
    if (member == METHOD)
        return 1;
    lua_rawgetp(lua, 1, &HANDLE_KEY);
    if (member == ACTOR_POSITION)
        vector_push_floats(lua, handle_check_actor(lua, -1, false)->placement.position.raw, 3);
    else if (member == ACTOR_ROTATION)
        vector_push_floats(lua, handle_check_actor(lua, -1, false)->placement.rotation.raw, 4);
    else if (member == ACTOR_ROOT_MOTION)
        push_root_motion(lua, handle_check_actor(lua, -1, false));
    else if (member == ACTOR_TIME_SCALE)
        lua_pushnumber(lua, handle_check_actor(lua, -1, false)->time.scale);
    else if (member >= ACTOR_GROUNDED && member <= ACTOR_GROUND_NORMAL)
        push_mover_field(lua, handle_check_actor(lua, -1, false), member);
    else if (member == ACTOR_ALIVE)
        lua_pushboolean(lua, handle_test_actor(lua, -1)->actor != NULL);
    else {
        refuse_common_mistake(lua, handle_test_actor(lua, -1)->actor);
        refuse_key(lua, "an actor", ACTOR_NAMES, COUNT_OF(ACTOR_NAMES), actor_api);
    }
    return 1;
}

static int write_actor(lua_State *lua)
{
    int member = find_member(lua);
    double numbers[4];
    ActorChange change = {.position = member == ACTOR_POSITION ? numbers : NULL,
                          .rotation = member == ACTOR_ROTATION ? numbers : NULL,
                          .time_scale = member == ACTOR_TIME_SCALE ? numbers : NULL};
    if (!change.position && !change.rotation && !change.time_scale) {
        refuse_common_mistake(lua, handle_test_actor(lua, 1)->actor);
        script_fail(lua,
                    "cannot set actor.%s; set its position, its rotation, its time_scale, or a "
                    "field of its params or vars",
                    luaL_tolstring(lua, 2, NULL));
    }
    script_require_writable(lua, change.time_scale ? "scale time" : "move an actor");
    if (change.time_scale)
        numbers[0] = lua_type(lua, 3) == LUA_TNUMBER ? lua_tonumber(lua, 3) : NAN;
    else
        vector_check(lua, 3, numbers, change.position ? 3 : 4, lua_tostring(lua, 2));
    Error err;
    if (!actor_change(handle_check_actor(lua, 1, false), &change, &err))
        script_fail(lua, "%s", err.message);
    return 0;
}

static int read_world(lua_State *lua)
{
    int member = find_member(lua);
    const Weather *weather = &script_of(lua)->world->weather;
    if (member == WORLD_TICK)
        lua_pushinteger(lua, script_of(lua)->world->tick);
    else if (member == WORLD_TIME)
        lua_pushnumber(lua, world_time(script_of(lua)->world));
    else if (member == WORLD_GRAVITY)
        vector_push_floats(lua, weather->gravity.raw, 3);
    else if (member == WORLD_WIND)
        vector_push_floats(lua, weather->wind.raw, 3);
    else if (member == WORLD_GUSTS)
        lua_pushnumber(lua, weather->gusts);
    else if (member == WORLD_TIME_SCALE)
        lua_pushnumber(lua, script_of(lua)->world->time_scale);
    else if (member != METHOD)
        refuse_key(lua, "the world", WORLD_NAMES, COUNT_OF(WORLD_NAMES), world_api);
    return 1;
}

static int write_world(lua_State *lua)
{
    int member = find_member(lua);
    double numbers[3] = {0};
    WeatherChange change = {
        member == WORLD_GRAVITY ? numbers : NULL, member == WORLD_WIND ? numbers : NULL,
        member == WORLD_GUSTS ? numbers : NULL, member == WORLD_TIME_SCALE ? numbers : NULL};
    if (!change.gravity && !change.wind && !change.gusts && !change.time_scale)
        script_fail(lua, "cannot set world.%s; keep your own data in fields of world.vars",
                    luaL_tolstring(lua, 2, NULL));
    script_require_writable(lua, change.time_scale ? "scale time" : "change the weather");
    if (change.gusts || change.time_scale)
        numbers[0] = lua_type(lua, 3) == LUA_TNUMBER ? lua_tonumber(lua, 3) : NAN;
    else
        vector_check(lua, 3, numbers, 3, lua_tostring(lua, 2));
    Error err;
    if (!world_change_weather(script_of(lua)->world, &change, &err))
        callback_fail(lua, err.message);
    return 0;
}

/* The metatable of a handle's fixed fields. It also holds the handle's own `__newindex`. */
static void register_fallback(lua_State *lua, const void *key, const luaL_Reg *access,
                              const char *const *fields, int count, const luaL_Reg *api)
{
    lua_newtable(lua);
    lua_newtable(lua);
    luaL_setfuncs(lua, api, 0);
    for (int i = 0; i < count; i++)
        set_integer(lua, fields[i], i);
    luaL_setfuncs(lua, access, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, key);
}

void handles_open(lua_State *lua)
{
    static const luaL_Reg actor[] = {{"__index", read_actor}, {"write", write_actor}, {0}},
                          world[] = {{"__index", read_world}, {"write", write_world}, {0}};
    register_fallback(lua, &ACTOR_FALLBACK, actor, ACTOR_NAMES, COUNT_OF(ACTOR_NAMES), actor_api);
    register_fallback(lua, &WORLD_FALLBACK, world, WORLD_NAMES, COUNT_OF(WORLD_NAMES), world_api);
}

/* Gives the userdata on the stack its metatable, and pushes its empty table of fields. */
static void open_handle(lua_State *lua, const char *name, const void *fallback)
{
    lua_createtable(lua, 0, 4);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, fallback);
    lua_getfield(lua, -1, "write");
    lua_setfield(lua, -3, "__newindex");
    lua_pop(lua, 1);
    set_text(lua, "__name", name);
    set_text(lua, "__metatable", name);
    lua_createtable(lua, 0, 7);
    lua_pushvalue(lua, -3);
    lua_rawsetp(lua, -2, &HANDLE_KEY);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, fallback);
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, "__index");
    lua_insert(lua, -2);
    lua_setmetatable(lua, -3);
}

/* Takes both off the stack, and returns a reference to the userdata. */
static int finish_handle(lua_State *lua)
{
    lua_pop(lua, 1);
    return luaL_ref(lua, LUA_REGISTRYINDEX);
}

void handle_push_world(lua_State *lua)
{
    Script *script = script_of(lua);
    if (!script->world_handle) {
        lua_newuserdatauv(lua, 0, 0);
        open_handle(lua, "world", &WORLD_FALLBACK);
        values_push_vars(lua, script->world_vars, 0);
        script->world_vars_table = lua_topointer(lua, -1);
        lua_setfield(lua, -2, "vars");
        set_number(lua, "tick_rate", script->definition.tick_rate);
        script->world_handle = finish_handle(lua);
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script->world_handle);
}

/* What every callback reads is allocated first. Where it all lands is noted, to prefetch. */
static int make_actor_handle(lua_State *lua, Actor *actor)
{
    luaL_checkstack(lua, 12, NULL);
    PrefetchSet *fresh = &script_of(lua)->fresh;
    fresh->count = 0;
    ActorHandle *handle = lua_newuserdatauv(lua, sizeof *handle, 0);
    *handle = (ActorHandle){&ACTOR_KIND, actor, actor->id};
    open_handle(lua, "actor", &ACTOR_FALLBACK);
    params_push(lua, actor);
    lua_setfield(lua, -2, "params");
    actor->callback_lines = fresh->count;
    values_push_vars(lua, actor->character->vars, actor->id);
    lua_setfield(lua, -2, "vars");
    actor->script_memory = *fresh;
    handle_push_world(lua);
    lua_setfield(lua, -2, "world");
    set_text(lua, "name", actor->name);
    set_text(lua, "character", actor->character->name);
    return finish_handle(lua);
}

void handle_push_actor(lua_State *lua, Actor *actor)
{
    if (!actor->script_handle)
        actor->script_handle = make_actor_handle(lua, actor);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, actor->script_handle);
}

void handle_push_vars(lua_State *lua, Actor *actor)
{
    if (actor)
        handle_push_actor(lua, actor);
    else
        handle_push_world(lua);
    lua_getfield(lua, -1, "vars");
    lua_remove(lua, -2);
}

void handle_forget_actor(lua_State *lua, Actor *actor)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, actor->script_handle);
    handle_test_actor(lua, -1)->actor = NULL;
    lua_getfield(lua, -1, "params");
    params_forget(lua, -1);
    lua_pop(lua, 2);
    luaL_unref(lua, LUA_REGISTRYINDEX, actor->script_handle);
}

const char *const DESPAWNED_FIELDS[] = {"name", "character", "params", "vars", "world"};

void handle_push_despawned(lua_State *lua, uint32_t id)
{
    ActorHandle *handle = lua_newuserdatauv(lua, sizeof *handle, 0);
    *handle = (ActorHandle){&ACTOR_KIND, NULL, id};
    open_handle(lua, "actor", &ACTOR_FALLBACK);
    lua_pop(lua, 1);
}

void handle_push_state_info(lua_State *lua, const StateInfo *info)
{
    lua_createtable(lua, 0, 6);
    set_text(lua, "state", info->state);
    set_text(lua, "layer", info->layer);
    set_text(lua, "from", info->from);
    set_text(lua, "to", info->to);
    set_number(lua, "time", info->time);
    set_number(lua, "phase", info->phase);
}
