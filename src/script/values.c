#include "script/values.h"

#include <math.h>

#include "base/datum.h"
#include "script/errors.h"
#include "script/fields.h"
#include "script/interpreter.h"
#include "script/serial.h"
#include "script/sorted_pairs.h"
#include "script/vars_proxy.h"
#include "script/vector.h"

enum { SHARING_ALLOWANCE = 4 };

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
    proxy_push_contents(lua, index);
    int contents = lua_gettop(lua), count = sorted_push_keys(lua, contents);
    bool list = !as_map && (count ? keys_are_a_run(lua, count) : proxy_is_list(lua, index));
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

void values_add_plain(lua_State *lua, int index, Buffer *out)
{
    DatumItem item = {.kind = DATUM_NIL};
    int type = lua_type(lua, index);
    const Vector *vector = type == LUA_TUSERDATA ? vector_test(lua, index) : NULL;
    if (type == LUA_TBOOLEAN) {
        item.kind = lua_toboolean(lua, index) ? DATUM_TRUE : DATUM_FALSE;
    } else if (type == LUA_TNUMBER && lua_isinteger(lua, index)) {
        item = (DatumItem){DATUM_INTEGER, .integer = lua_tointeger(lua, index)};
    } else if (type == LUA_TNUMBER) {
        item = (DatumItem){DATUM_NUMBER, .number = canonical(lua_tonumber(lua, index))};
    } else if (type == LUA_TSTRING) {
        item.kind = DATUM_TEXT;
        item.text.data = (const uint8_t *)lua_tolstring(lua, index, &item.text.size);
    } else if (vector) {
        item.kind = vector->count == 3 ? DATUM_VECTOR : DATUM_QUATERNION;
        for (int i = 0; i < vector->count; i++)
            item.components[i] = canonical(vector->at[i]);
    }
    datum_add(out, item);
}

static void pack_value(lua_State *lua, int index, int depth, bool as_map, Buffer *out)
{
    if (lua_istable(lua, index) && depth <= 2 * DATUM_MAX_DEPTH) {
        pack_table(lua, index, depth, as_map, out);
        return;
    }
    values_add_plain(lua, index, out);
    /* Vars can outgrow their limit only through a table that is in them many times over. */
    if ((int64_t)(out->size / SHARING_ALLOWANCE) > script_of(lua)->options.limits.of[LIMIT_VARS])
        script_check_limit(lua, LIMIT_VARS, (int64_t)out->size);
}

Bytes values_pack(lua_State *lua, int index, bool as_map)
{
    index = lua_absindex(lua, index);
    proxy_check(lua, index);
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
    set_flag(lua, "__list", true);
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

void values_push_vars(lua_State *lua, Bytes map, uint32_t id)
{
    uint64_t start = script_of(lua)->next_serial;
    values_push(lua, map);
    proxy_value(lua, lua_gettop(lua), lua_gettop(lua), 0);
    serial_number_defaults(lua, id, start);
}

void values_merge_vars(lua_State *lua, int index, Bytes map)
{
    index = lua_absindex(lua, index);
    proxy_push_contents(lua, index);
    datum_next(&map);
    for (DatumItem key = datum_next(&map); key.kind != DATUM_END; key = datum_next(&map)) {
        push_item(lua, key, &map);
        push_item(lua, datum_next(&map), &map);
        proxy_value(lua, lua_gettop(lua), index, 1);
        lua_rawset(lua, -3);
    }
    lua_pop(lua, 1);
}
