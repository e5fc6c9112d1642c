/* Strand files, for the compiler. */
#include "asset/strands.h"
#include "load/native.h"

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

int native_read_strands(lua_State *lua)
{
    Error err;
    const char *path = native_find_file(script_of(lua), luaL_checkstring(lua, 1), &err);
    if (!path)
        return native_push_failure(lua, &err);
    const char *node = lua_tostring(lua, 2);
    FileAccess files = loader_of(lua)->access;
    Arena scratch = {0};
    Bytes contents;
    StrandList strands = {0};
    bool read = files_read(files, &scratch, path, &contents, &err) &&
                strands_read(files, path, contents, node, &strands, &err);
    arena_free(&scratch);
    lua_pushcfunction(lua, push_points);
    lua_pushlightuserdata(lua, &strands);
    int status = read ? lua_pcall(lua, 1, 2, 0) : LUA_OK;
    free(strands.items);
    if (!read)
        return native_push_failure(lua, &err);
    return status == LUA_OK ? 2 : lua_error(lua);
}
