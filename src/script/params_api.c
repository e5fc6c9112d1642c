/* `actor.params`. Each character has a metatable whose functions hold its names as an upvalue. Lua
 * interns strings, so the first few are found more quickly still, by their addresses. */
#include <string.h>

#include "script/callback.h"
#include "script/errors.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/sorted_pairs.h"
#include "script/vector.h"
#include "world/actor.h"

enum { QUICK_NAMES = 16 };

typedef struct {
    Actor *actor;             /* NULL once it has despawned */
    const void *const *names; /* the addresses of the first QUICK_NAMES, as Lua has them */
} Params;

static inline const Params *check_params(lua_State *lua)
{
    const Params *params = lua_touserdata(lua, 1);
    if (!params->actor)
        script_fail(lua, "this actor has despawned");
    return params;
}

__attribute__((noinline)) static int look_up_param(lua_State *lua, const Actor *actor)
{
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) == LUA_TNUMBER)
        return (int)lua_tointeger(lua, -1);
    Error err;
    const Names *names = &actor->run.graph->param_names;
    names_report(names->items, names->count, "param", script_check_text(lua, 2, "a param's name"),
                 &err);
    script_fail(lua, "%s", err.message);
}

static inline int find_param(lua_State *lua, const Params *params)
{
    const void *key = lua_topointer(lua, 2);
    for (int i = 0; params->names[i]; i++) {
        if (params->names[i] == key)
            return i;
    }
    return look_up_param(lua, params->actor);
}

static inline void push_param(lua_State *lua, const Actor *actor, int index)
{
    const Param *param = &actor->run.graph->params[index];
    const double *cell = actor->run.state->cells + param->cell;
    if (param->kind == PARAM_FLOAT)
        lua_pushnumber(lua, *cell);
    else if (param->kind == PARAM_INT)
        lua_pushinteger(lua, (lua_Integer)*cell);
    else if (param->kind == PARAM_VEC3)
        vector_push(lua, cell, 3);
    else
        lua_pushboolean(lua, *cell != 0);
}

static int read_param(lua_State *lua)
{
    const Params *params = check_params(lua);
    push_param(lua, params->actor, find_param(lua, params));
    return 1;
}

ParamValue params_read_value(lua_State *lua, int index)
{
    if (lua_type(lua, index) == LUA_TNUMBER)
        return (ParamValue){GIVEN_NUMBER, {lua_tonumber(lua, index)}};
    if (lua_isboolean(lua, index))
        return (ParamValue){GIVEN_BOOL, {lua_toboolean(lua, index)}};
    ParamValue value = {.kind = GIVEN_VECTOR};
    return vector_read(lua, index, value.numbers, 3) ? value : (ParamValue){.kind = GIVEN_OTHER};
}

static int write_param(lua_State *lua)
{
    const Params *params = check_params(lua);
    Actor *actor = params->actor;
    script_require_writable(lua, "write a param");
    int index = find_param(lua, params);
    ParamValue value = params_read_value(lua, 3);
    Error err;
    if (!actor_set_param(actor, index, &value, &err))
        script_fail(lua, "%s", err.message);
    return 0;
}

static int list_params(lua_State *lua)
{
    const Actor *actor = check_params(lua)->actor;
    const Names *names = &actor->run.graph->param_names;
    lua_createtable(lua, 0, names->count);
    for (int i = 0; i < names->count; i++) {
        push_param(lua, actor, i);
        lua_setfield(lua, -2, names->items[i]);
    }
    lua_replace(lua, 1);
    return sorted_pairs(lua);
}

static void push_metatable(lua_State *lua, const Graph *graph)
{
    static const luaL_Reg functions[] = {{"__index", read_param},
                                         {"__newindex", write_param},
                                         {"__pairs", list_params},
                                         {NULL, NULL}};
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, graph) != LUA_TNIL)
        return;
    lua_pop(lua, 1);
    lua_newtable(lua);
    const void **quick = lua_newuserdatauv(lua, sizeof(void * [QUICK_NAMES + 1]), 0);
    memset(quick, 0, sizeof(void * [QUICK_NAMES + 1]));
    lua_rawseti(lua, -2, 1);
    lua_createtable(lua, 0, graph->param_names.count);
    for (int i = 0; i < graph->param_names.count; i++) {
        lua_pushstring(lua, graph->param_names.items[i]);
        if (i < QUICK_NAMES)
            quick[i] = lua_topointer(lua, -1);
        lua_pushinteger(lua, i);
        lua_rawset(lua, -3);
    }
    luaL_setfuncs(lua, functions, 1);
    lua_pushliteral(lua, "params");
    lua_setfield(lua, -2, "__metatable");
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, graph);
}

static void push_params(lua_State *lua, Actor *actor, const Graph *graph)
{
    Params *params = lua_newuserdatauv(lua, sizeof *params, 0);
    push_metatable(lua, graph);
    lua_rawgeti(lua, -1, 1);
    *params = (Params){actor, lua_touserdata(lua, -1)};
    lua_pop(lua, 1);
    lua_setmetatable(lua, -2);
}

void params_push(lua_State *lua, Actor *actor)
{
    push_params(lua, actor, actor->run.graph);
}

/* Every use of it fails, so any character's will do. */
void params_push_despawned(lua_State *lua)
{
    push_params(lua, NULL, &script_of(lua)->definition.characters[0].graph);
}

void params_forget(lua_State *lua, int index)
{
    ((Params *)lua_touserdata(lua, index))->actor = NULL;
}

Actor *params_actor(lua_State *lua, int index)
{
    return ((const Params *)lua_touserdata(lua, index))->actor;
}
