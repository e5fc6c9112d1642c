#include "script/guard.h"

#include "base/datum.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/vector.h"

/* One table that is reached by many paths counts each time, so this also bounds the work. */
enum { MOST_ITEMS = 1 << 22 };

static int write_guarded(lua_State *lua);

static bool is_guarded(lua_State *lua, int index)
{
    if (luaL_getmetafield(lua, index, "__newindex") == LUA_TNIL)
        return false;
    bool guarded = lua_tocfunction(lua, -1) == write_guarded;
    lua_pop(lua, 1);
    return guarded;
}

void guard_push_contents(lua_State *lua, int index)
{
    if (is_guarded(lua, index))
        luaL_getmetafield(lua, index, "__index");
    else
        lua_pushvalue(lua, index);
}

bool guard_is_list(lua_State *lua, int index)
{
    if (luaL_getmetafield(lua, index, "__list") == LUA_TNIL)
        return false;
    lua_pop(lua, 1);
    return true;
}

static void check_key(lua_State *lua, int index)
{
    int type = lua_type(lua, index);
    if (type != LUA_TSTRING && type != LUA_TNUMBER && type != LUA_TBOOLEAN)
        script_fail(lua, "a key in vars or event data cannot be a %s", luaL_typename(lua, index));
}

/* `holder` is the guarded table that the value is going into, or NULL. */
static void check_value(lua_State *lua, int index, int depth, const void *holder, int *budget)
{
    int type = lua_type(lua, index);
    if (--*budget < 0)
        script_fail(lua, "vars or event data can hold at most %d items", MOST_ITEMS);
    if (type <= LUA_TBOOLEAN || type == LUA_TNUMBER || type == LUA_TSTRING ||
        vector_test(lua, index))
        return;
    if (type != LUA_TTABLE)
        script_fail(lua,
                    "vars and event data hold numbers, booleans, strings, vectors and tables of "
                    "those, not %s%s",
                    handle_test_actor(lua, index) ? "an actor; keep its name" : "a ",
                    handle_test_actor(lua, index) ? "" : luaL_typename(lua, index));
    if (depth >= DATUM_MAX_DEPTH || lua_topointer(lua, index) == holder)
        script_fail(lua, "vars and event data cannot hold a cycle, or tables nested %d deep",
                    DATUM_MAX_DEPTH);
    luaL_checkstack(lua, 8, NULL);
    if (!is_guarded(lua, index) && !guard_is_list(lua, index) && lua_getmetatable(lua, index))
        script_fail(lua, "vars and event data cannot hold a table that has a metatable");
    guard_push_contents(lua, index);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        check_key(lua, -2);
        check_value(lua, lua_gettop(lua), depth + 1, holder, budget);
    }
    lua_pop(lua, 1);
}

void guard_check(lua_State *lua, int index)
{
    int budget = MOST_ITEMS;
    if (!lua_istable(lua, index) || !is_guarded(lua, index))
        check_value(lua, index, 0, NULL, &budget);
}

static bool has_item(lua_State *lua, lua_Integer index)
{
    bool has = lua_rawgeti(lua, -1, index) != LUA_TNIL;
    lua_pop(lua, 1);
    return has;
}

/* Lua's own length of a list with holes depends on how it was filled, which a restore changes. */
static int guarded_length(lua_State *lua)
{
    guard_push_contents(lua, 1);
    lua_Integer present = 0, absent = 1;
    for (; absent <= INT32_MAX && has_item(lua, absent); absent *= 2)
        present = absent;
    while (absent - present > 1) {
        lua_Integer middle = (present + absent) / 2;
        *(has_item(lua, middle) ? &present : &absent) = middle;
    }
    lua_pushinteger(lua, present);
    return 1;
}

static void set_function(lua_State *lua, const char *key, lua_CFunction function)
{
    lua_pushcfunction(lua, function);
    lua_setfield(lua, -2, key);
}

/* Moves a plain table's contents behind it. */
static void wrap_table(lua_State *lua, int index)
{
    bool list = guard_is_list(lua, index);
    lua_createtable(lua, 2, 4);
    lua_createtable(lua, (int)lua_rawlen(lua, index), 0);
    for (lua_pushnil(lua); lua_next(lua, index);) {
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
        lua_rawset(lua, -4);
        lua_pushvalue(lua, -1);
        lua_pushnil(lua);
        lua_rawset(lua, index);
    }
    lua_setfield(lua, -2, "__index");
    set_function(lua, "__newindex", write_guarded);
    set_function(lua, "__len", guarded_length);
    lua_pushliteral(lua, "vars");
    lua_setfield(lua, -2, "__metatable");
    if (list) {
        lua_pushboolean(lua, true);
        lua_setfield(lua, -2, "__list");
    }
    lua_setmetatable(lua, index);
}

/* Each table's metatable keeps its depth at index 1. Index 2 is for all_vars.c. */
void guard_value(lua_State *lua, int index, int depth)
{
    if (!lua_istable(lua, index))
        return;
    luaL_checkstack(lua, 8, NULL);
    if (!is_guarded(lua, index))
        wrap_table(lua, index);
    lua_getmetatable(lua, index);
    lua_pushinteger(lua, depth);
    lua_rawseti(lua, -2, 1);
    guard_push_contents(lua, index);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        guard_value(lua, lua_gettop(lua), depth + 1);
    lua_pop(lua, 2);
}

static int write_guarded(lua_State *lua)
{
    enum { TABLE = 1, KEY, VALUE, META };
    script_require_writable(lua, "write to vars");
    check_key(lua, KEY);
    lua_getmetatable(lua, TABLE);
    lua_rawgeti(lua, META, 1);
    int depth = (int)lua_tointeger(lua, -1) + 1, budget = MOST_ITEMS;
    check_value(lua, VALUE, depth, lua_topointer(lua, TABLE), &budget);
    guard_value(lua, VALUE, depth);
    lua_getfield(lua, META, "__index");
    lua_pushvalue(lua, KEY);
    lua_pushvalue(lua, VALUE);
    lua_rawset(lua, -3);
    return 0;
}
