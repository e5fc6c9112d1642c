#include "script/vars_proxy.h"

#include "base/datum.h"
#include "script/actor_handle.h"
#include "script/baseline.h"
#include "script/callback.h"
#include "script/errors.h"
#include "script/fields.h"
#include "script/interpreter.h"
#include "script/vector.h"

/* In a proxied table's metatable, after the two that vars_proxy.h names. The root is the vars that
 * it is in, whose ROOM is how many bytes can surely still be added to them. The MARK is a light
 * userdata, which no script can make. Numbers are looked up faster than names are. */
enum { ROOT = PROXY_NUMBER + 1, ROOM, BEHIND, MARK };

enum { ITEM_SIZE = 9 };

static int write_proxied(lua_State *lua);

/* Pushes a proxied table's metatable. For any other value, pushes nothing and returns false. */
static bool push_proxy_metatable(lua_State *lua, int index)
{
    if (!lua_getmetatable(lua, index))
        return false;
    bool proxied = lua_rawgeti(lua, -1, MARK) == LUA_TLIGHTUSERDATA;
    lua_pop(lua, proxied ? 1 : 2);
    return proxied;
}

static bool is_proxied(lua_State *lua, int index)
{
    bool proxied = push_proxy_metatable(lua, index);
    lua_pop(lua, proxied);
    return proxied;
}

void proxy_push_contents(lua_State *lua, int index)
{
    if (push_proxy_metatable(lua, index)) {
        lua_rawgeti(lua, -1, BEHIND);
        lua_replace(lua, -2);
    } else {
        lua_pushvalue(lua, index);
    }
}

lua_Integer proxy_field(lua_State *lua, int index, int field)
{
    if (!push_proxy_metatable(lua, index))
        return 0;
    lua_rawgeti(lua, -1, field);
    lua_Integer value = lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return value;
}

bool proxy_is_list(lua_State *lua, int index)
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

static int64_t own_size(lua_State *lua, int index)
{
    int type = lua_type(lua, index);
    return type == LUA_TNIL        ? 0
           : type == LUA_TUSERDATA ? 4 * ITEM_SIZE
           : type == LUA_TSTRING   ? ITEM_SIZE + (int64_t)lua_rawlen(lua, index)
                                   : ITEM_SIZE;
}

/* Adds to `size`, where a table that many paths reach counts each time, so the limit also bounds
 * the work. `parent` is the proxied table that the value is going into, or NULL. */
static void check_value(lua_State *lua, int index, int depth, const void *parent, int64_t *size)
{
    int type = lua_type(lua, index);
    *size += own_size(lua, index);
    script_check_limit(lua, LIMIT_VARS, *size);
    if (type <= LUA_TBOOLEAN || type == LUA_TNUMBER || type == LUA_TSTRING ||
        vector_test(lua, index))
        return;
    if (type != LUA_TTABLE)
        script_fail(lua,
                    "vars and event data hold numbers, booleans, strings, vectors and tables of "
                    "those, not %s%s",
                    handle_test_actor(lua, index) ? "an actor; keep its name" : "a ",
                    handle_test_actor(lua, index) ? "" : luaL_typename(lua, index));
    if (depth >= DATUM_MAX_DEPTH || lua_topointer(lua, index) == parent)
        script_fail(lua, "vars and event data cannot hold a cycle, or tables nested %d deep",
                    DATUM_MAX_DEPTH);
    luaL_checkstack(lua, 8, NULL);
    if (!is_proxied(lua, index) && !proxy_is_list(lua, index) && lua_getmetatable(lua, index))
        script_fail(lua, "vars and event data cannot hold a table that has a metatable");
    proxy_push_contents(lua, index);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        check_key(lua, -2);
        *size += own_size(lua, -2);
        check_value(lua, lua_gettop(lua), depth + 1, parent, size);
    }
    lua_pop(lua, 1);
}

void proxy_check(lua_State *lua, int index)
{
    int64_t size = 0;
    if (!lua_istable(lua, index) || !is_proxied(lua, index))
        check_value(lua, index, 0, NULL, &size);
}

static bool has_item(lua_State *lua, lua_Integer index)
{
    bool has = lua_rawgeti(lua, -1, index) != LUA_TNIL;
    lua_pop(lua, 1);
    return has;
}

/* Lua's own length of a list with holes depends on how it was filled, which a restore changes. */
static int proxied_length(lua_State *lua)
{
    proxy_push_contents(lua, 1);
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

void proxy_wrap(lua_State *lua, int index, bool is_list)
{
    baseline_before_write(lua, index);
    lua_createtable(lua, MARK, 4);
    lua_pushlightuserdata(lua, NULL);
    lua_rawseti(lua, -2, MARK);
    lua_createtable(lua, (int)lua_rawlen(lua, index), 0);
    for (lua_pushnil(lua); lua_next(lua, index);) {
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
        lua_rawset(lua, -4);
        lua_pushvalue(lua, -1);
        lua_pushnil(lua);
        lua_rawset(lua, index);
    }
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, -3, BEHIND);
    lua_setfield(lua, -2, "__index");
    set_function(lua, "__newindex", write_proxied);
    set_function(lua, "__len", proxied_length);
    lua_pushliteral(lua, "vars");
    lua_setfield(lua, -2, "__metatable");
    if (is_list)
        set_flag(lua, "__list", true);
    lua_setmetatable(lua, index);
}

void proxy_note_root(lua_State *lua, int index, int root)
{
    int top = lua_gettop(lua);
    if (push_proxy_metatable(lua, index) && lua_rawgeti(lua, -1, ROOT) != LUA_TNIL &&
        !lua_rawequal(lua, -1, root))
        script_of(lua)->shares_tables = true;
    lua_settop(lua, top);
}

void proxy_value(lua_State *lua, int index, int root, int depth)
{
    if (!lua_istable(lua, index))
        return;
    luaL_checkstack(lua, 8, NULL);
    proxy_note_root(lua, index, root);
    if (!is_proxied(lua, index))
        proxy_wrap(lua, index, proxy_is_list(lua, index));
    lua_getmetatable(lua, index);
    lua_pushinteger(lua, depth);
    lua_rawseti(lua, -2, PROXY_DEPTH);
    lua_pushvalue(lua, root);
    lua_rawseti(lua, -2, ROOT);
    proxy_push_contents(lua, index);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        proxy_value(lua, lua_gettop(lua), root, depth + 1);
    lua_pop(lua, 2);
}

/* As check_value counts it, but giving up past `most`. */
static int64_t measure(lua_State *lua, int index, int depth, int64_t most)
{
    int64_t size = own_size(lua, index);
    if (!lua_istable(lua, index) || depth > 2 * DATUM_MAX_DEPTH)
        return size;
    luaL_checkstack(lua, 8, NULL);
    int top = lua_gettop(lua);
    proxy_push_contents(lua, index);
    for (lua_pushnil(lua); size <= most && lua_next(lua, top + 1); lua_pop(lua, 1))
        size += own_size(lua, -2) + measure(lua, lua_gettop(lua), depth + 1, most - size);
    lua_settop(lua, top);
    return size;
}

/* Vars are measured only when what was added since the last time could have filled them. */
static void take_room(lua_State *lua, int root, int64_t growth)
{
    int top = lua_gettop(lua), meta = top + 1;
    lua_getmetatable(lua, root);
    lua_rawgeti(lua, meta, ROOM);
    int64_t room = lua_tointeger(lua, -1), limit = script_of(lua)->options.limits.of[LIMIT_VARS];
    if (growth > room) {
        room = limit - measure(lua, root, 0, limit);
        script_check_limit(lua, LIMIT_VARS, limit - room + growth);
    }
    lua_pushinteger(lua, room - growth);
    lua_rawseti(lua, meta, ROOM);
    lua_settop(lua, top);
}

void proxy_empty(lua_State *lua)
{
    lua_getmetatable(lua, -1);
    lua_pushinteger(lua, 0);
    lua_rawseti(lua, -2, ROOM);
    lua_rawgeti(lua, -1, BEHIND);
    baseline_clear_table(lua, -1);
    lua_pop(lua, 2);
}

/* How much the table at `contents` grows if it takes the key and a value of `size`. */
static int64_t growth_of(lua_State *lua, int contents, int key, int64_t size)
{
    lua_pushvalue(lua, key);
    bool is_new = lua_rawget(lua, contents) == LUA_TNIL;
    int64_t old = measure(lua, lua_gettop(lua), 0, script_of(lua)->options.limits.of[LIMIT_VARS]);
    lua_pop(lua, 1);
    return size - old + (size ? is_new : -!is_new) * own_size(lua, key);
}

void proxy_make_room(lua_State *lua, int vars, int entries)
{
    proxy_push_contents(lua, vars);
    int contents = lua_gettop(lua);
    int64_t growth = 0;
    for (lua_pushnil(lua); lua_next(lua, entries); lua_pop(lua, 1))
        growth += growth_of(lua, contents, contents + 1, measure(lua, contents + 2, 0, INT64_MAX));
    lua_pop(lua, 1);
    take_room(lua, vars, MAX(growth, 0));
}

/* Whether the two take the same room, and the new one needs no checking. Most writes are such. */
static bool is_like_for_like(lua_State *lua, int old_type, int value)
{
    int type = lua_type(lua, value);
    return type == old_type && (type == LUA_TNUMBER || type == LUA_TBOOLEAN ||
                                (type == LUA_TUSERDATA && vector_test(lua, value)));
}

static int write_proxied(lua_State *lua)
{
    enum { TABLE = 1, KEY, VALUE, META, CONTENTS, OWNER };
    script_require_writable(lua, "write to vars");
    lua_getmetatable(lua, TABLE);
    lua_rawgeti(lua, META, BEHIND);
    lua_rawgeti(lua, META, ROOT);
    if (lua_topointer(lua, OWNER) == script_of(lua)->world_vars_table)
        script_interact_with_all(lua);
    lua_pushvalue(lua, KEY);
    if (!is_like_for_like(lua, lua_rawget(lua, CONTENTS), VALUE)) {
        check_key(lua, KEY);
        lua_rawgeti(lua, META, PROXY_DEPTH);
        int depth = (int)lua_tointeger(lua, -1) + 1;
        int64_t size = 0;
        check_value(lua, VALUE, depth, lua_topointer(lua, TABLE), &size);
        int64_t growth = growth_of(lua, CONTENTS, KEY, size);
        if (lua_istable(lua, VALUE))
            script_interact(lua, PARTY_TABLES);
        if (growth > 0 || lua_istable(lua, VALUE)) {
            take_room(lua, OWNER, MAX(growth, 0));
            proxy_value(lua, VALUE, OWNER, depth);
        }
    }
    lua_pushvalue(lua, KEY);
    lua_pushvalue(lua, VALUE);
    lua_rawset(lua, CONTENTS);
    return 0;
}
