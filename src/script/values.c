#include "script/values.h"

#include <math.h>
#include <string.h>

#include "base/datum.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/order.h"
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

void values_push_contents(lua_State *lua, int index)
{
    if (is_guarded(lua, index))
        luaL_getmetafield(lua, index, "__index");
    else
        lua_pushvalue(lua, index);
}

/* A table that was made as a list stays one when it is empty. */
static bool is_marked_list(lua_State *lua, int index)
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
    if (!is_guarded(lua, index) && !is_marked_list(lua, index) && lua_getmetatable(lua, index))
        script_fail(lua, "vars and event data cannot hold a table that has a metatable");
    values_push_contents(lua, index);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        check_key(lua, -2);
        check_value(lua, lua_gettop(lua), depth + 1, holder, budget);
    }
    lua_pop(lua, 1);
}

static int guarded_length(lua_State *lua)
{
    values_push_contents(lua, 1);
    lua_pushinteger(lua, (lua_Integer)lua_rawlen(lua, -1));
    return 1;
}

static void set_function(lua_State *lua, const char *key, lua_CFunction function)
{
    lua_pushcfunction(lua, function);
    lua_setfield(lua, -2, key);
}

/* Moves a plain table's contents behind it. */
static void guard_table(lua_State *lua, int index)
{
    bool list = is_marked_list(lua, index);
    lua_createtable(lua, 1, 4);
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

/* Guards a checked value and all within it. Each table's metatable keeps its depth at index 1. */
static void guard(lua_State *lua, int index, int depth)
{
    if (!lua_istable(lua, index))
        return;
    luaL_checkstack(lua, 8, NULL);
    if (!is_guarded(lua, index))
        guard_table(lua, index);
    lua_getmetatable(lua, index);
    lua_pushinteger(lua, depth);
    lua_rawseti(lua, -2, 1);
    values_push_contents(lua, index);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        guard(lua, lua_gettop(lua), depth + 1);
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
    guard(lua, VALUE, depth);
    lua_getfield(lua, META, "__index");
    lua_pushvalue(lua, KEY);
    lua_pushvalue(lua, VALUE);
    lua_rawset(lua, -3);
    return 0;
}

static void pack_value(lua_State *lua, int index, int depth, bool as_map, Buffer *out);

/* Whether the sorted keys, on top of the stack, are just 1 to `count`. */
static bool keys_are_a_run(lua_State *lua, int count)
{
    bool run = true;
    for (int i = 1; run && i <= count; i++) {
        run = lua_rawgeti(lua, -1, i) == LUA_TNUMBER && lua_tointeger(lua, -1) == i;
        lua_pop(lua, 1);
    }
    return run;
}

static void pack_table(lua_State *lua, int index, int depth, bool as_map, Buffer *out)
{
    luaL_checkstack(lua, 12, NULL);
    values_push_contents(lua, index);
    int contents = lua_gettop(lua), count = order_push_keys(lua, contents);
    bool list = !as_map && (count ? keys_are_a_run(lua, count) : is_marked_list(lua, index));
    datum_add(out, (DatumItem){.kind = list ? DATUM_LIST : DATUM_MAP});
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(lua, contents + 1, i);
        if (!list)
            pack_value(lua, contents + 2, depth + 1, false, out);
        lua_rawget(lua, contents);
        pack_value(lua, contents + 2, depth + 1, false, out);
        lua_pop(lua, 1);
    }
    datum_add(out, (DatumItem){.kind = DATUM_END});
    lua_pop(lua, 2);
}

/* Machines disagree on the bits of a NaN. */
static double canonical(double number)
{
    return isnan(number) ? NAN : number;
}

static void pack_value(lua_State *lua, int index, int depth, bool as_map, Buffer *out)
{
    DatumItem item = {.kind = DATUM_NIL};
    const Vector *vector = vector_test(lua, index);
    if (lua_istable(lua, index) && depth <= 2 * DATUM_MAX_DEPTH) {
        pack_table(lua, index, depth, as_map, out);
        return;
    }
    if (lua_isboolean(lua, index)) {
        item.kind = lua_toboolean(lua, index) ? DATUM_TRUE : DATUM_FALSE;
    } else if (lua_isinteger(lua, index)) {
        item = (DatumItem){DATUM_INTEGER, .integer = lua_tointeger(lua, index)};
    } else if (lua_type(lua, index) == LUA_TNUMBER) {
        item = (DatumItem){DATUM_NUMBER, .number = canonical(lua_tonumber(lua, index))};
    } else if (lua_type(lua, index) == LUA_TSTRING) {
        item.kind = DATUM_TEXT;
        item.text.data = (const uint8_t *)lua_tolstring(lua, index, &item.text.size);
    } else if (vector) {
        item.kind = vector->count == 3 ? DATUM_VECTOR : DATUM_QUATERNION;
        for (int i = 0; i < vector->count; i++)
            item.components[i] = canonical(vector->at[i]);
    }
    datum_add(out, item);
}

Bytes values_pack(lua_State *lua, int index, bool as_map)
{
    index = lua_absindex(lua, index);
    int budget = MOST_ITEMS;
    if (!lua_istable(lua, index) || !is_guarded(lua, index))
        check_value(lua, index, 0, NULL, &budget);
    Buffer *out = &script_of(lua)->datum;
    out->size = 0;
    pack_value(lua, index, 0, as_map, out);
    return buffer_bytes(out);
}

static void push_item(lua_State *lua, DatumItem item, Bytes *rest);

static void push_list(lua_State *lua, Bytes *rest)
{
    lua_Integer count = 0;
    lua_newtable(lua);
    for (DatumItem item = datum_next(rest); item.kind != DATUM_END; item = datum_next(rest)) {
        push_item(lua, item, rest);
        lua_rawseti(lua, -2, ++count);
    }
    if (count)
        return;
    lua_newtable(lua);
    lua_pushboolean(lua, true);
    lua_setfield(lua, -2, "__list");
    lua_setmetatable(lua, -2);
}

/* Sets a map's entries in the plain table on top of the stack. */
static void set_entries(lua_State *lua, Bytes *rest)
{
    for (DatumItem key = datum_next(rest); key.kind != DATUM_END; key = datum_next(rest)) {
        push_item(lua, key, rest);
        push_item(lua, datum_next(rest), rest);
        lua_rawset(lua, -3);
    }
}

static void push_item(lua_State *lua, DatumItem item, Bytes *rest)
{
    luaL_checkstack(lua, 6, NULL);
    switch (item.kind) {
    case DATUM_FALSE:
    case DATUM_TRUE:
        lua_pushboolean(lua, item.kind == DATUM_TRUE);
        break;
    case DATUM_INTEGER:
        lua_pushinteger(lua, item.integer);
        break;
    case DATUM_NUMBER:
        lua_pushnumber(lua, item.number);
        break;
    case DATUM_TEXT:
        lua_pushlstring(lua, (const char *)item.text.data, item.text.size);
        break;
    case DATUM_VECTOR:
    case DATUM_QUATERNION:
        vector_push(lua, item.components, item.kind == DATUM_VECTOR ? 3 : 4);
        break;
    case DATUM_LIST:
        push_list(lua, rest);
        break;
    case DATUM_MAP:
        lua_newtable(lua);
        set_entries(lua, rest);
        break;
    default:
        lua_pushnil(lua);
    }
}

void values_push(lua_State *lua, Bytes datum)
{
    push_item(lua, datum_next(&datum), &datum);
}

void values_push_vars(lua_State *lua, Bytes map)
{
    values_push(lua, map);
    guard(lua, lua_gettop(lua), 0);
}

void values_merge_vars(lua_State *lua, int index, Bytes map)
{
    index = lua_absindex(lua, index);
    values_push_contents(lua, index);
    datum_next(&map);
    for (DatumItem key = datum_next(&map); key.kind != DATUM_END; key = datum_next(&map)) {
        push_item(lua, key, &map);
        push_item(lua, datum_next(&map), &map);
        guard(lua, lua_gettop(lua), 1);
        lua_rawset(lua, -3);
    }
    lua_pop(lua, 1);
}
