/* The form is that of datum items. First comes, for the world and each actor, whether Lua has made
 * its vars; then the entries of those that it has, each set up to a DATUM_END. Tables are numbered
 * as they are met. A new one is its kind, its depth and its entries; one that has been met is
 * DATUM_NIL and its number. Last come the serial numbers of all but the owners' own.
 *
 * Before all that there may be a DATUM_TEXT, which holds the state of script/heap_state.h. */
#include "script/all_vars.h"

#include "base/datum.h"
#include "script/errors.h"
#include "script/handles.h"
#include "script/heap_state.h"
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

/* These three take the table or value on top of the stack, and leave it there. */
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
        values_add_plain(lua, -1, saver->out);
    } else if (proxy_field(lua, -1, PROXY_NUMBER) >= saver->first) {
        add_kind(saver, DATUM_NIL);
        add_integer(saver, proxy_field(lua, -1, PROXY_NUMBER) - saver->first);
    } else {
        add_kind(saver, proxy_is_list(lua, lua_gettop(lua)) ? DATUM_LIST : DATUM_MAP);
        add_integer(saver, proxy_field(lua, -1, PROXY_DEPTH));
        datum_add(&script_of(lua)->scratch,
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
        values_add_plain(lua, -2, saver->out);
        save_value(lua, saver, depth);
        lua_pop(lua, 1);
    }
    lua_settop(lua, contents - 1);
    add_kind(saver, DATUM_END);
}

/* It is written last, since it needs the tables' numbers, and read first. */
static void insert_heap_state(lua_State *lua, const Saver *saver, size_t start)
{
    Buffer *state = &script_of(lua)->scratch, *out = saver->out;
    state->size = 0;
    heap_state_save(lua, saver->first, state);
    size_t size = state->size;
    buffer_add(state, out->data + start, out->size - start);
    out->size = start;
    datum_add(out, (DatumItem){DATUM_TEXT, .text = {state->data, size}});
    buffer_add(out, state->data + size, state->size - size);
}

/* Returns where the serial numbers are gathered. */
static Buffer *begin_saving(lua_State *lua, Saver *saver)
{
    Buffer *serials = &script_of(lua)->scratch;
    serials->size = 0;
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &NEXT_NUMBER);
    saver->first = saver->next = lua_tointeger(lua, -1) + 1;
    return serials;
}

static void end_saving(lua_State *lua, const Saver *saver, const Buffer *serials)
{
    buffer_add(saver->out, serials->data, serials->size);
    lua_pushinteger(lua, saver->next);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &NEXT_NUMBER);
}

static int save_all(lua_State *lua)
{
    const World *world = script_of(lua)->world;
    Saver *saver = lua_touserdata(lua, 1);
    size_t start = saver->out->size;
    const Buffer *serials = begin_saving(lua, saver);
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
    end_saving(lua, saver, serials);
    if (script_of(lua)->has_heap_state)
        insert_heap_state(lua, saver, start);
    return 0;
}

/* While loading, the list of the tables so far is at this index. After it are those that the script
 * made as it loaded, by their numbers. */
enum { TABLES = 2, BASELINE_TABLES };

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
        proxy_note_root(lua, lua_gettop(lua), root);
    } else if (kind == DATUM_LIST || kind == DATUM_MAP) {
        if (lua_rawgeti(lua, BASELINE_TABLES, (lua_Integer)lua_rawlen(lua, TABLES) + 1) ==
            LUA_TNIL) {
            lua_pop(lua, 1);
            lua_newtable(lua);
        }
        proxy_wrap(lua, lua_gettop(lua), kind == DATUM_LIST);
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
    ByteReader heap = {0};
    if (rest->size && rest->data[0] == DATUM_TEXT)
        heap.rest = datum_next(rest).text;
    lua_newtable(lua);
    heap_state_begin_load(lua, &heap);
    for (int owner = -1; owner < world->actors.count; owner++) {
        bool saved = datum_next(rest).kind == DATUM_TRUE;
        if (!saved && !has_vars(world, owner))
            continue;
        push_vars(lua, owner);
        proxy_empty(lua);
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
        uint64_t serial = (uint64_t)datum_next(rest).integer;
        if (lua_rawgeti(lua, BASELINE_TABLES, i) == LUA_TNIL)
            serial_restore(lua, -2, serial);
        lua_pop(lua, 2);
    }
    heap_state_finish_load(lua, &heap, TABLES);
    return 0;
}

static void add_missing(lua_State *lua, Actor *actor, Bytes defaults)
{
    int vars = lua_gettop(lua) + 1, contents = vars + 1, missing = vars + 2;
    handle_push_vars(lua, actor);
    proxy_push_contents(lua, vars);
    values_push(lua, defaults);
    for (lua_pushnil(lua); lua_istable(lua, missing) && lua_next(lua, missing);
         lua_settop(lua, missing + 1)) {
        lua_pushvalue(lua, -2);
        if (lua_rawget(lua, contents) != LUA_TNIL)
            continue;
        lua_pushvalue(lua, missing + 1);
        lua_pushvalue(lua, missing + 2);
        proxy_value(lua, missing + 2, vars, 1);
        lua_rawset(lua, contents);
    }
    lua_settop(lua, vars - 1);
}

static int complete_all(lua_State *lua)
{
    const Script *script = script_of(lua);
    add_missing(lua, NULL, script->world_vars);
    for (int i = 0; i < script->world->actors.count; i++) {
        Actor *actor = script->world->actors.items[i];
        if (actor->script_handle)
            add_missing(lua, actor, actor->character->vars);
    }
    return 0;
}

void all_vars_complete(void *script)
{
    script_run_or_log(script, complete_all, NULL);
}

void all_vars_save(void *script, Buffer *out)
{
    script_run_or_log(script, save_all, &(Saver){.out = out});
}

void all_vars_load(void *script, Bytes saved)
{
    script_run_or_log(script, load_all, &saved);
}

typedef struct {
    Actor *actor;
    Saver saver;
    Bytes rest;
} OwnVarsJob;

static int save_own(lua_State *lua)
{
    OwnVarsJob *job = lua_touserdata(lua, 1);
    Buffer *serials = begin_saving(lua, &job->saver);
    handle_push_vars(lua, job->actor);
    save_entries(lua, &job->saver, 0);
    end_saving(lua, &job->saver, serials);
    return 0;
}

static int load_own(lua_State *lua)
{
    OwnVarsJob *job = lua_touserdata(lua, 1);
    lua_newtable(lua);
    lua_newtable(lua);
    handle_push_vars(lua, job->actor);
    proxy_empty(lua);
    if (!job->rest.size) {
        fill_with_defaults(lua, job->actor);
        return 0;
    }
    load_entries(lua, lua_gettop(lua), &job->rest);
    for (lua_Integer i = 1; lua_rawgeti(lua, TABLES, i) == LUA_TTABLE; i++) {
        serial_restore(lua, -1, (uint64_t)datum_next(&job->rest).integer);
        lua_pop(lua, 1);
    }
    return 0;
}

void own_vars_save(void *script, Actor *actor, Buffer *out)
{
    if (!actor || actor->script_handle)
        script_run_or_log(script, save_own, &(OwnVarsJob){actor, .saver.out = out});
}

void own_vars_load(void *script, Actor *actor, Bytes saved)
{
    if (saved.size || (actor && actor->script_handle))
        script_run_or_log(script, load_own, &(OwnVarsJob){actor, .rest = saved});
}
