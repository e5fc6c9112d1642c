/* Running a user's function within its budget, and counting what it changes. */
#pragma once
#include "script/interpreter.h"
#include "script/watchdog.h"

/* A user's function while it runs. */
struct Callback {
    TimeBudget budget;
    DisabledCallback progress;
    int64_t last_write; /* in a replay, that after which it stops; otherwise -1 */
};

static inline bool callback_is_disabled(const Script *script, FunctionId function)
{
    for (int i = 0; i < script->stops.count; i++) {
        if (script->stops.items[i].function == function)
            return true;
    }
    return false;
}

/* Calls the user's function, protected. Returns Lua's status. */
typedef int CallbackBody(Script *script, ScriptCall *call, Error *err);

/* As script_protect, for a body that calls the user's function, which is disabled if it exceeds its
 * time or memory. One that is disabled fails with an empty message. */
bool callback_run(Script *script, CallbackBody *body, ScriptCall *call, Error *err);

/* For undoing or repeating what a callback did outside vars. A script that keeps nothing there
 * saves no bytes. Those that are loaded need not be trusted. */
void callback_save_heap(Script *script, Buffer *out);
void callback_load_heap(Script *script, Bytes saved);

/* Must come before each change that a callback makes; see DisabledCallback. */
void callback_count_write(lua_State *lua);

/* Before a write that allocates outside Lua. Without room, the callback stops at that write. */
void callback_check_memory(lua_State *lua);

/* The same, but first fails inside a function that may only read. `action` is what was tried. */
void script_require_writable(lua_State *lua, const char *action);

/* For what the world refused. If that was for leaving a subset, the error cannot be caught, or the
 * callback might try again for ever. */
_Noreturn void callback_fail(lua_State *lua, const char *message);

/* world_interact and world_interact_with_all, for the running callback. They end it if they fail.
 */
void script_interact(lua_State *lua, uint32_t party);
void script_interact_with_all(lua_State *lua);
