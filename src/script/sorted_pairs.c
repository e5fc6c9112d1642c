#include "script/sorted_pairs.h"

#include <string.h>

#include "script/actor_handle.h"
#include "script/baseline.h"
#include "script/errors.h"
#include "script/interpreter.h"
#include "script/serial.h"
#include "script/vars_proxy.h"

/* Its address is a key in the registry, for the sorted keys of each table that `next` is in. */
static const char SORTED_KEYS = 0;

typedef struct {
    enum { RANK_BOOLEAN, RANK_NUMBER, RANK_TEXT, RANK_ACTOR, RANK_OBJECT } rank;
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
    } else if (serial_exists(lua, index)) {
        /* Keeps the order of the unsigned number. */
        key = (Key){.rank = RANK_OBJECT,
                    .integer = (lua_Integer)(serial_get(lua, index) ^ 1ull << 63)};
    } else {
        script_fail(lua,
                    "cannot go through a table with this %s as a key: the order would differ "
                    "from run to run",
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

int sorted_push_keys(lua_State *lua, int index)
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
static inline int next_listed(lua_State *lua, int (*get)(lua_State *lua, int index))
{
    baseline_check_writable(lua);
    lua_Integer done = lua_tointeger(lua, lua_upvalueindex(3));
    while (done < LUA_MAXINTEGER && lua_rawgeti(lua, lua_upvalueindex(2), ++done) != LUA_TNIL) {
        lua_pushvalue(lua, -1);
        if (get(lua, lua_upvalueindex(1)) != LUA_TNIL) {
            lua_pushinteger(lua, done);
            lua_replace(lua, lua_upvalueindex(3));
            return 2;
        }
        lua_pop(lua, 2);
    }
    return 1;
}

int sorted_next_entry(lua_State *lua)
{
    return next_listed(lua, lua_rawget);
}

int sorted_next_var(lua_State *lua)
{
    return next_listed(lua, lua_gettable);
}

int sorted_pairs(lua_State *lua)
{
    lua_settop(lua, 1);
    if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 1, 3);
        return 3;
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    proxy_push_contents(lua, 1);
    bool is_plain = lua_rawequal(lua, 1, 2);
    sorted_push_keys(lua, 2);
    lua_copy(lua, 1, 2);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, is_plain ? sorted_next_entry : sorted_next_var, 3);
    lua_pushvalue(lua, 1);
    return 2;
}

enum { TABLE = 1, AFTER, SORTED };

/* One pass, since `next(t)` mostly asks whether a table is empty. */
static int push_first(lua_State *lua)
{
    Key best = {0};
    lua_pushnil(lua);
    int found = lua_gettop(lua);
    for (lua_pushnil(lua); lua_next(lua, TABLE); lua_pop(lua, 1)) {
        Key key = key_at(lua, -2);
        if (lua_isnil(lua, found) || compare_keys(&key, &best) < 0) {
            best = key;
            lua_copy(lua, -2, found);
        }
    }
    if (lua_isnil(lua, found))
        return 1;
    lua_pushvalue(lua, found);
    lua_rawget(lua, TABLE);
    return 2;
}

/* Pushes the table that holds each table's sorted keys. */
static void push_sorted_keys(lua_State *lua)
{
    if (script_of(lua)->has_sorted_keys) {
        lua_rawgetp(lua, LUA_REGISTRYINDEX, &SORTED_KEYS);
        return;
    }
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &SORTED_KEYS);
    script_of(lua)->has_sorted_keys = true;
}

/* Keeps the value on top of the stack, which it pops, as the table's sorted keys. */
static void keep_keys(lua_State *lua)
{
    lua_pushvalue(lua, TABLE);
    lua_insert(lua, -2);
    lua_rawset(lua, SORTED);
}

/* How many of the sorted keys on top of the stack come no later than AFTER. */
static lua_Integer count_passed(lua_State *lua)
{
    Key after = key_at(lua, AFTER);
    lua_Integer low = 0, high = (lua_Integer)lua_rawlen(lua, -1);
    while (low < high) {
        lua_Integer middle = (low + high + 1) / 2;
        lua_rawgeti(lua, -1, middle);
        Key key = key_at(lua, -1);
        lua_pop(lua, 1);
        if (compare_keys(&key, &after) <= 0)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The keys are sorted at a traversal's second step, and kept until it ends or another starts. */
static int push_following(lua_State *lua)
{
    lua_pushvalue(lua, TABLE);
    if (lua_rawget(lua, SORTED) == LUA_TNIL) {
        sorted_push_keys(lua, TABLE);
        lua_pushvalue(lua, -1);
        keep_keys(lua);
    }
    for (lua_Integer done = count_passed(lua); lua_rawgeti(lua, -1, ++done) != LUA_TNIL;) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, TABLE) != LUA_TNIL)
            return 2;
        lua_pop(lua, 2);
    }
    lua_pushnil(lua);
    keep_keys(lua);
    return 1;
}

int sorted_next(lua_State *lua)
{
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_settop(lua, AFTER);
    proxy_push_contents(lua, TABLE);
    lua_replace(lua, TABLE);
    bool is_first = lua_isnil(lua, AFTER);
    if (!is_first || script_of(lua)->has_sorted_keys)
        push_sorted_keys(lua);
    if (!is_first)
        return push_following(lua);
    if (script_of(lua)->has_sorted_keys) {
        lua_pushnil(lua);
        keep_keys(lua);
    }
    return push_first(lua);
}
