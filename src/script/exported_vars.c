#include "script/exported_vars.h"

#include "base/datum.h"
#include "script/errors.h"
#include "script/fields.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/serial.h"
#include "script/sorted_pairs.h"
#include "script/values.h"
#include "script/vars_proxy.h"

typedef struct {
    uint64_t serial;
    int index; /* among the datum's tables */
} MetTable;

typedef struct {
    Actor *actor;
    ExportedVars *vars;
    LIST(MetTable) met;
} SaveJob;

/* Goes through the tables within the one on top of the stack, as values_pack does. */
static void meet_tables(lua_State *lua, SaveJob *job, int depth)
{
    luaL_checkstack(lua, 12, NULL);
    proxy_push_contents(lua, -1);
    int contents = lua_gettop(lua), count = sorted_push_keys(lua, contents);
    for (int i = 1; depth < 2 * DATUM_MAX_DEPTH && i <= count; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, contents + 1, i);
        if (lua_rawget(lua, contents) != LUA_TTABLE)
            continue;
        LIST_PUSH(job->met, (MetTable){serial_get(lua, -1), job->vars->tables.count});
        LIST_PUSH(job->vars->tables, proxy_is_list(lua, lua_gettop(lua)));
        meet_tables(lua, job, depth + 1);
    }
    lua_pop(lua, 2);
}

static int save_vars(lua_State *lua)
{
    SaveJob *job = lua_touserdata(lua, 1);
    handle_push_vars(lua, job->actor);
    job->vars->datum = values_pack(lua, -1, true);
    meet_tables(lua, job, 0);
    return 0;
}

static int compare_serials(const void *left, const void *right)
{
    const MetTable *a = left, *b = right;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void exported_vars_save(void *script, Actor *actor, ExportedVars *vars)
{
    SaveJob job = {.actor = actor, .vars = vars};
    script_run_or_log(script, save_vars, &job);
    const MetTable *met = job.met.items;
    if (!met)
        return;
    qsort(job.met.items, (size_t)job.met.count, sizeof *met, compare_serials);
    for (int i = 0, rank = 0; i < job.met.count; i++) {
        rank += i && met[i].serial != met[i - 1].serial;
        vars->tables.items[met[i].index] |= (uint32_t)rank << 1;
    }
    free(job.met.items);
}

typedef struct {
    Actor *actor;
    const ExportedVars *vars;
    Bytes rest;
    int tables_met;
} LoadJob;

/* While loading, the finished tables by rank, and then the new entries, are at these indexes. */
enum { BY_RANK = 2, ENTRIES };

static void push_value(lua_State *lua, LoadJob *job);

static void push_table(lua_State *lua, LoadJob *job)
{
    luaL_checkstack(lua, 6, NULL);
    bool has_keys = datum_next(&job->rest).kind == DATUM_MAP;
    lua_newtable(lua);
    for (lua_Integer i = 1; job->rest.data[0] != DATUM_END; i++) {
        if (has_keys)
            push_value(lua, job);
        else
            lua_pushinteger(lua, i);
        push_value(lua, job);
        lua_rawset(lua, -3);
    }
    datum_next(&job->rest);
}

static void push_value(lua_State *lua, LoadJob *job)
{
    if (job->rest.data[0] != DATUM_LIST && job->rest.data[0] != DATUM_MAP) {
        values_push(lua, job->rest);
        datum_next(&job->rest);
        return;
    }
    if (job->tables_met == job->vars->tables.count)
        script_fail(lua, "the field 'tables' is not valid");
    uint32_t entry = job->vars->tables.items[job->tables_met++];
    push_table(lua, job);
    if (lua_rawgeti(lua, BY_RANK, entry >> 1) == LUA_TTABLE) {
        lua_replace(lua, -2);
        return;
    }
    lua_pop(lua, 1);
    if (entry & 1) {
        lua_newtable(lua);
        set_flag(lua, "__list", true);
        lua_setmetatable(lua, -2);
    }
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, BY_RANK, entry >> 1);
}

static void replace_vars(lua_State *lua, Actor *actor)
{
    Script *script = script_of(lua);
    for (int rank = 0; lua_rawgeti(lua, BY_RANK, rank) == LUA_TTABLE; rank++, lua_pop(lua, 1))
        serial_restore(lua, -1, script->next_serial);
    handle_push_vars(lua, actor);
    int vars = lua_gettop(lua);
    proxy_empty(lua);
    proxy_push_contents(lua, vars);
    for (lua_pushnil(lua); lua_next(lua, ENTRIES);) {
        proxy_value(lua, lua_gettop(lua), vars, 1);
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
        lua_rawset(lua, vars + 1);
    }
}

static int load_vars(lua_State *lua)
{
    LoadJob *job = lua_touserdata(lua, 1);
    lua_newtable(lua);
    push_table(lua, job);
    proxy_check(lua, ENTRIES);
    if (job->actor)
        replace_vars(lua, job->actor);
    return 0;
}

bool exported_vars_load(void *script, Actor *actor, const ExportedVars *vars, Error *err)
{
    return script_protect(script, load_vars, &(LoadJob){actor, vars, vars->datum, 0}, err);
}
