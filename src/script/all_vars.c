/* The form is that of datum items. First comes, for the world and each actor, whether Lua has made
 * its vars; then the entries of those that it has, each set up to a DATUM_END. Tables are numbered
 * as they are met. A new one is its kind, its depth and its entries; one that has been met is
 * DATUM_NIL and its number. Last come the serial numbers of all but the owners' own. */
#include "script/all_vars.h"

#include "base/datum.h"
#include "script/errors.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/serial.h"
#include "script/values.h"
#include "script/vars_proxy.h"
#include "world/prefetch.h"

/* Its address is a key in the registry. Numbers go on from one save to the next, so that those of
 * earlier saves need no clearing. */
static const char NEXT_NUMBER = 0;

typedef struct {
    Buffer *out;
    lua_Integer first, next;
} Saver;

/* Owners count from -1, which is the world. */
static bool has_vars(const World *world, int owner)
{
    return owner < 0 || world_visit(world, owner, NEED_VARS)->script_handle;
}

static void push_vars(lua_State *lua, int owner)
{
    handle_push_vars(lua, owner < 0 ? NULL : script_of(lua)->world->actors.items[owner]);
}

static void add_kind(Saver *saver, DatumKind kind)
{
    buffer_add_byte(saver->out, (uint8_t)kind);
}

static void add_integer(Saver *saver, lua_Integer integer)
{
    datum_add(saver->out, (DatumItem){DATUM_INTEGER, .integer = integer});
}

/* These four take the table or value on top of the stack, and leave it there. */
static lua_Integer read_meta(lua_State *lua, int field)
{
    lua_getmetatable(lua, -1);
    lua_rawgeti(lua, -1, field);
    lua_Integer value = lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return value;
}

static void number_table(lua_State *lua, Saver *saver)
{
    lua_getmetatable(lua, -1);
    lua_pushinteger(lua, saver->next++);
    lua_rawseti(lua, -2, PROXY_NUMBER);
    lua_pop(lua, 1);
}

static void save_entries(lua_State *lua, Saver *saver, int depth);

static void save_value(lua_State *lua, Saver *saver, int depth)
{
    if (!lua_istable(lua, -1)) {
        Bytes datum = values_pack(lua, -1, false);
        buffer_add(saver->out, datum.data, datum.size);
    } else if (read_meta(lua, PROXY_NUMBER) >= saver->first) {
        add_kind(saver, DATUM_NIL);
        add_integer(saver, read_meta(lua, PROXY_NUMBER) - saver->first);
    } else {
        add_kind(saver, proxy_is_list(lua, lua_gettop(lua)) ? DATUM_LIST : DATUM_MAP);
        add_integer(saver, read_meta(lua, PROXY_DEPTH));
        datum_add(&script_of(lua)->serials,
                  (DatumItem){DATUM_INTEGER, .integer = (int64_t)serial_get(lua, -1)});
        number_table(lua, saver);
        save_entries(lua, saver, depth + 1);
    }
}

/* Past the depth that a datum holds, entries are left out here as they are there. */
static void save_entries(lua_State *lua, Saver *saver, int depth)
{
    luaL_checkstack(lua, 8, NULL);
    proxy_push_contents(lua, -1);
    int contents = lua_gettop(lua);
    for (lua_pushnil(lua); depth <= 2 * DATUM_MAX_DEPTH && lua_next(lua, contents);) {
        lua_pushvalue(lua, -2);
        save_value(lua, saver, depth);
        lua_pop(lua, 1);
        save_value(lua, saver, depth);
        lua_pop(lua, 1);
    }
    lua_settop(lua, contents - 1);
    add_kind(saver, DATUM_END);
}

static int save_all(lua_State *lua)
{
    const World *world = script_of(lua)->world;
    Saver *saver = lua_touserdata(lua, 1);
    Buffer *serials = &script_of(lua)->serials;
    serials->size = 0;
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &NEXT_NUMBER);
    saver->first = saver->next = lua_tointeger(lua, -1) + 1;
    for (int owner = -1; owner < world->actors.count; owner++) {
        bool has = has_vars(world, owner);
        add_kind(saver, has ? DATUM_TRUE : DATUM_FALSE);
        if (has) {
            push_vars(lua, owner);
            number_table(lua, saver);
            lua_pop(lua, 1);
        }
    }
    for (int owner = -1; owner < world->actors.count; owner++) {
        if (has_vars(world, owner)) {
            push_vars(lua, owner);
            save_entries(lua, saver, 0);
            lua_pop(lua, 1);
        }
    }
    buffer_add(saver->out, serials->data, serials->size);
    lua_pushinteger(lua, saver->next);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &NEXT_NUMBER);
    return 0;
}

/* While loading, the list of the tables so far is at this index. */
enum { TABLES = 2 };

static void list_table(lua_State *lua)
{
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, TABLES, (lua_Integer)lua_rawlen(lua, TABLES) + 1);
}

static void load_entries(lua_State *lua, int root, Bytes *rest);

static void load_value(lua_State *lua, int root, Bytes *rest)
{
    Bytes start = *rest;
    DatumKind kind = datum_next(rest).kind;
    if (kind == DATUM_NIL) {
        lua_rawgeti(lua, TABLES, datum_next(rest).integer + 1);
    } else if (kind == DATUM_LIST || kind == DATUM_MAP) {
        const uint8_t empty[] = {(uint8_t)kind, DATUM_END};
        values_push(lua, (Bytes){empty, sizeof empty});
        proxy_value(lua, lua_gettop(lua), root, (int)datum_next(rest).integer);
        list_table(lua);
        load_entries(lua, root, rest);
    } else {
        values_push(lua, start);
    }
}

static void load_entries(lua_State *lua, int root, Bytes *rest)
{
    luaL_checkstack(lua, 8, NULL);
    proxy_push_contents(lua, -1);
    while (rest->size && rest->data[0] != DATUM_END) {
        load_value(lua, root, rest);
        load_value(lua, root, rest);
        lua_rawset(lua, -3);
    }
    datum_next(rest);
    lua_pop(lua, 1);
}

static void empty_table(lua_State *lua)
{
    proxy_push_contents(lua, -1);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        lua_copy(lua, -2, -1);
        lua_pushnil(lua);
        lua_rawset(lua, -4);
    }
    lua_pop(lua, 1);
}

static void fill_with_defaults(lua_State *lua, const Actor *actor)
{
    uint64_t start = script_of(lua)->next_serial;
    values_merge_vars(lua, -1, actor->character->vars);
    serial_number_defaults(lua, actor->id, start);
}

/* An owner's own table is kept, and filled again, since its handle refers to it. */
static int load_all(lua_State *lua)
{
    const World *world = script_of(lua)->world;
    Bytes *rest = lua_touserdata(lua, 1);
    lua_newtable(lua);
    for (int owner = -1; owner < world->actors.count; owner++) {
        bool saved = datum_next(rest).kind == DATUM_TRUE;
        if (!saved && !has_vars(world, owner))
            continue;
        push_vars(lua, owner);
        empty_table(lua);
        if (saved)
            list_table(lua);
        else if (owner >= 0)
            fill_with_defaults(lua, world->actors.items[owner]);
        lua_pop(lua, 1);
    }
    lua_Integer owners = (lua_Integer)lua_rawlen(lua, TABLES);
    for (lua_Integer i = 1; i <= owners; i++) {
        lua_rawgeti(lua, TABLES, i);
        load_entries(lua, lua_gettop(lua), rest);
        lua_pop(lua, 1);
    }
    for (lua_Integer i = owners + 1; rest->size && lua_rawgeti(lua, TABLES, i) == LUA_TTABLE; i++) {
        serial_restore(lua, -1, (uint64_t)datum_next(rest).integer);
        lua_pop(lua, 1);
    }
    return 0;
}

void all_vars_save(void *script, Buffer *out)
{
    script_run_or_log(script, save_all, &(Saver){.out = out});
}

void all_vars_load(void *script, Bytes saved)
{
    script_run_or_log(script, load_all, &saved);
}
