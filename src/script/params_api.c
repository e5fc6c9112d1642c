/* `actor.params`. Each character has a metatable whose functions hold its names as an upvalue, so a
 * look-up is one read of a table keyed by Lua's interned strings. */
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/order.h"
#include "script/vector.h"

static Actor *owner(lua_State *lua)
{
    Actor *actor = *(Actor **)lua_touserdata(lua, 1);
    if (!actor)
        script_fail(lua, "this actor has despawned");
    return actor;
}

static int find_param(lua_State *lua, const Actor *actor)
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

static void push_param(lua_State *lua, const Actor *actor, int index)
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
    const Actor *actor = owner(lua);
    push_param(lua, actor, find_param(lua, actor));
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
    Actor *actor = owner(lua);
    script_require_writable(lua, "write a param");
    const Graph *graph = actor->run.graph;
    int index = find_param(lua, actor);
    ParamValue value = params_read_value(lua, 3);
    Error err;
    if (!param_check(&graph->params[index], graph->param_names.items[index], &value, &err))
        script_fail(lua, "%s", err.message);
    param_write(&graph->params[index], actor->run.state->cells, &value, !actor->started);
    return 0;
}

static int list_params(lua_State *lua)
{
    const Actor *actor = owner(lua);
    const Names *names = &actor->run.graph->param_names;
    lua_createtable(lua, 0, names->count);
    for (int i = 0; i < names->count; i++) {
        push_param(lua, actor, i);
        lua_setfield(lua, -2, names->items[i]);
    }
    lua_replace(lua, 1);
    return order_pairs(lua);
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
    lua_createtable(lua, 0, graph->param_names.count);
    for (int i = 0; i < graph->param_names.count; i++) {
        lua_pushinteger(lua, i);
        lua_setfield(lua, -2, graph->param_names.items[i]);
    }
    luaL_setfuncs(lua, functions, 1);
    lua_pushliteral(lua, "params");
    lua_setfield(lua, -2, "__metatable");
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, graph);
}

void params_push(lua_State *lua, Actor *actor)
{
    *(Actor **)lua_newuserdatauv(lua, sizeof(Actor *), 0) = actor;
    push_metatable(lua, actor->run.graph);
    lua_setmetatable(lua, -2);
}

void params_forget(lua_State *lua, int index)
{
    *(Actor **)lua_touserdata(lua, index) = NULL;
}
