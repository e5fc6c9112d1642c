#include "script/strands_native.h"

#include "asset/file.h"
#include "asset/strands.h"

static int push_points(lua_State *lua)
{
    const StrandList *strands = lua_touserdata(lua, 1);
    int count = 0;
    for (int i = 0; i < strands->count; i++)
        count += (strands->items[i].flags & STRAND_ROOT) != 0;
    lua_pushlstring(lua, (const char *)strands->items,
                    sizeof(StrandPoint) * (size_t)strands->count);
    lua_pushinteger(lua, count);
    return 2;
}

int strands_push(lua_State *lua, const char *path, const char *node)
{
    Arena scratch = {0};
    Bytes contents;
    StrandList strands = {0};
    Error err;
    bool read = file_read(&scratch, path, &contents, &err) &&
                strands_read(path, contents, node, &strands, &err);
    arena_free(&scratch);
    lua_pushcfunction(lua, push_points);
    lua_pushlightuserdata(lua, &strands);
    int status = read ? lua_pcall(lua, 1, 2, 0) : LUA_OK;
    free(strands.items);
    if (read)
        return status == LUA_OK ? 2 : lua_error(lua);
    lua_pushnil(lua);
    lua_pushstring(lua, err.message);
    return 2;
}
