/* The functions of `table` that loop over a range of indexes, which need not hold anything and so
 * may be of any size. These poll the watchdog. */
#include "script/baseline.h"
#include "script/errors.h"
#include "script/interpreter.h"
#include "script/library.h"
#include "script/watchdog.h"

enum { LIST_ARGUMENT = 1, ITEMS_PER_POLL = 1024 };

/* Copies `count` items of the first argument from index `from` to index `to` of the table at
 * `target`. The ranges may overlap. */
static void copy_range(lua_State *lua, lua_Integer from, lua_Integer count, int target,
                       lua_Integer to)
{
    bool backwards =
        to > from && to <= from + (count - 1) && lua_rawequal(lua, LIST_ARGUMENT, target);
    for (lua_Integer done = 0; done < count; done++) {
        if (done % ITEMS_PER_POLL == ITEMS_PER_POLL - 1)
            watchdog_count(lua, ITEMS_PER_POLL);
        lua_Integer offset = backwards ? count - 1 - done : done;
        lua_geti(lua, LIST_ARGUMENT, from + offset);
        lua_seti(lua, target, to + offset);
    }
}

static lua_Integer list_length(lua_State *lua)
{
    luaL_checktype(lua, LIST_ARGUMENT, LUA_TTABLE);
    lua_Integer length = luaL_len(lua, LIST_ARGUMENT);
    luaL_argcheck(lua, length >= 0 && length < LUA_MAXINTEGER, 1, "impossible length");
    return length;
}

static int insert(lua_State *lua)
{
    lua_Integer end = list_length(lua) + 1;
    if (lua_gettop(lua) != 2 && lua_gettop(lua) != 3)
        script_fail(lua, "wrong number of arguments to 'insert'");
    lua_Integer at = lua_gettop(lua) == 3 ? luaL_checkinteger(lua, 2) : end;
    luaL_argcheck(lua, at >= 1 && at <= end, 2, "position out of bounds");
    baseline_before_write(lua, LIST_ARGUMENT);
    if (at < end)
        copy_range(lua, at, end - at, LIST_ARGUMENT, at + 1);
    lua_seti(lua, LIST_ARGUMENT, at);
    return 0;
}

static int take_out(lua_State *lua)
{
    lua_Integer length = list_length(lua), at = luaL_optinteger(lua, 2, length);
    luaL_argcheck(lua, at == length || (at >= 1 && at <= length + 1), 2, "position out of bounds");
    baseline_before_write(lua, LIST_ARGUMENT);
    lua_geti(lua, LIST_ARGUMENT, at);
    if (at < length)
        copy_range(lua, at + 1, length - at, LIST_ARGUMENT, at);
    lua_pushnil(lua);
    lua_seti(lua, LIST_ARGUMENT, MAX(at, length));
    return 1;
}

static int move(lua_State *lua)
{
    lua_Integer first = luaL_checkinteger(lua, 2), last = luaL_checkinteger(lua, 3),
                to = luaL_checkinteger(lua, 4), span, last_to;
    int target = lua_isnoneornil(lua, 5) ? LIST_ARGUMENT : 5;
    luaL_checktype(lua, LIST_ARGUMENT, LUA_TTABLE);
    luaL_checktype(lua, target, LUA_TTABLE);
    if (last >= first) {
        luaL_argcheck(lua, !__builtin_sub_overflow(last, first, &span) && span < LUA_MAXINTEGER, 3,
                      "too many elements to move");
        luaL_argcheck(lua, !__builtin_add_overflow(to, span, &last_to), 4,
                      "destination wrap around");
        baseline_before_write(lua, target);
        copy_range(lua, first, span + 1, target, to);
    }
    lua_pushvalue(lua, target);
    return 1;
}

const luaL_Reg table_library[] = {
    {"insert", insert}, {"remove", take_out}, {"move", move}, {NULL, NULL}};
