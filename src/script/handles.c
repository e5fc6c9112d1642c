#include "script/handles.h"

#include <string.h>

#include "math/exact.h"
#include "script/guard.h"
#include "script/interpreter.h"
#include "script/values.h"
#include "script/vector.h"
#include "world/bodies.h"

/* Only their addresses matter: as a userdata's kind, and as keys that Lua code cannot make. */
static const char ACTOR_KIND = 0, HANDLE_KEY = 0, ACTOR_FALLBACK = 0, WORLD_FALLBACK = 0;

ActorHandle *handle_test_actor(lua_State *lua, int index)
{
    ActorHandle *handle = lua_touserdata(lua, index);
    return handle && lua_rawlen(lua, index) == sizeof *handle && handle->kind == &ACTOR_KIND
               ? handle
               : NULL;
}

Actor *handle_check_actor(lua_State *lua, int index, bool by_name)
{
    World *world = script_of(lua)->world;
    if (by_name && lua_type(lua, index) == LUA_TSTRING) {
        Error err;
        const char *name = lua_tostring(lua, index);
        Actor *actor = world_actor_named(world, name);
        if (!actor && !world_find_actor(world, name, &err))
            script_fail(lua, "%s", err.message);
        return actor;
    }
    const ActorHandle *handle = handle_test_actor(lua, index);
    if (!handle)
        script_fail(lua, "expected an actor, not %s%s", luaL_typename(lua, index),
                    by_name ? "" : "; write actor:method(), with a colon");
    if (!handle->actor)
        script_fail(lua, "this actor has despawned");
    return handle->actor;
}

/* Gives the method of that name, or fails with the nearest of `fields` and the methods. */
static int push_method(lua_State *lua, const char *owner, const char *const *fields, int count,
                       const luaL_Reg *api)
{
    const char *key = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "?", *names[32];
    memcpy(names, fields, sizeof *names * (size_t)count);
    for (; api->name; api++) {
        if (strcmp(api->name, key) == 0) {
            lua_pushcfunction(lua, api->func);
            return 1;
        }
        names[count++] = api->name;
    }
    Error err;
    names_report(names, count, "field", key, &err);
    script_fail(lua, "%s has %s", owner, err.message);
}

static bool key_is(lua_State *lua, const char *name)
{
    return lua_type(lua, 2) == LUA_TSTRING && strcmp(lua_tostring(lua, 2), name) == 0;
}

static void push_root_motion(lua_State *lua, const Actor *actor)
{
    if (actor->character->root_motion == ROOT_MOTION_OFF) {
        lua_pushnil(lua);
        return;
    }
    Travel total = actor->run.state->travelled;
    lua_createtable(lua, 0, 2);
    vector_push(lua, (const double[]){total.x, 0, total.z}, 3);
    lua_setfield(lua, -2, "position");
    lua_pushnumber(lua, total.yaw * (180 / PI));
    lua_setfield(lua, -2, "yaw");
}

static int read_actor(lua_State *lua)
{
    static const char *const fields[] = {"name",     "character", "alive",       "params", "vars",
                                         "position", "rotation",  "root_motion", "world"};
    lua_rawgetp(lua, 1, &HANDLE_KEY);
    if (key_is(lua, "position"))
        vector_push_floats(lua, handle_check_actor(lua, -1, false)->placement.position.raw, 3);
    else if (key_is(lua, "rotation"))
        vector_push_floats(lua, handle_check_actor(lua, -1, false)->placement.rotation.raw, 4);
    else if (key_is(lua, "root_motion"))
        push_root_motion(lua, handle_check_actor(lua, -1, false));
    else if (key_is(lua, "alive"))
        lua_pushboolean(lua, handle_test_actor(lua, -1)->actor != NULL);
    else
        return push_method(lua, "an actor", fields, COUNT_OF(fields), actor_api);
    return 1;
}

static int write_actor(lua_State *lua)
{
    bool position = key_is(lua, "position");
    if (!position && !key_is(lua, "rotation"))
        script_fail(
            lua,
            "cannot set actor.%s; set its position, its rotation, or a field of its params or vars",
            luaL_tolstring(lua, 2, NULL));
    script_require_writable(lua, "move an actor");
    double numbers[4];
    vector_check(lua, 3, numbers, position ? 3 : 4, lua_tostring(lua, 2));
    ActorChange change = {.position = position ? numbers : NULL,
                          .rotation = position ? NULL : numbers};
    Error err;
    if (!actor_change(handle_check_actor(lua, 1, false), &change, &err))
        script_fail(lua, "%s", err.message);
    return 0;
}

static int read_world(lua_State *lua)
{
    static const char *const fields[] = {"tick",    "time", "tick_rate", "vars",
                                         "gravity", "wind", "gusts"};
    const Weather *weather = &script_of(lua)->world->weather;
    if (key_is(lua, "tick"))
        lua_pushinteger(lua, script_of(lua)->world->tick);
    else if (key_is(lua, "time"))
        lua_pushnumber(lua, world_time(script_of(lua)->world));
    else if (key_is(lua, "gravity"))
        vector_push_floats(lua, weather->gravity.raw, 3);
    else if (key_is(lua, "wind"))
        vector_push_floats(lua, weather->wind.raw, 3);
    else if (key_is(lua, "gusts"))
        lua_pushnumber(lua, weather->gusts);
    else
        return push_method(lua, "the world", fields, COUNT_OF(fields), world_api);
    return 1;
}

static int write_world(lua_State *lua)
{
    double numbers[3] = {0};
    WeatherChange change = {key_is(lua, "gravity") ? numbers : NULL,
                            key_is(lua, "wind") ? numbers : NULL,
                            key_is(lua, "gusts") ? numbers : NULL};
    if (!change.gravity && !change.wind && !change.gusts)
        script_fail(lua, "cannot set world.%s; keep your own data in fields of world.vars",
                    luaL_tolstring(lua, 2, NULL));
    script_require_writable(lua, "change the weather");
    if (change.gusts)
        numbers[0] = lua_type(lua, 3) == LUA_TNUMBER ? lua_tonumber(lua, 3) : NAN;
    else
        vector_check(lua, 3, numbers, 3, lua_tostring(lua, 2));
    Error err;
    if (!world_change_weather(script_of(lua)->world, &change, &err))
        script_fail(lua, "%s", err.message);
    return 0;
}

static void register_fallback(lua_State *lua, const void *key, lua_CFunction read)
{
    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, read);
    lua_setfield(lua, -2, "__index");
    lua_rawsetp(lua, LUA_REGISTRYINDEX, key);
}

void handles_open(lua_State *lua)
{
    register_fallback(lua, &ACTOR_FALLBACK, read_actor);
    register_fallback(lua, &WORLD_FALLBACK, read_world);
}

/* Takes a userdata and its table of fields off the stack, joins them, and returns a reference. */
static int finish_handle(lua_State *lua, const char *name, const void *fallback,
                         lua_CFunction write)
{
    lua_pushvalue(lua, -2);
    lua_rawsetp(lua, -2, &HANDLE_KEY);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, fallback);
    lua_setmetatable(lua, -2);
    lua_createtable(lua, 0, 4);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, write);
    lua_setfield(lua, -2, "__newindex");
    lua_pushstring(lua, name);
    lua_setfield(lua, -2, "__name");
    lua_pushstring(lua, name);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    return luaL_ref(lua, LUA_REGISTRYINDEX);
}

void handle_push_world(lua_State *lua)
{
    Script *script = script_of(lua);
    if (!script->world_handle) {
        lua_newuserdatauv(lua, 0, 0);
        lua_newtable(lua);
        values_push_vars(lua, script->world_vars);
        lua_setfield(lua, -2, "vars");
        lua_pushnumber(lua, script->definition.tick_rate);
        lua_setfield(lua, -2, "tick_rate");
        script->world_handle = finish_handle(lua, "world", &WORLD_FALLBACK, write_world);
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script->world_handle);
}

static void set_text(lua_State *lua, const char *key, const char *text)
{
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

static int make_actor_handle(lua_State *lua, Actor *actor)
{
    luaL_checkstack(lua, 12, NULL);
    ActorHandle *handle = lua_newuserdatauv(lua, sizeof *handle, 0);
    *handle = (ActorHandle){&ACTOR_KIND, actor, actor->id};
    lua_createtable(lua, 0, 7);
    params_push(lua, actor);
    lua_setfield(lua, -2, "params");
    values_push_vars(lua, actor->character->vars);
    lua_setfield(lua, -2, "vars");
    handle_push_world(lua);
    lua_setfield(lua, -2, "world");
    set_text(lua, "name", actor->name);
    set_text(lua, "character", actor->character->name);
    return finish_handle(lua, "actor", &ACTOR_FALLBACK, write_actor);
}

void handle_push_actor(lua_State *lua, Actor *actor)
{
    if (!actor->script_handle)
        actor->script_handle = make_actor_handle(lua, actor);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, actor->script_handle);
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

void handle_push_state_info(lua_State *lua, const StateInfo *info)
{
    lua_createtable(lua, 0, 6);
    set_text(lua, "state", info->state);
    set_text(lua, "layer", info->layer);
    set_text(lua, "from", info->from);
    set_text(lua, "to", info->to);
    lua_pushnumber(lua, info->time);
    lua_setfield(lua, -2, "time");
    lua_pushnumber(lua, info->phase);
    lua_setfield(lua, -2, "phase");
}

void options_check(lua_State *lua, int index, const char *const *keys, int count)
{
    if (lua_isnoneornil(lua, index))
        return;
    if (!lua_istable(lua, index))
        script_fail(lua, "options go in a table, as in { %s = ... }", keys[0]);
    guard_push_contents(lua, index);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        const char *key = script_check_text(lua, -2, "an option's name");
        int known = 0;
        while (known < count && strcmp(keys[known], key) != 0)
            known++;
        Error err;
        if (known == count && !names_report(keys, count, "option", key, &err))
            script_fail(lua, "%s", err.message);
    }
    lua_pop(lua, 1);
}

bool option_push(lua_State *lua, int index, const char *key)
{
    luaL_checkstack(lua, 8, NULL);
    return lua_istable(lua, index) && lua_getfield(lua, index, key) != LUA_TNIL;
}

const double *option_vector(lua_State *lua, int options, const char *key, double *storage,
                            int count)
{
    if (!option_push(lua, options, key))
        return NULL;
    vector_check(lua, -1, storage, count, key);
    return storage;
}
