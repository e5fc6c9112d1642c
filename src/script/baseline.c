#include "script/baseline.h"

/* Their addresses are keys in the registry. */
static const char TABLE_KEYS[BASELINE_TABLE_COUNT] = {0};

void baseline_open(lua_State *lua)
{
    for (int i = 0; i < BASELINE_TABLE_COUNT; i++) {
        lua_newtable(lua);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, &TABLE_KEYS[i]);
    }
}

void baseline_push(lua_State *lua, BaselineTable table)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &TABLE_KEYS[table]);
}

void baseline_clear_table(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    for (lua_pushnil(lua); lua_next(lua, index);) {
        lua_copy(lua, -2, -1);
        lua_pushnil(lua);
        lua_rawset(lua, index);
    }
}

void baseline_set_metatable(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    int meta = lua_gettop(lua), name = meta + 1;
    lua_pushliteral(lua, "__gc");
    lua_pushvalue(lua, name);
    bool has_gc = lua_istable(lua, meta) && lua_rawget(lua, meta) != LUA_TNIL;
    if (has_gc) {
        lua_pushvalue(lua, name);
        lua_pushnil(lua);
        lua_rawset(lua, meta);
    }
    lua_pushvalue(lua, meta);
    lua_setmetatable(lua, index);
    if (has_gc)
        lua_rawset(lua, meta);
    lua_settop(lua, meta - 1);
}

/* Its entries and its metatable. */
static void copy_table(lua_State *lua, int from, int to)
{
    for (lua_pushnil(lua); lua_next(lua, from);) {
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
        lua_rawset(lua, to);
    }
    if (!lua_getmetatable(lua, from))
        lua_pushnil(lua);
    baseline_set_metatable(lua, to);
}

/* What the guard holds for each of its keys. A lack of memory must leave the key there. */
static int on_first_write(lua_State *lua)
{
    baseline_check_writable(lua);
    if (lua_istable(lua, 1)) {
        baseline_push(lua, BASELINE_ORIGINALS);
        lua_pushvalue(lua, 1);
        lua_createtable(lua, (int)lua_rawlen(lua, 1), 0);
        copy_table(lua, 1, lua_gettop(lua));
        lua_rawset(lua, -3);
    }
    baseline_push(lua, BASELINE_GUARD);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    lua_rawset(lua, -3);
    script_of(lua)->has_heap_state = true;
    return 0;
}

void baseline_guard(lua_State *lua, int guard)
{
    lua_pushcfunction(lua, on_first_write);
    lua_rawset(lua, guard);
}

static int give_barrier(lua_State *lua)
{
    lua_pushcfunction(lua, on_first_write);
    return 1;
}

int baseline_lock(lua_State *lua)
{
    baseline_push(lua, BASELINE_GUARD);
    lua_newtable(lua);
    lua_pushcfunction(lua, give_barrier);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    script_of(lua)->heap_lock = HEAP_LOCKED;
    return 0;
}

int baseline_unlock(lua_State *lua)
{
    baseline_push(lua, BASELINE_GUARD);
    lua_pushnil(lua);
    lua_setmetatable(lua, -2);
    script_of(lua)->heap_lock = HEAP_UNLOCKED;
    return 0;
}

void baseline_before_write(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    baseline_push(lua, BASELINE_GUARD);
    lua_pushvalue(lua, index);
    if (lua_gettable(lua, -2) == LUA_TNIL) {
        lua_pop(lua, 2);
        return;
    }
    lua_pushvalue(lua, index);
    lua_call(lua, 1, 0);
    lua_pop(lua, 1);
}

void baseline_restore(lua_State *lua)
{
    baseline_push(lua, BASELINE_ORIGINALS);
    int all = lua_gettop(lua), key = all + 1, value = all + 2;
    for (lua_pushnil(lua); lua_next(lua, all); lua_settop(lua, key)) {
        baseline_clear_table(lua, key);
        copy_table(lua, value, key);
    }
    lua_pop(lua, 1);
    baseline_push(lua, BASELINE_VARIABLES);
    for (lua_pushnil(lua); lua_next(lua, all); lua_settop(lua, key)) {
        lua_rawgeti(lua, value, VARIABLE_CLOSURE);
        lua_rawgeti(lua, value, VARIABLE_INDEX);
        lua_rawgeti(lua, value, VARIABLE_ORIGINAL);
        lua_setupvalue(lua, -3, (int)lua_tointeger(lua, -2));
    }
    lua_pop(lua, 1);
}
