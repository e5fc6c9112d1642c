#include "load/table_reader.h"

#include "math/exact.h"
#include "script/vector.h"

bool read_flag(const TableReader *reader, const char *key)
{
    lua_getfield(reader->lua, -1, key);
    bool flag = lua_toboolean(reader->lua, -1);
    lua_pop(reader->lua, 1);
    return flag;
}

double read_number(const TableReader *reader, const char *key)
{
    lua_getfield(reader->lua, -1, key);
    double number = lua_tonumber(reader->lua, -1);
    lua_pop(reader->lua, 1);
    return number;
}

int read_int(const TableReader *reader, const char *key)
{
    return (int)read_number(reader, key);
}

float read_radians(const TableReader *reader, const char *key)
{
    return (float)(read_number(reader, key) / 180 * PI);
}

Bytes read_bytes(const TableReader *reader, const char *key)
{
    Bytes bytes = {0};
    if (lua_getfield(reader->lua, -1, key) == LUA_TSTRING) {
        const char *text = lua_tolstring(reader->lua, -1, &bytes.size);
        bytes.data = arena_copy(reader->arena, text, bytes.size + 1);
    }
    lua_pop(reader->lua, 1);
    return bytes;
}

const char *read_string(const TableReader *reader, const char *key)
{
    return (const char *)read_bytes(reader, key).data;
}

void item_value(const TableReader *reader, void *item)
{
    *(Value *)item = (Value){read_int(reader, "cell"), read_int(reader, "fn"),
                             read_number(reader, "constant"), read_number(reader, "beyond")};
}

Value read_value(const TableReader *reader, const char *key)
{
    Value value = {.cell = -1};
    if (lua_getfield(reader->lua, -1, key) == LUA_TTABLE)
        item_value(reader, &value);
    lua_pop(reader->lua, 1);
    return value;
}

void read_numbers_into(const TableReader *reader, const char *key, double *numbers, int most)
{
    bool given = lua_getfield(reader->lua, -1, key) == LUA_TTABLE;
    for (int i = 0; given && i < most; i++) {
        lua_rawgeti(reader->lua, -1, i + 1);
        numbers[i] = lua_tonumber(reader->lua, -1);
        lua_pop(reader->lua, 1);
    }
    lua_pop(reader->lua, 1);
}

void item_vec3(const TableReader *reader, void *item)
{
    double numbers[3] = {0};
    vector_read(reader->lua, -1, numbers, 3);
    *(Vec3 *)item = VEC3((float)numbers[0], (float)numbers[1], (float)numbers[2]);
}

Vec3 read_vec3(const TableReader *reader, const char *key)
{
    Vec3 vector;
    lua_getfield(reader->lua, -1, key);
    item_vec3(reader, &vector);
    lua_pop(reader->lua, 1);
    return vector;
}

int read_choice(const TableReader *reader, const char *key, const char *const *choices)
{
    lua_getfield(reader->lua, -1, key);
    int choice = luaL_checkoption(reader->lua, -1, NULL, choices);
    lua_pop(reader->lua, 1);
    return choice;
}

void *read_list(const TableReader *reader, const char *key, size_t item_size, ItemReader *read_item,
                int *count)
{
    lua_State *lua = reader->lua;
    luaL_checkstack(lua, 8, NULL);
    bool given = lua_getfield(lua, -1, key) == LUA_TTABLE;
    size_t length = given ? lua_rawlen(lua, -1) : 0;
    char *items = given ? arena_zeroed(reader->arena, item_size * length) : NULL;
    for (size_t i = 0; i < length; i++) {
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        read_item(reader, items + item_size * i);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    if (count)
        *count = (int)length;
    return items;
}

void item_double(const TableReader *reader, void *item)
{
    *(double *)item = lua_tonumber(reader->lua, -1);
}

void item_float(const TableReader *reader, void *item)
{
    *(float *)item = (float)lua_tonumber(reader->lua, -1);
}

void item_int(const TableReader *reader, void *item)
{
    *(int *)item = (int)lua_tointeger(reader->lua, -1);
}

void item_text(const TableReader *reader, void *item)
{
    *(const char **)item = arena_text(reader->arena, lua_tostring(reader->lua, -1));
}

Names read_names(const TableReader *reader, const char *key, const char *field)
{
    lua_State *lua = reader->lua;
    lua_getfield(lua, -1, key);
    int count = (int)lua_rawlen(lua, -1);
    const char **names = ARENA_NEW(reader->arena, const char *, count);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, i + 1);
        lua_getfield(lua, -1, field);
        names[i] = lua_tostring(lua, -1);
        lua_pop(lua, 2);
    }
    lua_pop(lua, 1);
    return names_build(reader->arena, names, count);
}
