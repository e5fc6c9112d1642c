#include "script/vars_memory.h"

#include "base/datum.h"
#include "script/errors.h"
#include "script/handles.h"
#include "script/values.h"
#include "script/vars_proxy.h"

/* This part of the limit is kept for the script's own work. */
enum { RESERVED_PARTS = 8 };

/* Upper bounds, in bytes. A table in vars is three of Lua's, and one may be half empty. */
enum { SLOT_COST = 48, OBJECT_COST = 80, TABLE_COST = 512, HANDLE_COST = 768 };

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
static int64_t net_cost(lua_State *lua, Actor *actor, Bytes map)
{
    int64_t cost = 0;
    handle_push_vars(lua, actor);
    proxy_push_contents(lua, -1);
    for (datum_next(&map); map.size > 1; lua_pop(lua, 1)) {
        values_push(lua, map);
        int64_t key = take_cost(&map), value = take_cost(&map);
        lua_rawget(lua, -2);
        Bytes old = values_pack(lua, -1, false);
        cost += lua_isnil(lua, -1) && value ? key + value : value - take_cost(&old);
    }
    lua_pop(lua, 2);
    return cost;
}

static int64_t cost_of(Bytes datum)
{
    return datum.size ? take_cost(&datum) : 0;
}

/* A replay has the reserve too, so that it takes all that was taken before. */
static int64_t room_for(const Script *script, const MemoryClaim *claim)
{
    int64_t limit = script->options.limits.of[LIMIT_LUA_MEMORY];
    return limit - (script->options.replays ? 0 : limit / RESERVED_PARTS) - claim->waiting;
}

static bool fits(const Script *script, const MemoryClaim *claim)
{
    return (int64_t)script->memory + claim->bytes <= room_for(script, claim);
}

/* For one that seems not to fit. */
static int look_closer(lua_State *lua)
{
    Script *script = script_of(lua);
    MemoryClaim *claim = lua_touserdata(lua, 1);
    if (claim->actor)
        claim->bytes = net_cost(lua, claim->actor, claim->datum);
    if (claim->bytes > 0 && claim->bytes <= room_for(script, claim) && !script->is_collected) {
        lua_gc(lua, LUA_GCCOLLECT);
        script->is_collected = true;
    }
    claim->bytes = MAX(claim->bytes, 0);
    return 0;
}

bool vars_memory_admit(void *script, MemoryClaim *claim, Error *err)
{
    claim->bytes = cost_of(claim->datum);
    if (claim->defaults.size)
        claim->bytes += HANDLE_COST + cost_of(claim->defaults);
    if (!fits(script, claim) && !script_protect(script, look_closer, claim, err))
        return false;
    if (!claim->bytes || fits(script, claim))
        return true;
    limit_fail(&((Script *)script)->options.limits, LIMIT_LUA_MEMORY, err);
    return FAIL_IN(err, "this would leave the script too little memory: ");
}
