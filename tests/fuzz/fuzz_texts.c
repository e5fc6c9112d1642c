/* Short texts: addresses, limits, tokens, URIs, and a Lua pattern with a line to match. */
#include "base/text.h"
#include "fuzz.h"
#include "gltf/uri.h"
#include "scheduler/vmc.h"
#include "script/interpreter.h"
#include "script/library.h"
#include "stream/access.h"
#include "wire/address.h"

static void match(Bytes input)
{
    /* The time grows as a power of the number of repeats, and there is no watchdog here. */
    enum { LONGEST = 48, MAX_REPEATS = 4 };
    const uint8_t *line_end = memchr(input.data, '\n', input.size);
    if (!line_end || input.size > LONGEST)
        return;
    int repeats = 0;
    for (const uint8_t *at = input.data; at < line_end; at++)
        repeats += strchr("*+-?", *at) != NULL;
    if (repeats > MAX_REPEATS)
        return;
    static lua_State *lua;
    lua = lua ? lua : luaL_newstate();
    size_t pattern_size = (size_t)(line_end - input.data);
    for (const luaL_Reg *function = string_library; function->name; function++) {
        lua_pushcfunction(lua, function->func);
        lua_pushlstring(lua, (const char *)line_end + 1, input.size - pattern_size - 1);
        lua_pushlstring(lua, (const char *)input.data, pattern_size);
        if (strcmp(function->name, "gsub") == 0)
            lua_pushvalue(lua, -2);
        if (strcmp(function->name, "rep") != 0)
            lua_pcall(lua, lua_gettop(lua) - 1, 0, 0);
        lua_settop(lua, 0);
    }
}

static void fuzz(Bytes input)
{
    Bytes contents = terminated(input), data;
    const char *text = (const char *)contents.data, *path;
    Error err;
    Address address;
    if (address_parse(text, &address, &err))
        address_format(&address);
    Limits limits = limits_default();
    limits_set(&limits, text, &err);
    secret_parse(input, &(Secret){0}, &err);
    vmc_check_destination(text, &err);
    Arena arena = {0};
    if (uri_is_data(text))
        uri_decode_data(&arena, text, &data, &err);
    uri_decode_path(&arena, text, &path, &err);
    arena_free(&arena);
    Buffer printable = {0};
    text_add_printable(&printable, text);
    if (!utf8_is_valid(printable.data, printable.size) ||
        strpbrk(buffer_text(&printable), "\n\r\x1b"))
        abort();
    buffer_free(&printable);
    match(contents);
    free((void *)contents.data);
}
