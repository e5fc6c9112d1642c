#include "script/order.h"

#include <string.h>

#include "script/guard.h"
#include "script/handles.h"
#include "script/interpreter.h"

typedef struct {
    enum { RANK_BOOLEAN, RANK_NUMBER, RANK_TEXT, RANK_ACTOR } rank;
    double number;
    lua_Integer integer; /* tells apart those that a double cannot */
    const char *text;
    size_t size;
    int position;
} Key;

static Key key_at(lua_State *lua, int index)
{
    Key key = {.rank = RANK_NUMBER};
    if (lua_type(lua, index) == LUA_TNUMBER) {
        key.number = lua_tonumber(lua, index);
        key.integer = lua_tointeger(lua, index);
    } else if (lua_type(lua, index) == LUA_TSTRING) {
        key.rank = RANK_TEXT;
        key.text = lua_tolstring(lua, index, &key.size);
    } else if (lua_isboolean(lua, index)) {
        key = (Key){.rank = RANK_BOOLEAN, .integer = lua_toboolean(lua, index)};
    } else if (handle_test_actor(lua, index)) {
        key = (Key){.rank = RANK_ACTOR, .integer = handle_test_actor(lua, index)->id};
    } else {
        script_fail(
            lua,
            "cannot go through a table with a %s as a key: the order would differ from run to run",
            luaL_typename(lua, index));
    }
    return key;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->rank != RANK_TEXT)
        return a->number != b->number ? COMPARE(a->number, b->number)
                                      : COMPARE(a->integer, b->integer);
    int order = memcmp(a->text, b->text, MIN(a->size, b->size));
    return order ? order : COMPARE(a->size, b->size);
}

int order_push_keys(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    int count = 0;
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, index);) {
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, -3, ++count);
    }
    Key *keys = lua_newuserdatauv(lua, sizeof(Key) * (size_t)count, 0);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, -2, i + 1);
        keys[i] = key_at(lua, -1);
        keys[i].position = i + 1;
        lua_pop(lua, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, -3, keys[i].position);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_replace(lua, -3);
    lua_pop(lua, 1);
    return count;
}

/* Its upvalues are the table, its keys and how many of those are done. */
static int next_listed(lua_State *lua)
{
    lua_Integer done = lua_tointeger(lua, lua_upvalueindex(3));
    while (lua_rawgeti(lua, lua_upvalueindex(2), ++done) != LUA_TNIL) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) {
            lua_pushinteger(lua, done);
            lua_replace(lua, lua_upvalueindex(3));
            return 2;
        }
        lua_pop(lua, 2);
    }
    return 1;
}

int order_pairs(lua_State *lua)
{
    lua_settop(lua, 1);
    if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 1, 3);
        return 3;
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    guard_push_contents(lua, 1);
    order_push_keys(lua, -1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_listed, 3);
    lua_pushvalue(lua, 1);
    return 2;
}

int order_next(lua_State *lua)
{
    enum { TABLE = 1, AFTER, BEST };
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_settop(lua, AFTER);
    lua_pushnil(lua);
    guard_push_contents(lua, TABLE);
    lua_replace(lua, TABLE);
    bool first = lua_isnil(lua, AFTER);
    Key after = first ? (Key){0} : key_at(lua, AFTER), best = {0};
    for (lua_pushnil(lua); lua_next(lua, TABLE); lua_pop(lua, 1)) {
        Key key = key_at(lua, -2);
        if ((first || compare_keys(&key, &after) > 0) &&
            (lua_isnil(lua, BEST) || compare_keys(&key, &best) < 0)) {
            best = key;
            lua_copy(lua, -2, BEST);
        }
    }
    if (lua_isnil(lua, BEST))
        return 1;
    lua_pushvalue(lua, BEST);
    lua_rawget(lua, TABLE);
    return 2;
}
