/* The functions of `string` that could run for ever where no hook reaches, in a form that cannot.
 */
#include <ctype.h>
#include <string.h>

#include "script/baseline.h"
#include "script/errors.h"
#include "script/interpreter.h"
#include "script/library.h"
#include "script/pattern.h"
#include "script/watchdog.h"

static void begin_matching(Matcher *matcher, lua_State *lua, int index, int pattern_index)
{
    size_t text_size, pattern_size;
    matcher->lua = lua;
    matcher->steps = 0;
    matcher->text = luaL_checklstring(lua, index, &text_size);
    matcher->text_end = matcher->text + text_size;
    matcher->pattern = luaL_checklstring(lua, pattern_index, &pattern_size);
    matcher->pattern_end = matcher->pattern + pattern_size;
}

static bool take_anchor(Matcher *matcher)
{
    bool anchored = *matcher->pattern == '^';
    matcher->pattern += anchored;
    return anchored;
}

/* From 0. It may lie past the end. */
static lua_Integer start_argument(const Matcher *matcher, int index)
{
    lua_Integer given = luaL_optinteger(matcher->lua, index, 1);
    lua_Integer size = matcher->text_end - matcher->text;
    return given > 0 ? given - 1 : given == 0 || given < -size ? 0 : size + given;
}

/* In a pattern without captures, the whole match stands for the first. */
static void push_capture(const Matcher *matcher, int index, const char *start, const char *end)
{
    lua_State *lua = matcher->lua;
    if (index >= MAX(matcher->capture_count, 1))
        script_fail(lua, "invalid capture index %%%d in replacement string", index + 1);
    ptrdiff_t size = matcher->capture_count ? matcher->captures[index].size : end - start;
    start = matcher->capture_count ? matcher->captures[index].start : start;
    if (size == CAPTURE_OPEN)
        script_fail(lua, "unfinished capture");
    if (size == CAPTURE_POSITION)
        lua_pushinteger(lua, start - matcher->text + 1);
    else
        lua_pushlstring(lua, start, (size_t)size);
}

static int push_captures(const Matcher *matcher, int least, const char *start, const char *end)
{
    int count = MAX(matcher->capture_count, least);
    luaL_checkstack(matcher->lua, count, "too many captures");
    for (int i = 0; i < count; i++)
        push_capture(matcher, i, start, end);
    return count;
}

/* The first match from `*start` on that does not end at `last_end`. Gives its end, or NULL. */
static const char *search(Matcher *matcher, const char **start, bool anchored, const char *last_end)
{
    for (;; ++*start) {
        const char *end = pattern_match(matcher, *start);
        if (end && end != last_end)
            return end;
        if (anchored || *start == matcher->text_end)
            return NULL;
    }
}

static bool has_no_specials(const Matcher *matcher)
{
    const char *at = matcher->pattern;
    while (at < matcher->pattern_end && !(*at && strchr("^$*+?.([%-", *at)))
        at++;
    return at == matcher->pattern_end;
}

/* memmem takes linear time. */
static const char *search_plainly(Matcher *matcher, const char **start)
{
    size_t size = (size_t)(matcher->pattern_end - matcher->pattern);
    matcher->capture_count = 0;
    *start = memmem(*start, (size_t)(matcher->text_end - *start), matcher->pattern, size);
    return *start ? *start + size : NULL;
}

static int find_or_match(lua_State *lua, bool with_place)
{
    Matcher matcher;
    begin_matching(&matcher, lua, 1, 2);
    lua_Integer offset = start_argument(&matcher, 3);
    const char *start = NULL, *end = NULL;
    if (offset <= matcher.text_end - matcher.text) {
        start = matcher.text + offset;
        end = with_place && (lua_toboolean(lua, 4) || has_no_specials(&matcher))
                  ? search_plainly(&matcher, &start)
                  : search(&matcher, &start, take_anchor(&matcher), NULL);
    }
    if (!end) {
        lua_pushnil(lua);
        return 1;
    }
    if (!with_place)
        return push_captures(&matcher, 1, start, end);
    lua_pushinteger(lua, start - matcher.text + 1);
    lua_pushinteger(lua, end - matcher.text);
    return 2 + push_captures(&matcher, 0, start, end);
}

static int find(lua_State *lua)
{
    return find_or_match(lua, true);
}

static int match(lua_State *lua)
{
    return find_or_match(lua, false);
}

enum { TEXT = 1, PATTERN, OFFSET, HAS_MATCHED };

int string_next_match(lua_State *lua)
{
    baseline_check_writable(lua);
    Matcher matcher;
    begin_matching(&matcher, lua, lua_upvalueindex(TEXT), lua_upvalueindex(PATTERN));
    lua_Integer offset = lua_tointeger(lua, lua_upvalueindex(OFFSET));
    if (offset < 0 || offset > matcher.text_end - matcher.text)
        return 0;
    const char *start = matcher.text + offset;
    const char *end = search(&matcher, &start, false,
                             lua_toboolean(lua, lua_upvalueindex(HAS_MATCHED)) ? start : NULL);
    if (!end)
        return 0;
    lua_pushinteger(lua, end - matcher.text);
    lua_replace(lua, lua_upvalueindex(OFFSET));
    lua_pushboolean(lua, true);
    lua_replace(lua, lua_upvalueindex(HAS_MATCHED));
    return push_captures(&matcher, 1, start, end);
}

static int gmatch(lua_State *lua)
{
    Matcher matcher;
    begin_matching(&matcher, lua, TEXT, PATTERN);
    lua_Integer offset = start_argument(&matcher, OFFSET);
    lua_settop(lua, PATTERN);
    lua_pushinteger(lua, offset);
    lua_pushboolean(lua, false);
    lua_pushcclosure(lua, string_next_match, HAS_MATCHED);
    return 1;
}

enum { REPLACEMENT = 3 };

static void add_template(const Matcher *matcher, luaL_Buffer *out, const char *start,
                         const char *end)
{
    size_t size;
    const char *template = lua_tolstring(matcher->lua, REPLACEMENT, &size);
    watchdog_count(matcher->lua, 1);
    for (size_t i = 0; i < size; i++) {
        if (template[i] != '%' || template[++i] == '%') {
            luaL_addchar(out, template[i]);
        } else if (template[i] == '0') {
            luaL_addlstring(out, start, (size_t)(end - start));
        } else if (isdigit((unsigned char)template[i])) {
            push_capture(matcher, template[i] - '1', start, end);
            luaL_addvalue(out);
        } else {
            script_fail(matcher->lua, "invalid use of '%%' in replacement string");
        }
    }
}

static void add_replacement(const Matcher *matcher, luaL_Buffer *out, const char *start,
                            const char *end)
{
    lua_State *lua = matcher->lua;
    if (lua_isstring(lua, REPLACEMENT)) {
        add_template(matcher, out, start, end);
        return;
    }
    if (lua_istable(lua, REPLACEMENT)) {
        push_capture(matcher, 0, start, end);
        lua_gettable(lua, REPLACEMENT);
    } else {
        lua_pushvalue(lua, REPLACEMENT);
        lua_call(lua, push_captures(matcher, 1, start, end), 1);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        lua_pushlstring(lua, start, (size_t)(end - start));
    }
    if (!lua_isstring(lua, -1))
        script_fail(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    luaL_addvalue(out);
}

static int gsub(lua_State *lua)
{
    Matcher matcher;
    begin_matching(&matcher, lua, TEXT, PATTERN);
    lua_Integer most = luaL_optinteger(lua, 4, LUA_MAXINTEGER), count = 0;
    luaL_argexpected(lua,
                     lua_isstring(lua, REPLACEMENT) || lua_istable(lua, REPLACEMENT) ||
                         lua_isfunction(lua, REPLACEMENT),
                     REPLACEMENT, "string/function/table");
    bool anchored = take_anchor(&matcher);
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    const char *done = matcher.text;
    for (; count < (anchored ? MIN(most, 1) : most); count++) {
        const char *start = done, *end = search(&matcher, &start, anchored, count ? done : NULL);
        if (!end)
            break;
        luaL_addlstring(&out, done, (size_t)(start - done));
        add_replacement(&matcher, &out, start, end);
        done = end;
    }
    luaL_addlstring(&out, done, (size_t)(matcher.text_end - done));
    luaL_pushresult(&out);
    lua_pushinteger(lua, count);
    return 2;
}

/* By doubling, so that the time follows the result's size and not the count. */
static int repeat(lua_State *lua)
{
    size_t text_size, gap_size, size;
    const char *text = luaL_checklstring(lua, 1, &text_size);
    lua_Integer count = luaL_checkinteger(lua, 2);
    const char *gap = luaL_optlstring(lua, 3, "", &gap_size);
    size_t filled = text_size + gap_size;
    if (count <= 0 || !filled) {
        lua_pushliteral(lua, "");
        return 1;
    }
    if (__builtin_mul_overflow(filled, count, &size) || size > INT32_MAX)
        script_fail(lua, "resulting string too large");
    luaL_Buffer out;
    char *bytes = luaL_buffinitsize(lua, &out, size);
    memcpy(bytes, text, text_size);
    memcpy(bytes + text_size, gap, gap_size);
    for (; filled < size; filled *= 2) {
        watchdog_poll(lua);
        memcpy(bytes + filled, bytes, MIN(filled, size - filled));
    }
    luaL_pushresultsize(&out, size - gap_size);
    return 1;
}

const luaL_Reg string_library[] = {{"find", find}, {"match", match}, {"gmatch", gmatch},
                                   {"gsub", gsub}, {"rep", repeat},  {NULL, NULL}};
