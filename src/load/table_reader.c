#include "load/table_reader.h"

#include "script/vector.h"

/* Anything may stand in for a table that is absent. */
static void enter(const TableReader *reader, const char *key, int index)
{
    lua_State *lua = reader->lua;
    luaL_checkstack(lua, 4, NULL);
    if (!lua_istable(lua, -1))
        lua_pushnil(lua);
    else if (key)
        lua_getfield(lua, -1, key);
    else
        lua_rawgeti(lua, -1, index + 1);
}

static void leave(const TableReader *reader)
{
    lua_pop(reader->lua, 1);
}

static TableValue current(const TableReader *reader)
{
    lua_State *lua = reader->lua;
    TableValue value = {.kind = lua_toboolean(lua, -1) ? TABLE_TRUE : TABLE_ABSENT};
    int type = lua_type(lua, -1);
    if (type == LUA_TNUMBER) {
        value = (TableValue){TABLE_NUMBER, .number = lua_tonumber(lua, -1)};
    } else if (type == LUA_TSTRING) {
        value.kind = TABLE_TEXT;
        value.text.data = (const uint8_t *)lua_tolstring(lua, -1, &value.text.size);
    } else if (type == LUA_TTABLE) {
        value = (TableValue){TABLE_NESTED, .length = (int)lua_rawlen(lua, -1)};
    } else if (vector_test(lua, -1)) {
        value.kind = TABLE_NESTED;
    }
    return value;
}

static void vector(const TableReader *reader, double numbers[3])
{
    vector_read(reader->lua, -1, numbers, 3);
}

static void fail(const TableReader *reader, const char *message)
{
    script_fail(reader->lua, "%s", message);
}

TableReader table_reader(lua_State *lua)
{
    static const TableSource source = {enter, leave, current, vector, fail};
    return (TableReader){.source = &source, .lua = lua, .arena = &script_of(lua)->arena};
}
