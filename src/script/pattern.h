/* Lua's string patterns. Lua's own matcher cannot be interrupted, and a short pattern can keep it
 * busy for years; this one polls the watchdog. */
#pragma once
#include <lua.h>
#include <stdbool.h>

enum { MAX_CAPTURES = 32, CAPTURE_OPEN = -1, CAPTURE_POSITION = -2 };

typedef struct {
    lua_State *lua;
    const char *text, *text_end, *pattern, *pattern_end;
    unsigned steps;
    int capture_count;
    struct {
        const char *start;
        ptrdiff_t size; /* or CAPTURE_OPEN or CAPTURE_POSITION */
    } captures[MAX_CAPTURES];
} Matcher;

/* Where a match that starts exactly at `at` ends, or NULL. A leading ^ is the caller's to take off.
 * Raises a Lua error for a malformed pattern. */
const char *pattern_match(Matcher *matcher, const char *at);
