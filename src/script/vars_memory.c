#include "script/vars_memory.h"

#include "base/datum.h"
#include "script/errors.h"
#include "script/values.h"
#include "script/vars_proxy.h"

/* This part of the limit is kept for the script's own work. */
enum { RESERVED_PARTS = 8 };

/* Upper bounds, in bytes. A table in vars is three of Lua's, and one may be half empty. */
enum { SLOT_COST = 48, OBJECT_COST = 80, TABLE_COST = 512 };

/* Of the next value, which it takes. */
static int64_t take_cost(Bytes *datum)
{
    int64_t cost = 0;
    int depth = 0;
    do {
        DatumItem item = datum_next(datum);
        bool is_table = item.kind == DATUM_LIST || item.kind == DATUM_MAP;
        depth += is_table - (item.kind == DATUM_END);
        if (item.kind != DATUM_END && item.kind != DATUM_NIL)
            cost += SLOT_COST + (is_table ? TABLE_COST : item.kind >= DATUM_TEXT ? OBJECT_COST : 0);
        if (item.kind == DATUM_TEXT)
            cost += (int64_t)item.text.size;
    } while (depth > 0 && datum->size);
    return cost;
}

/* What the entries of a map cost beyond those that they replace. */
static int64_t net_cost(lua_State *lua, int vars, Bytes map)
{
    int64_t cost = 0;
    proxy_push_contents(lua, vars);
    for (datum_next(&map); map.size > 1; lua_pop(lua, 1)) {
        values_push(lua, map);
        int64_t key = take_cost(&map), value = take_cost(&map);
        lua_rawget(lua, -2);
        Bytes old = values_pack(lua, -1, false);
        cost += lua_isnil(lua, -1) && value ? key + value : value - take_cost(&old);
    }
    lua_pop(lua, 1);
    return cost;
}

void vars_memory_admit(lua_State *lua, int vars, Bytes datum)
{
    Script *script = script_of(lua);
    int64_t limit = script->options.limits.of[LIMIT_LUA_MEMORY];
    int64_t most = script->options.replays ? limit : limit - limit / RESERVED_PARTS;
    int64_t cost = take_cost(&(Bytes){datum.data, datum.size});
    if ((int64_t)script->memory + cost <= most)
        return;
    if (vars && (cost = net_cost(lua, vars, datum)) <= 0)
        return;
    if (cost <= most && !script->is_collected) {
        lua_gc(lua, LUA_GCCOLLECT);
        script->is_collected = !script->callback;
    }
    if ((int64_t)script->memory + cost <= most)
        return;
    Error err;
    limit_fail(&script->options.limits, LIMIT_LUA_MEMORY, &err);
    script_fail(lua, "this would leave the script too little memory: %s", err.message);
}
