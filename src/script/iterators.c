#include "script/iterators.h"

#include "script/library.h"
#include "script/sorted_pairs.h"

const Iterator ITERATORS[ITERATOR_COUNT] = {
    {sorted_next_entry, 3, {LUA_TTABLE, LUA_TTABLE, LUA_TNUMBER}},
    {sorted_next_var, 3, {LUA_TTABLE, LUA_TTABLE, LUA_TNUMBER}},
    {string_next_match, 4, {LUA_TSTRING, LUA_TSTRING, LUA_TNUMBER, LUA_TBOOLEAN}},
};

int iterator_find(lua_State *lua, int index)
{
    lua_CFunction function = lua_tocfunction(lua, index);
    for (int i = 0; i < ITERATOR_COUNT; i++) {
        if (ITERATORS[i].next == function)
            return i;
    }
    return -1;
}
