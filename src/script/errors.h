/* Raising and catching Lua errors, so that each names the file and line of the user's code. */
#pragma once
#include "script/interpreter.h"

/* Runs `body` with `argument` as a light userdata at index 1. Any Lua error ends up in `err`. */
bool script_protect(Script *script, lua_CFunction body, void *argument, Error *err);

/* The same, giving Lua's status. */
int script_try(Script *script, lua_CFunction body, void *argument, Error *err);

/* The same for a function that has been pushed, after the locator and before its arguments. Leaves
 * the locator and one result on the stack. */
int script_try_pushed(Script *script, int argument_count, Error *err);

/* The same, for work that only a lack of memory can make fail. */
void script_run_or_log(Script *script, lua_CFunction body, void *argument);

/* Pushes "file:line: " for the innermost frame of the user's code, or "" if there is none. */
const char *script_push_place(lua_State *lua);

/* Pushes the message handler that gives every error its place. */
void script_push_locator(lua_State *lua);

/* Raises the error of a limit that `amount` is past. */
void script_check_limit(lua_State *lua, ResourceLimit limit, int64_t amount);

/* Raises a Lua error that starts with the file and line of the user's code. */
_Noreturn void script_fail(lua_State *lua, const char *format, ...) PRINTF_LIKE(2, 3);

/* The string at `index`, which must be one and hold no zero byte. `what` is for the error. */
const char *script_check_text(lua_State *lua, int index, const char *what);
